"""A staging copy may be noindex throughout. With audit.ignore_noindex, see its pages as they will be when live."""

from collections.abc import Callable

from crawler.audit.facts import Page, Snapshot, reason_behind_noindex
from crawler.core.records import Reason
from crawler.core.urls import Patterns
from crawler.store import visits
from crawler.survey.job import survey


def has_blanket(site: Snapshot) -> bool:
    """Whether even the home page is noindex."""
    home = site.start_page()
    return home is not None and home.reason == Reason.NOINDEX


def lift_blanket(site: Snapshot, is_noindex_when_live: Callable[[str], bool]) -> None:
    """It rewrites the crawl. Where a header is the blanket, a meta tag is the page's own, and so stays."""
    db, crawl = site.db, site.crawl
    tagged_ids = visits.tagged_noindex_ids(db, crawl.id)
    home = site.start_page()
    own_ids = set() if home and home.id in tagged_ids else tagged_ids

    def is_lifted(page: Page) -> bool:
        return page.reason == Reason.NOINDEX and page.id not in own_ids and not is_noindex_when_live(page.url)

    lifted = [(page.id, *reason_behind_noindex(page)) for page in site.pages() if is_lifted(page)]
    visits.set_verdicts(db, crawl.id, lifted)
    visits.set_reason(db, crawl.id, Reason.NOINDEX, notes=dict.fromkeys(own_ids, "robots meta tag"))
    survey(db, crawl, Patterns(site.settings.sitemap.exclude))
