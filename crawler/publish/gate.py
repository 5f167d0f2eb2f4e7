"""The gate: compare tonight's URLs with those last published, and say why the change should wait for a person."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.core.records import PAGE_KINDS, Reason, Shift, SpotCheck
from crawler.core.text import count
from crawler.core.urls import Patterns, Site, resolve, rfc3986, same_site, target_of
from crawler.publish import addresses, adoption_words, sampled
from crawler.publish.baseline import LiveSet
from crawler.publish.change import SetChange
from crawler.publish.clicks import ClickVerdict, judge_clicks, remember_lost_clicks
from crawler.publish.destination import Destination
from crawler.publish.limits import Turnover, exceeded_allowances, excess, too_many_added, too_many_removed
from crawler.publish.shifts import Departure, Shifts
from crawler.publish.staging import StagedSet
from crawler.publish.suggest import suggested_block
from crawler.publish.url_group import UrlGroup
from crawler.store import gate, listing, runs
from crawler.store.gate import Repeats, Undone
from crawler.store.listing import Absence
from crawler.store.notes import ApprovedLoss, SampleLoss
from crawler.store.runs import Crawl
from crawler.store.spellings import as_stored

WEEK_SECONDS = 7 * DAY_SECONDS
_STRICT = (Shift.UNINDEXABLE, Shift.FAILING)
_FEWEST_FAILED_CHECKS = 3


class SampleVerdict(NamedTuple):
    """The losses are those of Notes, as they are to be if the set is published."""

    reasons: list[str]
    usual_losses: list[SampleLoss]
    approved_losses: list[ApprovedLoss]


@dataclass(frozen=True)
class Verdict:
    reasons: list[str]  # to hold
    warnings: list[str]
    allowance: str | None  # the [[gate.allow]] block under which tonight's turnover would have passed
    # What the gate is to remember if the set is published:
    strict_losses: list[str]
    failing: list[str]  # pages that stay although they fail
    approved_failing: list[str]  # those of them that were approved before
    clicks: ClickVerdict
    samples: SampleVerdict


def judge(destination: Destination, crawl: Crawl, live: LiveSet, staged: StagedSet, shifts: Shifts) -> Verdict:
    settings, turnover = destination.settings, shifts.turnover()
    departures = _Departures(destination, crawl, shifts.departures())
    beyond = excess(turnover, settings.gate)

    reasons = list(crawl.notes.incomplete)
    if live.unreadable:
        reasons.append(
            f"The store has no baseline and {live.unreadable}, so there is no telling what this would replace."
        )
    removals = _of_removals(destination, live, beyond, departures)
    reasons += removals or _of_the_week(destination, crawl, turnover, departures)
    clicks = judge_clicks(destination, crawl, staged, shifts, cause_of)
    reasons += clicks.reasons
    samples = _of_samples(destination, crawl, departures.sampled)
    reasons += samples.reasons
    if addition := too_many_added(beyond, settings.gate):
        reasons.append(f"{addition}\n{UrlGroup(staged.entries.new_locs()).told('new')}")
    if beyond.removed or beyond.added:
        reasons += sorted(
            f"More URLs that match {rule.match} were {rule.cause} in a night than the {rule.percent:g}% of gate.allow."
            for rule in exceeded_allowances(turnover)
        )
    reasons += [
        f"The start URL {url.loc} would be removed: {cause_of(url.absence, crawl)}." for url in departures.starts
    ]
    reasons += _of_must_keep(destination, crawl, staged)
    source_reasons, warnings = _of_source_checks(crawl.notes.source_checks)
    reasons += source_reasons
    reasons += _of_rollback(gate.repeats_of_undone(destination.db))
    reasons += addresses.reasons_not_to_replace(destination, live, staged.files)
    reasons += addresses.reasons_not_to_move(addresses.move_of_sitemap(destination, live), crawl)
    if live.adoption:
        reasons += adoption_words.reasons_to_hold(live.adoption)
    if not staged.files:
        reasons.append("There is nothing to list.")

    allowance = suggested_block(turnover, settings.gate)
    failing = [url.loc for url in shifts.all_departures() if url.stays]
    approved = [loc for loc in failing if gate.is_approved_failure(destination.db, loc)]
    warnings += clicks.warnings
    return Verdict(reasons, warnings, allowance, departures.strict_losses, failing, approved, clicks, samples)


def remember_publish(destination: Destination, crawl: Crawl, verdict: Verdict, is_approved: bool) -> None:
    """An approval starts the week afresh, and covers the pages that fail now for as long as they go on failing."""
    now = crawl.started_at
    remember_lost_clicks(destination, crawl, verdict.clicks, is_approved)
    crawl.notes.usual_losses = verdict.samples.usual_losses
    crawl.notes.approved_losses = verdict.samples.approved_losses
    runs.save_notes(destination.db, crawl)
    if is_approved:
        gate.settle(destination.db, lost=(), approved=verdict.failing, now=now, forget_before=math.inf)
    else:
        gate.settle(destination.db, verdict.strict_losses, verdict.approved_failing, now, now - WEEK_SECONDS)


class _Departures:
    """What the messages need to know of tonight's departures, from one pass over them."""

    def __init__(self, destination: Destination, crawl: Crawl, departures: Iterable[Departure]) -> None:
        self.by_cause: dict[str, UrlGroup] = defaultdict(UrlGroup)
        self.strict_by_cause: dict[str, UrlGroup] = defaultdict(UrlGroup)
        self.strict_losses: list[str] = []
        self.starts: list[Departure] = []
        self.some_stay = False
        self.sampled: dict[str, Departure] = {}
        sampled_locs = {loc for sample in crawl.notes.samples for loc in sample.locs}
        for departure in departures:
            if departure.loc in sampled_locs:
                self.sampled[departure.loc] = departure
            if departure.is_foreseen:
                continue
            cause = cause_of(departure.absence, crawl)
            if not departure.absence and rfc3986(as_stored(destination.db, departure.loc)) != departure.loc:
                cause = "now in another spelling, as this one redirects or fails"
            if not destination.site.on_origin(departure.loc):
                cause = f"left behind by the move to {destination.site.origin} (set site.previous_url to follow it)"
            self.by_cause[cause].add(departure.loc)
            if departure.shift in _STRICT:
                self.strict_by_cause[cause].add(departure.loc)
            if departure.stays:
                self.some_stay = True
            elif departure.shift in _STRICT:
                self.strict_losses.append(departure.loc)
            if departure.absence and departure.absence.depth == 0:
                self.starts.append(departure)


def _of_removals(destination: Destination, live: LiveSet, beyond: SetChange, departures: _Departures) -> list[str]:
    fate = "are failing or would be removed" if departures.some_stay else "would be removed"
    reasons = too_many_removed(beyond, destination.settings.gate, fate)
    if not reasons or live.adoption:  # the account of an adoption names the URLs
        return reasons
    lines = _lines(departures.by_cause) + _upgrade_note(destination, departures.by_cause)
    if ordinary := sum(group.count for group in departures.by_cause.values()) - beyond.removed:
        lines.append(f"Of these, the gate does not count {ordinary:,} that went within the limits of their night.")
    return [*reasons[:-1], "\n".join([reasons[-1], *lines])]


def _of_the_week(destination: Destination, crawl: Crawl, turnover: Turnover, departures: _Departures) -> list[str]:
    tonight = sum(group.count for group in departures.strict_by_cause.values())
    if not tonight:
        return []
    earlier = UrlGroup(gate.losses_since(destination.db, crawl.started_at - WEEK_SECONDS))
    if not earlier.count:
        return []
    week = SetChange(before=turnover.urls + earlier.count, removed=tonight + earlier.count, added=0)
    fate = "became noindex, canonicalised, blocked or failing in the last seven days"
    lines = [*_lines(departures.strict_by_cause), earlier.told("removed on earlier nights")]
    return ["\n".join([reason, *lines]) for reason in too_many_removed(week, destination.settings.gate, fate)]


def _of_samples(destination: Destination, crawl: Crawl, departures: Mapping[str, Departure]) -> SampleVerdict:
    oldest_at = crawl.notes.knowledge.oldest_at if crawl.notes.knowledge else None
    if oldest_at is None:  # no page was carried over
        return SampleVerdict([], [], [])
    settings, samples, now = destination.settings.gate, crawl.notes.samples, crawl.started_at
    may_go = Patterns(allowance.match for allowance in settings.allow if Shift(allowance.cause) is Shift.GONE)
    shifts = {loc: url.shift for loc, url in departures.items() if not (url.shift is Shift.GONE and may_go.match(loc))}
    published = runs.last_published_crawl(destination.db)
    usual = published.notes.usual_losses if published else []
    alarm = sampled.first_alarm(samples, shifts, usual, settings.max_removed_percent)
    earlier = published.notes.approved_losses if published else []
    approved_from_now = sampled.approved_from_now(earlier, alarm, shifts, now, oldest_at)
    usual_from_now = sampled.usual_from_now(usual, sampled.losses_of(samples, shifts, approved_from_now, now), now)
    if not alarm:
        return SampleVerdict([], usual_from_now, approved_from_now)
    by_cause: dict[str, UrlGroup] = defaultdict(UrlGroup)
    for loc in alarm.locs:
        by_cause[cause_of(departures[loc].absence, crawl)].add(loc)
    return SampleVerdict(["\n".join([alarm.heading, *_lines(by_cause)])], usual_from_now, approved_from_now)


def _of_must_keep(destination: Destination, crawl: Crawl, staged: StagedSet) -> Iterator[str]:
    for loc in _locs(destination.settings.gate.must_keep, destination.site):
        if loc not in staged.entries:
            cause = cause_of(listing.absence_of(destination.db, crawl.id, loc), crawl)
            yield f"{loc} is in gate.must_keep, and is missing: {cause}."


def _of_source_checks(samples: Mapping[str, list[SpotCheck]]) -> tuple[list[str], list[str]]:
    """Reasons to hold, and warnings."""
    reasons, warnings = [], []
    for source, checks in samples.items():
        by_cause: dict[str, UrlGroup] = defaultdict(UrlGroup)
        for check in checks:
            if check.reason:
                by_cause[_told(Absence(Reason(check.reason), check.status, None))].add(check.loc)
        failed = sum(group.count for group in by_cause.values())
        heading = f"In a sample of {count(len(checks), 'URL')} that only the source {source} gives, {failed} failed."
        if failed >= _FEWEST_FAILED_CHECKS and 2 * failed >= len(checks):
            advice = "Check its URL template. If nightmap cannot request these pages, name them in crawl.exclude."
            reasons.append("\n".join([f"{heading} {advice}", *_lines(by_cause)]))
        elif failed:
            warnings.append("\n".join([heading, *_lines(by_cause)]))
    return reasons, warnings


def _of_rollback(repeats: Mapping[Undone, Repeats]) -> list[str]:
    """Tonight's is the same change if it repeats most of what was undone, or most of the removals."""
    whole = Repeats(sum(of.undone for of in repeats.values()), sum(of.repeated for of in repeats.values()))
    if not any(2 * of.repeated > of.undone for of in (whole, repeats.get("removed", whole))):
        return []
    told = ", ".join(f"{count(of.repeated, 'URL')} {change}" for change, of in repeats.items() if of.repeated)
    return [f"It would publish again what a rollback undid: {told}."]


def _lines(by_cause: Mapping[str, UrlGroup]) -> list[str]:
    """A line for each cause, the largest first."""
    return [by_cause[cause].told(cause) for cause in sorted(by_cause, key=lambda cause: -by_cause[cause].count)]


def cause_of(absence: Absence | None, crawl: Crawl) -> str:
    if absence:
        return _told(absence)
    return "not reached" if crawl.notes.incomplete else "no longer found"


def _told(absence: Absence) -> str:
    if absence.left_out in (Reason.CLIENT_ERROR, Reason.SERVER_ERROR):
        return f"now HTTP {absence.status}"
    if absence.needed_status and absence.needed_status >= 400:  # with a 200, the fault was in the body
        return f"now {absence.left_out}, as a request of theirs gave HTTP {absence.needed_status}"
    return f"now {absence.left_out}"


def _upgrade_note(destination: Destination, groups: Mapping[str, UrlGroup]) -> list[str]:
    published = runs.last_published_crawl(destination.db)
    if not published or published.notes.not_found is not None:
        return []
    causes = [_told(Absence(reason, None, None)) for reason in (*PAGE_KINDS, Reason.SOFT_404, Reason.DUPLICATE_INDEX)]
    urls = sum(groups[cause].count for cause in causes if cause in groups)
    if not urls:
        return []
    return [
        f"The upgrade of nightmap is the cause for {urls:,} of them: the earlier version listed such pages. "
        "Approve this once, or name what should stay in sitemap.always_list."
    ]


def _locs(must_keep: Iterable[str], site: Site) -> Iterator[str]:
    for text in must_keep:
        url = site.public(resolve(site.root, text) or site.root)
        if same_site(url, site.root):
            url = site.origin + target_of(url)
        yield rfc3986(site.identity(url))
