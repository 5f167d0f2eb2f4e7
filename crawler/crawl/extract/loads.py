"""The files that a page loads through its CSS, and through the rarer elements and attributes."""

from selectolax.lexbor import LexborNode

from crawler.core.records import Link, LinkKind
from crawler.crawl.extract.css import links_in_css
from crawler.crawl.extract.images import Attributes, is_template
from crawler.crawl.extract.links import Resolver

# For each element, the attributes that may name its file, and the kind of that file.
_FILES = {
    "object": (("data",), LinkKind.MEDIA),
    "embed": (("src",), LinkKind.MEDIA),
    "track": (("src",), LinkKind.MEDIA),
    "image": (("href", "xlink:href"), LinkKind.IMAGE),
    "use": (("href", "xlink:href"), LinkKind.IMAGE),
    "input": (("src",), LinkKind.IMAGE),
}
_BACKGROUNDS = ("background", "data-bg", "data-background-image")  # the last two are for lazy loaders

LOADING_ATTRIBUTES = ("style", *_BACKGROUNDS)
LOADING_TAGS = frozenset({"style", *_FILES})


def has_loading_attribute(attributes: Attributes) -> bool:
    style = attributes.get("style") or ""
    if "(" in style and ("url(" in style.lower() or "image-set(" in style):
        return True
    return not attributes.keys().isdisjoint(_BACKGROUNDS)


def loaded_files(nodes: list[LexborNode], resolver: Resolver) -> list[Link]:
    """`nodes` are the page's elements with LOADING_TAGS or a loading attribute."""
    links = []
    for node in nodes:
        tag = node.tag
        attributes = node.attributes
        if tag == "style":
            if (attributes.get("type") or "text/css").lower() == "text/css":
                links += links_in_css(node.text(), resolver)
            continue
        is_plain_input = tag == "input" and (attributes.get("type") or "").lower() != "image"
        if tag in _FILES and not is_plain_input:
            names, kind = _FILES[tag]
            for name in names:
                links += _file(attributes.get(name), kind, resolver)
        if style := attributes.get("style"):
            links += links_in_css(style, resolver)
        for name in _BACKGROUNDS:
            if background := attributes.get(name):
                links += _background(background, resolver)
    return links


def _file(href: str | None, kind: str, resolver: Resolver) -> list[Link]:
    return resolver.link(href, kind) if href and not href.startswith("#") else []


def _background(value: str, resolver: Resolver) -> list[Link]:
    """It may be an address, CSS, a colour or a template."""
    if "(" in value:
        return links_in_css(value, resolver)
    return _file(value, LinkKind.IMAGE, resolver) if "." in value and not is_template(value) else []
