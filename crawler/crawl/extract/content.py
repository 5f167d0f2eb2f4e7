"""Tell a page's main content from the navigation, header and footer around it, and fingerprint it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from selectolax.lexbor import LexborNode

from crawler.core.records import digest64

# Raise it when a change here would give the same page another fingerprint. Pages then keep their dates.
FINGERPRINT_VERSION = 1
SKETCH_BINS = 128  # of four bits each

MAIN, HEADER, FRAME, AROUND, MAYBE_MENU = "main", "header", "frame", "around", "maybe-menu"

_ROLES = {"main": MAIN, "navigation": FRAME, "banner": FRAME, "contentinfo": FRAME, "complementary": AROUND}
_TAGS = {"main": MAIN, "nav": FRAME, "header": HEADER, "footer": AROUND, "aside": AROUND}
_NAMED_BOXES = frozenset({"div", "ul", "section", "table", "td", "p", "header", "footer", "aside"})
BOX_TAGS = _NAMED_BOXES | _TAGS.keys()
_NAMES = re.compile(
    r"""(?P<content>(?:entry|post|article|card|panel|product|comment|modal|section|has|no|with|is)[-_].*)
      | (?P<frame>site-?(?:header|footer)|masthead|colophon|nav(?:bar|igation|header|footer)?|breadcrumbs?)
      | (?P<around>(?:.*[-_])?footer(?:[-_].*)?|sidebar)
      | (?P<header>(?:(?:page|main|global|.*location)[-_])?header)
      | (?P<maybe_menu>(?:main-?)?menu)""",
    re.VERBOSE,
)
_KINDS = (("frame", FRAME), ("around", AROUND), ("header", HEADER), ("maybe_menu", MAYBE_MENU), ("content", "content"))

_SPACE = bytes(range(33))
# Parameters that change on every request or deploy while the thing they name stays the same.
_TOKENS = re.compile(
    r"[?&](?:[^=&\n]*(?:nonce|csrf|token|signature)[^=&\n]*|x-amz-[^=&\n]*|expires|sig|sid)=[^&\n]*", re.I
)
_CACHE_BUSTERS = re.compile(r"[?&](?:(?:v|ver|version|t|ts|cb|dpl|_)=[^&\n]*|[0-9]{9,}$)", re.I | re.M)
_BIN_STARTS = (np.arange(SKETCH_BINS, dtype=np.uint64) * (2**32 // SKETCH_BINS)).astype(np.uint32)
_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F), np.uint64(29)
_THREE, _SEVEN = np.uint8(3), np.uint8(7)
_SHINGLE_BYTES = 16


def kind_of_box(tag: str, attributes: dict[str, str | None]) -> str | None:
    """What an element is to the page, by its role, its tag or what it is called.

    FRAME is the site's own wherever it stands. AROUND is, unless it is inside the content, and so is the first HEADER.
    """
    kind = _ROLES.get(attributes.get("role") or "") or _TAGS.get(tag)
    if kind == MAIN:
        return None if "hidden" in attributes else MAIN
    if kind == FRAME or tag not in _NAMED_BOXES:
        return kind
    named = _kind_by_name(attributes.get("id") or "", attributes.get("class") or "")
    if named == "content":
        return None if kind == HEADER else kind
    if tag == "aside" and named == AROUND:
        return FRAME
    return MAYBE_MENU if tag == "section" and named == FRAME else named or kind  # a chapter may be called "Navigation"


@lru_cache(maxsize=4_096)
def _kind_by_name(name: str, classes: str) -> str | None:
    found = set(map(_group_of, f"{name} {classes}".split()))
    return next((kind for group, kind in _KINDS if group in found), None) if any(found) else None


@lru_cache(maxsize=4_096)
def _group_of(word: str) -> str | None:
    """A page builder gives each element a class of its own, beside many that they share."""
    match = _NAMES.fullmatch(word.lower())
    return match.lastgroup if match else None


def detach_surroundings(boxes: Iterable[tuple[LexborNode, str]], main: LexborNode | None) -> Iterator[LexborNode]:
    """Take navigation, and the site's header, footer and sidebars, out of the page. An article's own header stays."""
    around_main = {node.mem_id for node in _ancestors(main)} if main else set()
    main_id = main.mem_id if main else 0
    taken: set[int] = set()
    has_header = False
    for box, kind in boxes:
        if box.mem_id in around_main or kind == MAIN or (kind == HEADER and has_header and not main):
            continue
        for parent in _ancestors(box):
            in_content = parent.mem_id == main_id or (not main and parent.tag == "article")
            if parent.mem_id in taken or (in_content and kind in (AROUND, HEADER)):
                break
        else:
            is_guess = not main and kind == AROUND and box.tag not in _TAGS
            if (kind == MAYBE_MENU and not _is_mostly_links(box)) or (is_guess and box.css_first("h1")):
                continue
            has_header |= kind == HEADER or box.tag == "header"
            taken.add(box.mem_id)
            box.decompose(recursive=False)
            yield box


def _is_mostly_links(box: LexborNode) -> bool:
    return 2 * sum(len(link.text(strip=True)) for link in box.css("a")) > len(box.text(strip=True))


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
        """A one-permutation MinHash: the share of equal bins in two sketches estimates how alike two texts are.

        Shingles start where the bytes themselves say so, which works in any script and survives insertions.
        """
        count = len(self.squeezed) - _SHINGLE_BYTES
        if count < 64:
            return None
        data = np.frombuffer(self.squeezed, np.uint8)
        starts = ((data[:count] + data[1 : count + 1] * _THREE) & _SEVEN == 0).nonzero()[0]
        if len(starts) < 8:
            return None
        halves = np.ndarray((count,), "V16", self.squeezed, strides=(1,))[starts].view("<u8")
        mixed = halves[::2] * _MIX[0] + halves[1::2]
        mixed ^= mixed >> _MIX[2]
        mixed *= _MIX[1]
        hashes = mixed.view("<u4")[1::2].copy()
        hashes.sort()
        least = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap").astype(np.uint8)
        return bytes((least[::2] << 4 | least[1::2] & 15).data)


def fingerprint(title: str | None, text_hash: int, links: Iterable[str], images: Iterable[str]) -> int:
    urls = "\n".join([*links, _CACHE_BUSTERS.sub("", "\n".join(images))])
    return digest64(f"{text_hash} {title}".encode(), (_TOKENS.sub("", urls) if "=" in urls else urls).encode())
