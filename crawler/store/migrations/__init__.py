"""Bring a store up to today's format. `to_N.sql` is the step from the format before N."""

import sqlite3
from importlib import resources

FORMAT_VERSION = 2


def version_of(db: sqlite3.Connection) -> int:
    """0 for a file that holds no store."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def create(db: sqlite3.Connection) -> None:
    db.executescript("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;")  # rows of 800 bytes waste less of 8 KB
    _apply(db, [_script("schema.sql")])


def migrate(db: sqlite3.Connection) -> None:
    """Call it under the lock. All steps are one transaction, so a kill leaves the old format whole."""
    steps = range(version_of(db) + 1, FORMAT_VERSION + 1)
    if steps:
        _apply(db, [_script(f"migrations/to_{version}.sql") for version in steps])


def _apply(db: sqlite3.Connection, scripts: list[str]) -> None:
    statements = "\n".join([*scripts, _script("views.sql"), f"PRAGMA user_version = {FORMAT_VERSION};"])
    with db:  # rolls back if a statement fails
        db.executescript(f"BEGIN IMMEDIATE;\n{statements}\nCOMMIT;")


def _script(name: str) -> str:
    return resources.files("crawler.store").joinpath(name).read_text(encoding="utf-8")
