"""Put a release in place, so that at every instant the index names only whole files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from crawler.core.files import write_durably
from crawler.core.moves import Move
from crawler.errors import NightmapError
from crawler.publish.destination import Destination
from crawler.publish.read_back import (
    Author,
    author_of,
    clean_date,
    entries_in,
    move_since,
    parts_named,
    place_of,
    root_written_for,
)
from crawler.publish.web_root import LocalFolder, WebRoot
from crawler.sitemap.stream import Kind
from crawler.store import outbox, staged
from crawler.store.db import transaction
from crawler.store.faults import StoreError
from crawler.store.outbox import Followers
from crawler.store.releases import File, Release, digest
from crawler.store.staged import ENTRIES_FILE, SetTally


def foreign_files(destination: Destination, files: list[File]) -> list[str]:
    """The files that these would replace and that nightmap did not write for this site."""
    if not files:
        return []
    live = destination.releases.live()
    written = {file.name: file.digest for file in live.files} if live and live.run_id else {}
    named = _live_parts(destination, files[-1].name)
    foreign = []
    for file in files:
        data = destination.web_root.read(file.name)
        if not data or digest(data) == written.get(file.name):
            continue
        author = author_of(data, destination.site)
        is_ours_damaged = author is Author.UNKNOWN and (file.name in written or file.name in named)
        if author is not Author.US and not is_ours_damaged:
            foreign.append(file.name)
    return foreign


def back_up(destination: Destination, files: list[File]) -> Release | None:
    """The release that holds what these files replace. One is made if the live files are not the ones we left."""
    releases, web_root, index_name = destination.releases, destination.web_root, files[-1].name
    live, named = releases.live(), _live_parts(destination, index_name)
    part_names = dict.fromkeys([*named, *foreign_files(destination, files)])
    part_names.pop(index_name, None)
    found = []
    for name in (*part_names, index_name):
        if data := web_root.read(name):
            found.append(File(name, digest(data), lastmod=named.get(name)))
    known = {file.digest for file in live.files} if live else set()
    if all(file.digest in known for file in found):
        return live
    folder = releases.new_folder()
    for file in found:
        write_durably(folder / file.name, web_root.read(file.name) or b"")
    return releases.add(folder, found, None, live)


def stage_again(destination: Destination, release: Release) -> SetTally:
    """Read a backup's entries from its files, so that it can be installed."""
    with staged.begun(destination.db, release.folder) as entries:
        for file in release.files:
            section, part = place_of(file.name, destination.settings)
            found = entries_in((release.folder / file.name).read_bytes(), Kind.URLSET)
            rows = ((destination.current_loc(e.loc), section, clean_date(e.lastmod), "", bool(e.news)) for e in found)
            entries.add_placed(rows, part)
        entries.drop_repeats()
        entries.compare()
        return entries.tally()


def finish_pending(destination: Destination) -> bool:
    """Complete a publish or a rollback that was cut short, and say whether there was one."""
    pending = destination.releases.pending()
    if not pending:
        return False
    if not (pending.folder / ENTRIES_FILE).exists():
        stage_again(destination, pending)
    install(destination, pending, destination.releases.live(), destination.followers)
    return True


def install(
    destination: Destination,
    release: Release,
    replaces: Release | None,
    followers: Followers,
    also_record: Callable[[], None] = lambda: None,
) -> list[str]:
    """Return the names of the files that changed. A kill leaves the release pending, for the next run to finish.

    `also_record` runs in the transaction that makes the release live.
    """
    releases, entries_file = destination.releases, release.folder / ENTRIES_FILE
    with entries_file.open("rb") as file:
        os.fsync(file.fileno())
    old_parts = set(_live_parts(destination, release.index.name))
    live = releases.live()
    if live and live.run_id and live.index.name == release.index.name:
        old_parts.update(part.name for part in live.parts)
    move = _move_between(live, release, destination)
    releases.begin_install(release, old_parts)
    with (
        _swapped(destination, release, replaces) as changed,
        staged.reopened(destination.db, release.folder) as entries,
        transaction(destination.db),
    ):
        entries.adopt(followers)
        if move:
            outbox.add_moved(destination.db, move, followers)
        releases.end_install(release, str(destination.web_root))
        also_record()
    entries_file.unlink()
    return changed


def _move_between(live: Release | None, release: Release, destination: Destination) -> Move | None:
    """The baseline has had the new address since the crawl. The public learns of it only with these files."""
    if not live:
        return None
    old_index, new_index = (LocalFolder(one.folder).read(one.index.name) for one in (live, release))
    return move_since(old_index, destination.site) if root_written_for(new_index) == destination.site.root else None


def delete_retired(destination: Destination, names: set[str]) -> None:
    """Delete those of these parts that are still retired, and still ours."""
    for name in names & destination.releases.retired():
        data = destination.web_root.read(name)
        if data and author_of(data, destination.site) is Author.US:
            destination.web_root.remove(name)
        destination.releases.forget_retired(name)


def _live_parts(destination: Destination, index_name: str) -> dict[str, str | None]:
    return parts_named(destination.web_root.read(index_name), destination.site)


@contextmanager
def _swapped(destination: Destination, release: Release, replaces: Release | None) -> Iterator[list[str]]:
    """Give the names of the files that changed. If the store then cannot record the swap, it is undone."""
    web_root = destination.web_root
    prepared, committed, created = [], [], set()
    try:
        for file in release.files:
            data = web_root.read(file.name)
            if data is None:
                created.add(file.name)
            if data is None or digest(data) != file.digest:
                web_root.prepare(file.name, (release.folder / file.name).read_bytes())
                prepared.append(file.name)
        for name in prepared:
            web_root.commit(name)
            committed.append(name)
        yield committed
    except StoreError:
        with suppress(OSError, StoreError):
            _undo(web_root, committed, created, replaces)
            destination.releases.abandon_install(release)
        raise
    except OSError as error:
        state = "The next run will finish the publish."
        with suppress(OSError):
            _undo(web_root, committed, created, replaces)
            destination.releases.abandon_install(release)
            state = "The live files are as they were."
        advice = "Check its free space and its owner." if isinstance(web_root, LocalFolder) else ""
        raise NightmapError(f"Cannot write to {web_root}: {error}.", f"{state} {advice}") from error
    finally:
        web_root.discard(file.name for file in release.files)


def _undo(web_root: WebRoot, committed: list[str], created: set[str], replaced: Release | None) -> None:
    for name in reversed(committed):
        if name in created:
            web_root.remove(name)
        elif replaced and (replaced.folder / name).exists():
            web_root.prepare(name, (replaced.folder / name).read_bytes())
            web_root.commit(name)
