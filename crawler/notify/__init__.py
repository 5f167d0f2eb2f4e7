"""Tell people and monitors how a job ended. A quiet night sends nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crawler.config import Settings
from crawler.core.files import replacing
from crawler.core.summary import Summary
from crawler.core.urls import without_credentials
from crawler.errors import LockedError, NightmapError
from crawler.jobs.supervise import loudly
from crawler.jobs.warm import Warming
from crawler.notify import channels, metrics, words
from crawler.notify.state import State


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
        reason = str(error) if isinstance(error, NightmapError) else f"A bug stopped it ({type(error).__name__})."
        failure = Summary(site=settings.site.public_url or settings.site.url, reasons=[reason])
        if command != "publish":
            _tell(settings, command, failure)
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
                channels.send(settings.notify, *words.of_warming(without_credentials(target).partition("?")[0], result))
            except NightmapError as error:
                on_problem(f"nightmap: The notification was not sent: {error}.")

    channels.check(settings.notify)
    try:
        yield tell
    except NightmapError as error:
        tell(Warming("failed", str(error)))
        raise


def _tell(settings: Settings, command: str, summary: Summary) -> None:
    notify, state = settings.notify, State.read(settings.state_dir)
    job, is_trouble = "audit" if command == "audit" else "run", summary.outcome in ("failed", "held")
    if notify.urls and command != "publish" and summary.outcome != "failed" and summary.new_findings.get("error"):
        state.untold = [*state.untold[-4:], words.new_errors(summary)]
    if command != "dry-run":
        state.publishes |= job == "run"
        state.findings = summary.findings or state.findings
        if summary.is_live:
            state.published_at, state.urls = time.time(), summary.urls
        if job == "run" or not state.publishes:  # an audit must not make a held or dead nightly job look well
            _tell_monitors(settings, summary, state, is_trouble)
        message = words.message(summary, command, state.untold, job in state.in_trouble and not is_trouble)
        state.in_trouble |= {job} if is_trouble else set()
        with loudly(summary, "The notification was not sent"):
            if notify.urls and message:
                channels.send(notify, *message)
            state.untold, state.in_trouble = [], state.in_trouble - (set() if is_trouble else {job})
    with loudly(summary, "The state of alerts could not be saved"):
        state.write(settings.state_dir)


def _tell_monitors(settings: Settings, summary: Summary, state: State, is_trouble: bool) -> None:
    if settings.notify.ping_url and not is_trouble:
        with loudly(summary, "notify.ping_url did not answer"):
            channels.ping(settings)
    if path := settings.notify.metrics_file:
        with loudly(summary, "notify.metrics_file could not be written"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, 0o644) as file:
                file.write(metrics.text(summary, state).encode())
