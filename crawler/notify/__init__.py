"""Tell people and monitors how a job ended. A quiet night sends nothing."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from crawler.config import Settings
from crawler.errors import LockedError, NightmapError
from crawler.files import replacing
from crawler.notify import channels, metrics, words
from crawler.notify.state import State
from crawler.summary import Summary
from crawler.supervise import loudly
from crawler.urls import without_credentials
from crawler.warm import Warming

_STATE_FILE = "alerts.json"  # beside the store, so that it still works when the store does not


def watched(settings: Settings, command: str, job: Callable[[], Summary]) -> Summary:
    """Run a job and tell of it, also when it is refused or crashes. One that meets the lock stays silent."""
    notify = settings.notify
    if not (notify.urls or notify.ping_url or notify.metrics_file):
        return job()
    channels.check(notify)
    try:
        summary = job()
    except LockedError:
        raise
    except Exception as error:
        reason = (
            str(error)
            if isinstance(error, NightmapError)
            else f"A bug in nightmap stopped it ({type(error).__name__})."
        )
        if command != "publish":
            _tell(
                settings,
                command,
                failure := Summary(site=settings.site.public_url or settings.site.url, reasons=[reason]),
            )
            for problem in failure.problems:
                error.add_note(problem)
        raise
    if command != "publish" or summary.is_live:  # whoever typed `publish` has seen why it did not
        _tell(settings, command, summary)
    return summary


@contextmanager
def of_warming(
    settings: Settings, target: str, on_problem: Callable[[str], None]
) -> Iterator[Callable[[Warming], None]]:
    """Yield the way to tell of a warm's result. One that cannot start is told of too."""

    def tell(result: Warming) -> None:
        if settings.notify.urls and result.status != "ok":
            try:
                channels.send(settings.notify, *words.of_warming(without_credentials(target), result))
            except NightmapError as error:
                on_problem(f"nightmap: The notification was not sent: {error}.")

    channels.check(settings.notify)
    try:
        yield tell
    except NightmapError as error:
        tell(Warming("failed", str(error)))
        raise


def _tell(settings: Settings, command: str, summary: Summary) -> None:
    notify, path = settings.notify, settings.state_dir / _STATE_FILE
    state, job = State(), "audit" if command == "audit" else "run"
    with suppress(OSError, ValueError, TypeError):
        state = State(**json.loads(path.read_bytes()))
    is_trouble = summary.outcome in ("failed", "held")
    message = words.message(summary, command, has_recovered=job in state.in_trouble and not is_trouble)
    was_heard = True
    if notify.urls and message:
        was_heard = False
        with loudly(summary, "The notification was not sent"):
            channels.send(notify, *message)
            was_heard = True
    if is_trouble or was_heard:
        state.in_trouble = sorted({*state.in_trouble} - {job} | ({job} if is_trouble else set()))
    if summary.is_live:
        state.published_at, state.urls = time.time(), summary.urls
    state.findings = summary.findings or state.findings
    with loudly(summary, f"{path} could not be written"), replacing(path) as file:
        file.write(json.dumps(asdict(state)).encode())
    if notify.metrics_file:
        with loudly(summary, "notify.metrics_file could not be written"), replacing(notify.metrics_file, 0o644) as file:
            file.write(metrics.text(summary, state).encode())
    if notify.ping_url and not is_trouble:
        with loudly(summary, "notify.ping_url did not answer"):
            channels.ping(settings)
