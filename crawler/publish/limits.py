"""How much may change in a night. These functions judge counts, and know nothing of the store."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.config.model import Allowance, GateSettings
from crawler.core.records import Shift
from crawler.publish.change import Loss, SetChange

MIN_PART_URLS = 20  # a section or a folder with fewer is not judged on its own
_ORDINARY = (Shift.GONE, Shift.ADDED)


class Batch(NamedTuple):
    """URLs that the limits need not tell apart."""

    shift: Shift
    noticed_at: float
    nights: int  # in which it may have happened; more than 1 where runs failed or saw the pages fail
    section: str = ""
    folder: str = ""  # the path of a top-level folder that is large enough to judge
    allowance: Allowance | None = None


Batches = Counter[Batch]


@dataclass(frozen=True)
class Turnover:
    """How tonight differs from the live set, and the sizes there of the parts that differ. News is left out."""

    batches: Batches
    urls: int
    sections: Mapping[str, int] = field(default_factory=dict)
    folders: Mapping[str, int] = field(default_factory=dict)
    allowances: Mapping[Allowance, int] = field(default_factory=dict)


def excess(turnover: Turnover, settings: GateSettings) -> SetChange:
    """The removals and additions that are beyond the limits.

    While runs are held, ordinary turnover piles up. So pages that are gone or new are judged by the night on which they
    were first seen so, and every other loss is judged together with each of those nights.
    """
    by_night = _by_night(turnover)
    other_losses = Counter({batch: urls for batch, urls in turnover.batches.items() if batch.shift not in _ORDINARY})
    removed: Batches = Counter()
    added = vacancies = 0
    for night in [by_night[at] for at in sorted(by_night)] or [Counter()]:
        allowed = _allowed(night, turnover)
        losses = other_losses + _with_shift(night - allowed, Shift.GONE)
        if too_many_removed(_as_change(turnover, losses), settings):
            removed |= losses
        # Where pages are allowed to go, as many new ones may take their place, on that night or a later one.
        vacancies += _with_shift(allowed, Shift.GONE).total()
        additions = _with_shift(night - allowed, Shift.ADDED).total()
        replacements = min(additions, vacancies)
        vacancies -= replacements
        if too_many_added(SetChange(turnover.urls, 0, additions - replacements), settings):
            added += additions
    return _as_change(turnover, removed, added)


def exceeded_allowances(turnover: Turnover) -> set[Allowance]:
    return {
        batch.allowance
        for night in _by_night(turnover).values()
        for batch in night - _allowed(night, turnover)
        if batch.allowance
    }


def _by_night(turnover: Turnover) -> dict[float, Batches]:
    """The URLs that are gone or new, by when they were first seen so."""
    by_night: dict[float, Batches] = defaultdict(Counter)
    for batch, urls in turnover.batches.items():
        if batch.shift in _ORDINARY:
            by_night[batch.noticed_at][batch] = urls
    return by_night


def _allowed(night: Batches, turnover: Turnover) -> Batches:
    """An allowance covers all of a night's URLs that it matches or, if they are too many, none."""
    allowed: Batches = Counter()
    for allowance, size in turnover.allowances.items():
        matched = Counter({batch: urls for batch, urls in night.items() if batch.allowance == allowance})
        if matched and nightly_share(matched, size) * 100 <= allowance.percent + 1e-9:
            allowed += matched
    return allowed


def nightly_share(batches: Batches, size: int) -> float:
    """The share of `size` URLs that must have changed each night to give these, which have one shift."""
    if not size:
        return math.inf
    share, nights = batches.total() / size, _median_nights(batches)
    if next(iter(batches)).shift is Shift.ADDED:
        return share / nights
    return 1 - math.pow(max(1 - share, 0), 1 / nights)


def _median_nights(batches: Batches) -> int:
    passed = 0
    for batch in sorted(batches, key=lambda batch: batch.nights):
        passed += batches[batch]
        if 2 * passed >= batches.total():
            break
    return batch.nights


def _with_shift(batches: Batches, shift: Shift) -> Batches:
    return Counter({batch: urls for batch, urls in batches.items() if batch.shift is shift})


def _as_change(turnover: Turnover, losses: Batches, added: int = 0) -> SetChange:
    sections, folders = Counter[str](), Counter[str]()
    for batch, urls in losses.items():
        sections[batch.section] += urls
        folders[batch.folder] += urls
    return SetChange(
        before=turnover.urls,
        removed=losses.total(),
        added=added,
        sections={name: Loss(size, sections[name]) for name, size in turnover.sections.items()},
        folders={path: Loss(size, folders[path]) for path, size in turnover.folders.items()},
    )


def too_many_removed(change: SetChange, settings: GateSettings, fate: str = "would be removed") -> list[str]:
    """Of the whole set; or, if that passes, of each section and folder that is large enough to judge."""
    most_remain = 2 * (change.before - change.removed) > change.before
    free_removals = settings.free_removals if most_remain else 0

    def is_too_many(loss: Loss) -> bool:
        return loss.removed > free_removals and loss.removed * 100 > loss.before * settings.max_removed_percent

    def told(loss: Loss, where: str, limit: str) -> str:
        return f"{loss.removed:,} of {loss.before:,} URLs{where} {fate} ({loss.removed / loss.before:.1%}; {limit})."

    percent = f"gate.max_removed_percent is {settings.max_removed_percent:g}"
    whole = Loss(change.before, change.removed)
    if is_too_many(whole):
        return [told(whole, "", percent)]
    of_sections = [
        told(loss, f" in the section {section}" if section else " outside any section", percent)
        for section, loss in _large(change.sections)
        if is_too_many(loss)
    ]
    return of_sections + [
        told(loss, f" under {folder}", "a folder may lose half")
        for folder, loss in _large(change.folders)
        if 2 * loss.removed > loss.before and is_too_many(loss)
    ]


def _large(parts: Mapping[str, Loss]) -> Iterable[tuple[str, Loss]]:
    return ((name, loss) for name, loss in parts.items() if loss.before >= MIN_PART_URLS)


def too_many_added(change: SetChange, settings: GateSettings) -> str | None:
    added, before = change.added, change.before
    if not before or added * 100 <= before * settings.max_added_percent or added <= settings.free_additions:
        return None
    share = f"{added / before:.1%}; gate.max_added_percent is {settings.max_added_percent:g}"
    return f"{added:,} URLs would be added to {before:,} ({share})."
