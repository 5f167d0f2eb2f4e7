"""The facts of a rendered page, and how they differ from those of its raw HTML."""

from crawler.core.records import (
    Detail,
    Directive,
    Facts,
    LinkKind,
    RawHtml,
    Trait,
    Unreadable,
    digest64,
    from_json,
    to_json,
)
from crawler.core.text import count
from crawler.core.urls import is_web, without_credentials
from crawler.crawl.browser.tab import Observation
from crawler.crawl.extract.records import Body, Parsed, Recipe
from crawler.crawl.workers.process import extract_all
from crawler.sitemap.write import escape

_SOME_WORDS, _FEW_WORDS, _NEXT_TO_NO_WORDS = 80, 25, 8


def facts_of(body: Body, raw: Parsed, visit: Observation, recipe: Recipe, last: Facts | None) -> Parsed | Unreadable:
    """`last` are the page's facts when it was last rendered well."""
    html, went_to = (
        visit.html,
        without_credentials(visit.went_to) if is_web(visit.went_to or "") and visit.went_to else None,
    )
    if went_to:  # as a link, so that it is followed
        html += f'<a href="{escape(went_to)}">(script redirect)</a>'
    [parsed] = extract_all([body._replace(data=html.encode(), content_type="text/html; charset=utf-8")], recipe)
    if isinstance(parsed, Unreadable):
        return parsed
    facts, before, differences = parsed.facts, raw.facts, RawHtml()
    detail: Detail = from_json(facts.detail)
    was_shell = bool(before.traits & Trait.SHELL)
    if not went_to and (lack := _lack(facts, detail, visit, was_shell, last)):
        return Unreadable(lack, visit.failed_status if visit.failed and visit.failed in lack else None)
    if was_shell:
        differences["words"] = before.words
    if facts.title != before.title:
        differences["title"] = before.title or ""
    if (was := _canonical(from_json(before.detail))) != _canonical(detail):
        differences["canonical"] = was
    if (facts.robots ^ before.robots) & Directive.NOINDEX:
        differences["noindex"] = bool(before.robots & Directive.NOINDEX)
    if only := sorted(url for url in _links(parsed) - _links(raw) if recipe.site.contains(url) and not went_to):
        differences["links"] = (len(only), only[0])
    if visit.errors:
        differences["errors"] = visit.errors
    if visit.doubts:
        differences["doubts"] = len(visit.doubts)
    if went_to and "refresh" not in detail and (target := recipe.site.identity(went_to)) != body.url:
        differences["redirect"] = target
    detail["raw"] = differences
    # Google does not render a page that is noindex as it stands, so a script cannot take that back.
    robots = facts.robots | before.robots & Directive.NOINDEX
    traits = facts.traits | Trait.RENDERED | (Trait.SCRIPT_REDIRECT if "redirect" in differences else 0)
    facts = facts._replace(
        robots=robots, traits=traits, refresh=facts.refresh or differences.get("redirect"), detail=to_json(detail)
    )
    return parsed._replace(facts=facts._replace(digest=digest64(f"{facts.digest} {robots} {facts.detail}".encode())))


def _lack(facts: Facts, detail: Detail, visit: Observation, was_shell: bool, last: Facts | None) -> str | None:
    """Why what the browser showed is not the page. What failed may be only a widget, if there is text without it."""
    if facts.robots & Directive.NOINDEX and not visit.trouble:
        return None  # as an app marks its own "not found"
    if last and last.text_hash == facts.text_hash and facts.words >= _NEXT_TO_NO_WORDS:
        return None
    is_short = facts.words < (_SOME_WORDS if was_shell and visit.trouble else _FEW_WORDS)
    if visit.failed and (was_shell or visit.trouble) and is_short:
        return visit.failed
    if not was_shell:
        return None
    if last and _is_error_screen(facts, visit, last):
        return f"its text changed to {count(facts.words, 'word')}, and {visit.failed or visit.doubts[-1]}"
    if facts.words >= _NEXT_TO_NO_WORDS:
        return None
    if visit.denied or visit.errors:
        return visit.denied or f"its script failed: {visit.errors[0]}"
    is_bare = not detail.keys() & {"levels", "images"}
    if last and last.words >= _FEW_WORDS and (is_bare or visit.is_loading):
        return f"its {last.words:,} words shrank to {facts.words}, as if it were still loading"
    if is_bare and (visit.gone or (facts.words and visit.is_loading)):
        return visit.gone or "it still showed that it was loading"
    return None if facts.words or detail.keys() & {"images", "embeds"} else "it is still empty after its scripts ran"


def _is_error_screen(facts: Facts, visit: Observation, last: Facts) -> bool:
    """In whatever language: more goes wrong than before, and other, shorter text has taken the page's place."""
    has_new_trouble = len(visit.doubts) > from_json(last.detail).get("raw", {}).get("doubts", 0)
    is_replaced = facts.words < last.words / 2 or (facts.words < _FEW_WORDS and facts.h1 != last.h1)
    return has_new_trouble and is_replaced and facts.text_hash != last.text_hash


def _canonical(detail: Detail) -> str:
    return next((url for _, url, place in detail.get("canonicals", ()) if url and place != "body"), "")


def _links(parsed: Parsed) -> set[str]:
    sets = filter(None, (parsed.links, parsed.menu))
    return {url for links in sets for url, kind in zip(links.urls, links.kinds, strict=True) if kind == LinkKind.LINK}
