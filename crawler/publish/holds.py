"""How long a hold has lasted, whether it has come before, and how to approve it."""

from itertools import takewhile

from crawler.config import Settings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import RunKind
from crawler.store.runs import Run

_RECURS_WITHIN_SECONDS = 31 * DAY_SECONDS


def approve_command(settings: Settings, run_number: int) -> str:
    return f"nightmap publish --force --run {run_number} {settings.as_flags()}"


def first_of_hold(history: list[Run]) -> Run | None:
    """The first run that was held since the last publish. The history is newest first."""
    since_publish = takewhile(lambda run: run.outcome not in ("published", "unchanged"), history)
    held = [run for run in since_publish if run.outcome == "held" and run.kind is RunKind.RUN]
    return held[-1] if held else None


def was_held_for_turnover(history: list[Run], now: float) -> bool:
    return any(run.summary.get("allowance") and now - run.started_at < _RECURS_WITHIN_SECONDS for run in history)
