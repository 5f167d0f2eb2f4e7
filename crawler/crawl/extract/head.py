"""What a page says about itself: title, directives, canonical, languages and dates."""

import json
import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.core.dates import FIRST_WEB_YEAR, parse_date, w3c
from crawler.core.records import Detail, Link, LinkKind
from crawler.core.urls import rfc3986
from crawler.crawl.extract.directives import AGENTS, directives, header_links
from crawler.crawl.extract.links import Resolver, links_in_script

MAX_TEXT_LENGTH = 2_000
_MAX_DECLARATIONS = 1_000
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified", "datemodified")
_NOT_WITH_CANONICAL = ("hreflang", "lang", "media", "type")  # Google disregards a canonical that has one
_NOT_THE_PAGE = re.compile("WebSite|Organization|Person|Comment|Review|ImageObject")
_REFRESH = re.compile(r"\s*([0-9.]{1,12})(?:\s*[;,\s]\s*(?:url\s*=\s*)?(.*))?", re.IGNORECASE | re.DOTALL)


def clean(text: str | None) -> str:
    return " ".join(text.split())[:MAX_TEXT_LENGTH] if text else ""


class Head:
    def __init__(self, resolver: Resolver, link_header: str = "") -> None:
        self._resolver = resolver
        self.title: str | None = None
        self.description: str | None = None
        self.robots = 0
        self.modified: str | None = None
        self.has_scripts = False
        self.links: list[Link] = []
        self.detail: Detail = {}
        for href, parameters in header_links(link_header) if link_header else ():
            self._read_link({**parameters, "href": href}, "header")

    @property
    def other_canonical(self) -> str | None:
        """A URL other than the page's own that it names as its canonical."""
        for _, url, place in self.detail.get("canonicals", ()):
            if url and place != "body" and rfc3986(url) != rfc3986(self._resolver.page_url):
                return url
        return None

    @property
    def instant_refresh(self) -> str | None:
        delay, url = self.detail.get("refresh", (0, None))
        return url if delay < 1 and url != self._resolver.page_url else None

    def read(self, page: LexborHTMLParser, nodes: list[LexborNode], html: str) -> None:
        """`nodes` are the page's title, meta, link and script elements."""
        late_links = []
        for node in nodes:
            tag = node.tag
            if tag == "meta":
                self._read_meta(node)
            elif tag == "script":
                self._read_script(node)
            elif tag == "title":
                self._read_title(node)
            elif node.parent and node.parent.tag in ("head", "noscript"):
                self._read_link(node.attributes, "head")
            else:
                late_links.append(node.attributes)
        if late_links:
            # A tracking pixel in <noscript> ends the head for a parser without scripts, but not for Google's.
            in_head = []
            if page.css_first("noscript"):
                in_head = [
                    node.attributes for node in LexborHTMLParser(html, options=1, scripting=True).css("head link")
                ]
            for attributes in late_links:
                self._read_link(attributes, "head" if attributes in in_head[:_MAX_DECLARATIONS] else "body")
        if not self.modified and "dateModified" in html and (marked := page.css_first("[itemprop=dateModified]")):
            self._read_date(marked.attributes.get("datetime") or marked.attributes.get("content"))
        if page.root and (lang := clean(page.root.attributes.get("lang") or page.root.attributes.get("xml:lang"))):
            self.detail["lang"] = lang[:35]

    def _read_title(self, node: LexborNode) -> None:
        parent = node.parent
        while parent and parent.tag not in ("head", "svg"):
            parent = parent.parent
        if parent and parent.tag == "svg":
            return
        if self.title is None:
            self.title = clean(node.text())
        else:
            self.detail["titles"] = self.detail.get("titles", 1) + 1

    def _read_meta(self, node: LexborNode) -> None:
        attributes = node.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
        name = (name or attributes.get("itemprop") or "").strip().lower()
        content = attributes.get("content") or ""
        if name == "description":
            if self.description is not None:
                self.detail["descriptions"] = self.detail.get("descriptions", 1) + 1
            self.description = self.description or clean(content)
        elif name == "viewport":
            self.detail["viewport"] = True
        elif name in AGENTS:
            self.robots |= directives(clean(content))
        elif name in _MODIFIED_NAMES:
            self._read_date(content)
        elif name == "refresh" and attributes.get("http-equiv") and "refresh" not in self.detail:
            is_fallback = node.parent and node.parent.tag == "noscript"  # search engines run scripts
            if not is_fallback and (match := _REFRESH.fullmatch(content)):
                href = (match[2] or "").strip().strip("\"'")
                self.detail["refresh"] = (int(match[1].partition(".")[0] or 0), self._resolver.url(href))
                self.links += self._resolver.link(href, LinkKind.REFRESH)
        if (attributes.get("property") or name).startswith("og:"):
            self.detail["open_graph"] = True

    def _read_link(self, attributes: Mapping[str, str | None], place: str) -> None:
        rel, href = (attributes.get("rel") or "").lower().split(), attributes.get("href")
        if "canonical" in rel and not any(name in attributes for name in _NOT_WITH_CANONICAL):
            if len(canonicals := self.detail.setdefault("canonicals", [])) < _MAX_DECLARATIONS:
                url = self._resolver.url(href)
                written = (href or "").strip()[:300]
                canonicals.append(
                    ("" if url and written.lower().startswith(("http:", "https:")) else written, url, place)
                )
                if url and place != "body" and url != self._resolver.page_url:
                    self.links.append((url, LinkKind.CANONICAL, "", ""))
        elif "alternate" in rel and (code := clean(attributes.get("hreflang"))[:35]):
            url = self._resolver.url(href)
            if url and place != "body" and len(self.detail.setdefault("hreflang", [])) < _MAX_DECLARATIONS:
                self.detail["hreflang"].append((code, url))
                self.links.append((url, LinkKind.HREFLANG, code, ""))
        elif "stylesheet" in rel:
            self.links += self._resolver.link(href, LinkKind.STYLE)
        elif "icon" in rel:
            self.links += self._resolver.link(href, LinkKind.IMAGE)
        elif "next" in rel or "prev" in rel or "previous" in rel:
            self.links += self._resolver.link(href, LinkKind.PAGINATION)

    def _read_script(self, node: LexborNode) -> None:
        attributes = node.attributes
        kind = (attributes.get("type") or "").strip().lower()
        if kind == "application/ld+json":
            self._read_json_ld(node.text())
            return
        self.has_scripts |= kind in ("", "module") or kind.endswith("script")
        if source := attributes.get("src"):
            self.links += self._resolver.link(source, LinkKind.SCRIPT)
        elif "href=" in (script := node.text()):
            self.links += links_in_script(script, self._resolver)

    def _read_json_ld(self, text: str) -> None:
        text = re.sub(r"^(//|/\*)?\s*<!\[CDATA\[(\s*\*/)?", "", text.strip())
        if text.endswith(("]]>", "*/")):
            text = text.rpartition("]]>")[0].rstrip("/* \t\r\n")
        try:
            data = json.loads(text, strict=False, parse_constant=int)  # NaN is not JSON
        except (ValueError, RecursionError) as error:
            self.detail.setdefault("bad_json_ld", str(error)[:200])
            return
        # Only top-level things speak for the page; a nested date may be a comment's or a related article's.
        things = data.get("@graph", [data]) if isinstance(data, dict) else data
        for thing in things if isinstance(things, list) else ():
            if isinstance(thing, dict) and isinstance(thing.get("dateModified"), str):
                if not _NOT_THE_PAGE.search(str(thing.get("@type"))):
                    self._read_date(thing["dateModified"])

    def _read_date(self, text: str | None) -> None:
        if not self.modified and text and (moment := parse_date(text[:100])) and FIRST_WEB_YEAR <= moment.year < 9000:
            self.modified = w3c(moment)
