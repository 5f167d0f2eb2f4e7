"""Say why a crawl is incomplete, and what to change."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crawler.config.model import CrawlSettings
from crawler.core.records import Reason
from crawler.core.urls import target_of
from crawler.crawl.engine import Stop
from crawler.crawl.scope import DEPTH_LIMIT
from crawler.crawl.traps import commonest_pattern
from crawler.store import visits
from crawler.store.db import Store

_SAMPLE_URLS = 5_000


@dataclass(frozen=True)
class Shortfalls:
    """What a crawl left undone. Each list of pages is a sample."""

    stop: Stop | None = None
    waiting: Sequence[str] = ()
    over_limit: Sequence[str] = ()
    too_deep: Sequence[str] = ()
    challenged: Sequence[str] = ()
    traps: Mapping[str, bool] = field(default_factory=dict)  # as in Notes


def read_shortfalls(db: Store, crawl_id: int, stop: Stop | None, traps: Mapping[str, bool]) -> Shortfalls:
    return Shortfalls(
        stop=stop,
        waiting=visits.waiting_pages(db, crawl_id, _SAMPLE_URLS),
        over_limit=visits.linked_pages_with(db, crawl_id, Reason.LIMIT, _SAMPLE_URLS),
        too_deep=visits.linked_pages_with(db, crawl_id, Reason.TOO_DEEP, _SAMPLE_URLS),
        challenged=visits.linked_pages_with(db, crawl_id, Reason.CHALLENGE, _SAMPLE_URLS),
        traps=traps,
    )


def why_incomplete(left: Shortfalls, settings: CrawlSettings) -> list[str]:
    causes = []
    if left.stop is Stop.OUTAGE:
        causes.append("The site stopped answering in mid-crawl. The same command resumes once it is back.")
    if left.stop is Stop.OUT_OF_TIME:
        cause = f"The crawl met crawl.max_minutes ({settings.max_minutes:g}); the same command resumes it."
        causes.append(cause + _advice(left.waiting))
    if left.over_limit:
        cause = f"The crawl met crawl.max_pages ({settings.max_pages:,})."
        causes.append(cause + _advice(left.over_limit))
    if left.too_deep and settings.max_depth is None:  # a depth that the owner chose leaves nothing undone
        cause = f"The crawl went {DEPTH_LIMIT:,} clicks deep, to {left.too_deep[0]}, which looks like a trap."
        causes.append(cause + _advice(left.too_deep))
    if left.challenged:
        causes.append(
            f"A bot challenge blocked {len(left.challenged):,} of the site's pages, such as {left.challenged[0]}. "
            "Let nightmap through the firewall, by its address or by a secret header in crawl.headers, "
            "or add those pages to crawl.exclude."
        )
    for path, lists_copies in left.traps.items():
        if lists_copies:
            causes.append(_trap(path, "would be listed as pages of their own"))
    return causes


def trap_warnings(traps: Mapping[str, bool]) -> list[str]:
    """For the traps that cost the sitemap nothing."""
    return [_trap(path, "give nothing to list") for path, lists_copies in traps.items() if not lists_copies]


def _trap(path: str, what_variants_do: str) -> str:
    pattern = target_of(path) + "?"
    return (
        f"Crawl trap at {pattern}: its endless variants {what_variants_do}, so no more were queued. "
        f"Set {_exclude_line(pattern)} under [crawl], or add the parameter to crawl.drop_params."
    )


def _advice(urls: Sequence[str]) -> str:
    pattern = commonest_pattern(urls)
    if not pattern:
        return ""
    return f" Most of what was left matches {pattern}; to skip it, set {_exclude_line(pattern)} under [crawl]."


def _exclude_line(pattern: str) -> str:
    return f"exclude = [{json.dumps(pattern)}]"
