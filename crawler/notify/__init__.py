"""Tell people and monitors how a job ended. A quiet night sends nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.config import Settings
from crawler.core.files import replacing
from crawler.core.summary import Summary
from crawler.core.urls import without_credentials
from crawler.errors import LockedError, NightmapError
from crawler.jobs.warm import Warming
from crawler.notify import channels, metrics, words
from crawler.notify.state import State
from crawler.notify.words import Occasion
from crawler.store.faults import attempt

__all__ = ["Occasion", "of_warming", "watched"]

_UNTOLD_KEPT = 5


def watched(settings: Settings, occasion: Occasion, job: Callable[[], Summary]) -> Summary:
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
        for problem in _tell(settings, occasion, failure).problems:
            error.add_note(problem)
        raise
    return _tell(settings, occasion, summary)


@contextmanager
def of_warming(
    settings: Settings, target: str, on_problem: Callable[[str], None]
) -> Iterator[Callable[[Warming], None]]:
    """Yield the way to tell of a warm's result. One that cannot start is told of too."""
    name = without_credentials(target).partition("?")[0]

    def tell(result: Warming) -> None:
        if settings.notify.urls and result.status != "ok":
            try:
                channels.send(settings.notify, *words.of_warming(name, result))
            except NightmapError as error:
                on_problem(f"nightmap: The notification was not sent: {error}.")

    channels.check(settings.notify)
    try:
        yield tell
    except NightmapError as error:
        tell(Warming("failed", str(error)))
        raise


def _tell(settings: Settings, occasion: Occasion, summary: Summary) -> Summary:
    """Return the summary, with whatever went wrong in the telling."""
    if occasion is Occasion.PUBLISH and not summary.is_live:
        return summary  # whoever typed `publish` has seen why it did not
    state = State.read(settings.state_dir)
    has_new_errors = summary.new_findings.get("error") and summary.outcome != "failed"
    if settings.notify.urls and has_new_errors and occasion is not Occasion.PUBLISH:
        state.untold = [*state.untold, words.new_errors(summary)][-_UNTOLD_KEPT:]
    if occasion is not Occasion.DRY_RUN:
        _update_figures(state, occasion, summary)
        # An audit must not make a held or dead nightly job look well.
        if occasion is not Occasion.AUDIT or not state.publishes:
            summary = _tell_monitors(settings, summary, state)
        summary = _tell_people(settings, occasion, summary, state)
    return _after(summary, "The state of alerts could not be saved", lambda: state.write(settings.state_dir))


def _update_figures(state: State, occasion: Occasion, summary: Summary) -> None:
    if occasion is not Occasion.AUDIT:
        state.publishes = True
    if summary.findings:
        state.findings = summary.findings
    if summary.is_live:
        state.published_at = time.time()
        state.urls = summary.urls


def _tell_monitors(settings: Settings, summary: Summary, state: State) -> Summary:
    if settings.notify.ping_url and not summary.is_trouble:
        summary = _after(summary, "notify.ping_url did not answer", lambda: channels.ping(settings))
    if path := settings.notify.metrics_file:
        text = metrics.text(summary, state)
        summary = _after(summary, "notify.metrics_file could not be written", lambda: _write_metrics(path, text))
    return summary


def _write_metrics(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, 0o644) as file:
        file.write(text.encode())


def _tell_people(settings: Settings, occasion: Occasion, summary: Summary, state: State) -> Summary:
    """New errors and a recovery are forgotten only once they have been sent."""
    job = "audit" if occasion is Occasion.AUDIT else "run"
    has_recovered = job in state.in_trouble and not summary.is_trouble
    message = words.message(summary, occasion, state.untold, has_recovered)
    if summary.is_trouble:
        state.in_trouble.add(job)

    def send() -> None:
        if settings.notify.urls and message:
            channels.send(settings.notify, *message)
        state.untold = []
        if has_recovered:
            state.in_trouble.remove(job)

    return _after(summary, "The notification was not sent", send)


def _after(summary: Summary, failure: str, step: Callable[[], None]) -> Summary:
    setback = attempt(failure, step)
    return summary.with_problems([setback.text]) if setback else summary
