"""What a worker is given to render a page, and what it gives back."""

import os
import shutil
from dataclasses import dataclass
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.records import Facts, Unreadable
from crawler.crawl.extract.records import Body, Parsed, Recipe
from crawler.errors import UsageError, import_extra
from crawler.http import Answer

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@dataclass(frozen=True)
class Orders:
    """The crawl's rules, as its coordinator settled them. A worker decides nothing for itself."""

    crawl: str  # changes with each crawl, so that nothing cached outlives one
    settings: CrawlSettings
    recipe: Recipe
    robots_txt: str
    delay_seconds: float


class Rendered(NamedTuple):
    parsed: Parsed | Unreadable  # or why there are no facts
    trouble: Answer | None = None  # a temporary failure of something on the site that the page needed


def find_browser(settings: CrawlSettings) -> str:
    import_extra("playwright.async_api", "render")
    import_extra("psutil", "render")
    names = [os.path.expanduser(settings.browser)] if settings.browser else _BROWSERS  # noqa: PTH111
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise UsageError(
        f"crawl.browser: there is no program {settings.browser}."
        if settings.browser
        else "crawl.render needs Chromium.",
        "Install it (on Debian: apt-get install chromium), or give its path in crawl.browser.",
    )


def start_browser(settings: CrawlSettings) -> None:
    find_browser(settings)
    from crawler.crawl.browser import chromium

    chromium.start(settings)


def render(body: Body, raw: Parsed, orders: Orders, last: Facts | None) -> Rendered:
    from crawler.crawl.browser import chromium, compare

    visit = chromium.visit(body, orders)
    if visit.failure:
        return Rendered(Unreadable(visit.failure), visit.trouble)
    return Rendered(compare.facts_of(body, raw, visit, orders.recipe, last), visit.trouble)
