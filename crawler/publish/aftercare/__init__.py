"""What follows a publish. None of it can undo one, and none of it fails silently."""

from crawler.core.summary import Summary
from crawler.jobs.supervise import loudly
from crawler.publish.aftercare import cache, indexnow, verify
from crawler.publish.job import Publisher
from crawler.store.runs import Crawl


def follow_up(publisher: Publisher, crawl: Crawl, summary: Summary) -> None:
    settings, is_announced = publisher.settings, False
    with loudly(summary, "robots.txt could not be updated"):
        summary.warnings += filter(None, [advice := publisher.announce()])
        is_announced = settings.publish.robots and not advice
    with loudly(summary, "Old files could not be deleted"):
        publisher.tidy()
    if settings.publish.verify:
        with loudly(summary, "The published files could not be verified"):
            verify.verify(publisher, summary, expects_line=is_announced)
    if settings.warm.after_publish:
        with loudly(summary, "Warming failed"):
            cache.warm_changes(publisher.db, settings, publisher.site, summary)
    if settings.indexnow.key:
        with loudly(summary, "IndexNow was not told"):
            indexnow.submit(publisher, crawl, summary)
