"""The elements of a page that matter, sorted in one pass."""

from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.crawl.extract.boxes import BOX_TAGS, Box, kind_of_box
from crawler.crawl.extract.images import Attributes
from crawler.crawl.extract.links import COMMON_LINKING_TAGS, RARE_LINKING_TAGS
from crawler.crawl.extract.loads import LOADING_ATTRIBUTES, LOADING_TAGS, has_loading_attribute
from crawler.crawl.extract.modified import DATED_TAGS, is_dated
from crawler.crawl.extract.scripted import SCRIPTING_ATTRIBUTES
from crawler.crawl.extract.streamed import is_segment
from crawler.crawl.extract.text import clean

# The selector engine tries each tag in turn, so it is quicker to name the common ones that do not matter.
_PLAIN_TAGS = "a,span,li,p,div,code,td,tr,em,strong,b,i,img,br,ul,dt,dd,th,pre,svg,path,option"
_RARE_ATTRIBUTES = frozenset({"itemscope", "itemprop", *LOADING_ATTRIBUTES, *SCRIPTING_ATTRIBUTES})
_WITH_RARE_ATTRIBUTE = ",".join(f"[{name}]" for name in sorted(_RARE_ATTRIBUTES))
_LANDMARKS = (
    f":is(:not({_PLAIN_TAGS}),[id],[class]:is(div,p,td,ul),[role],[name],"
    f"{_WITH_RARE_ATTRIBUTE},[href^='javascript:'],[class*=dt-])"
)
_HEAD_TAGS = frozenset({"title", "meta", "link", "script"})
_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_SORTED_TAGS = _HEAD_TAGS | _HEADING_TAGS | LOADING_TAGS | {"a", "noscript", "base", "textarea"}


class Outline:
    """Each list is in the order of the page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.head_nodes: list[LexborNode] = []  # title, meta, link and script, wherever they stand
        self.code: list[LexborNode] = []  # script and style
        self.loading: list[LexborNode] = []  # style, and the rarer elements that load a file
        self.styled: list[LexborNode] = []  # those that load one through an attribute such as `style`
        self.dated: list[LexborNode] = []
        self.scopes: list[LexborNode] = []  # of microdata
        self.scripted: list[LexborNode] = []  # a click on these may run a script
        self.segments: list[LexborNode] = []  # of a streamed page
        self.linking_tags = dict.fromkeys(COMMON_LINKING_TAGS)  # to select only those that it has is quicker
        self.noscripts: list[LexborNode] = []
        self.headings: list[LexborNode] = []
        self.boxes: list[Box] = []
        self.ids: set[str] = set()  # the fragments that the page answers to
        self.base: str | None = None
        self.has_password = False
        self.has_text_field = False
        for node in tree.css(_LANDMARKS):
            tag = node.tag or ""
            attributes = node.attributes
            if name := attributes.get("id"):
                self.ids.add(name)
            if not _RARE_ATTRIBUTES.isdisjoint(attributes):
                self._sort_by_rare_attributes(node, attributes)
            may_be_dated = tag in DATED_TAGS or "itemprop" in attributes or "dt-" in (attributes.get("class") or "")
            if may_be_dated and is_dated(tag, attributes):
                self.dated.append(node)
            if tag in _SORTED_TAGS:
                self._sort_by_tag(node, tag, attributes)
                continue
            if tag in RARE_LINKING_TAGS:
                self.linking_tags[tag] = None
            if tag in BOX_TAGS or "role" in attributes:
                if kind := kind_of_box(tag, attributes):
                    self.boxes.append((node, kind))
                if "hidden" in attributes and is_segment(tag, attributes):
                    self.segments.append(node)
        # A browser tries a fragment as it is written, and then decoded. Links keep theirs decoded.
        self.ids.update([unquote(name) for name in self.ids if "%" in name])

    def _sort_by_rare_attributes(self, node: LexborNode, attributes: Attributes) -> None:
        if "itemscope" in attributes:
            self.scopes.append(node)
        if has_loading_attribute(attributes):
            self.styled.append(node)
        if not SCRIPTING_ATTRIBUTES.isdisjoint(attributes):
            self.scripted.append(node)

    def _sort_by_tag(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if tag in _HEAD_TAGS:
            self.head_nodes.append(node)
            if tag == "script":
                self.code.append(node)
        elif tag in _HEADING_TAGS:
            self.headings.append(node)
        elif tag == "a":
            if name := attributes.get("name"):
                self.ids.add(name)
            if (attributes.get("href") or "").startswith("javascript:"):
                self.scripted.append(node)
        elif tag in LOADING_TAGS:
            self.loading.append(node)
            if tag == "style":
                self.code.append(node)
            elif tag == "input" and attributes.get("type") == "password":
                self.has_password = True
        elif tag == "noscript":
            self.noscripts.append(node)
        elif tag == "base":
            self.base = self.base or attributes.get("href")
        elif tag == "textarea":
            self.has_text_field = True

    def first_h1(self) -> str | None:
        for node in self.headings:
            if node.tag == "h1":
                return heading_text(node)
        return None


def heading_text(node: LexborNode) -> str:
    """A heading's text, or else that of the logo in it. A permalink's pilcrow is not part of it."""
    separator = " " if _has_line_break(node) else ""
    if text := clean(node.text(separator=separator)).removesuffix("¶").strip():
        return text
    logo = node.css_first("img")
    return clean(logo.attributes.get("alt")) if logo else ""


def _has_line_break(node: LexborNode) -> bool:
    first = node.first_child
    if first is None or first.next is None:  # most headings are one piece of text
        return False
    return any(child.tag == "br" for child in node.iter())
