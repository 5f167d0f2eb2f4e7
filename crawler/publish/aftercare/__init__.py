"""What follows a publish. None of it can undo one, and none of it fails silently."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.publish.aftercare import cache, indexnow, robots_line, verify
from crawler.publish.destination import Destination
from crawler.publish.install import delete_retired
from crawler.publish.job import Publication
from crawler.store.faults import Setback, attempt
from crawler.store.runs import Crawl


@dataclass(frozen=True)
class Aftercare:
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_verified: bool = False
    warmed: int = 0
    submitted: int = 0


def follow_up(destination: Destination, crawl: Crawl, publication: Publication) -> Aftercare:
    settings = destination.settings
    warnings, problems = [], []

    def send(failure: str, step: Callable[[], tuple[int, str | None]]) -> int:
        """For a step that returns how many URLs it dealt with, and what went wrong with the rest."""
        result = attempt(failure, step)
        count, problem = (0, result.text) if isinstance(result, Setback) else result
        if problem:
            problems.append(problem)
        return count

    has_line = False
    if settings.publish.robots:
        advice = attempt("robots.txt could not be updated", lambda: robots_line.announce(destination))
        has_line = advice is None
        if isinstance(advice, Setback):
            problems.append(advice.text)
        elif advice:
            warnings.append(advice)

    if setback := attempt("Old files could not be deleted", lambda: _tidy(destination, publication)):
        problems.append(setback.text)

    is_verified = False
    if settings.publish.verify:
        fault = attempt(
            "The published files could not be verified", lambda: verify.fault(destination, publication, has_line)
        )
        is_verified = fault is None
        if fault:
            problems.append(fault.text if isinstance(fault, Setback) else fault)

    warmed = send("Warming failed", lambda: cache.warm_changes(destination)) if settings.warm.after_publish else 0
    submitted = (
        send("IndexNow was not told", lambda: indexnow.submit(destination, crawl)) if settings.indexnow.key else 0
    )
    return Aftercare(warnings, problems, is_verified, warmed, submitted)


def _tidy(destination: Destination, publication: Publication) -> None:
    destination.releases.prune(destination.settings.publish.keep_backups)
    delete_retired(destination, publication.deletable)
