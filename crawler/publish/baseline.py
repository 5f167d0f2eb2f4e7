"""Find the set that tonight's is compared with: the store's last release, or else our files wherever they are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from crawler.core.dates import epoch
from crawler.core.files import BACKUPS
from crawler.http import BlockingClient
from crawler.listing.dates import MIN_AGE_DAYS
from crawler.publish.destination import Destination
from crawler.publish.read_back import clean_date, content_digest, entries_in, parts_named, place_of
from crawler.publish.web_root import LocalFolder
from crawler.sitemap.stream import MAX_READ_BYTES, Kind
from crawler.store import published
from crawler.store.published import FoundEntry, Published
from crawler.store.releases import File, Release, digest

Read = Callable[[str], bytes | None]  # a file's bytes by its name; None if there is no such file


@dataclass(frozen=True)
class LiveSet:
    """Its URLs are in the store's `published`."""

    files: list[File]
    release: Release | None = None  # unless the files were taken over
    unreadable: str | None = None  # why there is no telling what is live


class _UnreadableError(Exception):
    pass


def find_live_set(destination: Destination, now: float) -> LiveSet:
    release = destination.releases.live()
    if release and _is_overtaken(release, destination):
        destination.releases.forget_live()
        release = None
    try:
        live = LiveSet(release.files, release) if release else LiveSet(_take_over_any(destination, now))
    except _UnreadableError as error:
        live = LiveSet([], unreadable=str(error))
    return live


def _is_overtaken(release: Release, destination: Destination) -> bool:
    """Whether our files in the web root are truer than the last release: that went elsewhere, or they came later."""
    index = destination.web_root.read(destination.settings.sitemap.index)
    named = parts_named(index, destination.site)
    if not index or not named or digest(index) == release.index.digest:
        return False
    if release.location != str(destination.web_root):
        return True
    is_old_copy = _latest(named.values()) < _latest(file.lastmod for file in release.files)  # as a deploy brings back
    return not is_old_copy


def _latest(lastmods: Iterable[str | None]) -> float:
    return max(epoch(lastmod) or 0 for lastmod in lastmods)


def _take_over_any(destination: Destination, now: float) -> list[File]:
    index_name, web_root = destination.settings.sitemap.index, destination.web_root
    is_in_web_root = bool(parts_named(web_root.read(index_name), destination.site))
    with destination.client() as http:

        def read(name: str) -> bytes | None:
            data = web_root.read(name) if is_in_web_root else None
            return data or _read_public(http, destination.files_url + name)

        if files := _take_over(destination, read, now):
            return files
    # The store and the live files may both be lost, and still the last backup says what was published.
    copies = list(destination.settings.state_dir.glob(f"damaged-*/{BACKUPS}/*/{index_name}"))
    if not copies:
        return []
    newest = max((copy.parent for copy in copies), key=lambda folder: folder.stat().st_mtime)
    return _take_over(destination, LocalFolder(newest).read, now)


def _read_public(http: BlockingClient, url: str) -> bytes | None:
    answer = http.get(url, max_bytes=MAX_READ_BYTES)
    if answer.is_temporary or answer.is_challenge or answer.status in (401, 403):
        raise _UnreadableError(f"{url} gave no answer ({answer.describe()})")
    return answer.body if answer.ok else None


def _take_over(destination: Destination, read: Read, now: float) -> list[File]:
    """If `read` finds our index, make its URLs, dates and file membership the baseline, and return its parts."""
    files = []

    def found() -> Iterator[FoundEntry]:
        named = parts_named(read(destination.settings.sitemap.index), destination.site)
        for name, lastmod in named.items():
            data = read(name) or b""
            yield from _entries_of_part(name, data, destination)
            files.append(File(name, digest(data), content_digest(data), lastmod))

    published.take_over(destination.db, found(), now)
    return files


def _entries_of_part(name: str, data: bytes, destination: Destination) -> Iterator[FoundEntry]:
    entries = list(entries_in(data, Kind.URLSET))
    if not entries:
        raise _UnreadableError(f"{name}, which the published index names, cannot be read")
    section, part = place_of(name, destination.settings)
    for entry in entries:
        # With no lastmod, only its changefreq tells how long a page has been known.
        known_days = 0 if entry.lastmod else MIN_AGE_DAYS.get(entry.changefreq or "", 0)
        loc = destination.current_loc(entry.loc)
        yield FoundEntry(Published(loc, section, part, clean_date(entry.lastmod), bool(entry.news)), known_days)
