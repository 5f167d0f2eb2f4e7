"""From the URLs that Google names to the site's pages."""

from collections import defaultdict
from collections.abc import Iterable

from crawler.core.moves import current_url
from crawler.core.urls import Site, folder_of_index, normal_form, target_of
from crawler.imports.search_console.figures import Figures
from crawler.store.search_console import SearchPage


def target_on(site: Site, url: str) -> str | None:
    """Whatever its scheme, `www.`, fragment, tracking parameters and escapes. None if it is not of this site."""
    url = current_url(site, site.public(url))
    if not site.contains(url):
        return None
    return target_of(normal_form(site.identity(url)))


def summed(rows: Iterable[tuple[str, Figures]]) -> list[SearchPage]:
    """Of rows that are named by their targets."""
    by_target = defaultdict(list)
    for target, figures in rows:
        by_target[target].append(figures)
    return [SearchPage(target, _other_form(target), *_sum(figures)) for target, figures in by_target.items()]


def _sum(rows: list[Figures]) -> Figures:
    """A position is an average over impressions."""
    impressions = [row.impressions for row in rows if row.impressions is not None]
    weighted = [(row.position, row.impressions or 1) for row in rows if row.position is not None]
    weight = sum(weight for _, weight in weighted)
    position = sum(position * weight for position, weight in weighted) / weight if weight else None
    return Figures(sum(row.clicks for row in rows), sum(impressions) if impressions else None, position)


def _other_form(target: str) -> str:
    path, mark, query = target.partition("?")
    other = folder_of_index(path)
    if other == path and path != "/":
        other = path.removesuffix("/") if path.endswith("/") else f"{path}/"
    return other + mark + query
