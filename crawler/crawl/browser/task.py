"""What a worker does to render a page: watch it, extract what it showed, judge that, and compare it."""

from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.records import Detail, Facts, Trait, Unreadable, from_json
from crawler.core.urls import is_web, without_credentials
from crawler.crawl.browser.compare import with_differences
from crawler.crawl.browser.judge import RenderEvidence, judge_render, shown_in, unreadable
from crawler.crawl.browser.mishaps import MishapKind, Observation, first_of, site_trouble, told
from crawler.crawl.browser.orders import Orders
from crawler.crawl.extract.records import Body, Parsed, Recipe
from crawler.crawl.workers.process import extract_all
from crawler.errors import import_extra
from crawler.http import Answer
from crawler.sitemap.write import escape


class Rendered(NamedTuple):
    parsed: Parsed | Unreadable  # or why there are no facts
    trouble: Answer | None = None  # a temporary failure of something on the site that the page needed


def start_browser(settings: CrawlSettings) -> None:
    import_extra("playwright.async_api", "render")
    import_extra("psutil", "render")
    from crawler.crawl.browser import chromium  # here, because playwright is optional

    chromium.start(settings)


def observe(body: Body, orders: Orders) -> Observation:
    from crawler.crawl.browser import chromium  # here, because playwright is optional

    return chromium.observe(body, orders)


def interpret(body: Body, raw: Parsed, seen: Observation, recipe: Recipe, last: Facts | None) -> Rendered:
    """`last` are the page's facts when it was last rendered well."""
    return Rendered(facts_of(body, raw, seen, recipe, last), site_trouble(seen.mishaps))


def render(body: Body, raw: Parsed, orders: Orders, last: Facts | None) -> Rendered:
    """Both steps at once, so that a cluster's worker need not send the DOM back."""
    return interpret(body, raw, observe(body, orders), orders.recipe, last)


def facts_of(body: Body, raw: Parsed, seen: Observation, recipe: Recipe, last: Facts | None) -> Parsed | Unreadable:
    if seen.html is None:
        breakdown = first_of(seen.mishaps, MishapKind.HUNG, MishapKind.CRASHED, MishapKind.TOO_LARGE)
        assert breakdown
        return Unreadable(told(breakdown))
    html = seen.html
    went_to = without_credentials(seen.went_to) if seen.went_to and is_web(seen.went_to) else None
    if went_to:  # as a link, so that it is followed
        html += f'<a href="{escape(went_to)}">(script redirect)</a>'
    [rendered] = extract_all([body._replace(data=html.encode(), content_type="text/html; charset=utf-8")], recipe)
    if isinstance(rendered, Unreadable):
        return rendered
    if not went_to:  # a page that only sends its visitors on need show nothing
        evidence = _evidence(raw.facts, rendered.facts, seen, last)
        if shortfall := judge_render(evidence):
            return unreadable(shortfall, evidence)
    return with_differences(body.url, raw, rendered, seen.mishaps, went_to, recipe.site)


def _evidence(raw: Facts, rendered: Facts, seen: Observation, last: Facts | None) -> RenderEvidence:
    last_detail: Detail = from_json(last.detail) if last else {}
    return RenderEvidence(
        shown=shown_in(rendered),
        was_shell=bool(raw.traits & Trait.SHELL),
        mishaps=seen.mishaps,
        is_loading=seen.is_loading,
        last=shown_in(last) if last else None,
        last_doubts=last_detail.get("raw", {}).get("doubts", 0),
    )
