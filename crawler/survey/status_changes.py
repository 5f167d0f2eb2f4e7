"""Remember when each page's status or reason last changed, for `explain`."""

from crawler.store import visits
from crawler.store.db import Store
from crawler.store.runs import Crawl, previous_complete_crawl


def note_status_changes(db: Store, crawl: Crawl) -> None:
    """Only complete crawls are compared, since a page that a crawl did not come to has not changed."""
    if not crawl.is_complete:
        return
    if before := previous_complete_crawl(db, crawl):
        visits.record_status_changes(db, crawl, before)
