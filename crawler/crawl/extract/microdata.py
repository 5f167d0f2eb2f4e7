"""Read microdata into the nodes that JSON-LD would give (HTML Standard, section 5.2)."""

from selectolax.lexbor import LexborNode

from crawler.core.urls import resolve
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.outline import Outline
from crawler.structured.graph import MAX_NODES, Node, TooLargeError

_MAX_TEXT_LENGTH = 5_000_000  # of all values together, since nested properties repeat each other's text
_MAX_REFERENCES = 200
_ADDRESS_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}


def read_microdata(document: HtmlDocument, outline: Outline, url: str) -> list[Node]:
    """The items at the top level. Raises TooLargeError."""
    if not outline.scopes:
        return []
    return _Reader(document, resolve(url, outline.base or "") or url).tops(outline.scopes)


def text_of(element: LexborNode) -> str:
    """Its text on one line, less that of the scripts and styles inside it."""
    if element.tag not in ("script", "style") and element.css_first("script,style"):
        element = element.clone()
        element.strip_tags(["script", "style"])
    return " ".join(element.text().split())


class _Reader:
    def __init__(self, document: HtmlDocument, base_url: str) -> None:
        self._tree = document.tree
        self._base_url = base_url
        self._items: dict[int, Node] = {}  # by element
        self._owners: dict[int, Node | None] = {}  # for an element, the item to which its children belong
        self._text_length = 0
        self._properties = 0

    def tops(self, scopes: list[LexborNode]) -> list[Node]:
        for element in scopes:
            self._items[element.mem_id] = self._owners[element.mem_id] = _new_item(element)
        for element in self._tree.css("[itemprop]"):
            if (owner := self._owner_of(element)) is not None:
                self._add(owner, element)
        referred = self._follow_references(scopes)
        return [
            self._items[element.mem_id]
            for element in scopes
            if "itemprop" not in element.attrs or (self._owner_of(element) is None and element.mem_id not in referred)
        ]

    def _owner_of(self, element: LexborNode) -> Node | None:
        passed = []
        parent = element.parent
        while parent is not None and parent.mem_id not in self._owners:
            passed.append(parent.mem_id)
            parent = parent.parent
        owner = None if parent is None else self._owners[parent.mem_id]
        self._owners.update(dict.fromkeys(passed, owner))
        return owner

    def _follow_references(self, scopes: list[LexborNode]) -> set[int]:
        """Add what each itemref names, and give the elements that were added."""
        references = [(scope, name) for scope in scopes for name in (scope.attrs.get("itemref") or "").split()]
        if len(references) > _MAX_REFERENCES:
            raise TooLargeError
        by_id = {element.id: element for element in reversed(self._tree.css("[id]"))} if references else {}
        referred = set()
        for scope, name in references:
            if name not in by_id:
                continue
            item = self._items[scope.mem_id]
            around = self._owner_of(by_id[name])
            for element in by_id[name].css("[itemprop]"):
                if around is not item and self._owner_of(element) is around and element.mem_id != scope.mem_id:
                    self._add(item, element)
                    referred.add(element.mem_id)
        return referred

    def _add(self, item: Node, element: LexborNode) -> None:
        attributes = element.attributes
        names = [name for name in (attributes.get("itemprop") or "").split() if not name.startswith("@")]
        self._properties += len(names)
        if self._properties > MAX_NODES or self._text_length > _MAX_TEXT_LENGTH:
            raise TooLargeError
        value = self._items[element.mem_id] if "itemscope" in attributes else self._value(element, attributes)
        for name in names:
            item.setdefault(name, []).append(value)

    def _value(self, element: LexborNode, attributes: dict[str, str | None]) -> str:
        tag = element.tag or ""
        address = attributes.get(_ADDRESS_ATTRIBUTES.get(tag, ""))
        if address:
            return resolve(self._base_url, address) or address
        # The standard has `content` only on <meta>, but search engines read it anywhere.
        if stated := attributes.get(_VALUE_ATTRIBUTES.get(tag, "")) or attributes.get("content"):
            return stated
        text = text_of(element)
        self._text_length += len(text)
        return text


def _new_item(element: LexborNode) -> Node:
    attributes = element.attributes
    item: Node = {"@type": (attributes.get("itemtype") or "").split()}
    if item_id := attributes.get("itemid"):
        item["@id"] = item_id.strip()
    return item
