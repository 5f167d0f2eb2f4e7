"""Warm what a publish added or changed, at its public address."""

from crawler.http.warmer import warm_urls
from crawler.publish.destination import Destination
from crawler.reader.opener import client_settings
from crawler.store import outbox

_WARM_AT_ONCE = 10_000


def warm_changes(destination: Destination) -> tuple[int, str | None]:
    """Return how many URLs were warmed, and what went wrong with the rest."""
    db, settings, root = destination.db, destination.settings, destination.site.root
    crawl_settings = client_settings(settings, root, was_typed=False)
    warmed, failed = 0, []
    while urls := outbox.to_warm(db, _WARM_AT_ONCE):
        result = warm_urls(urls, crawl_settings, settings.warm, root)
        warmed += result.count - len(result.failed)
        failed += result.failed
        outbox.mark_warmed(db, urls[-1])
    outbox.drop_done(db)
    if not failed:
        return warmed, None
    examples = ", ".join(f"{failure['url']} ({failure['error']})" for failure in failed[:3])
    return warmed, f"Warming could not load {len(failed):,} of the new and changed URLs: {examples}."
