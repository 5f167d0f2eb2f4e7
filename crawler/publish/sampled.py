"""Judge the pages that a rolling crawl carried over by those that it drew at random."""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import truediv
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Shift
from crawler.store.notes import ApprovedLoss, Sample, SampleLoss

_FEWEST_LOST = 3
_Z = 1.28  # the true share is above the bound nine times in ten
_HALF = 0.5
_REMEMBERED_SECONDS = 30 * DAY_SECONDS


class Alarm(NamedTuple):
    heading: str
    locs: list[str]
    folder: str


def losses_of(
    samples: Iterable[Sample], shifts: Mapping[str, Shift], approved: Sequence[ApprovedLoss], now: float
) -> list[SampleLoss]:
    """`shifts` has the sampled URLs that would leave.

    An approved loss is taken to be as large as its sample allows, or chance would soon make another look worse.
    """
    losses = []
    for sample in samples:
        if sample.locs:
            lost, not_gone = _lost(sample, shifts)
            is_approved = any(loss.folder == sample.folder for loss in approved)
            share_of = _greatest_share if is_approved else truediv
            size = len(sample.locs)
            losses.append(SampleLoss(sample.folder, share_of(len(lost), size), share_of(len(not_gone), size), now))
    return losses


def usual_from_now(usual: Iterable[SampleLoss], tonight: Iterable[SampleLoss], now: float) -> list[SampleLoss]:
    """Once a night is published, its losses are no news for as long as the rest of those pages take to be read."""
    recent = [loss for loss in usual if now - loss.at < _REMEMBERED_SECONDS]
    return list({loss.folder: loss for loss in (*recent, *tonight)}.values())


def approved_from_now(
    earlier: Iterable[ApprovedLoss], alarm: Alarm | None, shifts: Mapping[str, Shift], now: float, oldest_at: float
) -> list[ApprovedLoss]:
    """If the night is published, which with an alarm takes an approval. `oldest_at` is as in Knowledge."""
    approved = [loss for loss in earlier if loss.at > oldest_at]
    if alarm and 2 * sum(shifts[loc] is Shift.UNINDEXABLE for loc in alarm.locs) > len(alarm.locs):
        approved.append(ApprovedLoss(alarm.folder, now))
    return approved


def first_alarm(
    samples: Iterable[Sample], shifts: Mapping[str, Shift], usual: Sequence[SampleLoss], max_removed_percent: float
) -> Alarm | None:
    """Deletions pile up between two checks of a page, so only a loss of half counts for those."""
    for sample in samples:
        before = next((loss for loss in usual if loss.folder == sample.folder), SampleLoss(sample.folder, 0, 0, 0))
        lost, not_gone = _lost(sample, shifts)
        if _is_over(len(lost), sample, before.share + _HALF * (1 - before.share)):
            return Alarm(_told(sample, len(lost), "the limit is half"), lost, sample.folder)
        if not sample.folder and _is_over(len(not_gone), sample, before.share_not_gone + max_removed_percent / 100):
            limit = f"gate.max_removed_percent is {max_removed_percent:g}"
            return Alarm(_told(sample, len(not_gone), limit), not_gone, sample.folder)
    return None


def _lost(sample: Sample, shifts: Mapping[str, Shift]) -> tuple[list[str], list[str]]:
    lost = [loc for loc in sample.locs if loc in shifts]
    return lost, [loc for loc in lost if shifts[loc] is not Shift.GONE]


def _is_over(lost: int, sample: Sample, share: float) -> bool:
    return lost >= _FEWEST_LOST and _least_share(lost, len(sample.locs)) > share


def _least_share(hits: int, tries: int) -> float:
    """The lower end of Wilson's score interval."""
    spread = _Z * math.sqrt(hits * (tries - hits) / tries + _Z**2 / 4)
    return (hits + _Z**2 / 2 - spread) / (tries + _Z**2)


def _greatest_share(hits: int, tries: int) -> float:
    return 1 - _least_share(tries - hits, tries)


def _told(sample: Sample, lost: int, limit: str) -> str:
    where = f" under {sample.folder}" if sample.folder else ""
    share = lost / len(sample.locs)
    return (
        f"In a random sample of {len(sample.locs):,} listed pages{where}, {lost:,} are failing or would be removed. "
        f"That suggests about {round(share * sample.drawn_from):,} of {sample.drawn_from:,} ({share:.0%}; {limit})."
    )
