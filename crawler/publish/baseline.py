"""Find the set that tonight's is compared with.

It is the store's last release, or else our files wherever they are, or else the sitemap that the site had before.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from crawler.core.dates import epoch
from crawler.core.files import BACKUPS
from crawler.core.moves import current_url
from crawler.core.records import to_json
from crawler.http import BlockingClient
from crawler.listing.dates import MIN_AGE_DAYS
from crawler.publish.adopt import Adoption, adopt, learn_from_build
from crawler.publish.destination import Destination
from crawler.publish.read_back import (
    Author,
    author_of,
    clean_date,
    content_digest,
    entries_in,
    kind_of,
    locs_with_adopted_alternates,
    parts_named,
    place_of,
)
from crawler.publish.web_root import LocalFolder
from crawler.sitemap.stream import MAX_READ_BYTES, Kind
from crawler.store import published
from crawler.store.published import FoundEntry, Published
from crawler.store.releases import File, Release, digest
from crawler.store.runs import Crawl

Read = Callable[[str], bytes | None]  # a file's bytes by its name; None if there is no such file


@dataclass(frozen=True)
class LiveSet:
    """Its URLs are in the store's `published`."""

    files: list[File]
    release: Release | None = None  # unless the files were taken over
    unreadable: str | None = None  # why there is no telling what is live
    adoption: Adoption | None = None  # if it is another tool's
    is_plain: bool = False  # the file that the index would replace lists the pages itself


class _UnreadableError(Exception):
    pass


def find_live_set(destination: Destination, crawl: Crawl, now: float) -> LiveSet:
    index_name = destination.settings.sitemap.index
    in_place = destination.web_root.read(index_name) or b""
    live = _find_ours(destination, in_place, now)
    if not live.files and not live.unreadable:
        adoption = adopt(destination, crawl, now)
        return replace(live, adoption=adoption, is_plain=bool(adoption and adoption.sitemap.is_plain))
    if author_of(in_place, destination.site) is Author.ANOTHER:
        learn_from_build(destination, crawl, now)
    if kind := kind_of(in_place):
        return replace(live, is_plain=kind is Kind.URLSET)
    return replace(live, is_plain=[file.name for file in live.files] == [index_name])


def _find_ours(destination: Destination, in_place: bytes, now: float) -> LiveSet:
    release = destination.releases.live()
    if release and _is_overtaken(release, in_place, destination):
        destination.releases.forget_live()
        release = None
    if release:
        is_ours = release.run_id or _is_ours(LocalFolder(release.folder).read(release.index.name), destination)
        return LiveSet(release.files if is_ours else [], release)  # a rollback can bring another tool's back
    try:
        return LiveSet(_take_over_any(destination, _is_ours(in_place, destination), now))
    except _UnreadableError as error:
        return LiveSet([], unreadable=str(error))


def _is_ours(data: bytes | None, destination: Destination) -> bool:
    return author_of(data or b"", destination.site) is Author.US


def _is_overtaken(release: Release, index: bytes, destination: Destination) -> bool:
    """Whether our files in the web root are truer than the last release: that went elsewhere, or they came later."""
    if digest(index) == release.index.digest or not _is_ours(index, destination):
        return False
    named = parts_named(index, destination.site)
    if not named and kind_of(index) is not Kind.URLSET:
        return False
    if release.location != str(destination.web_root):
        return True
    # A deploy may bring an old copy back.
    if named:
        return _latest(named.values()) >= _latest(file.lastmod for file in release.files)
    if any(digest(index) == earlier.index.digest for earlier in destination.releases.all()):
        return False
    page_dates = (entry.lastmod for entry in entries_in(index, Kind.URLSET))
    return _latest(page_dates) >= _latest(published.lastmods(destination.db))


def _latest(lastmods: Iterable[str | None]) -> float:
    return max((epoch(lastmod) or 0 for lastmod in lastmods), default=0)


def _take_over_any(destination: Destination, is_in_web_root: bool, now: float) -> list[File]:
    folder_urls = [destination.files_url]
    if destination.site.previous_root:
        folder_urls.append(destination.site.previous_root)
    with destination.client() as http:

        def read(folder_url: str, name: str) -> bytes | None:
            data = destination.web_root.read(name) if is_in_web_root else None
            return data or _read_public(http, folder_url + name)

        for folder_url in folder_urls:
            if files := _take_over(destination, partial(read, folder_url), now):
                return files
    # The store and the live files may both be lost, and still the last backup says what was published.
    pattern = f"damaged-*/{BACKUPS}/*/{destination.settings.sitemap.index}"
    copies = list(destination.settings.state_dir.glob(pattern))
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
    """If `read` finds our index, make its URLs, dates and file membership the baseline, and return its parts.

    A single file is its own only part.
    """
    index_name = destination.settings.sitemap.index
    files = []

    def found() -> Iterator[FoundEntry]:
        index = read(index_name) or b""
        is_single = _is_ours(index, destination) and kind_of(index) is Kind.URLSET
        named = {index_name: None} if is_single else parts_named(index, destination.site)
        for name, lastmod in named.items():
            data = index if is_single else read(name) or b""
            yield from _entries_of_part(name, data, destination)
            files.append(File(name, digest(data), content_digest(data), lastmod))

    published.take_over(destination.db, found(), now)
    return files


def _entries_of_part(name: str, data: bytes, destination: Destination) -> Iterator[FoundEntry]:
    entries = list(entries_in(data, Kind.URLSET))
    if not entries:
        raise _UnreadableError(f"{name}, which nightmap published, cannot be read")
    section, part = place_of(name, destination.settings)
    adopted = locs_with_adopted_alternates(data)
    for entry in entries:
        # With no lastmod, only its changefreq tells how long a page has been known.
        known_days = 0 if entry.lastmod else MIN_AGE_DAYS.get(entry.changefreq or "", 0)
        alternates = None
        if entry.loc in adopted:
            alternates = to_json([(one.hreflang, current_url(destination.site, one.href)) for one in entry.alternates])
        row = Published(destination.current_loc(entry.loc), section, part, clean_date(entry.lastmod), bool(entry.news))
        yield FoundEntry(row, known_days, alternates)
