"""The gate's evidence: each URL that differs from the live set, how it differs, and since when."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crawler.config.model import Allowance
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import TEMPORARY, Reason, Shift
from crawler.core.urls import Patterns, rfc3986, target_of
from crawler.publish.change import change_without_news
from crawler.publish.destination import Destination
from crawler.publish.limits import MIN_PART_URLS, Batch, Turnover
from crawler.publish.staging import StagedSet
from crawler.store import gate, listing, published, runs
from crawler.store.gate import Unpublished
from crawler.store.listing import Absence
from crawler.store.runs import Crawl

_UNINDEXABLE = (Reason.NOINDEX, Reason.CANONICALISED, Reason.ROBOTS, Reason.GOOGLEBOT)
_GONE_STATUSES = (404, 410)
_FORBIDDEN_STATUSES = (401, 403, 451)
_PERMANENT_REDIRECTS = (301, 308)
_MAX_HOPS = 5
_NEARLY_ALL = 0.9


class Departure(NamedTuple):
    """A URL of the live set that would leave it, or that stays although it fails."""

    loc: str
    section: str
    shift: Shift
    absence: Absence | None  # None if the crawl did not come to it
    stays: bool = False
    is_foreseen: bool = False  # by a sample that was approved, so only tonight's sample judges it


class Shifts:
    """There may be millions, so they are read from the store each time."""

    def __init__(self, destination: Destination, crawl: Crawl, staged: StagedSet) -> None:
        self._destination, self._db, self._crawl, self._staged = destination, destination.db, crawl, staged
        self._change = change_without_news(staged.tally)
        self._checks = {check.loc: check for check in crawl.notes.unseen_checks}
        self._unchecked_are_gone = self._are_unchecked_gone()
        self._base = runs.last_published_crawl(self._db) if crawl.has_carried_pages else None
        self._false_alarms = gate.false_alarms(self._db)
        earlier = [run for run in runs.all_runs(self._db) if run.started_at <= crawl.started_at]
        self._nights_at = [run.started_at for run in earlier if run.is_nightly]
        self._last_seen_at = max((run.started_at for run in earlier if _saw_the_site(run, crawl)), default=0.0)

    def departures(self) -> Iterator[Departure]:
        """Without the failing pages that were approved as such."""
        for departure in self.all_departures():
            if departure.shift is not Shift.FAILING or not gate.is_approved_failure(self._db, departure.loc):
                yield departure

    def all_departures(self) -> Iterator[Departure]:
        for loc, section in self._staged.entries.lost():
            absence = listing.absence_of(self._db, self._crawl.id, loc)
            shift = self._shift_of(loc, absence)
            yield Departure(loc, section, shift, absence, is_foreseen=self._is_foreseen(loc, shift))
        for loc, section, absence in listing.failing_but_listed(self._db, self._crawl.id):
            if loc in self._staged.entries:
                yield Departure(loc, section, Shift.FAILING, absence, stays=True)

    def dated(self) -> Iterator[tuple[Unpublished, str]]:
        """The departures and the additions, each with its section."""
        for departure in self.departures():
            if not departure.is_foreseen:
                yield self._dated(departure.loc, departure.shift), departure.section
        if self._change.before and self._change.added:
            for loc in self._staged.entries.new_locs():
                yield self._dated(loc, Shift.ADDED), ""

    def turnover(self) -> Turnover:
        allowances = _Allowances(self._destination.settings.gate.allow)
        folders = _Folders(self._destination)
        nights = cache(self._nights_between)
        batches = Counter(
            Batch(
                url.shift,
                url.noticed_at,
                nights(url.steady_at, url.noticed_at),
                section,
                folders.large_one_of(url.loc),
                allowances.find(url.loc, url.shift),
            )
            for url, section in self.dated()
        )
        has_matches = any(batch.allowance for batch in batches)
        return Turnover(
            batches,
            urls=self._change.before,
            sections={name: loss.before for name, loss in self._change.sections.items()},
            folders=folders.sizes,
            allowances=allowances.sizes(published.locs(self._db)) if has_matches else {},
        )

    def _is_foreseen(self, loc: str, shift: Shift) -> bool:
        """Whether it lies where a loss was approved, and is read for the first time since."""
        if not self._base or shift is not Shift.UNINDEXABLE:
            return False
        times = [loss.at for loss in self._base.notes.approved_losses if target_of(loc).startswith(loss.folder)]
        if not times:
            return False
        checked_at = listing.checked_at(self._db, self._base.id, loc)
        return checked_at is not None and checked_at < max(times)

    def _dated(self, loc: str, shift: Shift) -> Unpublished:
        known = gate.unpublished(self._db, loc)
        if known and known.shift is shift:
            # Among pages that a fault hid, there is no telling on which night this one really went.
            if shift is not Shift.GONE or known.noticed_at not in self._false_alarms:
                return known
        return Unpublished(loc, shift, self._crawl.started_at, known.steady_at if known else self._last_seen_at)

    def _nights_between(self, start: float, end: float) -> int:
        """A night counts if its run was made, and so a weekly schedule gains nothing. Nor do retries."""
        if not start:
            return 1  # the live set was found in place, and its age is unknown
        runs_made = sum(start < at <= end for at in self._nights_at)
        return max(1, min(runs_made, round((end - start) / DAY_SECONDS)))

    def _shift_of(self, loc: str, absence: Absence | None) -> Shift:
        if absence:
            return self._shift_by_answer(absence.left_out, absence.status, absence.target)
        if check := self._checks.get(loc):
            return self._shift_by_answer(check.reason, check.status, check.target)
        return Shift.GONE if self._unchecked_are_gone else Shift.DROPPED

    def _are_unchecked_gone(self) -> bool:
        """Those that were checked speak for the rest. With no crawl, a source's word is all that there is."""
        if not self._destination.settings.crawl.enabled:
            return not self._crawl.notes.incomplete
        shifts = [self._shift_of(loc, None) for loc in self._checks]
        return bool(shifts) and shifts.count(Shift.GONE) >= _NEARLY_ALL * len(shifts)

    def _shift_by_answer(self, reason: str | None, status: int | None, target: str | None) -> Shift:
        """A page that redirects to one that is closed or failing, such as a log-in page, is so too."""
        has_moved_for_good = True
        for hop in range(_MAX_HOPS):
            if reason in _UNINDEXABLE or (reason == Reason.CLIENT_ERROR and status in _FORBIDDEN_STATUSES):
                return Shift.UNINDEXABLE
            if status in _GONE_STATUSES:
                return Shift.DROPPED if hop else Shift.GONE
            if reason in TEMPORARY or reason in (Reason.CLIENT_ERROR, Reason.EMPTY):
                return Shift.FAILING
            if not target:
                return Shift.UNINDEXABLE if hop and reason == Reason.UTILITY_VIEW else Shift.DROPPED
            has_moved_for_good = has_moved_for_good and status in _PERMANENT_REDIRECTS
            if rfc3986(target) in self._staged.entries:
                is_home = listing.is_home(self._db, self._crawl.id, target, self._destination.site.start)
                return Shift.GONE if has_moved_for_good and not is_home else Shift.DROPPED
            absence = listing.absence_of(self._db, self._crawl.id, target)
            if not absence:
                break
            reason, status, target = absence.left_out, absence.status, absence.target
        return Shift.DROPPED


def _saw_the_site(run: runs.Run, tonight: Crawl) -> bool:
    is_gated = run.is_nightly and run.outcome in ("published", "unchanged", "held")
    return is_gated and run.crawl_id != tonight.id and bool(run.summary.get("complete"))


class _Allowances:
    """A URL falls under the longest pattern that matches it."""

    def __init__(self, allowances: list[Allowance]) -> None:
        self._by_key = {(Shift(allowance.cause), allowance.match): allowance for allowance in allowances}
        self._patterns = {
            shift: Patterns(pattern for of, pattern in self._by_key if of is shift) for shift, _ in self._by_key
        }

    def find(self, loc: str, shift: Shift) -> Allowance | None:
        pattern = self._patterns[shift].match(loc) if shift in self._patterns else None
        return self._by_key[shift, pattern] if pattern else None

    def sizes(self, locs: Iterator[str]) -> dict[Allowance, int]:
        found = (self.find(loc, shift) for loc in locs for shift in self._patterns)
        return Counter(filter(None, found))


class _Folders:
    """The top-level folders of the live set."""

    def __init__(self, destination: Destination) -> None:
        self._db, self._root = destination.db, rfc3986(destination.site.root)
        self.sizes: dict[str, int] = {}  # of the large ones that were asked about

    def large_one_of(self, loc: str) -> str:
        name, slash, _ = loc.partition("?")[0].removeprefix(self._root).partition("/")
        if not slash or not loc.startswith(self._root):
            return ""
        path = f"{target_of(self._root)}{name}/"
        if path not in self.sizes:
            size = published.count_under(self._db, f"{self._root}{name}/")
            if size < MIN_PART_URLS:
                return ""
            self.sizes[path] = size
        return path
