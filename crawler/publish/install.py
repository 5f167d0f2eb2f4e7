"""Put a release in place, so that at every instant the index names only whole files."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from crawler.errors import NightmapError
from crawler.publish.baseline import is_ours, parts_named
from crawler.publish.releases import File, Release, Releases, digest
from crawler.publish.staging import ENTRIES_FILE, adopt, attached, fill_outbox, write_durably
from crawler.publish.web_root import WebRoot
from crawler.store.db import transaction


class Installer:
    def __init__(self, db: sqlite3.Connection, releases: Releases, folder: WebRoot, site_root: str) -> None:
        self._db = db
        self._releases = releases
        self._folder = folder
        self._site_root = site_root

    def foreign(self, files: list[File]) -> list[str]:
        """The files that these would replace and that nightmap did not write for this site."""
        live = self._releases.live()
        written = {file.name: file.digest for file in live.files} if live and live.run_id else {}
        named = parts_named(self._folder.read(files[-1].name), self._site_root) if files else {}
        found = []
        for file in files:
            data = self._folder.read(file.name)
            if data and digest(data) != written.get(file.name):
                ours = is_ours(data, self._site_root)
                is_ours_damaged = ours is None and (file.name in written or file.name in named)
                if not ours and not is_ours_damaged:
                    found.append(file.name)
        return found

    def back_up(self, files: list[File]) -> Release | None:
        """The release that holds what these files replace. One is made if the live files are not the ones we left."""
        live, index = self._releases.live(), files[-1].name
        known = {file.digest for file in live.files} if live else set()
        named = parts_named(self._folder.read(index), self._site_root)
        found = []
        for name in dict.fromkeys([*named, *self.foreign(files), index]):
            if data := self._folder.read(name):
                found.append(File(name, digest(data), lastmod=named.get(name)))
        if all(file.digest in known for file in found):
            return live
        copy = self._releases.new_folder()
        for file in found:
            write_durably(copy / file.name, self._folder.read(file.name) or b"")
        return self._releases.add(copy, sorted(found, key=lambda file: file.name == index), None, live)

    def install(
        self, release: Release, replaces: Release | None, to_warm: bool = False, to_submit: bool = False
    ) -> list[str]:
        """Return the names of the files that changed. A kill leaves the release pending, for the next run to finish."""
        db, entries = self._db, release.folder / ENTRIES_FILE
        with entries.open("rb") as file:
            os.fsync(file.fileno())
        index = release.files[-1].name
        old_parts = set(parts_named(self._folder.read(index), self._site_root))
        if (live := self._releases.live()) and live.run_id and live.files[-1].name == index:
            old_parts.update(file.name for file in live.files[:-1])
        db.execute("PRAGMA synchronous = FULL")  # the store must not fall behind the web root, even in a power cut
        with transaction(db):
            db.execute("UPDATE releases SET is_pending = (id = ?)", [release.id])
            db.executemany("INSERT OR IGNORE INTO retired VALUES (?)", [(name,) for name in old_parts])
        changed = self._swap(release, replaces)
        with attached(db, release.folder), transaction(db):
            adopt(db)
            fill_outbox(db, to_warm, to_submit)
            db.execute("UPDATE releases SET is_pending = 0, is_live = (id = ?)", [release.id])
            db.execute("UPDATE releases SET location = ? WHERE is_live", [str(self._folder)])
            db.executemany("DELETE FROM retired WHERE name = ?", [(file.name,) for file in release.files])
        entries.unlink()
        return changed

    def _swap(self, release: Release, replaces: Release | None) -> list[str]:
        folder = self._folder
        changed: dict[str, bool] = {}  # each name, and whether a file had it before
        committed = []
        try:
            for file in release.files:
                data = folder.read(file.name)
                if data is None or digest(data) != file.digest:
                    changed[file.name] = data is not None
                    folder.prepare(file.name, (release.folder / file.name).read_bytes())
            for name in changed:
                folder.commit(name)
                committed.append(name)
        except OSError as error:
            state = "The next run will finish the publish."
            with suppress(OSError):
                self._undo({name: changed[name] for name in reversed(committed)}, replaces)
                self._abandon(release)
                state = "The live files are as they were."
            raise NightmapError(
                f"Cannot write to {folder}: {error}.", f"{state} Check its free space and its owner."
            ) from error
        finally:
            folder.discard(file.name for file in release.files)
        return committed

    def _undo(self, committed: dict[str, bool], replaced: Release | None) -> None:
        for name, existed in committed.items():
            if not existed:
                self._folder.remove(name)
            elif replaced and (replaced.folder / name).exists():
                self._folder.prepare(name, (replaced.folder / name).read_bytes())
                self._folder.commit(name)

    def _abandon(self, release: Release) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE releases SET is_pending = 0")
            # A set that was never live is nothing to roll back to.
            self._db.execute(
                """DELETE FROM releases WHERE id = :id AND NOT is_live AND run_id IS NOT NULL
                   AND id = (SELECT max(id) FROM releases) AND made_at >= (SELECT max(started_at) FROM runs)""",
                {"id": release.id},
            )

    def retired(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM retired")]

    def delete_retired(self, names: Iterable[str]) -> None:
        """Delete parts that were already retired when this run began, and still are, and are still ours."""
        for name in set(names).intersection(self.retired()):
            if (data := self._folder.read(name)) and is_ours(data, self._site_root):
                self._folder.remove(name)
            self._db.execute("DELETE FROM retired WHERE name = ?", [name])
