"""Try a file's old URLs on a site, and say of each whether it leads where it should."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from crawler.config import Settings
from crawler.core.moves import current_url
from crawler.core.progress import OnProgress
from crawler.core.records import CrawlKind, Reason
from crawler.core.urls import is_web, normal_form, origin_of, target_of
from crawler.crawl.job import open_crawler
from crawler.crawl.plan import CrawlRequest
from crawler.jobs.redirects.names import SiteNames, commonest_origin, names_in
from crawler.jobs.redirects.trace import Hop, trace_all
from crawler.jobs.redirects.verdict import CheckedRow, judge_row
from crawler.reader.url_list import Tell
from crawler.reader.url_pairs import UrlPair
from crawler.store.db import check_sqlite
from crawler.store.search_console import SearchPage, clicks_kept_in


def check_redirects(
    pairs: Sequence[UrlPair],
    settings: Settings,
    tell: Tell,
    on_progress: OnProgress = lambda _: None,
    state_dirs: Sequence[Path] = (),
) -> list[CheckedRow]:
    """In the order of the pairs, or by clicks if one of the `state_dirs` has any. It leaves nothing in them."""
    check_sqlite()
    with open_crawler(settings, CrawlRequest(CrawlKind.CHECK), on_progress) as crawler:
        site = crawler.settings.as_site()
        names = names_in(pairs, site)
        for alias in sorted(names.aliases):
            tell(f"the URLs of {alias} were tried on {origin_of(site.url)}; to ask that host itself, make it --site")
        starts = [names.local(pair.old) for pair in pairs]
        ways = trace_all(crawler, names, list(dict.fromkeys([site.url, *starts])))
    if origin := _name_in_targets(pairs, ways, names):
        tell(f"no redirect leads to {origin}, so the targets there were taken for pages of {origin_of(site.url)}")
        names = replace(names, aliases=names.aliases | {origin})
    home = ways[site.url][-1]
    if home.reason is Reason.NOINDEX and settings.audit.ignore_noindex:
        ways = {start: [_as_live(hop, home) for hop in way] for start, way in ways.items()}
    elif home.reason is Reason.NOINDEX:
        tell("the home page is noindex; for a copy that is so until it goes live, set audit.ignore_noindex = true")
    rows = [judge_row(pair, ways[start], names, home.url) for pair, start in zip(pairs, starts, strict=True)]
    kept = next(filter(None, map(clicks_kept_in, state_dirs)), None)
    return _by_clicks(rows, kept.pages, names) if kept else rows


def _as_live(hop: Hop, home: Hop) -> Hop:
    """For a copy that is noindex throughout. Where a header makes it so, a meta tag is the page's own, and stays."""
    if hop.reason is not Reason.NOINDEX or origin_of(hop.url) != origin_of(home.url):
        return hop
    if hop.is_tagged_noindex and not home.is_tagged_noindex:
        return hop._replace(note="robots meta tag")
    reason, note = hop.behind_noindex
    return hop._replace(reason=reason, note=note)


def _by_clicks(rows: list[CheckedRow], pages: list[SearchPage], names: SiteNames) -> list[CheckedRow]:
    clicks = {page.other_target: page.clicks for page in pages} | {page.target: page.clicks for page in pages}

    def clicks_of(address: str) -> int | None:
        url = current_url(names.site, names.site.identity(names.local(address)))
        return clicks.get(target_of(normal_form(url))) if names.site.on_origin(url) else None

    return sorted((replace(row, clicks=clicks_of(row.old)) for row in rows), key=lambda row: -(row.clicks or 0))


def _name_in_targets(pairs: Sequence[UrlPair], ways: Mapping[str, list[Hop]], names: SiteNames) -> str | None:
    """Most targets may be on one other origin because the site is a copy of that, or because it is moving there.

    A copy never redirects there, and does redirect to the same paths on itself.
    """
    origin = commonest_origin(names.local(pair.new) for pair in pairs if pair.new)
    if not origin or any(origin_of(hop.url) == origin for way in ways.values() for hop in way):
        return None
    as_alias = replace(names, aliases=names.aliases | {origin})
    for pair in pairs:
        *redirects, last = ways[names.local(pair.old)]
        if redirects and pair.new and is_web(pair.new) and origin_of(pair.new) == origin:
            has_moved = as_alias.page(pair.old) != as_alias.page(pair.new)
            if has_moved and as_alias.page(pair.new) == as_alias.page(last.url):
                return origin
    return None
