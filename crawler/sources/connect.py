"""Read-only connections, and errors that never repeat a password."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from crawler.config.sources import SourceSettings
from crawler.errors import UsageError, import_extra
from crawler.sources.base import SourceError

CONNECT_SECONDS = 15
_GRACE_SECONDS = 2  # for the server to stop a statement itself, before we hang up


class _Driver(NamedTuple):
    scheme: str  # SQLAlchemy's name for it
    module: str
    extra: str


# For a URL that names no driver: the one that we ship as an extra.
_DRIVERS = {
    "postgres": _Driver("postgresql+psycopg", "psycopg", "postgresql"),
    "postgresql": _Driver("postgresql+psycopg", "psycopg", "postgresql"),
    "mysql": _Driver("mysql+pymysql", "pymysql", "mysql"),
    "mariadb": _Driver("mariadb+pymysql", "pymysql", "mysql"),
}


class Database:
    def __init__(self, settings: SourceSettings) -> None:
        self._timeout_seconds = settings.timeout
        key = f"source {settings.name}: database"
        url = _parsed_url(settings.database or "", key)
        passwords = (url.password, url.query.get("password"), url.query.get("passwd"))
        self._secrets = [str(password) for password in passwords if password]
        url = _with_our_driver(url)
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
            wanted = {"connect_timeout": CONNECT_SECONDS, "read_timeout": round(self._timeout_seconds) + _GRACE_SECONDS}
        return {"connect_args": {name: value for name, value in wanted.items() if name not in url.query}}

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """One transaction, so that every slice sees the same rows. It is never committed."""
        connection = self._connect()
        try:
            with connection:
                for statement in self._opening_statements(connection.dialect):
                    connection.exec_driver_sql(statement)
                raw = connection.connection.dbapi_connection
                if isinstance(raw, sqlite3.Connection):
                    self._limit_sqlite(connection, raw)
                elif connection.dialect.driver == "psycopg" and raw:
                    text_loader = import_extra("psycopg.types.string", "postgresql").TextLoader
                    for name in ("date", "timestamp", "timestamptz"):  # as text, since 'infinity' is no Python date
                        raw.adapters.register_loader(name, text_loader)
                yield connection
        except SQLAlchemyError as error:
            raise SourceError(self._told(error)) from None

    def _connect(self) -> sa.Connection:
        try:
            return self._engine.connect()
        except Exception as error:  # drivers raise anything for an option that they do not like
            problem = "its password cannot be encoded" if isinstance(error, UnicodeError) else self._told(error)
            if self._engine.name == "sqlite":
                problem += f" ({self._engine.url.database})"
            raise SourceError(problem) from None

    def _opening_statements(self, dialect: sa.Dialect) -> list[str]:
        milliseconds = max(1, round(self._timeout_seconds * 1000))
        if dialect.name == "postgresql":
            return [
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                "SET LOCAL DateStyle = ISO",
                f"SET LOCAL statement_timeout = {milliseconds}",
            ]
        if dialect.name in ("mysql", "mariadb"):
            is_mariadb = getattr(dialect, "is_mariadb", False)
            limit = (
                f"max_statement_time = {milliseconds / 1000}" if is_mariadb else f"max_execution_time = {milliseconds}"
            )
            return [
                "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                "SET time_zone = '+00:00'",  # a TIMESTAMP column's zoneless values are then what they are taken to be
                f"SET SESSION {limit}",
            ]
        return []

    def _limit_sqlite(self, connection: sa.Connection, raw: sqlite3.Connection) -> None:
        """No transaction is held here: outside WAL mode it would lock the application out."""
        raw.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")  # a bad byte spoils one row
        started = time.monotonic()

        def restart_clock(*_: object) -> None:
            nonlocal started
            started = time.monotonic()

        def is_overdue() -> bool:
            return time.monotonic() - started > self._timeout_seconds

        sa.event.listen(connection, "before_cursor_execute", restart_clock)
        raw.set_progress_handler(is_overdue, 1_000_000)
        raw.set_authorizer(_deny_attach)

    def _told(self, error: Exception) -> str:
        """The driver's message on one line, without the query or any password."""
        message = str(getattr(error, "orig", None) or error).partition("\nLINE")[0]
        text = " ".join(message.split())
        for secret in self._secrets:
            for form in (secret, quote(secret, safe="")):
                pattern = re.escape(form)
                if len(form) <= 3:  # so short a one would be found inside ordinary words
                    pattern = rf"(?<!\w){pattern}(?!\w)"
                text = re.sub(pattern, "***", text)
        return text[:400].rstrip(".")


def _parsed_url(text: str, key: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (SQLAlchemyError, ValueError):
        raise UsageError(f"{key} is not a URL.", 'Write it like "postgresql://user:${PASSWORD}@host/shop".') from None
    # The rest of such a password is taken for the host, or for the database's name.
    if "@" in (url.host or "") or (url.username and "@" in (url.database or "")):
        raise UsageError(f"{key} has an @ in its password.", "Write that as %40.")
    return url


def _with_our_driver(url: sa.URL) -> sa.URL:
    backend, _, module = url.drivername.partition("+")
    driver = _DRIVERS.get(backend)
    if not driver or module not in ("", driver.module):
        return url
    import_extra(driver.module, driver.extra)
    return url.set(drivername=driver.scheme)


def _deny_attach(action: int, *_: object) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
