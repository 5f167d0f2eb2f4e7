"""The first stage of a job: crawl the site and read its sources into the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crawler.config import Settings
from crawler.core.progress import OnProgress, Progress, Stage
from crawler.core.records import CrawlKind
from crawler.crawl.job import Crawler
from crawler.sources import Source
from crawler.sources.record import record
from crawler.store.db import Store
from crawler.store.runs import Crawl


@dataclass(frozen=True)
class GatherOptions:
    kind: CrawlKind
    sources: Sequence[Source] = ()
    only: Sequence[str] | None = None  # fetch just these pages
    fresh: bool = False
    on_progress: OnProgress = lambda _: None
    on_warning: Callable[[str], None] = lambda _: None  # hears every warning of the sources


@dataclass(frozen=True)
class Gathered:
    crawl: Crawl
    fetched: int
    not_modified: int


def gather(db: Store, settings: Settings, options: GatherOptions) -> Gathered:
    def read_sources(crawl: Crawl) -> None:
        options.on_progress(Progress(Stage.SOURCES if options.sources else Stage.SITEMAPS))
        record(db, crawl, settings.site_of(crawl), options.sources, options.on_warning)

    crawler = Crawler(settings, db, options.kind, options.fresh, options.on_progress, options.only, read_sources)
    crawl = crawler.crawl()
    return Gathered(crawl, crawler.progress.fetched, crawler.progress.not_modified)
