"""Tell a page's main content from the navigation, header and footer around it, and fingerprint it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from selectolax.lexbor import LexborNode

from crawler.store.records import digest64

# Raise it when a change here would give the same page another fingerprint. Pages then keep their dates.
FINGERPRINT_VERSION = 1
SKETCH_BYTES = 128

_NAVIGATION = {"nav", "navigation", "navbar", "navheader", "navfooter", "breadcrumb", "breadcrumbs"}
_SURROUNDINGS = {
    "footer",
    "sidebar",
    "site-header",
    "site-footer",
    "masthead",
    "banner",
    "contentinfo",
    "complementary",
}
_SURROUNDING_IDS = _SURROUNDINGS | {"header", "menu"}
_SURROUNDING_TAGS = ("header", "footer", "aside")
_NAMED_BOXES = ("div", "ul", "section", "table", "td", "p")

_SPACE = bytes(range(33))
# Parameters that change on every request or deploy while the thing they name stays the same.
_VOLATILE = re.compile(
    r"[?&](?:[^=&]*(?:nonce|csrf|token|signature)[^=&]*|x-amz-[^=&]*|expires|sig|sid|ver|ts|cb|dpl|_)=[^&\n]*",
    re.IGNORECASE,
)
_BIN_STARTS = (np.arange(SKETCH_BYTES, dtype=np.uint64) * (2**32 // SKETCH_BYTES)).astype(np.uint32)
_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_SHINGLE_BYTES = 16


def kind_of_box(tag: str, attributes: dict[str, str | None]) -> str | None:
    """One of "main", "navigation" and "surroundings", by what an element is or is called."""
    role = attributes.get("role")
    if (tag == "main" or role == "main") and "hidden" not in attributes:
        return "main"
    if tag == "nav" or role == "navigation":
        return "navigation"
    if tag in _SURROUNDING_TAGS or role in _SURROUNDINGS:
        return "surroundings"
    if tag not in _NAMED_BOXES:
        return None
    name, classes = (attributes.get("id") or "").lower(), (attributes.get("class") or "").lower().split()
    if tag == "section" and name:
        return None  # a chapter called "Navigation" is content
    if name in _NAVIGATION or not _NAVIGATION.isdisjoint(classes):
        return "navigation"
    return "surroundings" if name in _SURROUNDING_IDS or not _SURROUNDINGS.isdisjoint(classes) else None


def detach_surroundings(boxes: Iterable[tuple[LexborNode, str]], main: LexborNode | None) -> Iterator[LexborNode]:
    """Take navigation, and the site's header, footer and sidebars, out of the page. An article's own header stays."""
    around_main = {node.mem_id for node in _ancestors(main)} if main else set()
    main_id = main.mem_id if main else 0
    taken: set[int] = set()
    for box, kind in boxes:
        if box.mem_id in around_main or kind == "main":
            continue
        for parent in _ancestors(box):
            in_content = parent.mem_id == main_id or (not main and parent.tag == "article")
            if parent.mem_id in taken or (in_content and kind != "navigation"):
                break
        else:
            taken.add(box.mem_id)
            box.decompose(recursive=False)
            yield box


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


class Text:
    """A page's main text. Space is left out of every hash, so that reformatting a template changes nothing."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self.squeezed = self._bytes.translate(None, _SPACE)

    def words(self) -> int:
        data = np.frombuffer(b" " + self._bytes, np.uint8)
        is_space = data <= 32
        count = np.count_nonzero(is_space[:-1] > is_space[1:])
        if not self._bytes.isascii():  # Chinese and Japanese put no space between words of about two characters
            count += np.count_nonzero((data >= 0xE3) & (data <= 0xE9)) // 2
        return int(count)

    def sketch(self) -> bytes | None:
        """A one-permutation MinHash: the share of equal bytes in two sketches estimates how alike two texts are.

        Shingles start where the bytes themselves say so, which works in any script and survives insertions.
        """
        count = len(self.squeezed) - _SHINGLE_BYTES
        data = np.frombuffer(self.squeezed, np.uint8)
        starts = np.flatnonzero((data[:count] + data[1 : count + 1] * 3) & 7 == 0) if count > 0 else np.empty(0, int)
        if len(starts) < 8:
            return None
        words = np.ndarray((count + 8,), "<u8", self.squeezed, strides=(1,))
        mixed = words[starts] * _MIX[0] + words[starts + 8]
        hashes = np.sort(((mixed ^ (mixed >> np.uint64(29))) * _MIX[1] >> np.uint64(32)).astype(np.uint32))
        return hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap").astype(np.uint8).tobytes()


def fingerprint(title: str | None, text_hash: int, urls: Iterable[str]) -> int:
    listed = "\n".join(urls)
    return digest64(f"{text_hash} {title}".encode(), (_VOLATILE.sub("", listed) if "?" in listed else listed).encode())
