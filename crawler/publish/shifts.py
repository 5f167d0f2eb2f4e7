"""The gate's evidence: each URL that differs from the live set, how it differs, and since when."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crawler.config.model import Allowance
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import TEMPORARY, Reason, RunKind, Shift, SpotCheck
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


class Shifts:
    """There may be millions, so they are read from the store each time."""

    def __init__(self, destination: Destination, crawl: Crawl, staged: StagedSet) -> None:
        self._destination, self._db, self._crawl, self._staged = destination, destination.db, crawl, staged
        self._change = change_without_news(staged.tally)
        self._checks = {check.loc: check for check in crawl.notes.unseen_checks}
        self._unchecked_are_gone = self._are_unchecked_gone()
        earlier = [run for run in runs.all_runs(self._db) if run.started_at <= crawl.started_at]
        self._nights_at = [run.started_at for run in earlier if run.kind is RunKind.RUN and run.outcome != "dry-run"]
        self._last_seen_at = max((run.started_at for run in earlier if _saw_the_site(run, crawl)), default=0.0)

    def departures(self) -> Iterator[Departure]:
        """Without the failing pages that were approved as such."""
        for departure in self.all_departures():
            if departure.shift is not Shift.FAILING or not gate.is_approved_failure(self._db, departure.loc):
                yield departure

    def all_departures(self) -> Iterator[Departure]:
        for loc, section in self._staged.entries.lost():
            absence = listing.absence_of(self._db, self._crawl.id, loc)
            yield Departure(loc, section, self._shift_of(loc, absence), absence)
        for loc, section, absence in listing.failing_but_listed(self._db, self._crawl.id):
            if loc in self._staged.entries:
                yield Departure(loc, section, Shift.FAILING, absence, stays=True)

    def dated(self) -> Iterator[tuple[Unpublished, str]]:
        """The departures and the additions, each with its section."""
        for departure in self.departures():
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

    def _dated(self, loc: str, shift: Shift) -> Unpublished:
        known = gate.unpublished(self._db, loc)
        if known and known.shift is shift:
            return known
        return Unpublished(loc, shift, self._crawl.started_at, known.steady_at if known else self._last_seen_at)

    def _nights_between(self, start: float, end: float) -> int:
        if not start:
            return 1  # the live set was found in place, and its age is unknown
        runs_made = sum(start < at <= end for at in self._nights_at)
        return max(1, runs_made, round((end - start) / DAY_SECONDS))

    def _shift_of(self, loc: str, absence: Absence | None) -> Shift:
        if absence:
            if absence.left_out in TEMPORARY:
                return Shift.FAILING
            if absence.left_out in _UNINDEXABLE:
                return Shift.UNINDEXABLE
            is_gone = self._is_gone(absence.status, absence.target)
        elif check := self._checks.get(loc):
            is_gone = self._is_gone(check.status, check.target)
        else:
            is_gone = self._unchecked_are_gone
        return Shift.GONE if is_gone else Shift.DROPPED

    def _are_unchecked_gone(self) -> bool:
        """Those that were checked speak for the rest. With no crawl, a source's word is all that there is."""
        if not self._destination.settings.crawl.enabled:
            return not self._crawl.notes.incomplete
        checks: list[SpotCheck] = self._crawl.notes.unseen_checks
        gone = sum(self._is_gone(check.status, check.target) for check in checks)
        return bool(checks) and gone >= _NEARLY_ALL * len(checks)

    def _is_gone(self, status: int | None, target: str | None) -> bool:
        if status in _GONE_STATUSES:
            return True
        for _ in range(_MAX_HOPS):
            if status not in _PERMANENT_REDIRECTS or not target:
                return False
            if rfc3986(target) in self._staged.entries:
                return not listing.is_home(self._db, self._crawl.id, target, self._destination.site.start)
            hop = listing.absence_of(self._db, self._crawl.id, target)
            status, target = (hop.status, hop.target) if hop else (None, None)
        return False


def _saw_the_site(run: runs.Run, tonight: Crawl) -> bool:
    is_gated = run.kind is RunKind.RUN and run.outcome in ("published", "unchanged", "held")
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
