"""Gather from two crawls what fate.py needs to judge a finding that has ended."""

from functools import cached_property

from crawler.audit.facts import Page, Snapshot
from crawler.audit.fate import Coverage, FateEvidence, Others, Sighting, is_beyond_coverage, rests_on_links
from crawler.audit.rule import Rule, RuleScope
from crawler.audit.similar import nearly_same_as_lost
from crawler.core.records import TEMPORARY, Flag, Reason
from crawler.store import audited, lost_pages, runs, traffic_orphans
from crawler.store.audited import Likeness
from crawler.store.lost_pages import PageLoss

# Not robots.txt: that a URL is blocked is a fact about the site, where these are choices of the crawl.
_NOT_FETCHED_BY_CHOICE = (
    Reason.NOT_CHECKED,
    Reason.ACTION,
    Reason.LIMIT,
    Reason.OVER_BUDGET,
    Reason.SAMPLED_OUT,
    Reason.CRAWL_EXCLUDED,
    Reason.NOFOLLOW,
    Reason.RANDOM_TARGET,
    Reason.TOO_DEEP,
    Reason.EXTERNAL,
)
_FEWEST_FOR_A_BAD_NIGHT = 5  # pages lost


class FateWitness:
    """Sets this crawl against the one in which a finding was last seen.

    Some of the evidence takes a scan of the crawl, so only what the judgement will read is gathered.
    """

    def __init__(self, site: Snapshot, earlier_id: int | None) -> None:
        """Without `earlier_id`, the finding is a baseline's, and the store has no crawl to go with it."""
        self._site = site
        self._earlier_id = earlier_id or 0
        self.is_forgotten = earlier_id is not None and runs.get_crawl(site.db, earlier_id) is None
        self._linkers: dict[bool, dict[int, Others]] = {}
        self._twins: dict[tuple[Likeness, PageLoss], set[int]] = {}

    def evidence(self, rule: Rule, url_id: int, url: str) -> FateEvidence:
        """`url` is used only where `url_id` is 0."""
        page = self._site.page(url_id or url)
        sighting = _sighting(page)
        coverage = self._coverage
        if rule.mended_in_logs:
            is_mended = rule.mended_in_logs(self._site, page.url if page else url)
            return FateEvidence(sighting, coverage, has_aged_out=not is_mended)
        if page is None and traffic_orphans.was_flagged(self._site.db, self._earlier_id, url_id):
            return FateEvidence(sighting, coverage, has_aged_out=True)
        if rule.names_text or is_beyond_coverage(rule, sighting, coverage):
            return FateEvidence(sighting, coverage)
        if rests_on_links(rule, sighting):
            was_orphan = page is None and not coverage.orphans_are_whole and self._was_orphan(url_id)
            return FateEvidence(sighting, coverage, self._linkers_of(rule, url_id), was_orphan)
        if page is None:
            return FateEvidence(sighting, coverage)
        has_subject = rule.subject is None or bool(rule.subject(page))
        return FateEvidence(sighting, coverage, partners=self._partners_of(rule, page), has_subject=has_subject)

    @cached_property
    def _coverage(self) -> Coverage:
        crawl = self._site.crawl
        notes = crawl.notes
        is_partial = not crawl.is_complete or notes.collapsed_at is not None or self._has_lost_most_pages()
        return Coverage(is_partial, notes.sitemaps_are_whole, notes.orphans_are_whole)

    def _has_lost_most_pages(self) -> bool:
        listed, lost = lost_pages.tally(self._site.db, self._earlier_id)
        return lost >= _FEWEST_FOR_A_BAD_NIGHT and 2 * lost > listed

    def _was_orphan(self, url_id: int) -> bool:
        return audited.is_orphan(self._site.db, self._earlier_id, url_id)

    def _linkers_of(self, rule: Rule, url_id: int) -> Others:
        if self.is_forgotten:
            return Others.GONE
        content_only = rule.scope is RuleScope.LINK or rule.on_content_only
        if content_only not in self._linkers:
            linkers = self._linkers[content_only] = {}
            for lost in lost_pages.links(self._site.db, self._earlier_id, self._site.crawl.id, content_only):
                linkers |= dict.fromkeys(
                    lost.target_ids, Others.UNREAD if lost.loss is PageLoss.UNREAD else Others.GONE
                )
        return self._linkers[content_only].get(url_id, Others.READ)

    def _partners_of(self, rule: Rule, page: Page) -> Others:
        if rule.partners is not None and any(map(_is_unread, rule.partners(page))):
            return Others.UNREAD
        if rule.likeness is None:
            return Others.READ
        if page.id in self._twins_of_lost(rule, rule.likeness, PageLoss.UNREAD):
            return Others.UNREAD
        is_gone = self.is_forgotten or page.id in self._twins_of_lost(rule, rule.likeness, PageLoss.GONE)
        return Others.GONE if is_gone else Others.READ

    def _twins_of_lost(self, rule: Rule, likeness: Likeness, loss: PageLoss) -> set[int]:
        """The pages that are now like what such a lost page was."""
        site = self._site
        if (likeness, loss) not in self._twins:
            if likeness is Likeness.SKETCH:
                sketches = lost_pages.sketches(site.db, self._earlier_id, site.crawl.id, loss)
                twins = nearly_same_as_lost(site, sketches, rule.limit / 100)
            else:
                twins = lost_pages.content_alike(site.db, self._earlier_id, site.crawl.id, loss, likeness)
            self._twins[likeness, loss] = twins
        return self._twins[likeness, loss]


def _sighting(page: Page | None) -> Sighting:
    if page is None:
        return Sighting.ABSENT
    if _is_unread(page):
        return Sighting.UNREAD
    if page.reason is None:
        return Sighting.SIDE_PAGE if page.is_side_page else Sighting.INDEXABLE
    if page.reason == Reason.ROBOTS:
        return Sighting.BLOCKED
    if page.reason == Reason.NOINDEX:
        return Sighting.NOINDEX
    return Sighting.CLIENT_ERROR if page.reason == Reason.CLIENT_ERROR else Sighting.NOT_INDEXABLE


def _is_unread(page: Page) -> bool:
    if page.status is None:
        return page.reason in _NOT_FETCHED_BY_CHOICE
    return page.reason in TEMPORARY or bool(page.flags & (Flag.INCONCLUSIVE | Flag.CARRIED))
