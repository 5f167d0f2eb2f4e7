"""The one decision: is a URL listed and, if not, why? It is stored, and everything later reads it."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from crawler.config.model import SitemapSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import UNFIT, Reason, Role
from crawler.core.urls import Patterns
from crawler.listing.edits import decide_edits
from crawler.store import listing, runs, stand_ins
from crawler.store.db import Store, transaction
from crawler.store.runs import Crawl


class Claim(NamedTuple):
    """What speaks for and against listing a URL."""

    reason: str | None = None  # the crawl's verdict
    is_page: bool = True
    is_from_source: bool = False
    is_excluded: bool = False
    is_orphan: bool = False  # no link leads to it, and such pages are not wanted
    is_in_grace: bool = False  # it is in the live set, and has been failing for less than sitemap.grace_days
    kind: str | None = None  # one of PAGE_KINDS
    is_always_listed: bool = False  # by its URL or by its kind
    is_from_log: bool = False  # nothing but an access log leads to it, and anyone can write to that


@dataclass(frozen=True)
class Listing:
    pages_read: int
    pages_listed: int
    pages_left_out: dict[str, int]  # by reason, the commonest first


def why_left_out(claim: Claim) -> Reason | None:
    """None if the URL is listed."""
    if claim.reason:
        # A source knows of its pages, so only proof counts against it.
        is_vouched_for = claim.is_from_source and claim.reason not in UNFIT
        if not claim.is_page or not (is_vouched_for or claim.is_in_grace):
            return Reason(claim.reason)
    if claim.is_excluded:
        return Reason.SITEMAP_EXCLUDED
    if claim.is_from_log:
        return Reason(claim.kind or Reason.ORPHAN)
    if claim.is_from_source or claim.is_always_listed:
        return None
    if claim.kind:
        return Reason(claim.kind)
    return Reason.ORPHAN if claim.is_orphan else None


def why_left_out_of_source(loc: str, excluded: Patterns) -> Reason | None:
    """For a URL that only a source gives. There may be millions, so the crawl's notes keep the patterns instead."""
    return why_left_out(Claim(is_from_source=True, is_excluded=excluded.match(loc) is not None))


def decide(db: Store, crawl: Crawl, settings: SitemapSettings) -> Listing:
    """Decide for every URL that a crawl met. It takes no request, so other settings need no new crawl."""
    excluded, grace_seconds = Patterns(settings.exclude), settings.grace_days * DAY_SECONDS
    changes: dict[Reason | None, array[int]] = defaultdict(lambda: array("I"))
    always_listed = Patterns(settings.always_listed_patterns)
    pages_left_out: Counter[str] = Counter()
    pages_read = pages_listed = 0
    for candidate in listing.candidates(db, crawl.id):
        claim = Claim(
            candidate.reason,
            candidate.role == Role.PAGE,
            candidate.is_from_source,
            excluded.match(candidate.url) is not None,
            not candidate.is_linked and not settings.include_orphans,
            candidate.failing_seconds is not None and candidate.failing_seconds < grace_seconds,
            candidate.kind,
            candidate.kind in settings.always_list or always_listed.match(candidate.url) is not None,
            candidate.is_from_log,
        )
        left_out = why_left_out(claim)
        if left_out != candidate.left_out:
            changes[left_out].append(candidate.url_id)
        if claim.is_page and candidate.has_facts:
            pages_read += 1
        if left_out is None:
            pages_listed += 1
        elif claim.is_page:
            pages_left_out[left_out.value] += 1
    with transaction(db):
        for left_out, url_ids in changes.items():
            listing.set_left_out(db, crawl.id, url_ids, left_out)
    crawl.notes.excluded = settings.exclude
    crawl.notes.restless, crawl.notes.lessons = decide_edits(db, crawl)
    runs.save_crawl(db, crawl)
    return Listing(pages_read, pages_listed, dict(pages_left_out.most_common()))


def accept_errors(db: Store, crawl: Crawl) -> None:
    """The operator says that what was taken for errors, such as "Position filled", is content. Decide afterwards."""
    stand_ins.accept_errors_as_content(db, crawl.id)
    crawl.notes.known_errors = []
