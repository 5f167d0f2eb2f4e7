"""One body in, its facts and links out."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from crawler.core.actions import Actions
from crawler.core.records import Facts, Link, LinkKind, Trait, Unreadable, digest64, to_json
from crawler.core.urls import Site
from crawler.crawl.extract.content import BOX_TAGS, MAIN, Text, detach_surroundings, fingerprint, kind_of_box
from crawler.crawl.extract.head import Head, clean
from crawler.crawl.extract.links import LINKING_ELEMENTS, Found, Resolver, links_in_script
from crawler.crawl.extract.linksets import Links, block_links, menu_of, pack

# Raise it when a change here would give the same body other facts. Every page is then fetched in full once.
EXTRACTOR_VERSION = 2
MAX_NESTING = 2_000

_HEADINGS_KEPT = 10
_MENU_MIN_LINKS = 8  # smaller blocks, such as breadcrumbs, differ from page to page and would spoil the sharing
# The selector engine tries each tag in turn, so it is quicker to name the common ones that do not matter.
_PLAIN_TAGS = "a,span,li,p,div,code,td,tr,em,strong,b,i,img,br,ul,dt,dd,th,pre,svg,path,option"
_LANDMARKS = f":is(:not({_PLAIN_TAGS}),[id],[role],[name],[class]:is(div,p,td,ul))"
_HEAD_TAGS = frozenset({"title", "meta", "link", "script"})
_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe|a)(\s[^<>]*)?/>", re.IGNORECASE)
_NESTING_TAG = re.compile(rb"<(/?)(?:div|ul|ol|dl|table|section|article|blockquote|center|fieldset|pre)[\s>]", re.I)


@dataclass(frozen=True)
class Recipe:
    """The settings that shape extraction."""

    site: Site
    ignore_selectors: tuple[str, ...] = ()
    actions: Actions = field(default_factory=Actions)


class Body(NamedTuple):
    url: str
    form: str  # "html", "pdf" or "script"
    data: bytes
    content_type: str = "text/html"
    link_header: str = ""
    base_url: str | None = None  # for a script: a page that loads it
    cookies: str = ""  # for a render: the Set-Cookie lines


class Parsed(NamedTuple):
    facts: Facts
    links: Links | None = None
    menu: Links | None = None


def extract(body: Body, recipe: Recipe) -> Parsed | Unreadable:
    """A body's facts, or why it cannot have any."""
    if body.form == "html":
        if _nests_too_deeply(body.data):
            return Unreadable(f"its elements are nested more than {MAX_NESTING:,} deep")
        try:
            return _extract_html(body, recipe)
        except (SelectolaxError, MemoryError):
            return Unreadable("it is too complex for the HTML parser")
    resolver = Resolver(recipe.site, recipe.actions, body.base_url or body.url)
    head = Head(resolver, body.link_header)
    if body.form == "script":
        head.links += links_in_script(body.data.decode(errors="replace"), resolver)
    content = digest64(body.data)
    return _parsed(head, head.links, None, Facts(0, content, content))


def count_tags(data: bytes) -> int:
    """At most this many. numpy counts several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("<")))


def _nests_too_deeply(data: bytes) -> bool:
    """The parser takes quadratic time on deep nesting. What this count misses, the worker's deadline catches."""
    if len(data) < 5 * MAX_NESTING or count_tags(data) <= MAX_NESTING:
        return False
    depth = 0
    for is_end in _NESTING_TAG.findall(data):
        depth = max(0, depth - 1) if is_end else depth + 1
        if depth > MAX_NESTING:
            return True
    return False


class _Outline:
    """The elements that matter, sorted in one pass over the page."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self.head_nodes: list[LexborNode] = []
        self.code: list[LexborNode] = []
        self.headings: list[LexborNode] = []
        self.boxes: list[tuple[LexborNode, str]] = []
        self.ids: set[str] = set()
        self.base: str | None = None
        self.has_password = False
        for node in page.css(_LANDMARKS):
            tag, attributes = node.tag or "", node.attributes
            if name := attributes.get("id"):
                self.ids.add(name)
            if tag == "a":
                if name := attributes.get("name"):
                    self.ids.add(name)
            elif tag in _HEADING_TAGS:
                self.headings.append(node)
            elif tag in _HEAD_TAGS:
                self.head_nodes.append(node)
                if tag == "script":
                    self.code.append(node)
            elif tag == "style":
                self.code.append(node)
            elif tag == "base":
                self.base = self.base or attributes.get("href")
            elif tag == "input":
                self.has_password |= attributes.get("type") == "password"
            elif (tag in BOX_TAGS or "role" in attributes) and (kind := kind_of_box(tag, attributes)):
                self.boxes.append((node, kind))


def _extract_html(body: Body, recipe: Recipe) -> Parsed:
    data = body.data + b" " if body.data[-5:].lower() == b"<meta" else body.data  # w3lib 2.6 panics on that ending
    encoding, html = html_to_unicode(body.content_type, data)
    if "xhtml" in body.content_type:  # to an HTML parser, <script/> never ends
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    page = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    outline = _Outline(page)
    resolver = Resolver(recipe.site, recipe.actions, body.url, outline.base, encoding)
    head = Head(resolver, body.link_header)
    head.read(page, outline.head_nodes, html)
    for node in outline.code:
        node.decompose(recursive=False)
    detail = head.detail
    h1 = next((_heading(node) for node in outline.headings if node.tag == "h1"), None)
    if outline.ids:
        detail["ids"] = sorted(crc32(name.encode()) for name in outline.ids)
    traits = Trait.LOGIN if outline.has_password else 0

    whole = page.body or page.root
    assert whole is not None
    mains = [box for box, kind in outline.boxes if kind == MAIN]
    main = mains[0] if mains and all(_holds(mains[0], other) for other in mains[1:]) else None
    boxes = list(detach_surroundings(outline.boxes, main))
    around = [block_links(box, resolver) for box in boxes]
    if headings := [node for node in outline.headings if node.tag == "h1" or _holds(main or whole, node)]:
        detail["levels"] = "".join([(node.tag or "")[1] for node in headings])
        detail["headings"] = [_heading(node)[:60] for node in headings[:_HEADINGS_KEPT] if node.tag != "h1"]
    for selector in recipe.ignore_selectors:
        for node in whole.css(selector):
            if node.mem_id != whole.mem_id:
                around.append(block_links(node, resolver))
                for child in list(node.iter(include_text=True)):
                    child.decompose(recursive=False)
                node.decompose(recursive=False)
    content = Found((main or whole).css(LINKING_ELEMENTS), resolver)
    text = Text((main or whole).text(separator=" "))
    rest = []
    if main and main.mem_id != whole.mem_id:
        main.decompose(recursive=False)
        rest = [Found(whole.css(LINKING_ELEMENTS), resolver)]
        if not text.squeezed:
            text = Text(whole.text(separator=" "))
    if not text.squeezed and not content.links and boxes and boxes[-1].css_first("p") and boxes[-1].tag != "footer":
        text = Text(boxes[-1].text(separator=" "))  # a header or a menu that was never closed holds the whole page

    own = head.links + content.links
    shared = [block for block in around if len(block.links) >= _MENU_MIN_LINKS]
    for part in (content, *rest, *around):
        if part is not content and part not in shared:
            own += part.links
        own += [
            (body.url, LinkKind.LINK, anchor, f"#{name}")
            for name, anchor in part.fragments
            if name and name not in outline.ids
        ]
        if part.offers_log_out:
            traits |= Trait.LOGOUT
        if part.insecure_forms and body.url.startswith("https:"):
            detail.setdefault("insecure_forms", []).extend(part.insecure_forms[:5])
    if content.images:
        detail["images"] = list(dict.fromkeys(content.images))[:1000]
    words = text.words()
    if not words and (content.links or (main or whole).css_first("svg,canvas,object,embed,form")):
        detail["embeds"] = True
    if head.has_scripts and words < 80 and _is_shell(whole, main, content, words):
        traits |= Trait.SHELL

    text_hash = digest64(text.squeezed)
    targets = [link[0] for link in content.links if link[0] != body.url and link[1] != LinkKind.IMAGE]
    facts = Facts(
        0,
        fingerprint(head.title, text_hash, targets, content.images),
        text_hash,
        h1=h1,
        words=words,
        sketch=text.sketch(),
        traits=traits,
    )
    menu, not_shared = menu_of(tuple(shared), body.url)
    return _parsed(head, own + not_shared, menu, facts)


def _heading(node: LexborNode) -> str:
    """A heading's text, or else that of the logo in it. A permalink's pilcrow is not part of it."""
    first = node.first_child
    has_break = first is not None and first.next is not None and any(child.tag == "br" for child in node.iter())
    text = clean(node.text(separator=" " * has_break)).removesuffix("¶").strip()
    return text or clean(image.attributes.get("alt") if (image := node.css_first("img")) else "")


def _holds(outer: LexborNode, inner: LexborNode) -> bool:
    node: LexborNode | None = inner
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None


def _is_shell(whole: LexborNode, main: LexborNode | None, content: Found, words: int) -> bool:
    """Whether a page with scripts and little text waits for them to fill it."""
    for part in (whole, main) if main else (whole,):
        for node in part.css("#root,#app,#__next,#__nuxt,#___gatsby,#svelte,app-root,[data-reactroot]"):
            if len(node.text().split()) < 8 and not node.css_first("a"):
                return True
        if words < 25 and any("javascript" in node.text().lower() for node in part.css("noscript")):
            return True
    return words < 3 and not content.links


def _parsed(head: Head, own: list[Link], menu: Links | None, facts: Facts) -> Parsed:
    links = pack(own)
    values = (
        facts.fingerprint,
        facts.text_hash,
        head.robots,
        head.other_canonical,
        head.instant_refresh,
        head.modified,
        head.title,
        head.description,
        facts.h1,
        facts.words,
    )
    traits = facts.traits
    if any(url and place != "body" for _, url, place in head.detail.get("canonicals", ())):
        traits |= Trait.CANONICAL
    if "images" in head.detail or "hreflang" in head.detail:
        traits |= Trait.SITEMAP_EXTRAS
    detail = to_json(head.detail)
    digest = digest64(repr((values, traits, links and links.digest, menu and menu.digest)).encode(), detail.encode())
    return Parsed(Facts(digest, *values, facts.sketch, detail, traits), links, menu)
