"""Find a page's links, and resolve them as a browser would."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import unescape
from typing import NamedTuple
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

from crawler.core.actions import MARKS, Actions
from crawler.core.records import ImageLacks, Link, LinkKind
from crawler.core.urls import (
    MAX_URL_LENGTH,
    PLAIN_PATH,
    Site,
    is_web,
    origin_of,
    resolve,
    same_url,
    without_credentials,
)
from crawler.crawl.extract import images, inner

COMMON_LINKING_TAGS = ("a", "img")
RARE_LINKING_TAGS = frozenset({"area", "iframe", "frame", "form", "source", "video", "audio", "template"})
_LINKING_ELEMENTS = ",".join([*COMMON_LINKING_TAGS, *RARE_LINKING_TAGS])
MAX_ANCHOR_LENGTH = 200

# How much of the page's address a reference needs, which says how widely its result may be reused.
# These are plain numbers because they are used for every link, where an enum costs ten times more.
ORIGIN, FOLDER, PAGE = range(3)

_URL_SPACE = "".join(map(chr, range(33)))  # a no-break space is part of a URL
_has_no_marks = frozenset({"rel", *MARKS}).isdisjoint
_is_plain = PLAIN_PATH.fullmatch
_ABSOLUTE = ("/", "http://", "https://")
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_WITH_PLAIN_FRAGMENT = re.compile(r"([!$-~]++)(#[A-Za-z0-9_.:-]{1,500})")
_PARAMETER_NAME = re.compile(r"[?&;]([^=&;?#/]+)=")
# The same quote must close the value, with nothing in it that a script would use to build a string.
_LINK_IN_SCRIPT = re.compile(r"""<a\s(?:[^<>]{0,500}?\s)?href=(\\?["'])((?:[^\s"'`<>{}\\]|\\/){1,2000})\1[\s/>]""")
_ROUTE_FIELD = re.compile(r"[/=]:[A-Za-z_]|\$[0-9]")  # as in /users/:id, or in a pattern's replacement


class Target(NamedTuple):
    url: str  # an identity; or, if malformed, the reference as written
    extra: str = ""
    is_malformed: bool = False


class Resolver:
    """Resolves references for one page. `needs` rises to the most that any of them took from the page's address."""

    def __init__(
        self, site: Site, actions: Actions, page_url: str, base_href: str | None = None, encoding: str = "utf-8"
    ) -> None:
        self.site = site
        self.actions = actions
        self.page_url = page_url
        self._own_identity = site.identity(page_url) if "?" in page_url else page_url
        local_url = site.local(page_url)
        self.base = _base_of(local_url, base_href)
        self.is_own_base = self.base == local_url
        self.encoding = "utf-8" if encoding.replace("_", "-").startswith("utf-") else encoding
        self.origin = origin_of(self.base)
        last_slash = self.base.partition("?")[0].rfind("/")
        self.folder = self.base[: last_slash + 1]
        self.needs = ORIGIN
        # What a plain path is simply added to, where links need no closer look.
        self.plain_origin = None if site.public_url or actions.has_credentials else self.origin
        self._known_at_origin = _known_targets(site.key, self.origin, self.encoding)
        self._known_in_folder = _known_targets(site.key, self.folder, self.encoding)

    def target(self, href: str) -> Target | None:
        """None for what is not on the web, such as `mailto:`."""
        if href.startswith(_ABSOLUTE):
            cache = self._known_at_origin
        elif href[:1] > " " and href[0] not in "?#" and ":" not in href:  # a relative path
            cache = self._known_in_folder
            if self.needs == ORIGIN:
                self.needs = FOLDER
        elif _OTHER_SCHEME.match(href):
            return None
        else:
            self.needs = PAGE
            return self._resolve(href)
        target = cache.get(href)
        if target is None:
            if len(cache) > 20_000:
                cache.clear()
            target = self._resolve(href)
            cache[href] = target
        return target

    def url(self, href: str | None) -> str | None:
        """The identity of a reference, if it is a valid one. Any spelling of the page's own is `page_url`."""
        target = self.target(href) if href and href.strip() else None
        if not target or target.is_malformed:
            return None
        return self.page_url if same_url(target.url, self._own_identity) else target.url

    def link(self, href: str | None, kind: str, anchor: str = "", extra: str = "") -> list[Link]:
        target = self.target(href) if href and href.strip() else None
        if not target:
            return []
        return [(target.url, LinkKind.MALFORMED if target.is_malformed else kind, anchor, extra)]

    def _resolve(self, href: str) -> Target | None:
        if self.site.public_folder and href.startswith(self.site.public_folder) and self.is_own_base:
            href = self.site.origin + href  # a build made for the public folder, served from another
        if PLAIN_PATH.fullmatch(href):
            return Target(self.site.public(self.origin + href[: MAX_URL_LENGTH + 1]))
        # A manual links many places in one page, which need be resolved only once.
        parts = _WITH_PLAIN_FRAGMENT.fullmatch(href) if "#" in href else None
        if parts and (page := self.target(parts[1])) and not page.is_malformed:
            return Target(page.url, page.extra + parts[2])
        href = href.strip(_URL_SPACE)
        url = resolve(self.base, href if href.isascii() else self._encode_query(href))
        if url is None:
            return Target(without_credentials(href)[:300], is_malformed=True)
        if not is_web(url):
            return None
        url, _, fragment = url.partition("#")
        identity = self.site.identity(url)
        extra = ""
        if "=" in url and len(identity) != len(url):
            extra = _dropped_parameters(url, identity)
        if fragment:
            extra += "#" + unquote(fragment[:500])
        return Target(identity[: MAX_URL_LENGTH + 1], extra)

    def _encode_query(self, href: str) -> str:
        """WHATWG URL, "query state": a query is in the page's encoding, though the path is always UTF-8."""
        before, hash_mark, fragment = href.partition("#")
        path, mark, query = before.partition("?")
        if self.encoding != "utf-8":
            query = re.sub(r"[^\x00-\x7f]+", lambda m: quote(m[0], "", self.encoding, "xmlcharrefreplace"), query)
        return path + mark + query + hash_mark + fragment


def _base_of(page_url: str, base_href: str | None) -> str:
    base = resolve(page_url, base_href) if base_href else None
    return base.partition("#")[0] if base and is_web(base) else page_url


def _dropped_parameters(url: str, identity: str) -> str:
    dropped = set(_PARAMETER_NAME.findall(url)) - set(_PARAMETER_NAME.findall(identity))
    return "?" + ",".join(sorted(dropped))[:200] if dropped else ""


@lru_cache(maxsize=32)
def _known_targets(site_key: str, base: str, encoding: str) -> dict[str, Target | None]:
    """One dictionary for all the pages on which a reference means the same."""
    return {}


class Found:
    """The links in one part of a page."""

    __slots__ = ("fragments", "images", "insecure_forms", "links")

    def __init__(self, nodes: Iterable[LexborNode], resolver: Resolver, depth: int = 0) -> None:
        """`depth` counts the shadow roots and inline frames around the nodes."""
        self.links: list[Link] = []
        self.images: list[str] = []
        self.fragments: list[tuple[str, str]] = []  # links within the page: fragment and anchor text
        self.insecure_forms: list[str] = []
        plain_origin = resolver.plain_origin
        for node in nodes:
            tag = node.tag
            attributes = node.attributes
            if tag == "a" or tag == "area":
                href = attributes.get("href") or attributes.get("xlink:href")
                if not href:
                    continue
                anchor = node.text()
                is_tidy = anchor.isprintable() and 0 < len(anchor) < MAX_ANCHOR_LENGTH and "  " not in f" {anchor} "
                if not is_tidy:
                    anchor = " ".join(anchor.split())[:MAX_ANCHOR_LENGTH] or _label(node, attributes)
                if plain_origin and _has_no_marks(attributes) and len(href) < 1_000 and _is_plain(href):
                    self.links.append((plain_origin + href, "a", anchor, ""))  # most links, so it is spelt out
                else:
                    self._add_link(attributes, href, anchor, resolver)
            elif tag == "img":
                self._add_image(attributes, resolver)
            elif tag == "form":
                self._add_form(attributes, resolver)
            elif tag == "iframe" or tag == "frame":
                self.links += resolver.link(images.source_of(attributes), LinkKind.FRAME)
                if html := attributes.get("srcdoc"):
                    self._add_inline_frame(html, resolver, depth + 1)
            elif tag == "template":
                self._add_shadow_root(node, resolver, depth + 1)
            else:
                self.links += resolver.link(images.lazy_or_plain(attributes, "src"), LinkKind.MEDIA)
                self.links += resolver.link(images.lazy_or_plain(attributes, "poster"), LinkKind.IMAGE)
                self._add_srcset(attributes, resolver)

    def _add_shadow_root(self, template: LexborNode, resolver: Resolver, depth: int) -> None:
        if tree := inner.parse(inner.shadow_html(template), depth):
            found = Found(tree.css(_LINKING_ELEMENTS), resolver, depth)
            self.links += found.links
            self.images += found.images
            self.insecure_forms += found.insecure_forms

    def _add_inline_frame(self, html: str, resolver: Resolver, depth: int) -> None:
        """Its images are checked, but like any frame's they are not the page's own."""
        tree = inner.parse(html, depth)
        if not tree:
            return
        if base := tree.css_first("base[href]"):
            resolver.needs = PAGE
            base_url = _base_of(resolver.base, base.attributes["href"])
            resolver = Resolver(resolver.site, resolver.actions, resolver.page_url, base_url)
        self.links += Found(tree.css(_LINKING_ELEMENTS), resolver, depth).links

    def _add_link(self, attributes: dict[str, str | None], href: str, anchor: str, resolver: Resolver) -> None:
        if href[0] == "#" and resolver.is_own_base:
            self.fragments.append((unquote(href[1:500].rstrip()), anchor))
            return
        target = resolver.target(href)
        if target is None:
            return
        url = target.url
        rel = attributes.get("rel")
        kind: str = LinkKind.LINK
        if target.is_malformed:
            kind = LinkKind.MALFORMED
        elif _may_be_marked(attributes, resolver) and resolver.actions.is_marked(url, attributes, anchor):
            kind = LinkKind.ACTION
        elif rel and "nofollow" in rel.lower():
            kind = LinkKind.NOFOLLOW
        self.links.append((url, kind, anchor, target.extra))

    def _add_image(self, attributes: dict[str, str | None], resolver: Resolver) -> None:
        source = images.source_of(attributes) or ""
        alt = " ".join((attributes.get("alt") or "").split())[:MAX_ANCHOR_LENGTH]
        is_pixel = images.is_pixel(attributes)
        may_track = is_pixel or images.is_hidden_beacon(attributes, source)
        if may_track and not resolver.site.on_origin(resolver.url(source) or ""):
            return  # to check a tracker would count as a visit
        links = resolver.link(source, LinkKind.IMAGE, alt, _image_lacks(attributes, alt, is_pixel))
        self.links += links
        for url, kind, _, _ in links:
            if kind == LinkKind.IMAGE and not may_track and not images.is_ornament(attributes, url):
                self.images.append(url)
        self._add_srcset(attributes, resolver)

    def _add_srcset(self, attributes: dict[str, str | None], resolver: Resolver) -> None:
        for source in images.srcset_of(attributes):
            self.links += resolver.link(source, LinkKind.IMAGE)

    def _add_form(self, attributes: dict[str, str | None], resolver: Resolver) -> None:
        action = resolver.url(attributes.get("action"))
        if not action:
            return
        if action.startswith("http:"):
            self.insecure_forms.append(action)
        method = (attributes.get("method") or "get").strip().lower()
        if method == "get" and resolver.site.contains(action):
            is_marked = resolver.actions.is_marked(action, attributes, "")
            self.links.append((action, LinkKind.ACTION if is_marked else LinkKind.FORM, "", ""))


def _image_lacks(attributes: dict[str, str | None], alt: str, is_pixel: bool) -> str:
    """Its ImageLacks letters."""
    is_hidden = attributes.get("aria-hidden") == "true" or attributes.get("role") in ("presentation", "none")
    lacks_alt = "alt" not in attributes and not (is_pixel or is_hidden or attributes.get("aria-label"))
    style = attributes.get("style") or ""
    is_sized_by_style = "aspect-ratio" in style or ("width" in style and "height" in style)
    lacks = ""
    if lacks_alt:
        lacks += ImageLacks.ALT
    if not attributes.get("title") and (alt or lacks_alt):  # with an empty alt it is an ornament, and needs no title
        lacks += ImageLacks.TITLE
    if not (attributes.get("width") and attributes.get("height")) and not is_sized_by_style:
        lacks += ImageLacks.SIZE
    return lacks


def _may_be_marked(attributes: dict[str, str | None], resolver: Resolver) -> bool:
    return resolver.actions.has_credentials or not MARKS.isdisjoint(attributes)


def _label(node: LexborNode, attributes: dict[str, str | None]) -> str:
    """What a link with no text is called."""
    label = attributes.get("aria-label") or attributes.get("title") or attributes.get("alt")
    if not label and ("aria-labelledby" in attributes or attributes.get("aria-hidden") == "true"):
        return "(named elsewhere)"
    label = label or _label_inside(node)
    return " ".join(label.split())[:MAX_ANCHOR_LENGTH]


def _label_inside(node: LexborNode) -> str:
    for child in node.css("[alt],[aria-label]"):
        attributes = child.attributes
        if label := attributes.get("alt") or attributes.get("aria-label"):
            return label
    return ""


def links_in_script(script: str, resolver: Resolver) -> Iterator[Link]:
    for _, href in _LINK_IN_SCRIPT.findall(script):
        if images.is_template(href) or _ROUTE_FIELD.search(href):
            continue
        # Only references that end in a semicolon are decoded: `&copy=1` is a parameter.
        decoded = re.sub(r"&#?\w+;", lambda match: unescape(match[0]), href.replace("\\/", "/"))
        url = resolver.url(decoded)
        if url and href[0] != "#" and resolver.site.contains(url):
            yield url, LinkKind.IN_SCRIPT, "", ""
