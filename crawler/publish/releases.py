"""Sets of sitemap files, as the store and the backups folder remember them."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from crawler.store.db import BACKUPS, transaction


class File(NamedTuple):
    name: str
    digest: str  # of its bytes
    content: str = ""  # the digest of its XML, which another zlib would pack into other bytes
    lastmod: str | None = None


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@dataclass
class Release:
    id: int
    run_id: int | None
    previous_id: int | None
    made_at: float
    folder: Path
    files: list[File]  # the index last
    location: str | None
    is_live: bool
    is_pending: bool


class Releases:
    def __init__(self, db: sqlite3.Connection, state_dir: Path) -> None:
        self._db = db
        self._root = state_dir / BACKUPS

    def all(self) -> list[Release]:
        """Newest first."""
        return [
            Release(
                **{**row, "folder": self._root / row["folder"], "files": [*map(File._make, json.loads(row["files"]))]}
            )
            for row in self._db.execute("SELECT * FROM releases ORDER BY id DESC")
        ]

    def live(self) -> Release | None:
        return next((release for release in self.all() if release.is_live), None)

    def new_folder(self) -> Path:
        self._root.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-", time.gmtime()), dir=self._root))

    def add(self, folder: Path, files: list[File], run_id: int | None, previous: Release | None) -> Release:
        self._db.execute(
            "INSERT INTO releases (run_id, previous_id, made_at, folder, files) VALUES (?, ?, ?, ?, ?)",
            (run_id, previous and previous.id, time.time(), folder.name, json.dumps(files)),
        )
        return self.all()[0]

    def prune(self, keep_backups: int | Literal["all"]) -> None:
        """Keep the live set and that many others."""
        others = [release for release in self.all() if not release.is_live and not release.is_pending]
        with transaction(self._db):
            old = [] if keep_backups == "all" else others[keep_backups:]
            self._db.executemany("DELETE FROM releases WHERE id = ?", [(release.id,) for release in old])
        kept = {release.folder for release in self.all()}
        for folder in self._root.glob("2???-??-??-*"):
            if folder not in kept:
                shutil.rmtree(folder, ignore_errors=True)
