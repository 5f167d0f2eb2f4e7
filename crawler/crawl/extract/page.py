"""One body in, its facts and links out."""

import re
from collections.abc import Set
from typing import NamedTuple
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawler.core.records import Detail, Facts, Link, LinkKind, Trait, Unreadable, digest64, to_json
from crawler.core.urls import upper_escapes
from crawler.crawl.extract import streamed
from crawler.crawl.extract.attachment import is_attachment
from crawler.crawl.extract.binary import is_binary
from crawler.crawl.extract.blocks import PageBlocks
from crawler.crawl.extract.content import MainContent, take_content
from crawler.crawl.extract.css import links_in_css
from crawler.crawl.extract.document import MAX_NESTING, nests_too_deeply, parse_html
from crawler.crawl.extract.head import Head, head_of_file, read_head, valid_canonicals
from crawler.crawl.extract.leftovers import leftovers
from crawler.crawl.extract.links import Found, Resolver, links_in_script
from crawler.crawl.extract.linksets import Links, menu_of, pack
from crawler.crawl.extract.loads import loaded_files
from crawler.crawl.extract.logout import offers_log_out
from crawler.crawl.extract.markup import read_markup
from crawler.crawl.extract.outline import Outline
from crawler.crawl.extract.own_fields import read_fields_of_file
from crawler.crawl.extract.records import Body, BodyForm, Parsed, Recipe
from crawler.crawl.extract.scripted import scripted_links
from crawler.crawl.extract.shell import is_shell, shell_signs
from crawler.crawl.extract.steps import Steps, side_by_side
from crawler.crawl.extract.text import fingerprint
from crawler.crawl.extract.trackers import remove_trackers

# Raise it when a change to the extractor would give the same body other facts. Every page is then fetched in full once.
EXTRACTOR_VERSION = 4

_PAGES_SIDE_BY_SIDE = 10  # more gain little, and each holds a tree of a megabyte or so
_MENU_MIN_LINKS = 8  # smaller blocks, such as breadcrumbs, differ from page to page and would spoil the sharing
_MAX_IMAGES = 1_000
_MAX_INSECURE_FORMS = 5  # of each part of a page
_STARTS_AS_A_PAGE = re.compile(rb"\s*<[a-z!](?!-)", re.IGNORECASE)  # as an error does that stands in for a script
_TOO_COMPLEX = Unreadable("it is too complex for the HTML parser")
_EMBEDS = "svg,canvas,object,embed,form"


class _ContentFacts(NamedTuple):
    """The facts that do not come from the head."""

    fingerprint: int
    text_hash: int
    detail: Detail
    h1: str | None = None
    words: int = 0
    sketch: bytes | None = None
    traits: int = 0
    blocks: PageBlocks | None = None
    stamp: str | None = None


def extract(body: Body, recipe: Recipe) -> Parsed | Unreadable:
    """A body's facts, or why it cannot have any."""
    [result] = side_by_side([_extract(body, recipe)])
    return result


def extract_together(bodies: list[Body], recipe: Recipe) -> list[Parsed | Unreadable]:
    """The same results as `extract` gives for each, in less time."""
    results = []
    for start in range(0, len(bodies), _PAGES_SIDE_BY_SIDE):
        group = bodies[start : start + _PAGES_SIDE_BY_SIDE]
        for body, result in zip(group, side_by_side([_extract(body, recipe) for body in group]), strict=True):
            # It may have lacked only the memory that the others held.
            deserves_another_try = result is _TOO_COMPLEX and len(group) > 1
            results.append(extract(body, recipe) if deserves_another_try else result)
    return results


def _extract(body: Body, recipe: Recipe) -> Steps[Parsed | Unreadable]:
    try:
        return (yield from _extract_any_form(body, recipe))
    except Exception as error:
        error.add_note(f"while reading {body.url}")
        raise


def _extract_any_form(body: Body, recipe: Recipe) -> Steps[Parsed | Unreadable]:
    if body.form is not BodyForm.HTML:
        return _extract_file(body, recipe)
    if is_binary(body.data, body.content_type):
        return Unreadable("it is labelled as HTML, but is not text")
    if nests_too_deeply(body.data):
        return Unreadable(f"its elements are nested more than {MAX_NESTING:,} deep")
    yield
    try:
        return (yield from _extract_html(body, recipe))
    except (SelectolaxError, MemoryError):
        return _TOO_COMPLEX


def _extract_file(body: Body, recipe: Recipe) -> Parsed:
    # A script's links are written into the page that loads it, while a sheet's start from the sheet.
    base_url = body.url if body.form is BodyForm.STYLE else body.base_url or body.url
    resolver = Resolver(recipe.site, recipe.actions, base_url)
    head = head_of_file(body.link_header, resolver)
    links = list(head.links)
    if body.form is BodyForm.SCRIPT and not _STARTS_AS_A_PAGE.match(body.data):
        links += links_in_script(body.data.decode(errors="replace"), resolver)
    elif body.form is BodyForm.STYLE:
        links += links_in_css(body.data.decode(errors="replace"), resolver)
    if body.form is BodyForm.PDF:
        head.detail.update(read_fields_of_file(recipe.fields, body))
    digest = digest64(body.data)
    return _assemble(head, _ContentFacts(fingerprint=digest, text_hash=digest, detail={}), pack(links), menu=None)


def _extract_html(body: Body, recipe: Recipe) -> Steps[Parsed]:
    document = parse_html(body.data, body.content_type)
    yield
    outline = Outline(document.tree)
    is_streamed = bool(outline.segments)
    if is_streamed:
        streamed.assemble(document, outline.segments)
        outline = Outline(document.tree)
    yield
    resolver = Resolver(recipe.site, recipe.actions, body.url, outline.base, document.encoding)
    head = read_head(document, outline, body, resolver)
    yield
    head.detail.update(read_markup(document, outline, head.json_ld, body, recipe))
    head.links.extend(loaded_files(outline.loading + outline.styled, resolver))
    remove_trackers(document, outline.noscripts)
    for node in outline.code:  # or it would count as text
        node.decompose(recursive=False)
    yield
    slips = _slips(document.tree, outline, resolver)
    h1 = outline.first_h1()
    is_logged_in = recipe.actions.has_credentials and offers_log_out(document.tree, resolver)
    yield
    content = yield from take_content(document.tree, outline, head.title, resolver, recipe.ignore_selectors)
    yield
    if recipe.records_terms:
        head.detail["terms"] = content.text.terms()
    words = content.text.words()
    text_hash = digest64(content.text.squeezed)
    yield
    sketch = content.text.sketch()
    yield
    targets = [link[0] for link in content.found.links if link[0] != body.url and link[1] != LinkKind.IMAGE]
    if "%" in body.url:  # it may link itself in another spelling
        own_url = upper_escapes(body.url)
        targets = [url for url in map(upper_escapes, targets) if url != own_url]
    traits = _traits(head, outline, content, words)
    if is_logged_in:
        traits |= Trait.LOGOUT
    if is_streamed:
        traits |= Trait.STREAMED
    if is_attachment(body.url, document.tree.body, h1, content.found.images, words):
        traits |= Trait.ATTACHMENT
    facts = _ContentFacts(
        fingerprint=fingerprint(head.title, text_hash, targets, content.found.images),
        text_hash=text_hash,
        detail=_detail(body.url, outline, content, words) | slips,
        h1=h1,
        words=words,
        sketch=sketch,
        traits=traits,
        blocks=content.blocks,
        stamp=content.stamp,
    )
    yield
    own, menu = _links(body.url, head, content, outline.ids)
    return _assemble(head, facts, own, menu)


def _slips(tree: LexborHTMLParser, outline: Outline, resolver: Resolver) -> Detail:
    """What only the audit reads of the whole page, before it is taken apart."""
    detail = leftovers(tree.body) if tree.body else {}
    still_in_the_page = [node for node in outline.scripted if node.parent]
    if urls := scripted_links(still_in_the_page, resolver):
        detail["scripted_links"] = urls
    return detail


def _detail(url: str, outline: Outline, content: MainContent, words: int) -> Detail:
    detail: Detail = {}
    if outline.ids:
        detail["ids"] = sorted([crc32(name.encode()) for name in outline.ids])
    if content.headings.levels:
        detail["levels"] = content.headings.levels
        detail["headings"] = content.headings.texts
    if url.startswith("https:"):
        if actions := [action for part in content.parts for action in part.insecure_forms[:_MAX_INSECURE_FORMS]]:
            detail["insecure_forms"] = actions
    if images := list(dict.fromkeys(content.found.images)):
        detail["images"] = images[:_MAX_IMAGES]
    if not words and (content.found.links or content.node.css_first(_EMBEDS)):
        detail["embeds"] = True
    return detail


def _traits(head: Head, outline: Outline, content: MainContent, words: int) -> int:
    traits = 0
    if outline.has_password:
        traits |= Trait.LOGIN
    if outline.has_text_field:
        traits |= Trait.TEXT_FIELD
    if content.blocks.has_teasers:
        traits |= Trait.TEASERS
    signs = shell_signs(content, words, head.has_scripts)
    if is_shell(signs):
        traits |= Trait.SHELL
        if signs.has_empty_mount_point or signs.asks_for_javascript:
            traits |= Trait.APP_SHELL
    return traits


def _links(url: str, head: Head, content: MainContent, ids: Set[str]) -> tuple[Links | None, Links | None]:
    """The page's own links, and the menu that it may share with other pages."""
    shared = tuple([part for part in content.surroundings if len(part.links) >= _MENU_MIN_LINKS])
    own = list(head.links)
    for part in content.parts:
        if part not in shared:
            own += part.links
        if part.fragments:
            own += _links_to_missing_fragments(url, part, ids)
    menu, not_shared = menu_of(shared, url)
    return pack(own + not_shared), menu


def _links_to_missing_fragments(url: str, part: Found, ids: Set[str]) -> list[Link]:
    """A link within the page is kept only if it is broken, for the audit to find."""
    return [(url, LinkKind.LINK, anchor, f"#{name}") for name, anchor in part.fragments if name and name not in ids]


def _assemble(head: Head, content: _ContentFacts, links: Links | None, menu: Links | None) -> Parsed:
    detail = head.detail | content.detail
    traits = content.traits
    if valid_canonicals(detail):
        traits |= Trait.CANONICAL
    if "images" in detail or "hreflang" in detail:
        traits |= Trait.SITEMAP_EXTRAS
    if content.stamp and not head.modified:
        traits |= Trait.STAMPED
    values = (
        content.fingerprint,
        content.text_hash,
        head.robots,
        head.other_canonical,
        head.instant_refresh,
        head.modified or content.stamp,
        head.title,
        head.description,
        content.h1,
        content.words,
    )
    detail_json = to_json(detail)
    links_digest = links.digest if links else None
    menu_digest = menu.digest if menu else None
    blocks = content.blocks.packed if content.blocks else None
    entries = content.blocks.entries if content.blocks else None
    small_parts = repr((values, traits, links_digest, menu_digest)).encode()
    digest = digest64(small_parts, detail_json.encode(), blocks or b"", entries or b"")
    facts = Facts(digest, *values, content.sketch, detail_json, traits, blocks, entries)
    return Parsed(facts, links, menu, content.blocks.slot_names if content.blocks else None)
