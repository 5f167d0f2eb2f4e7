"""Sets of sitemap files, as the store and the backups folder remember them."""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from crawler.core.files import BACKUPS
from crawler.core.owners import give, make_folder, usual_owner
from crawler.store.db import Store, transaction


class File(NamedTuple):
    name: str
    digest: str  # of its bytes
    content: str = ""  # the digest of its XML, which another zlib would pack into other bytes
    lastmod: str | None = None


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@dataclass(frozen=True)
class Release:
    id: int
    run_id: int | None  # None for files that were found in place
    previous_id: int | None
    made_at: float
    folder: Path
    files: list[File]  # the index last
    location: str | None
    is_live: bool
    is_pending: bool

    @property
    def index(self) -> File:
        return self.files[-1]

    @property
    def parts(self) -> list[File]:
        return self.files[:-1]


class Releases:
    def __init__(self, db: Store, state_dir: Path) -> None:
        self._db = db
        self._root = state_dir / BACKUPS

    def all(self) -> list[Release]:
        """Newest first."""
        releases = []
        for row in self._db.execute("SELECT * FROM releases ORDER BY id DESC"):
            files = [File(*fields) for fields in json.loads(row["files"])]
            releases.append(Release(**{**row, "folder": self._root / row["folder"], "files": files}))
        return releases

    def get(self, release_id: int | None) -> Release | None:
        return next((release for release in self.all() if release.id == release_id), None)

    def live(self) -> Release | None:
        return next((release for release in self.all() if release.is_live), None)

    def pending(self) -> Release | None:
        """The one whose files were being put in place when a run was cut short."""
        return next((release for release in self.all() if release.is_pending), None)

    def new_folder(self) -> Path:
        owner = usual_owner(self._root.parent)
        make_folder(self._root, owner)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-", time.gmtime()), dir=self._root))
        shutil.copymode(self._root, folder)  # a group that shares the backups must be able to prune this one
        give(folder, owner)
        return folder

    def add(self, folder: Path, files: list[File], run_id: int | None, previous: Release | None) -> Release:
        self._db.execute(
            "INSERT INTO releases (run_id, previous_id, made_at, folder, files) VALUES (?, ?, ?, ?, ?)",
            (run_id, previous.id if previous else None, time.time(), folder.name, json.dumps(files)),
        )
        return self.all()[0]

    def begin_install(self, release: Release, old_parts: Iterable[str]) -> None:
        self._db.execute("PRAGMA synchronous = FULL")  # the store must not fall behind the web root in a power cut
        with transaction(self._db):
            self._db.execute("UPDATE releases SET is_pending = (id = ?)", [release.id])
            self._db.executemany("INSERT OR IGNORE INTO retired VALUES (?)", [(name,) for name in old_parts])

    def end_install(self, release: Release, location: str) -> None:
        """Call it in the transaction that makes the release's entries the baseline."""
        self._db.execute("UPDATE releases SET is_pending = 0, is_live = (id = ?)", [release.id])
        self._db.execute("UPDATE releases SET location = ? WHERE is_live", [location])
        self._db.executemany("DELETE FROM retired WHERE name = ?", [(file.name,) for file in release.files])

    def abandon_install(self, release: Release) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE releases SET is_pending = 0")
            # A set that this run made, and that was never live, is nothing to roll back to.
            self._db.execute(
                """DELETE FROM releases WHERE id = ? AND NOT is_live AND run_id IS NOT NULL
                   AND id = (SELECT max(id) FROM releases) AND made_at >= (SELECT max(started_at) FROM runs)""",
                [release.id],
            )

    def forget_live(self) -> None:
        self._db.execute("UPDATE releases SET is_live = 0")

    def retired(self) -> set[str]:
        """The names of parts that the index no longer names."""
        return {row["name"] for row in self._db.execute("SELECT name FROM retired")}

    def forget_retired(self, name: str) -> None:
        self._db.execute("DELETE FROM retired WHERE name = ?", [name])

    def prune(self, keep_backups: int | Literal["all"]) -> None:
        """Keep the live set and that many others."""
        others = [release for release in self.all() if not release.is_live and not release.is_pending]
        old = [] if keep_backups == "all" else others[keep_backups:]
        with transaction(self._db):
            self._db.executemany("DELETE FROM releases WHERE id = ?", [(release.id,) for release in old])
        kept = {release.folder for release in self.all()}
        for folder in self._root.glob("2???-??-??-*"):
            if folder not in kept:
                shutil.rmtree(folder, ignore_errors=True)
