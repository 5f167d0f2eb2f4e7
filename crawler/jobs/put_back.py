"""However a job that may publish ends, it leaves the site with a sitemap."""

from collections.abc import Iterator
from contextlib import contextmanager

from crawler.errors import NightmapError
from crawler.jobs.journal import Journal
from crawler.publish.destination import Destination
from crawler.publish.put_back import PutBack, put_back_missing
from crawler.publish.web_root import WebRoot
from crawler.store import runs
from crawler.store.faults import Setback, attempt


@contextmanager
def keeping_files_in_place(journal: Journal, web_root: WebRoot, is_dry_run: bool) -> Iterator[None]:
    if is_dry_run:
        yield
        return
    # A live site should not wait for the crawl, which also finds orphans by the sitemap. A build is not yet public.
    early = PutBack() if journal.settings.site.folder else _put_back(journal, web_root)
    try:
        yield
    except NightmapError:
        _put_back(journal, web_root)
        raise
    if journal.summary.is_live:
        journal.note(PutBack(early.names))  # its files count among those written
    else:
        _put_back(journal, web_root)


def _put_back(journal: Journal, web_root: WebRoot) -> PutBack:
    db, settings = journal.db, journal.settings
    published = runs.last_published_crawl(db)
    destination = Destination(db, settings, settings.site_of(published) if published else settings.as_site(), web_root)
    result = journal.note(attempt("Missing sitemaps could not be put back", lambda: put_back_missing(destination)))
    return PutBack() if isinstance(result, Setback) else result
