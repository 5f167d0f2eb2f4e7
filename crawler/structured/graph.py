"""A page's JSON-LD and microdata as one graph. A node is a dict, as JSON-LD writes it."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from crawler.structured.vocabulary import PREFIX, lineage, parents, short_name

MAX_NODES = 20_000  # of one page

Node = dict[str, Any]

# What these hold is an item in its own right, wherever it is written.
_HOLDS_AN_ITEM = frozenset({"mainEntity", "breadcrumb", "video", "hasVariant"})
# These point back at what the page is about. Any other property only mentions a node, as `author` does.
_NO_MERE_MENTION = _HOLDS_AN_ITEM | {"mainEntityOfPage", "itemReviewed", "itemOffered", "isVariantOf", "about"}
_INVERSE_OF_ITEM_REVIEWED = {"Review": "review", "AggregateRating": "aggregateRating"}
_OF_A_REFERENCE = frozenset({"@context", "@id", "@type"})
_OF_A_LINK = _OF_A_REFERENCE | {"url", "isVariantOf"}
_STARTS_OF_ADDRESSES = ("http://", "https://", "/", "#", "_:")


class TooLargeError(Exception):
    """A page has more structured data than is read."""


def as_list(value: Any) -> list[Any]:
    if type(value) is dict:
        value = value.get("@list", value)
    if type(value) is list:
        return value
    return [] if value is None else [value]


def types_of(node: Node) -> list[str]:
    """Its types that are meant to be Schema.org's, without their prefix."""
    written = node.get("@type")
    if type(written) is str and written in parents():
        return [written]
    names = [short_name(name) for name in as_list(written) if type(name) is str]
    return [name for name in names if name]


def is_a(node: Node, kind: str) -> bool:
    written = node.get("@type")
    if type(written) is str and written in parents():
        return kind in lineage(written)
    return any(kind in lineage(name) for name in types_of(node))


def literal(value: Any) -> str:
    """A value as text. It is empty for a node that stands for no text or address."""
    if type(value) is dict:
        value = value.get("@value", value.get("@id"))
    if type(value) is str:
        return value.strip()
    if type(value) is bool:
        return "true" if value else "false"
    return str(value) if type(value) in (int, float) else ""


class DataGraph:
    """It takes over the nodes that it is given. Their ids may be relative to `url`. Raises TooLargeError."""

    def __init__(self, tops: list[Node], url: str) -> None:
        self._url = url
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self.unknown_types: dict[str, None] = {}
        self._by_id: dict[str, Node] = {}
        self._walked: dict[int, Node] = {}
        self._held: list[Node] = []
        self._mentioned_ids: set[str] = set()
        for top in tops:
            self._walk(top)
        tops = [top for top in map(self._whole, tops) if not ("isVariantOf" in top and _is_link(top))]
        held = [node for node in map(self._whole, self._held) if not _is_link(node)]
        attached = {id(top) for top in tops if "itemReviewed" in top and self._attach_to_reviewed(top)}
        for top in tops:
            if "mainEntityOfPage" in top:
                self._attach_to_page(top)
        own = [top for top in tops if self._id_of(top) not in self._mentioned_ids and id(top) not in attached]
        # What the page is about, and so is held to the requirements.
        self.items = _distinct(own + held)
        # Those, and the nodes at the top level that others only refer to.
        self.entities = _distinct([*tops, *self.items])

    def things(self, value: Any) -> list[Node]:
        """The nodes in a property's value. Text stands for a thing of that name. Other pages' are left out."""
        if type(value) is dict and "@id" not in value and "@list" not in value:
            return [value]
        nodes = []
        for one in as_list(value):
            if type(one) is dict and "@id" not in one:
                nodes.append(one)
            elif type(one) is dict:
                node = self._whole(one)
                if not _is_reference(node):
                    nodes.append(node)
            elif type(one) is str and self._in_full(one) in self._by_id:
                nodes.append(self._by_id[self._in_full(one)])
            elif (text := literal(one)) and not text.startswith(_STARTS_OF_ADDRESSES):
                nodes.append({"name": text})
        return nodes

    def value_at(self, path: str) -> str | None:
        """The first value at a path such as `Product.offers.price`. A thing stands for its name, or else its URL."""
        kind, *steps, name = path.split(".")
        for candidates in (self.items, self._walked.values()):
            nodes = [node for node in candidates if is_a(node, kind)]
            for step in steps:
                nodes = _distinct(part for node in nodes for part in self.things(node.get(step)))
            for node in nodes:
                for value in as_list(node.get(name)):
                    if text := self._text_for(value):
                        return text
        return None

    def _text_for(self, value: Any) -> str:
        if type(value) is not dict:
            return literal(value)
        thing = self._whole(value)
        names = as_list(thing.get("name") or thing.get("url"))
        return literal(names[0] if names else thing)

    def _whole(self, node: Node) -> Node:
        """The node with all that the page says under its id."""
        return self._by_id.get(self._id_of(node), node)

    def _id_of(self, node: Node) -> str:
        node_id = node.get("@id")
        return self._in_full(node_id) if type(node_id) is str else ""

    def _in_full(self, node_id: str) -> str:
        """A shop's theme may write `/spade#product` where its review app writes the whole URL."""
        if node_id.startswith("#"):
            return self._url + node_id
        return self._origin + node_id if node_id.startswith("/") else node_id

    def _walk(self, top: Node) -> None:
        known_types = parents()
        walked = self._walked
        waiting = [("", top)]
        for place, node in waiting:
            if id(node) in walked:  # microdata's itemref can make a circle
                continue
            walked[id(node)] = node
            written = node.get("@type")
            if type(written) is not str or written not in known_types:
                self._note_unusual(node)
            for name, value in node.items():
                kind = type(value)
                if kind is str or name == "@context":
                    continue
                if kind is dict:
                    waiting.append((name, value))
                elif kind is list:
                    waiting += [(name, one) for one in value if type(one) is dict]
            if place in _HOLDS_AN_ITEM:
                self._held.append(node)
            if "@id" in node:
                self._note_id(node, place, top)
            if len(walked) > MAX_NODES:
                raise TooLargeError

    def _note_unusual(self, node: Node) -> None:
        """A node with several types, none, a wrong one, or one with a prefix, which its properties may have too."""
        for name in types_of(node):
            if name not in parents():
                self.unknown_types[name] = None
        for name in [name for name in node if ":" in name]:
            node[PREFIX.sub("", name)] = node.pop(name)

    def _note_id(self, node: Node, place: str, top: Node) -> None:
        node_id = self._id_of(node)
        if not node_id:
            return
        first = self._by_id.setdefault(node_id, node)
        if first is not node:
            for name, value in node.items():
                first.setdefault(name, value)
        if place not in _NO_MERE_MENTION and node_id != self._id_of(top):
            self._mentioned_ids.add(node_id)

    def _attach_to_reviewed(self, top: Node) -> bool:
        """A review that stands beside its item and refers to it says the same as one inside it."""
        reviewed = top["itemReviewed"]
        if type(reviewed) is not dict or self._whole(reviewed) is reviewed:
            return False
        inverses = [_INVERSE_OF_ITEM_REVIEWED[name] for name in types_of(top) if name in _INVERSE_OF_ITEM_REVIEWED]
        return bool(inverses) and self._whole(reviewed).setdefault(inverses[0], top) is top

    def _attach_to_page(self, top: Node) -> None:
        """`mainEntityOfPage` is the inverse of `mainEntity`, and is how Yoast ties an author to a profile page."""
        for page in self.things(top["mainEntityOfPage"]):
            page.setdefault("mainEntity", top)


def _distinct(nodes: Iterable[Node]) -> list[Node]:
    return list({id(node): node for node in nodes if not _is_reference(node)}.values())


def _is_reference(node: Node) -> bool:
    """Whether it only points to something that another page describes."""
    return "@id" in node and node.keys() <= _OF_A_REFERENCE


def _is_link(node: Node) -> bool:
    """Whether it only gives the address of its own page, as a product's other variants may."""
    return "url" in node and node.keys() <= _OF_A_LINK
