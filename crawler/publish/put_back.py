"""Put our files back where a deploy has wiped them. They passed the gate once, so tonight has no say in it."""

from dataclasses import dataclass, field

from crawler.publish.aftercare import robots_line
from crawler.publish.destination import Destination
from crawler.publish.read_back import Author, author_of
from crawler.publish.web_root import LocalFolder
from crawler.store.faults import Setback, attempt
from crawler.store.releases import File, Release, digest


@dataclass(frozen=True)
class PutBack:
    names: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def put_back_missing(destination: Destination) -> PutBack:
    release, web_root = destination.releases.live(), destination.web_root
    if not release or release.location != str(web_root) or destination.releases.pending():
        return PutBack()
    missing = _missing_files(destination, release)
    if not missing:
        return PutBack()
    backup = LocalFolder(release.folder)
    if any(digest(backup.read(file.name) or b"") != file.digest for file in missing):
        return PutBack(problems=[f"Sitemaps are missing from {web_root}, and their backup in {backup} is damaged."])
    try:
        for file in missing:  # the index last
            web_root.prepare(file.name, backup.read(file.name) or b"")
            web_root.commit(file.name)
    finally:
        web_root.discard(file.name for file in missing)
    return _told(destination, release, [file.name for file in missing])


def _missing_files(destination: Destination, release: Release) -> list[File]:
    """No file where the set would not be whole and ours."""
    site, web_root = destination.site, destination.web_root
    if author_of(LocalFolder(release.folder).read(release.index.name) or b"", site) is Author.ANOTHER:
        return []  # a rollback brought another tool's file back
    missing = []
    for file in release.files:
        data = web_root.read(file.name)
        if data is None:
            missing.append(file)
        elif author_of(data, site) is not Author.US:
            return []
        elif file == release.index and digest(data) != file.digest:
            return []  # the index of another set, which names its own parts
    return missing


def _told(destination: Destination, release: Release, names: list[str]) -> PutBack:
    settings, web_root = destination.settings, destination.web_root
    problems = []
    if settings.publish.robots and release.index.name == settings.sitemap.index:
        advice = attempt("robots.txt could not be updated", lambda: robots_line.announce(destination))
        if isinstance(advice, Setback):
            problems.append(advice.text)
    if settings.site.folder:  # each build starts without sitemaps
        return PutBack(names, [f"The last good sitemaps were put in {web_root}, which had none."], problems)
    had_gone = (
        f"The sitemaps had gone from {web_root}, and the last good ones were put back. "
        "If a deploy wipes it, check robots.txt too."
    )
    return PutBack(names, problems=[had_gone, *problems])
