"""Find a page's main content, and part it from what surrounds it."""

from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.crawl.extract.blocks import PageBlocks, read_blocks
from crawler.crawl.extract.boxes import detach_surroundings, holds, main_box
from crawler.crawl.extract.links import Found, Resolver
from crawler.crawl.extract.linksets import block_links
from crawler.crawl.extract.outline import Outline, heading_text
from crawler.crawl.extract.stamps import date_in_footer
from crawler.crawl.extract.steps import Steps
from crawler.crawl.extract.text import Text

_HEADINGS_KEPT = 10
_MAX_HEADING_LENGTH = 60
_MAX_FOOTER_LENGTH = 10_000


class Headings(NamedTuple):
    levels: str  # of every h1, and of the main content's other headings: "1223"
    texts: list[str]  # of the first few below h1


class MainContent(NamedTuple):
    node: LexborNode  # the main box, or else the whole body
    rest: LexborNode | None  # what is left of the body without a main box and the surroundings
    parent: LexborNode | None  # in `rest`, where the main box stood
    text: Text
    blocks: PageBlocks
    headings: Headings
    found: Found  # the links in `node`
    surroundings: list[Found]  # the links of each menu, header, footer, sidebar and ignored element
    parts: list[Found]  # all the links of the body: in `node`, in `rest` and in the surroundings
    stamp: str | None  # the date that a line of the content or of the footer gives as the last change


def take_content(
    tree: LexborHTMLParser, outline: Outline, title: str | None, resolver: Resolver, ignore_selectors: Iterable[str]
) -> Steps[MainContent]:
    """This takes the tree apart, so whatever needs the whole page must read it first."""
    whole = tree.body or tree.root
    assert whole is not None
    main = main_box(outline.boxes)
    node = main or whole

    boxes = detach_surroundings(outline.boxes, main)
    headings = _headings(outline, node)
    yield
    linking = ",".join(outline.linking_tags)
    surroundings = [block_links(box, linking, resolver) for box in boxes]
    surroundings += _detach_ignored(whole, ignore_selectors, linking, resolver)
    found = Found(node.css(linking), resolver)
    yield
    read = node
    text = _text_of(read)

    rest = None
    parent = node.parent
    parts = [found]
    if node.mem_id != whole.mem_id:
        node.decompose(recursive=False)
        rest = whole
        parts.append(Found(rest.css(linking), resolver))
        if not text.squeezed:
            text = _text_of(rest)
            read = rest if text.squeezed else node
    if not text.squeezed and not found.links and boxes and _was_never_closed(boxes[-1]):
        read = boxes[-1]
        text = _text_of(read)
    yield
    blocks = yield from read_blocks(read, title, resolver)
    stamp = blocks.stamp or _stamp_in_footers(boxes)
    return MainContent(node, rest, parent, text, blocks, headings, found, surroundings, parts + surroundings, stamp)


def _stamp_in_footers(boxes: list[LexborNode]) -> str | None:
    for box in boxes:
        attributes = box.attributes
        if "footer" in f"{box.tag} {attributes.get('id')} {attributes.get('class')}".lower():
            if stamp := date_in_footer(box.text(separator=" ")[:_MAX_FOOTER_LENGTH]):
                return stamp
    return None


def _headings(outline: Outline, content: LexborNode) -> Headings:
    nodes = [node for node in outline.headings if node.tag == "h1" or holds(content, node)]
    levels = "".join([(node.tag or "")[1] for node in nodes])
    texts = [heading_text(node)[:_MAX_HEADING_LENGTH] for node in nodes[:_HEADINGS_KEPT] if node.tag != "h1"]
    return Headings(levels, texts)


def _detach_ignored(whole: LexborNode, selectors: Iterable[str], linking: str, resolver: Resolver) -> list[Found]:
    """Take out what `sitemap.ignore_selectors` names, and give the links that were in it."""
    found = []
    for selector in selectors:
        for node in whole.css(selector):
            if node.mem_id == whole.mem_id:
                continue
            found.append(block_links(node, linking, resolver))
            # It may be the main box itself, which is read afterwards, so it is emptied as well.
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
            node.decompose(recursive=False)
    return found


def _text_of(node: LexborNode) -> Text:
    return Text(node.text(separator=" "))


def _was_never_closed(last_box: LexborNode) -> bool:
    """On a page with nothing else: a header or a menu that lacks its end tag holds all that follows it."""
    return last_box.tag != "footer" and last_box.css_first("p") is not None
