"""Take out what a page loads in <noscript> to count visitors who run no scripts. To check it would count as a visit."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.images import is_fallback_picture, is_hidden_beacon, is_pixel

_NOSCRIPT = re.compile(r"<noscript[^<>]*>(.*?)(?:</noscript|\Z)", re.IGNORECASE | re.DOTALL)
_LOADING = "img,iframe"


def remove_trackers(document: HtmlDocument, noscripts: list[LexborNode]) -> None:
    trackers = [node for noscript in noscripts for node in noscript.css(_LOADING) if _is_tracker(node)]
    if any(map(_may_be_cut_short, noscripts)):
        sources = {source for html in _NOSCRIPT.findall(document.html) for source in _tracker_sources(html[:5_000])}
        trackers += [node for node in document.tree.css(_LOADING) if node.attrs.get("src") in sources]
    for node in trackers:
        node.decompose(recursive=False)


def _may_be_cut_short(noscript: LexborNode) -> bool:
    """In the head, a parser without scripts ends <noscript> at an image, and puts the image in the body."""
    is_in_head = noscript.parent is not None and noscript.parent.tag == "head"
    return is_in_head and not any(child.tag in ("link", "meta", "style") for child in noscript.iter())


@lru_cache(maxsize=256)
def _tracker_sources(html: str) -> list[str]:
    return [node.attributes.get("src") or "" for node in LexborHTMLParser(html).css(_LOADING) if _is_tracker(node)]


def _is_tracker(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag == "img":
        return not is_fallback_picture(attributes)
    return is_pixel(attributes) or is_hidden_beacon(attributes, attributes.get("src") or "")
