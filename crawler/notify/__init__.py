"""Tell people and monitors how a job ended. A quiet night sends nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from crawler.config import Settings
from crawler.core.files import replacing
from crawler.core.owners import Owner, make_folder, usual_owner
from crawler.core.summary import Outcome, Summary
from crawler.core.urls import without_credentials
from crawler.errors import LockedError, NightmapError, signal_of
from crawler.jobs.warm import Warming
from crawler.notify import channels, metrics, words
from crawler.notify.state import State, WrittenMetrics
from crawler.notify.words import Occasion
from crawler.store.faults import attempt

__all__ = ["Occasion", "of_warming", "tell_of_kill", "tell_of_refusal", "watched"]

_UNTOLD_KEPT = 5
_UNSENT_KEPT = 20


def watched(settings: Settings, occasion: Occasion, job: Callable[[], Summary]) -> Summary:
    """Run a job and tell of it, also when it is refused, crashes or is stopped. One that meets the lock is silent."""
    if not _is_watched(settings):
        return job()
    channels.check(settings.notify)
    try:
        summary = job()
    except LockedError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        _tell_before_raising(settings, occasion, _cut_short(settings, error), error)
        raise
    try:
        return _tell(settings, occasion, summary)
    except KeyboardInterrupt as interruption:  # a message that comes twice is better than none
        _tell_before_raising(settings, occasion, summary, interruption)
        raise


def tell_of_kill(settings: Settings, occasion: Occasion, reason: str) -> list[str]:
    """Speak for a job whose process was killed outright, and return what went wrong in the telling."""
    if not _is_watched(settings):
        return []
    summary = Summary(outcome="interrupted", site=settings.site.public_url or settings.site.url, reasons=[reason])
    return _tell(settings, occasion, summary).problems


def tell_of_refusal(settings: Settings, occasion: Occasion, file: Path, reason: str) -> list[str]:
    """Speak for a job whose settings file was refused, and return what went wrong in the telling."""
    site = settings.site.public_url or settings.site.url
    summary = Summary(site=site or str(file), reasons=[reason])
    if site and _is_watched(settings):
        return _tell(settings, occasion, summary).problems
    message = words.message(summary, occasion, [], has_recovered=False)
    if not message or occasion is Occasion.DRY_RUN:
        return []
    return _after(summary, "The notification was not sent", lambda: channels.send(settings.notify, message)).problems


def _is_watched(settings: Settings) -> bool:
    notify = settings.notify
    return bool(notify.urls or notify.ping_url or notify.metrics_file or "notify.urls" in settings.withheld)


def _cut_short(settings: Settings, error: BaseException) -> Summary:
    """What the job had done when the error ended it."""
    so_far: Summary = vars(error).get("summary") or Summary(site=settings.site.public_url or settings.site.url)
    if isinstance(error, KeyboardInterrupt):
        reason = f"{signal_of(error).name} stopped it."
    elif isinstance(error, NightmapError):
        reason = str(error)
    else:
        reason = f"A bug stopped it ({type(error).__name__})."
    if so_far.is_live:
        return so_far.with_problems([f"The sitemap is up to date, but the job did not reach its end. {reason}"])
    outcome: Outcome = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
    return replace(so_far, outcome=outcome, reasons=[reason])


def _tell_before_raising(settings: Settings, occasion: Occasion, summary: Summary, error: BaseException) -> None:
    for problem in _tell(settings, occasion, summary).problems:
        error.add_note(problem)


@contextmanager
def of_warming(
    settings: Settings, target: str, on_problem: Callable[[str], None]
) -> Iterator[Callable[[Warming], None]]:
    """Yield the way to tell of a warm's result. One that cannot start is told of too."""
    name = without_credentials(target).partition("?")[0]

    def tell(result: Warming) -> None:
        if settings.notify.urls and result.status != "ok":
            try:
                channels.send(settings.notify, words.of_warming(name, result))
            except NightmapError as error:
                on_problem(f"nightmap: The notification was not sent: {error}.")

    channels.check(settings.notify)
    try:
        yield tell
    except NightmapError as error:
        tell(Warming("failed", str(error)))
        raise
    except KeyboardInterrupt as interruption:
        tell(Warming("failed", f"{signal_of(interruption).name} stopped it."))
        raise


def _tell(settings: Settings, occasion: Occasion, summary: Summary) -> Summary:
    """Return the summary, with whatever went wrong in the telling."""
    if occasion.is_typed and summary.outcome in ("failed", "held"):
        return summary  # whoever typed the command has seen why it changed nothing
    state = State.read(settings.state_dir)
    if settings.notify.urls and summary.outcome not in ("failed", "interrupted") and not occasion.is_typed:
        state.untold = [*state.untold, *words.news_of_audit(summary)][-_UNTOLD_KEPT:]
    if occasion is not Occasion.DRY_RUN:
        _update_figures(state, occasion, summary)
        # An audit must not make a held or dead nightly job look well.
        if occasion is not Occasion.AUDIT or not state.publishes:
            summary = _tell_monitors(settings, occasion, summary, state)
        summary = _tell_people(settings, occasion, summary, state)
    return _after(summary, "The state of alerts could not be saved", lambda: state.write(settings.state_dir))


def _update_figures(state: State, occasion: Occasion, summary: Summary) -> None:
    if occasion is not Occasion.AUDIT:
        state.publishes = True
    if summary.findings:
        state.findings = summary.findings
    if summary.is_live or summary.outcome == "rolled-back":
        state.published_at = time.time()
        state.urls = summary.urls


def _tell_monitors(settings: Settings, occasion: Occasion, summary: Summary, state: State) -> Summary:
    is_well = summary.is_well and occasion is not Occasion.ROLLBACK  # which shows nothing of the nightly job
    if settings.notify.ping_url and is_well:
        summary = _after(summary, "notify.ping_url did not answer", lambda: channels.ping(settings))
    if path := settings.notify.metrics_file:
        write = partial(_write_metrics, path, metrics.text(summary, state), usual_owner(settings.state_dir))
        summary = _after(summary, "notify.metrics_file could not be written", write)
        written = WrittenMetrics(site=settings.as_site().root, path=path)
        summary = _after(summary, "The old metrics file could not be deleted", lambda: _supersede(state, written))
    return summary


def _supersede(state: State, written: WrittenMetrics) -> None:
    """With {site} in its path the file moves with the site, and the old one would show a job that has stopped."""
    earlier, state.metrics = state.metrics, written
    if earlier and earlier.site != written.site and earlier.path.resolve() != written.path.resolve():
        earlier.path.unlink(missing_ok=True)


def _write_metrics(path: Path, text: str, owner: Owner | None) -> None:
    make_folder(path.parent, owner)
    with replacing(path, 0o644, owner) as file:
        file.write(text.encode())


def _tell_people(settings: Settings, occasion: Occasion, summary: Summary, state: State) -> Summary:
    """New errors, problems, announcements and a recovery are forgotten only once they have been sent."""
    is_withheld = "notify.urls" in settings.withheld
    if not settings.notify.urls and not is_withheld:
        return summary
    tonight = [*summary.problems, *summary.announcements]
    earlier = [text for text in state.unsent if text not in tonight]
    state.unsent = [*earlier, *tonight][-_UNSENT_KEPT:]
    if is_withheld:
        note = "notify.urls needs a variable that is not set here, so any notification waits for the next run."
        return summary.with_warnings([note])
    job = "audit" if occasion is Occasion.AUDIT else "run"
    has_worked = summary.is_live or summary.outcome == "audited"
    has_recovered = job in state.in_trouble and has_worked and summary.is_well
    message = words.message(summary, occasion, state.untold, has_recovered, earlier)
    if summary.is_trouble:
        state.in_trouble.add(job)

    def send() -> None:
        if message:
            channels.send(settings.notify, message)
        state.untold = []
        state.unsent = []
        if has_recovered:
            state.in_trouble.remove(job)

    return _after(summary, "The notification was not sent", send)


def _after(summary: Summary, failure: str, step: Callable[[], None]) -> Summary:
    setback = attempt(failure, step)
    return summary.with_problems([setback.text]) if setback else summary
