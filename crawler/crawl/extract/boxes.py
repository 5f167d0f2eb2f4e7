"""Tell the navigation, header, footer and sidebars of a page from its content, by their roles, tags and names."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode


class BoxKind(Enum):
    MAIN = auto()
    FRAME = auto()  # the site's own, wherever it stands
    AROUND = auto()  # the site's own, unless it is inside the content
    HEADER = auto()  # the same, but on a page with no main box only the first one is
    MAYBE_MENU = auto()  # the site's own if it is mostly links
    CONTENT = auto()  # named as a piece of the content, as "entry-header" is, and so no box


Box = tuple[LexborNode, BoxKind]

_ROLES = {
    "main": BoxKind.MAIN,
    "navigation": BoxKind.FRAME,
    "banner": BoxKind.FRAME,
    "contentinfo": BoxKind.FRAME,
    "complementary": BoxKind.AROUND,
}
_TAGS = {
    "main": BoxKind.MAIN,
    "nav": BoxKind.FRAME,
    "header": BoxKind.HEADER,
    "footer": BoxKind.AROUND,
    "aside": BoxKind.AROUND,
}
_NAMED_BOXES = frozenset({"div", "ul", "section", "table", "td", "p", "header", "footer", "aside"})
BOX_TAGS = _NAMED_BOXES | _TAGS.keys()

# Each group is called after a BoxKind.
_NAMES = re.compile(
    r"""(?P<CONTENT>(?:entry|post|article|card|panel|product|comment|modal|section|has|no|with|is)[-_].*)
      | (?P<FRAME>site-?(?:header|footer)|masthead|colophon|nav(?:bar|igation|header|footer)?|breadcrumbs?)
      | (?P<AROUND>(?:.*[-_])?footer(?:[-_].*)?|sidebar)
      | (?P<HEADER>(?:(?:page|main|global|.*location)[-_])?header)
      | (?P<MAYBE_MENU>(?:main-?)?menu)""",
    re.VERBOSE,
)
_STRONGEST_FIRST = (BoxKind.FRAME, BoxKind.AROUND, BoxKind.HEADER, BoxKind.MAYBE_MENU, BoxKind.CONTENT)
_MAY_BE_THE_CONTENTS_OWN = (BoxKind.AROUND, BoxKind.HEADER)


def kind_of_box(tag: str, attributes: dict[str, str | None]) -> BoxKind | None:
    """What an element is to the page, by its role, its tag or what it is called."""
    declared = _ROLES.get(attributes.get("role") or "") or _TAGS.get(tag)
    named = _kind_by_name(attributes.get("id") or "", attributes.get("class") or "") if tag in _NAMED_BOXES else None
    if declared is None and named is None:  # most elements
        return None
    if declared is BoxKind.MAIN:
        return None if "hidden" in attributes else declared
    if named is None or declared is BoxKind.FRAME:
        return declared
    if named is BoxKind.CONTENT:
        return None if declared is BoxKind.HEADER else declared
    if tag == "aside" and named is BoxKind.AROUND:
        return BoxKind.FRAME
    if tag == "section" and named is BoxKind.FRAME:  # a chapter may be called "Navigation"
        return BoxKind.MAYBE_MENU
    return named


@lru_cache(maxsize=4_096)
def _kind_by_name(name: str, classes: str) -> BoxKind | None:
    kinds = list(map(_kind_by_word, f"{name} {classes}".split()))
    if not any(kinds):
        return None
    return next(kind for kind in _STRONGEST_FIRST if kind in kinds)


@lru_cache(maxsize=4_096)
def _kind_by_word(word: str) -> BoxKind | None:
    """A page builder gives each element a class of its own, beside many that they share."""
    match = _NAMES.fullmatch(word.lower())
    return BoxKind[match.lastgroup] if match and match.lastgroup else None


def main_box(boxes: Iterable[Box]) -> LexborNode | None:
    """The element that the page marks as its main content. Several side by side say nothing."""
    mains = [node for node, kind in boxes if kind is BoxKind.MAIN]
    if mains and all(holds(mains[0], other) for other in mains[1:]):
        return mains[0]
    return None


def detach_surroundings(boxes: Iterable[Box], main: LexborNode | None) -> list[LexborNode]:
    """Take navigation, and the site's header, footer and sidebars, out of the page. An article's own header stays."""
    holding_main = {node.mem_id for node in _ancestors(main)} if main else set()
    taken: dict[int, LexborNode] = {}
    has_header = False
    for box, kind in boxes:
        if kind is BoxKind.MAIN or box.mem_id in holding_main:
            continue
        is_header = kind is BoxKind.HEADER
        if is_header and has_header and not main:
            continue
        if _belongs_to_parent(box, kind, main, taken) or _is_misnamed(box, kind, main):
            continue
        if is_header or box.tag == "header":
            has_header = True
        taken[box.mem_id] = box
        box.decompose(recursive=False)
    return list(taken.values())


def _belongs_to_parent(box: LexborNode, kind: BoxKind, main: LexborNode | None, taken: dict[int, LexborNode]) -> bool:
    """Whether it has left with a box around it, or stays with the content around it."""
    may_stay = kind in _MAY_BE_THE_CONTENTS_OWN
    for parent in _ancestors(box):
        if parent.mem_id in taken:
            return True
        if may_stay:
            is_content = parent.mem_id == main.mem_id if main else parent.tag == "article"
            if is_content:
                return True
    return False


def _is_misnamed(box: LexborNode, kind: BoxKind, main: LexborNode | None) -> bool:
    """Whether what it holds belies its name, as with a restaurant's menu, or a "footer-layout" around the h1."""
    if kind is BoxKind.MAYBE_MENU:
        return not _is_mostly_links(box)
    is_guess = not main and kind is BoxKind.AROUND and box.tag not in _TAGS
    return is_guess and box.css_first("h1") is not None


def _is_mostly_links(box: LexborNode) -> bool:
    linked_characters = sum(len(link.text(strip=True)) for link in box.css("a"))
    return 2 * linked_characters > len(box.text(strip=True))


def holds(outer: LexborNode, inner: LexborNode) -> bool:
    outer_id = outer.mem_id
    node: LexborNode | None = inner
    while node is not None and node.mem_id != outer_id:
        node = node.parent
    return node is not None


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent
