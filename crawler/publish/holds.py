"""How long a hold has lasted, whether it has come before, and how to approve it."""

from itertools import takewhile

from crawler.config import Settings
from crawler.core.dates import DAY_SECONDS
from crawler.store.runs import Run

_RECURS_WITHIN_SECONDS = 31 * DAY_SECONDS


def approve_command(settings: Settings, run_number: int) -> str:
    return f"nightmap publish --force --run {run_number} {settings.as_flags()}"


def first_of_hold(history: list[Run]) -> Run | None:
    """The first run that was held since the last publish. The history is newest first."""
    since_publish = takewhile(lambda run: not run.is_live, history)
    held = [run for run in since_publish if run.outcome == "held" and run.is_nightly]
    return held[-1] if held else None


def was_held_for_turnover(history: list[Run], now: float) -> bool:
    """A hold that ended with no approval was a fault that was mended, and no turnover."""
    was_mended = False
    for run in history:
        if run.is_live:
            was_mended = not run.summary.get("overridden")
        elif run.summary.get("allowance") and not was_mended and now - run.started_at < _RECURS_WITHIN_SECONDS:
            return True
    return False
