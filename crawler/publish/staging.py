"""Tonight's files, made in the state folder before anything public is touched."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crawler.config.model import SitemapSettings, part_name
from crawler.core.dates import epoch, w3c
from crawler.core.files import write_durably
from crawler.core.owners import make_folder, usual_owner
from crawler.errors import NightmapError
from crawler.listing.merge import stage_entries
from crawler.publish.baseline import LiveSet
from crawler.publish.destination import Destination
from crawler.sitemap import write
from crawler.sitemap.check import check_written
from crawler.sitemap.entry import MAX_BYTES, MAX_ENTRIES, MAX_NEWS_ENTRIES
from crawler.sitemap.roller import Item, roll
from crawler.sitemap.stream import SitemapError
from crawler.store import staged
from crawler.store.releases import File, digest
from crawler.store.runs import Crawl
from crawler.store.staged import SetTally, StagedEntries, WritingRow


@dataclass(frozen=True)
class StagedSet:
    entries: StagedEntries  # open until the `with` ends
    tally: SetTally
    files: list[File]  # the index last; none if there is nothing to list
    warnings: list[str]


@contextmanager
def stage(destination: Destination, crawl: Crawl, live: LiveSet, now: float, keep_dates: bool) -> Iterator[StagedSet]:
    folder = destination.staged_folder
    shutil.rmtree(folder, ignore_errors=True)
    make_folder(folder, usual_owner(destination.settings.state_dir))
    try:
        with staged.begun(destination.db, folder) as entries:
            warnings = stage_entries(destination.db, crawl, destination.settings.sitemap, entries, now, keep_dates)
            entries.compare()
            entries.count_broken_news_as_lost(crawl.id)
            writer, single = _FileWriter(folder, live, now), destination.settings.sitemap.single
            wants_single = live.is_plain if single is None else single
            files = _write_single(destination, entries, writer) if wants_single else []
            files = files or _write_files(destination, entries, writer)
            if live.is_plain and wants_single and len(files) > 1:
                warnings.append(f"The URLs do not fit in one file, so {files[-1].name} becomes an index.")
            yield StagedSet(entries, entries.tally(), files, warnings)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # on a full disk, this is room to record the failure in
        raise


class _FileWriter:
    """A file whose XML is that of the live one keeps its bytes and its date."""

    def __init__(self, folder: Path, live: LiveSet, now: float) -> None:
        self._folder, self._now = folder, now
        self._live_files = {file.name: file for file in live.files}
        self._backup = live.release.folder if live.release else None

    def write(self, name: str, xml: bytes, entry_count: int) -> File:
        content, old, path = digest(xml), self._live_files.get(name), self._folder / name
        if old and old.content == content and self._reuse(old):
            return old
        write_durably(path, write.packed(name, xml))
        return File(name, _checked_digest(path, entry_count), content, self._lastmod(old, content))

    def _lastmod(self, old: File | None, content: str) -> str | None:
        if not old:
            return w3c(self._now)
        if old.content == content:
            return old.lastmod
        old_second = epoch(old.lastmod) or 0
        if 0 <= old_second - int(self._now) < 60:  # two publishes in a row: the index must still show the change
            return w3c(old_second + 1)
        return w3c(self._now)

    def _reuse(self, old: File) -> bool:
        if not self._backup:
            return False
        copy, path = self._backup / old.name, self._folder / old.name
        if not copy.is_file() or digest(copy.read_bytes()) != old.digest:
            return False
        try:
            path.hardlink_to(copy)
        except OSError:
            shutil.copyfile(copy, path)
        return True


def _write_single(destination: Destination, entries: StagedEntries, writer: _FileWriter) -> list[File]:
    """No file if the entries do not fit in one."""
    settings, site_root = destination.settings.sitemap, destination.site.root
    has_news = any(entries.sections().values())
    if not 0 < len(entries) <= min(settings.max_entries, MAX_NEWS_ENTRIES if has_news else MAX_ENTRIES):
        return []
    items, room_bytes = [], MAX_BYTES - write.frame_bytes(site_root)
    for seq, xml in _items(entries.in_order()):
        room_bytes -= len(xml.encode())
        if room_bytes < 0:
            return []
        items.append((seq, xml))
    entries.place([seq for seq, _ in items], 1)
    return [writer.write(settings.index, write.urlset([xml for _, xml in items], site_root), len(items))]


def _write_files(destination: Destination, entries: StagedEntries, writer: _FileWriter) -> list[File]:
    settings, site_root = destination.settings.sitemap, destination.site.root
    parts: list[File] = []
    writing: Future[File] | None = None
    # Packing and parsing release the interpreter lock, so a file is written while the next is gathered.
    with ThreadPoolExecutor(1) as thread:
        for name, items in _dealt(entries, settings, MAX_BYTES - write.frame_bytes(site_root)):
            if writing:
                parts.append(writing.result())
            writing = thread.submit(writer.write, name, write.urlset([xml for _, xml in items], site_root), len(items))
            del items  # or else they are held while the next are gathered
    if not writing:
        return []
    parts.append(writing.result())
    names = {part.name for part in parts} | {settings.index}
    if len(names) <= len(parts) or len(parts) > MAX_ENTRIES:
        raise NightmapError(
            f"The sitemap needs {len(parts):,} files, which cannot all be named in one index.",
            "Raise sitemap.max_entries, and see that each section has a file pattern of its own.",
        )
    index = write.index([(destination.files_url + part.name, part.lastmod) for part in parts], site_root)
    return [*parts, writer.write(settings.index, index, len(parts))]


def _dealt(entries: StagedEntries, settings: SitemapSettings, max_bytes: int) -> Iterator[tuple[str, list[Item]]]:
    """Each part's name and items."""

    def staying(section: str, part: int) -> Iterator[Item]:
        return _items(entries.staying(section, part))

    for section, has_news in entries.sections().items():
        limit = min(settings.entry_limit(section), MAX_NEWS_ENTRIES if has_news else MAX_ENTRIES)
        arriving = _items(entries.arriving(section))
        for part, items in roll(partial(staying, section), entries.last_part(section), arriving, limit, max_bytes):
            entries.place([seq for seq, _ in items], part)
            yield part_name(settings.file_pattern(section), part), items
            del items


def _items(rows: Iterable[WritingRow]) -> Iterator[Item]:
    url_xml = write.url_xml
    return ((seq, url_xml(loc, lastmod, rest)) for seq, loc, lastmod, rest in rows)


def _checked_digest(path: Path, entry_count: int) -> str:
    data = path.read_bytes()
    try:
        check_written(data, entry_count)
    except SitemapError as error:
        raise NightmapError(f"{path} failed its check ({error}), so nothing was published.") from error
    return digest(data)
