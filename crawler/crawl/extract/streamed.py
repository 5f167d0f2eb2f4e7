"""Put a streamed page together, as its inline scripts would.

React sends a placeholder first, and the content later in a hidden element at the end of the body:

    <main><template id="B:0"></template>Loading…<!--/$--></main> … <div hidden id="S:0">the article</div>
"""

import re

from selectolax.lexbor import LexborNode

from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.images import Attributes

_MOVE = re.compile(r"""\$R[CRS]\(["']([^"']{1,40})["'],\s*["']([^"']{1,40})["']""")
_SEGMENT_ID = re.compile(r".{0,30}S:[0-9a-f]+")
_PLACEHOLDER_WORDS = 8
_MAX_SEGMENTS = 200  # each is copied once for each segment around it


def is_segment(tag: str, attributes: Attributes) -> bool:
    return tag == "div" and "hidden" in attributes and _SEGMENT_ID.fullmatch(attributes.get("id") or "") is not None


def assemble(document: HtmlDocument, segments: list[LexborNode]) -> None:
    tree = document.tree
    partners: dict[str, str] = {}
    for one, other in _MOVE.findall(document.html):
        partners |= {one: other, other: one}
    for segment in reversed(segments[:_MAX_SEGMENTS]):  # a later one may belong inside an earlier one
        name = segment.id or ""
        names = (partners.get(name), name.replace("S:", "B:"), name.replace("S:", "P:"))
        templates = {node.id: node for node in tree.css("template[id]")}
        place = next((templates[name] for name in names if name in templates), None)
        if place:
            _fill_place(place, segment)
        elif main := tree.css_first("main"):
            _fill_main(main, segment)


def _fill_place(place: LexborNode, segment: LexborNode) -> None:
    if "B:" in (place.id or ""):
        for node in _fallback_after(place):
            node.decompose(recursive=False)
    for child in segment.iter(include_text=True):
        place.insert_before(child)
    place.decompose(recursive=False)
    segment.decompose(recursive=False)


def _fallback_after(place: LexborNode) -> list[LexborNode]:
    """What stands in for the content. Comments mark where a boundary begins and ends."""
    nodes, depth = [], 0
    node = place.next
    while node is not None:
        if node.is_comment_node:
            mark = node.comment_content or ""
            if mark == "/$" and not depth:
                break
            if mark == "/$":
                depth -= 1
            elif mark.startswith("$"):
                depth += 1
        nodes.append(node)
        node = node.next
    return nodes


def _fill_main(main: LexborNode, segment: LexborNode) -> None:
    """With nothing to say where a segment goes."""
    if segment.css_first("main"):
        return
    if len(main.text().split()) < _PLACEHOLDER_WORDS and "data-streamed" not in main.attributes:
        for child in list(main.iter(include_text=True)):
            child.decompose(recursive=False)
    main.attrs["data-streamed"] = ""
    for child in segment.iter(include_text=True):
        main.insert_child(child)
    segment.decompose(recursive=False)
