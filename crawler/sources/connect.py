"""Read-only connections, and errors that never repeat a password."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from crawler.config.sources import SourceSettings
from crawler.errors import UsageError, import_extra
from crawler.sources.base import SourceError

CONNECT_SECONDS = 15

# For a URL that names no driver: SQLAlchemy's name for the one that we ship as an extra, its module, and the extra.
_DRIVERS = {
    "postgres": ("postgresql+psycopg", "psycopg", "postgresql"),
    "postgresql": ("postgresql+psycopg", "psycopg", "postgresql"),
    "mysql": ("mysql+pymysql", "pymysql", "mysql"),
    "mariadb": ("mariadb+pymysql", "pymysql", "mysql"),
}


class Database:
    def __init__(self, settings: SourceSettings) -> None:
        self._seconds = settings.timeout
        key = f"source {settings.name}: database"
        try:
            url = sa.make_url(settings.database or "")
        except (SQLAlchemyError, ValueError):
            raise UsageError(
                f"{key} is not a URL.", 'Write it like "postgresql://user:${PASSWORD}@host/shop".'
            ) from None
        if "@" in f"{url.host}{url.database if url.username else ''}":  # the rest of the password, taken for a host
            raise UsageError(f"{key} has an @ in its password.", "Write that as %40.")
        self._secrets = [
            str(secret) for secret in (url.password, url.query.get("password"), url.query.get("passwd")) if secret
        ]
        name, _, driver = url.drivername.partition("+")
        if name in _DRIVERS and driver in ("", _DRIVERS[name][1]):
            import_extra(*_DRIVERS[name][1:])
            url = url.set(drivername=_DRIVERS[name][0])
        try:
            self._engine = sa.create_engine(url, poolclass=sa.NullPool, **self._options(url))
        except (SQLAlchemyError, ImportError, ValueError, TypeError) as error:
            raise UsageError(
                f"{key} cannot be used: {self._told(error)}.", "Check its scheme, and install its driver."
            ) from None

    def _options(self, url: sa.URL) -> dict[str, Any]:
        if url.get_backend_name() == "sqlite":
            uri = f"file:{quote(str(Path(url.database or '').absolute()))}?mode=ro"
            return {"creator": lambda: sqlite3.connect(uri, uri=True, timeout=CONNECT_SECONDS)}
        wanted: dict[str, object] = {}
        if url.get_driver_name() in ("psycopg", "psycopg2"):
            wanted = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 30, "keepalives_interval": 10}
        elif url.get_driver_name() in ("pymysql", "mysqldb"):
            wanted = {"connect_timeout": CONNECT_SECONDS, "read_timeout": max(1, round(self._seconds))}
        return {"connect_args": {name: value for name, value in wanted.items() if name not in url.query}}

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """One transaction, so that every slice sees the same rows. It is never committed."""
        try:
            connection = self._engine.connect()
        except Exception as error:  # drivers raise anything for an option that they do not like
            where = f" ({self._engine.url.database})" * (self._engine.name == "sqlite")
            raise SourceError(
                ("its password cannot be encoded" if isinstance(error, UnicodeError) else self._told(error)) + where
            ) from None
        try:
            with connection:
                for statement in {
                    "postgresql": [
                        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                        "SET LOCAL DateStyle = ISO",
                        f"SET LOCAL statement_timeout = {max(1, round(self._seconds * 1000))}",
                    ],
                    # In UTC, a TIMESTAMP column's zoneless values are what they are taken to be.
                    "mysql": ["SET SESSION TRANSACTION READ ONLY", "SET time_zone = '+00:00'"],
                }.get(connection.dialect.name.replace("mariadb", "mysql"), []):
                    connection.exec_driver_sql(statement)
                if isinstance(raw := connection.connection.dbapi_connection, sqlite3.Connection):
                    self._limit_sqlite(connection, raw)
                elif connection.dialect.driver == "psycopg" and raw:
                    for name in ("date", "timestamp", "timestamptz"):  # as text, since 'infinity' is no Python date
                        raw.adapters.register_loader(
                            name, import_extra("psycopg.types.string", "postgresql").TextLoader
                        )
                yield connection
        except SQLAlchemyError as error:
            raise SourceError(self._told(error)) from None

    def _limit_sqlite(self, connection: sa.Connection, raw: sqlite3.Connection) -> None:
        """No transaction is held here: outside WAL mode it would lock the application out."""
        raw.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")  # a bad byte spoils one row
        started = [time.monotonic()]
        sa.event.listen(connection, "before_cursor_execute", lambda *_: started.__setitem__(0, time.monotonic()))
        raw.set_progress_handler(lambda: time.monotonic() - started[0] > self._seconds, 1_000_000)
        raw.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action == sqlite3.SQLITE_ATTACH))

    def _told(self, error: Exception) -> str:
        text = " ".join(str(getattr(error, "orig", None) or error).partition("\nLINE")[0].split())
        for secret in self._secrets:
            for form in (secret, quote(secret, safe="")):
                text = re.sub(re.escape(form) if len(form) > 3 else rf"(?<!\w){re.escape(form)}(?!\w)", "***", text)
        return text[:400].rstrip(".")
