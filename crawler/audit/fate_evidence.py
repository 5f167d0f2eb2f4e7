"""Gather from two crawls what fate.py needs to judge a finding that has ended."""

from functools import cached_property

from crawler.audit.facts import Page, Snapshot
from crawler.audit.fate import Coverage, FateEvidence, Linkers, Sighting, is_beyond_coverage, rests_on_links
from crawler.audit.rule import Rule, RuleScope
from crawler.core.records import TEMPORARY, Flag, Reason
from crawler.store import audited, links

# Not robots.txt: that a URL is blocked is a fact about the site, where these are choices of the crawl.
_NOT_FETCHED_BY_CHOICE = (
    Reason.NOT_CHECKED,
    Reason.ACTION,
    Reason.LIMIT,
    Reason.SAMPLED_OUT,
    Reason.CRAWL_EXCLUDED,
    Reason.NOFOLLOW,
    Reason.TOO_DEEP,
    Reason.EXTERNAL,
)


class FateWitness:
    """Some of the evidence takes a scan of the crawl, so only what the judgement will read is gathered."""

    def __init__(self, site: Snapshot) -> None:
        self._site = site
        notes = site.crawl.notes
        is_partial = not site.crawl.is_complete or notes.collapsed_at is not None
        self._coverage = Coverage(is_partial, notes.sitemaps_are_whole, notes.orphans_are_whole)

    def evidence(self, rule: Rule, url_id: int, url: str) -> FateEvidence:
        """`url` is used only where `url_id` is 0."""
        page = self._site.page(url_id or url)
        sighting = _sighting(page)
        coverage = self._coverage
        if rule.names_text or is_beyond_coverage(rule, sighting, coverage):
            return FateEvidence(sighting, coverage)
        if rests_on_links(rule, sighting):
            linkers = self._lost_linkers.get(url_id, Linkers.READ)
            was_orphan = page is None and not coverage.orphans_are_whole and self._was_orphan(url_id)
            return FateEvidence(sighting, coverage, linkers, was_orphan)
        has_unread_partner = page is not None and self._has_unread_partner(rule, page)
        return FateEvidence(sighting, coverage, has_unread_partner=has_unread_partner)

    def _was_orphan(self, url_id: int) -> bool:
        previous = self._site.previous
        return previous is not None and audited.is_orphan(self._site.db, previous.id, url_id)

    def _has_unread_partner(self, rule: Rule, page: Page) -> bool:
        if rule.scope is RuleScope.SITE and page.id in self._like_failing_pages:
            return True
        return rule.partners is not None and any(map(_is_unread, rule.partners(page)))

    @cached_property
    def _lost_linkers(self) -> dict[int, Linkers]:
        """For what the pages that are gone, or were not read, used to link to."""
        site = self._site
        linkers: dict[int, Linkers] = {}
        if site.previous:
            for lost in links.of_lost_pages(site.db, site.previous.id, site.crawl.id):
                linkers |= dict.fromkeys(lost.target_ids, Linkers.UNREAD if lost.is_unread else Linkers.GONE)
        return linkers

    @cached_property
    def _like_failing_pages(self) -> set[int]:
        return audited.content_like_failing(self._site.db, self._site.crawl.id)


def _sighting(page: Page | None) -> Sighting:
    if page is None:
        return Sighting.ABSENT
    if _is_unread(page):
        return Sighting.UNREAD
    if page.reason is None:
        return Sighting.INDEXABLE
    return Sighting.CLIENT_ERROR if page.reason == Reason.CLIENT_ERROR else Sighting.NOT_INDEXABLE


def _is_unread(page: Page) -> bool:
    if page.status is None:
        return page.reason in _NOT_FETCHED_BY_CHOICE
    return page.reason in TEMPORARY or bool(page.flags & Flag.INCONCLUSIVE)
