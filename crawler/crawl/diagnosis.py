"""Say why a crawl is incomplete, and what to change."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crawler.config.model import CrawlSettings
from crawler.core.records import Reason
from crawler.core.urls import target_of
from crawler.crawl.engine import Stop
from crawler.crawl.exclusions import Remedy, commonest_patterns, names_parameters, remedy_for, remedy_for_all
from crawler.crawl.scope import DEPTH_LIMIT
from crawler.store import visits
from crawler.store.db import Store

_SAMPLE_URLS = 5_000


@dataclass(frozen=True)
class Trap:
    prefix: str  # of its variants: a URL and "?", or a folder
    lists_copies: bool
    remedy: Remedy
    others: int = 0  # pages with the same trap


@dataclass(frozen=True)
class Shortfalls:
    """What a crawl left undone. Each list of pages is a sample."""

    stop: Stop | None = None
    waiting: Sequence[str] = ()
    over_limit: Sequence[str] = ()
    too_deep: Sequence[str] = ()
    challenged: Sequence[str] = ()
    traps: Sequence[Trap] = ()


def read_shortfalls(db: Store, crawl_id: int, stop: Stop | None, traps: Mapping[str, bool]) -> Shortfalls:
    return Shortfalls(
        stop=stop,
        waiting=visits.waiting_pages(db, crawl_id, _SAMPLE_URLS),
        over_limit=visits.linked_pages_with(db, crawl_id, Reason.LIMIT, _SAMPLE_URLS),
        too_deep=visits.linked_pages_with(db, crawl_id, Reason.TOO_DEEP, _SAMPLE_URLS),
        challenged=visits.linked_pages_with(db, crawl_id, Reason.CHALLENGE, _SAMPLE_URLS),
        traps=merged([_read_trap(db, crawl_id, url, lists_copies) for url, lists_copies in sorted(traps.items())]),
    )


def _read_trap(db: Store, crawl_id: int, url: str, lists_copies: bool) -> Trap:
    prefix = url.removesuffix("*") if url.endswith("*") else f"{url}?"
    refused = visits.pages_under_with(db, crawl_id, prefix, Reason.TRAP, _SAMPLE_URLS)
    return Trap(prefix, lists_copies, remedy_for(prefix, refused, visits.titles_under(db, crawl_id, prefix)))


def merged(traps: Sequence[Trap]) -> list[Trap]:
    """The same filters on every category of a shop are one trap."""
    alike = defaultdict(list)
    for trap in traps:
        cause = tuple(sorted(trap.remedy.parameters)) if names_parameters(trap.prefix, trap.remedy) else trap.prefix
        alike[cause, trap.lists_copies].append(trap)
    return [_as_one(group) for group in alike.values()]


def _as_one(traps: list[Trap]) -> Trap:
    first, *others = traps
    if not others:
        return first
    remedy = remedy_for_all([trap.prefix for trap in traps], first.remedy.parameters)
    return Trap(first.prefix, first.lists_copies, remedy, len(others))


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
        cause = f"The crawl went {DEPTH_LIMIT:,} clicks deep or more, to {left.too_deep[0]}, which looks like a trap."
        causes.append(f"{cause}{_advice(left.too_deep)} If the pages are real, set a higher crawl.max_depth.")
    if left.challenged:
        causes.append(
            f"A bot challenge blocked {len(left.challenged):,} of the site's pages, such as {left.challenged[0]}. "
            "Let nightmap through the firewall, by its address or by a secret header in crawl.headers, "
            "or add those pages to crawl.exclude."
        )
    return causes + [_trap(trap, "would be listed as pages of their own") for trap in left.traps if trap.lists_copies]


def trap_warnings(traps: Sequence[Trap]) -> list[str]:
    """For the traps that cost the sitemap nothing."""
    return [_trap(trap, "give nothing to list") for trap in traps if not trap.lists_copies]


def _trap(trap: Trap, what_variants_do: str) -> str:
    parameters, patterns = trap.remedy
    cause = f" by {', '.join(parameters)}" if parameters else ""
    place = target_of(trap.prefix) + (f" and {trap.others:,} more" if trap.others else "")
    told = f"Crawl trap at {place}: its endless variants{cause} {what_variants_do}, so no more were fetched."
    if not patterns:
        return f"{told} No pattern spares the real pages there, so have the site answer 404 for them, or not link them."
    dropping = f" If no page needs it, drop_params = {json.dumps(parameters)} will do." if len(parameters) == 1 else ""
    return f"{told} To skip them, set {_exclude_line(patterns)} under [crawl].{dropping}"


def _advice(urls: Sequence[str]) -> str:
    patterns = commonest_patterns(urls)
    if not patterns:
        return ""
    return f" Most of what was left matches {patterns[0]}; to skip it, set {_exclude_line(patterns)} under [crawl]."


def _exclude_line(patterns: Sequence[str]) -> str:
    return f"exclude = {json.dumps(patterns)}"
