"""What a page says about itself, in its Link header and its title, meta, link and script elements."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawler.core.records import CanonicalPlace, Detail, Directive, Link, LinkKind
from crawler.core.refresh import parse_refresh
from crawler.crawl.extract.directives import AGENTS, directives, expiry_times, header_links
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.images import srcset_of
from crawler.crawl.extract.json_ld import read_json_ld
from crawler.crawl.extract.links import Resolver, links_in_script
from crawler.crawl.extract.modified import MODIFIED_META_NAMES, PUBLISHED_META_NAMES, DateClaims, own_date
from crawler.crawl.extract.outline import Outline
from crawler.crawl.extract.records import Body
from crawler.crawl.extract.text import clean
from crawler.structured.graph import Node

_MAX_DECLARATIONS = 1_000
_MAX_LANGUAGE_LENGTH = 35  # RFC 5646, section 4.4.1
_NOT_WITH_CANONICAL = ("hreflang", "lang", "media", "type")  # Google disregards a canonical that has one
_RESTRICTIONS = Directive.NOINDEX | Directive.NOFOLLOW | Directive.NOIMAGEINDEX
_FILES_BY_REL = {
    "stylesheet": LinkKind.STYLE,
    "icon": LinkKind.IMAGE,
    "apple-touch-icon": LinkKind.IMAGE,
    "apple-touch-icon-precomposed": LinkKind.IMAGE,
    "mask-icon": LinkKind.IMAGE,
    "modulepreload": LinkKind.SCRIPT,
    "manifest": LinkKind.MEDIA,
}
_PRELOADED_FILES = {"style": LinkKind.STYLE, "script": LinkKind.SCRIPT, "image": LinkKind.IMAGE, "font": LinkKind.MEDIA}

_Attributes = Mapping[str, str | None]


class Head(NamedTuple):
    title: str | None
    description: str | None
    robots: int
    other_canonical: str | None  # a URL other than the page's own that it names as its canonical
    instant_refresh: str | None
    modified: str | None
    has_scripts: bool
    links: list[Link]
    detail: Detail
    json_ld: list[Node]


def read_head(document: HtmlDocument, outline: Outline, body: Body, resolver: Resolver) -> Head:
    reader = _HeadReader(resolver)
    reader.read_link_header(body.link_header)
    reader.read_refresh(body.refresh_header)
    reader.read_elements(document, outline.head_nodes)
    return reader.head(own_date(reader.date_claims, outline.dated, outline.headings, resolver))


def head_of_file(link_header: str, resolver: Resolver) -> Head:
    """What is not HTML can speak only through its Link header."""
    reader = _HeadReader(resolver)
    reader.read_link_header(link_header)
    return reader.head(modified=None)


def valid_canonicals(detail: Detail) -> list[str]:
    """The canonicals that a search engine heeds."""
    return [url for _, url, place in detail.get("canonicals", ()) if url and place != CanonicalPlace.BODY]


class _HeadReader:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._title: str | None = None
        self._description: str | None = None
        self._robots = 0
        self._has_scripts = False
        self._links: list[Link] = []
        self._detail: Detail = {}
        self._json_ld: list[Node] = []
        self.date_claims = DateClaims()

    def head(self, modified: str | None) -> Head:
        return Head(
            self._title,
            self._description,
            self._robots,
            self._other_canonical(),
            self._instant_refresh(),
            modified,
            self._has_scripts,
            self._links,
            self._detail,
            self._json_ld,
        )

    def _other_canonical(self) -> str | None:
        for url in valid_canonicals(self._detail):
            if url != self._resolver.page_url:
                return url
        return None

    def _instant_refresh(self) -> str | None:
        delay_seconds, url = self._detail.get("refresh", (0, None))
        return url if delay_seconds < 1 and url != self._resolver.page_url else None

    def read_link_header(self, lines: str) -> None:
        if not lines:
            return
        for href, parameters in header_links(lines):
            self._read_link({**parameters, "href": href}, CanonicalPlace.HEADER)

    def read_elements(self, document: HtmlDocument, nodes: Iterable[LexborNode]) -> None:
        late_links = []
        in_head = CanonicalPlace.HEAD
        for node in nodes:
            tag = node.tag
            if tag == "meta":
                self._read_meta(node)
            elif tag == "script":
                self._read_script(node)
            elif tag == "title":
                self._read_title(node)
            elif node.parent and node.parent.tag in ("head", "noscript"):
                self._read_link(node.attributes, in_head)
            else:
                late_links.append(node.attributes)
        if late_links:
            googles_head = _links_in_googles_head(document)
            for attributes in late_links:
                self._read_link(attributes, in_head if attributes in googles_head else CanonicalPlace.BODY)
        if language := _language(document):
            self._detail["lang"] = language

    def _read_title(self, node: LexborNode) -> None:
        if _is_in_svg(node):
            return
        if self._title is None:
            self._title = clean(node.text())
        else:
            self._detail["titles"] = self._detail.get("titles", 1) + 1

    def _read_meta(self, node: LexborNode) -> None:
        attributes = node.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
        name = (name or attributes.get("itemprop") or "").strip().lower()
        content = attributes.get("content") or ""
        is_named = bool(attributes.get("name"))  # search engines take no other attribute in its place
        if name == "description" and is_named:
            if self._description is not None:
                self._detail["descriptions"] = self._detail.get("descriptions", 1) + 1
            self._description = self._description or clean(content)
        elif name == "viewport" and is_named:
            self._detail["viewport"] = True
        elif name in AGENTS and is_named:
            self._read_robots(clean(content))
        elif name in AGENTS or name == "x-robots-tag":
            if directives(clean(content)) & _RESTRICTIONS:
                self._detail.setdefault("ignored_robots", clean(node.html)[:200])
        elif name in MODIFIED_META_NAMES:
            self.date_claims.modified.append(content)
        elif name in PUBLISHED_META_NAMES:
            self.date_claims.published.append(content)
        elif name == "refresh" and attributes.get("http-equiv"):
            is_fallback = node.parent and node.parent.tag == "noscript"  # search engines run scripts
            if not is_fallback:
                self.read_refresh(content)
        if (attributes.get("property") or name).startswith("og:"):
            self._detail["open_graph"] = True

    def _read_robots(self, rules: str) -> None:
        self._robots |= directives(rules)
        if self._robots & Directive.EXPIRES:
            self._detail.setdefault("expiry_times", []).extend(expiry_times(rules))

    def read_refresh(self, value: str) -> None:
        """Of a header or a meta element. The first valid one counts."""
        refresh = parse_refresh(value) if value else None
        if refresh and "refresh" not in self._detail:
            self._detail["refresh"] = (refresh.whole_seconds, self._resolver.url(refresh.href))
            self._links += self._resolver.link(refresh.href, LinkKind.REFRESH)

    def _read_link(self, attributes: _Attributes, place: CanonicalPlace) -> None:
        rel = (attributes.get("rel") or "").lower().split()
        href = attributes.get("href")
        if "canonical" in rel and not any(name in attributes for name in _NOT_WITH_CANONICAL):
            self._read_canonical(href, place)
        elif "alternate" in rel and (language := clean(attributes.get("hreflang"))):
            self._read_hreflang(href, language[:_MAX_LANGUAGE_LENGTH], place)
        elif kind := _kind_of_file(rel, attributes):
            self._links += self._resolver.link(href, kind)
            if kind == LinkKind.IMAGE:
                for source in srcset_of({"srcset": attributes.get("imagesrcset")}):
                    self._links += self._resolver.link(source, kind)
        elif "next" in rel or "prev" in rel or "previous" in rel:
            self._links += self._resolver.link(href, LinkKind.PAGINATION)

    def _read_canonical(self, href: str | None, place: CanonicalPlace) -> None:
        canonicals = self._detail.setdefault("canonicals", [])
        if len(canonicals) >= _MAX_DECLARATIONS:
            return
        url = self._resolver.url(href)
        written = (href or "").strip()[:300]
        is_in_full = url and written.lower().startswith(("http:", "https:"))
        canonicals.append(("" if is_in_full else written, url, place))
        if url and place is not CanonicalPlace.BODY and url != self._resolver.page_url:
            self._links.append((url, LinkKind.CANONICAL, "", ""))

    def _read_hreflang(self, href: str | None, language: str, place: CanonicalPlace) -> None:
        url = self._resolver.url(href)
        if not url or place is CanonicalPlace.BODY:
            return
        alternates = self._detail.setdefault("hreflang", [])
        if len(alternates) < _MAX_DECLARATIONS:
            alternates.append((language, url))
            self._links.append((url, LinkKind.HREFLANG, language, ""))

    def _read_script(self, node: LexborNode) -> None:
        attributes = node.attributes
        kind = (attributes.get("type") or "").strip().lower()
        if kind == "application/ld+json":
            self._read_json_ld(node.text())
            return
        if kind in ("", "module") or kind.endswith("script"):
            self._has_scripts = True
        if source := attributes.get("src"):
            if not kind or "script" in kind or kind.endswith("module"):  # a browser loads no other type
                self._links += self._resolver.link(source, LinkKind.SCRIPT)
            return
        script = node.text()
        if "href=" in script:
            self._links += links_in_script(script, self._resolver)

    def _read_json_ld(self, script: str) -> None:
        data = read_json_ld(script)
        if data.error is not None:
            self._detail.setdefault("bad_json_ld", data.error)
        self.date_claims.add_json_ld(data)
        self._json_ld += data.nodes


def _kind_of_file(rel: list[str], attributes: _Attributes) -> str | None:
    """The LinkKind of what a browser loads for a link element."""
    for word in rel:
        if word in _FILES_BY_REL:
            return _FILES_BY_REL[word]
    return _PRELOADED_FILES.get((attributes.get("as") or "").lower()) if "preload" in rel else None


def _links_in_googles_head(document: HtmlDocument) -> list[_Attributes]:
    """A tracking pixel in <noscript> ends the head for a parser without scripts, but not for Google's."""
    if not document.tree.css_first("noscript"):
        return []
    tree = LexborHTMLParser(document.html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    return [node.attributes for node in tree.css("head link")[:_MAX_DECLARATIONS]]


def _is_in_svg(title: LexborNode) -> bool:
    parent = title.parent
    while parent and parent.tag not in ("head", "svg"):
        parent = parent.parent
    return parent is not None and parent.tag == "svg"


def _language(document: HtmlDocument) -> str:
    root = document.tree.root
    attributes = root.attributes if root else {}
    return clean(attributes.get("lang") or attributes.get("xml:lang"))[:_MAX_LANGUAGE_LENGTH]
