"""The gate's limit on the clicks that may leave the sitemap, since a site's best page counts for more than one URL."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Reason, Shift
from crawler.core.text import count
from crawler.core.urls import Patterns, folder_of_index, normal_form, rfc3986, target_of
from crawler.http.redirects import MAX_REDIRECTS
from crawler.publish.destination import Destination
from crawler.publish.shifts import Departure, Shifts
from crawler.publish.staging import StagedSet
from crawler.store import listing, published, runs, search_console, traffic
from crawler.store.listing import Absence
from crawler.store.runs import Crawl
from crawler.store.search_console import CLICKS, TRUSTED_DAYS, SearchExport, SearchPage
from crawler.store.spellings import as_stored

FEWEST_LOST_CLICKS = 10  # on a site with a handful of clicks, any page's share is chance
_WEEK_SECONDS = 7 * DAY_SECONDS
_PAGES_SHOWN = 5

CauseOf = Callable[[Absence | None, Crawl], str]  # why a URL would leave, in the gate's words


class ClickLoss(NamedTuple):
    loc: str
    clicks: int
    cause: str
    is_turnover: bool = False  # a page that is gone, where a [[gate.allow]] expects that


class ClickEvidence(NamedTuple):
    tonight: list[ClickLoss]
    earlier: list[ClickLoss]  # in the last week, with no approval
    failing: list[ClickLoss]  # they stay for now


class ClickVerdict(NamedTuple):
    reasons: list[str]  # to hold
    warnings: list[str]
    lost: list[str]  # the targets to remember if the set is published


def judge_clicks(
    destination: Destination, crawl: Crawl, staged: StagedSet, shifts: Shifts, cause_of: CauseOf
) -> ClickVerdict:
    export = search_console.exports_in_use(destination.db).get(CLICKS)
    if export is None:
        return ClickVerdict([], [], [])
    evidence = _Witness(destination, crawl, staged, cause_of).evidence(shifts)
    return verdict_on(evidence, export, destination.settings.gate.max_lost_clicks_percent, crawl.started_at)


def remember_lost_clicks(destination: Destination, crawl: Crawl, verdict: ClickVerdict, is_approved: bool) -> None:
    """An approval starts the week afresh."""
    now = crawl.started_at
    traffic.remember_lost(destination.db, verdict.lost, now, float("inf") if is_approved else now - _WEEK_SECONDS)


def verdict_on(evidence: ClickEvidence, export: SearchExport, max_percent: float, now: float) -> ClickVerdict:
    """Figures that do not count are spoken of only on a night when they would have held the sitemap."""

    def excess(losses: list[ClickLoss], fate: str) -> list[str]:
        clicks, total = sum(loss.clicks for loss in losses), export.total_clicks
        if clicks < FEWEST_LOST_CLICKS or clicks * 100 <= total * max_percent:
            return []
        heading = (
            f"{count(len(losses), 'URL')} with {clicks:,} of the site's {total:,} clicks {fate} "
            f"({clicks / total:.1%}; gate.max_lost_clicks_percent is {max_percent:g})."
        )
        return ["\n".join([heading, *_lines(losses), f"The clicks are from Search Console's export {export.period}."])]

    unexpected = [loss for loss in evidence.tonight if not loss.is_turnover]
    lost = [_target(loss.loc) for loss in unexpected]
    reasons = excess(evidence.tonight, "would be removed")
    if unexpected and not reasons:
        reasons = excess(unexpected + evidence.earlier, "would have been removed within seven days")
    if doubt := _doubt(export, now):
        return ClickVerdict([], [f"{doubt}\n{reason}" for reason in reasons], lost)
    return ClickVerdict(reasons, excess(evidence.failing, "failed tonight, but stayed for sitemap.grace_days"), lost)


def _doubt(export: SearchExport, now: float) -> str | None:
    if export.is_stale(now):
        return f"The gate did not count these clicks, which are too old: over {TRUSTED_DAYS} days. Import a new export."
    if export.filter:
        return f"The gate did not count these clicks, which are filtered ({export.filter}). Import a whole export."
    return None


def _lines(losses: list[ClickLoss]) -> Iterator[str]:
    ranked = sorted(losses, key=lambda loss: (-loss.clicks, loss.loc))
    for loss in ranked[:_PAGES_SHOWN]:
        yield f"{count(loss.clicks, 'click')}, {loss.cause}: {loss.loc}"
    if rest := ranked[_PAGES_SHOWN:]:
        yield f"{count(sum(loss.clicks for loss in rest), 'click')} on {count(len(rest), 'other URL')}"


def _target(url: str) -> str:
    return target_of(normal_form(url))


class _Witness:
    """Gathers the evidence. Clicks go to the page as the live set has it, whatever that answers tonight."""

    def __init__(self, destination: Destination, crawl: Crawl, staged: StagedSet, cause_of: CauseOf) -> None:
        self._cause_of = cause_of
        self._db, self._site, self._crawl, self._staged = destination.db, destination.site, crawl, staged
        self._crawl_ids = [known.id for known in (runs.last_published_crawl(self._db), crawl) if known]
        self._spot_targets = {check.loc: check.target for check in crawl.notes.unseen_checks}
        self._turnover = Patterns(rule.match for rule in destination.settings.gate.allow if rule.cause == "gone")
        self._lost_earlier = set(traffic.lost_since(self._db, crawl.started_at - _WEEK_SECONDS))

    def evidence(self, shifts: Shifts) -> ClickEvidence:
        departures = {_target(url.loc): url for url in shifts.all_departures() if self._site.on_origin(url.loc)}
        evidence = ClickEvidence([], [], [])
        if not departures:
            return evidence
        clicks = Counter[str]()
        for page in search_console.pages_with_clicks(self._db):
            clicks[self._owner_of(page, departures)] += page.clicks
        for target, total in clicks.items():
            url = self._site.origin + target
            departure = departures.get(target)
            if departure and departure.stays:
                evidence.failing.append(self._loss(departure, total))
            elif departure and not self._lives_on(departure.loc):
                evidence.tonight.append(self._loss(departure, total))
            elif target in self._lost_earlier and not self._lives_on(url):
                evidence.earlier.append(ClickLoss(url, total, "removed on an earlier night"))
        return evidence

    def _loss(self, departure: Departure, clicks: int) -> ClickLoss:
        cause = self._cause_of(departure.absence, self._crawl)
        if departure.absence and departure.absence.target:
            cause = f"now redirected to {departure.absence.target}"
        is_turnover = departure.shift is Shift.GONE and self._turnover.match(departure.loc) is not None
        return ClickLoss(departure.loc, clicks, cause, is_turnover)

    def _owner_of(self, page: SearchPage, departures: dict[str, Departure]) -> str:
        """The target of the page of the live set, or of the last week's, for which a row's clicks count."""
        for url in self._meanings(page):
            target = _target(url)
            is_live = target in departures or published.entry_of(self._db, self._loc(url))
            if self._site.on_origin(url) and (is_live or target in self._lost_earlier):
                return target
        return page.target

    def _meanings(self, page: SearchPage) -> Iterator[str]:
        for target in (page.target, page.other_target):
            start = self._site.origin + target
            yield start
            for crawl_id in self._crawl_ids:
                url = start
                for _ in range(MAX_REDIRECTS):
                    following = traffic.next_url(self._db, crawl_id, url)
                    if not following:
                        break
                    yield following
                    url = following

    def _lives_on(self, loc: str) -> bool:
        """Whether tonight's set has it in some spelling, or a page to which it redirects that is not the home page."""
        url = loc
        for _ in range(MAX_REDIRECTS):
            if self._loc(url) in self._staged.entries:
                is_same_page = _target(folder_of_index(url)).rstrip("/") == _target(folder_of_index(loc)).rstrip("/")
                return is_same_page or not listing.is_home(self._db, self._crawl.id, url, self._site.start)
            following = self._redirect_of(url)
            if not following:
                break
            url = following
        return False

    def _redirect_of(self, url: str) -> str | None:
        absence = listing.absence_of(self._db, self._crawl.id, url)
        if absence is None:
            return self._spot_targets.get(url)
        if absence.left_out is Reason.DUPLICATE_INDEX:
            return traffic.next_url(self._db, self._crawl.id, url)
        return absence.target or traffic.refresh_of(self._db, self._crawl.id, url)

    def _loc(self, url: str) -> str:
        return rfc3986(as_stored(self._db, url))
