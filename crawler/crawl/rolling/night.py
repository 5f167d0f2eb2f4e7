"""One night of a rolling crawl.

The first round walks the whole site as any crawl does, but requests only what was promised and what is new. Each later
round requests some of the pages that the walk carried over.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice

import numpy as np

from crawler.core.records import CrawlKind, Reason
from crawler.core.urls import rfc3986, target_of
from crawler.crawl.budget import Budget
from crawler.crawl.job import Crawler, FetchRound
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.recorder import Seed
from crawler.crawl.rolling import leads, samples
from crawler.crawl.rolling.agenda import Agenda, read_agenda
from crawler.crawl.spot_checks import CHECKS_OF_A_SOURCE
from crawler.store import rolling, runs, visits
from crawler.store.db import Store
from crawler.store.notes import Sample
from crawler.store.runs import Crawl

_SEEDS_IN_A_ROUND = 50_000
_MOST_SUSPECT_FOLDERS = 4
_FEWEST_OF_A_BAD_NIGHT = 2  # of a folder's pages in the sample; one may be an ordinary removal
_SMALLEST_FOLDER = 20  # as in the gate
_FEWEST_KEPT_FOR_PROBES = 12

# Shares of the budget
_MOST_IN_DOUBT = 1 / 5
_MOST_FOR_BROKEN = 1 / 20
_FEWEST_FOR_LISTS = 1 / 3
_FOR_NEWS = 1 / 10  # pages that come, go or get another teaser
_KEPT_FOR_PROBES = 1 / 100  # and for the retries of the last round


def find_base(db: Store, crawl: Crawl) -> Crawl | None:
    """What a run saw and did not publish may be a bad night, so it is never carried over."""
    published = runs.last_published_crawl(db) if crawl.kind is CrawlKind.RUN else None
    if published and published.is_complete:
        return published
    return runs.previous_complete_crawl(db, crawl)


class RollingNight:
    """Making one promises the pages of the first round."""

    def __init__(self, db: Store, crawler: Crawler, plan: CrawlPlan, limit: int) -> None:
        self._db, self._crawler, self._crawl, self._root = db, crawler, plan.crawl, plan.site.root
        self._base = find_base(db, plan.crawl)
        # Until the first full crawl has ended, each night builds on the one before, and goes to new pages alone.
        earlier = self._base or runs.previous_crawl_of_site(db, plan.crawl)
        self.budget = Budget(limit, earlier.id if earlier else None)
        if earlier:
            plan.sampler.recall(visits.urls_with(db, earlier.id, Reason.SAMPLED_OUT))
        self.samples: list[Sample] = []
        for_sources = min(CHECKS_OF_A_SOURCE * len(crawler.settings.source), limit // 4)
        for_probes = min(max(_FEWEST_KEPT_FOR_PROBES, int(limit * _KEPT_FOR_PROBES)), limit // 5)
        self._kept_for_probes = for_probes + for_sources
        self.budget.held_back = self._kept_for_probes
        self._agenda = read_agenda(db, self._base.id, plan.crawl.started_at) if self._base else Agenda()
        self._sampled: dict[int, str] = {}
        self._nightly_lists = 0
        if self._base:
            self._promise_first_round(self._base)

    @property
    def has_base(self) -> bool:
        return self._base is not None

    @property
    def nights_for_all(self) -> int:
        """How long it takes to check every page, at the rate that the lists and the news leave."""
        agenda, limit = self._agenda, self.budget.limit
        rate = limit - self._nightly_lists - self._kept_for_probes - limit * _FOR_NEWS
        return math.ceil((len(agenda.oldest) - self._nightly_lists) / rate)

    @property
    def list_ids(self) -> Sequence[int]:
        return self._agenda.lists

    def _promise_first_round(self, base: Crawl) -> None:
        db, budget, agenda = self._db, self.budget, self._agenda
        self._sampled, drawn_from = self._draw(base, self._root, samples.sample_size(budget.limit))
        budget.promise(self._sampled)
        self._note_sample("", self._sampled, drawn_from)

        latest = runs.previous_complete_crawl(db, self._crawl)
        unconfirmed = rolling.turned_bad(db, latest.id, base.id) if latest and latest.id > base.id else []
        in_doubt = self._first([*agenda.failing, *unconfirmed], int(budget.limit * _MOST_IN_DOUBT))
        in_doubt += self._first(agenda.broken, math.ceil(budget.limit * _MOST_FOR_BROKEN))
        kept_for_news = max(len(in_doubt), int(budget.limit * _FOR_NEWS))
        room = self._room - self._kept_for_overdue - kept_for_news
        budget.promise(in_doubt)
        self._nightly_lists = min(len(agenda.lists), max(room, int(budget.limit * _FEWEST_FOR_LISTS)))
        budget.promise(agenda.lists[: self._nightly_lists])
        budget.promise_files(rolling.files_to_check(db, base.id, budget.limit // 2))
        budget.held_back = max(self._kept_for_probes, budget.left // 2)

    def _draw(self, base: Crawl, folder_url: str, size: int) -> tuple[dict[int, str], int]:
        """The URLs by id, and how many listed pages they were drawn from."""
        now = self._crawl.started_at
        listed = np.fromiter(rolling.listed_under(self._db, base.id, folder_url, now), samples.CHECKED_PAGE)
        return rolling.urls_of(self._db, samples.draw(listed, size, seed=now)), len(listed)

    def _note_sample(self, folder: str, drawn: dict[int, str], drawn_from: int) -> None:
        """A page that there was no room for would count as sound, so it is left out."""
        locs = [rfc3986(url) for url_id, url in drawn.items() if self.budget.has_covered(url_id)]
        self.samples.append(Sample(folder, drawn_from, locs))

    def spend_the_rest(self, plan: CrawlPlan, first_round: FetchRound) -> FetchRound:
        """The most pressing first. A step that cannot be done in full leaves a share for what it may bring to light."""
        if not self._base:
            return first_round
        agenda, base = self._agenda, self._base
        self._plan, self._round = plan, first_round
        self.budget.held_back = self._kept_for_probes
        self._seek_unreached(base)
        self._sample_suspect_folders(base)
        self.budget.keeps_promises = False
        self._follow_leads(base)
        others = filterfalse(agenda.list_ids.__contains__, agenda.oldest)
        self._request(islice(others, agenda.overdue_count))
        self._request(rolling.waiting_pages(self._db, self._crawl.id, self._room), share=0.9)
        self._request(rolling.waiting_pages(self._db, base.id, self._room), share=0.5)  # orphans are met only later
        if self._request(agenda.lists, share=0.7):
            self._follow_leads(base)
        if gone := set(rolling.turned_bad(self._db, self._crawl.id, base.id)):  # or their old links would seem broken
            self._request(rolling.carried_linkers(self._db, self._crawl.id, gone), share=0.7)
        self._request(agenda.favoured, share=0.5)
        self._request(agenda.oldest, share=0.95)
        return self._round

    @property
    def _room(self) -> int:
        return max(0, self.budget.left - self._kept_for_probes)

    @property
    def _kept_for_overdue(self) -> int:
        """However much else there is to do. The sample and the news see to some of them, and a quiet night to more."""
        return self._agenda.overdue_count // 2

    def _first(self, url_ids: Iterable[int], most: int) -> list[int]:
        return list(dict.fromkeys(islice(filterfalse(self.budget.has_covered, url_ids), max(most, 0))))

    def _request(self, url_ids: Iterable[int], share: float = 1.0) -> bool:
        """As many of these as fit. Return whether there were any."""
        chosen = self._first(url_ids, self._room + 1)
        if len(chosen) > self._room:
            del chosen[int(self._room * share) :]
        if not chosen or self._round.stop:
            return False
        self._request_all(chosen)
        return True

    def _request_all(self, url_ids: list[int]) -> None:
        self.budget.promise(url_ids)  # one that has not been met is an orphan, and is asked for with those
        visits.requeue(self._db, self._crawl.id, url_ids)
        self._fetch([])

    def _fetch(self, seeds: Sequence[Seed]) -> None:
        self._round = self._crawler.fetch(self._plan, seeds, self._round.traps, needs_start=True)

    def _seek_unreached(self, base: Crawl) -> None:
        """A page that nothing leads to any more may be gone, or may have slid to a list that was not read tonight."""
        while not self._round.stop and (
            pages := rolling.unreached(self._db, self._crawl.id, base.id, _SEEDS_IN_A_ROUND)
        ):
            newly_unlinked = [page.url_id for page in pages if page.was_linked]
            self.budget.unlinked_ids.update(newly_unlinked)
            self.budget.promise(self._first(newly_unlinked, self._room - self._kept_for_overdue))
            self._fetch([Seed(page.url, page.depth, page.via_id) for page in pages])
            rolling.mark_owed(self._db, self._crawl.id, newly_unlinked)

    def _sample_suspect_folders(self, base: Crawl) -> None:
        bad_ids = set(rolling.turned_bad(self._db, self._crawl.id, base.id))
        for folder_url, bad in samples.suspect_folders(self._sampled, bad_ids, self._root)[:_MOST_SUSPECT_FOLDERS]:
            drawn, drawn_from = self._draw(base, folder_url, samples.PAGES_OF_A_FOLDER)
            if drawn_from < _SMALLEST_FOLDER or self._round.stop:
                continue
            if bad >= _FEWEST_OF_A_BAD_NIGHT:
                self._request_all(self._first(drawn, len(drawn)))
            else:
                self._request(drawn)
            self._note_sample(target_of(folder_url), drawn, drawn_from)

    def _follow_leads(self, base: Crawl) -> None:
        db, crawl_id, list_ids = self._db, self._crawl.id, self._agenda.list_ids
        lists = list(rolling.changed_lists(db, crawl_id, base.id, list_ids))
        urls = rolling.urls_of(db, {target_id for _, shown in lists for target_id in shown.target_ids})
        went, came = leads.relinked(lists)
        self.budget.unlinked_ids |= went
        maybe_gone = went.difference(rolling.not_indexable_among(db, crawl_id, went))
        maybe_back = rolling.not_indexable_among(db, crawl_id, came)
        relinked = rolling.carried_among(db, crawl_id, [*sorted(maybe_gone), *maybe_back])
        self._request(relinked)
        self._request(self._agenda.newly_unshown, share=0.8)
        repriced, reworded = leads.repriced(lists, urls, list_ids), leads.reworded(lists, urls, list_ids)
        changed = [*self._agenda.expired, *sorted(repriced), *self._agenda.owed, *sorted(reworded)]
        # However restless the teasers are, the other pages must come to their turn.
        self._request(self._first(changed, max(self._room - self._kept_for_overdue, self._room // 2)))
        rolling.mark_owed(db, crawl_id, [*relinked, *changed])

    def conclude(self) -> None:
        """Call it once the depths are settled.

        A page that has lost its links keeps its place for as long as a page that was carried over may link it now.
        """
        if not self._base:
            return
        db, crawl = self._db, self._crawl
        list_ids = self._agenda.list_ids.union(self._agenda.other_lists)
        unchecked = set(rolling.carried_among(db, crawl.id, self._agenda.newly_unshown))
        rolling.mark_unshown(db, crawl.id, filterfalse(unchecked.__contains__, self._agenda.unshown))
        if rolling.waiting_pages(db, crawl.id, up_to=1):  # any of them may be a new list
            lists_since = all_since = 0.0
        else:
            lists_since = rolling.oldest_check(db, crawl.id, list_ids) or crawl.started_at
            all_since = rolling.oldest_check(db, crawl.id) or crawl.started_at
        rolling.keep_unlinked(db, crawl, self._base.id, list_ids, lists_since, all_since)
