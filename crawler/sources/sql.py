"""A query's rows, in slices: paged by its key and never by OFFSET, or else from one streaming cursor."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import sqlalchemy as sa

from crawler.config.sources import SourceSettings
from crawler.sources.base import Slice, Source, SourceError
from crawler.sources.connect import Database

_CLOSING_SEMICOLON = re.compile(r";(\s|;|--[^\n']*)*\Z")  # with any comments after it


class _Keys(NamedTuple):
    """A page: the rows from one key up to another. None is no bound."""

    low: Any
    high: Any


class _Rows(NamedTuple):
    """A page of the rows that have no key."""

    start: int
    stop: int


class SqlSource(Source):
    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        self._database = Database(settings)
        query = _CLOSING_SEMICOLON.sub("", (settings.query or "").strip())
        # To SQLAlchemy a colon starts a parameter, and the line break ends a last comment.
        self._text = query.replace(":", "\\:") + "\n"
        self._table = sa.text(self._text).columns().subquery("q")
        self._all: sa.Select[Any] = sa.select(sa.literal_column("*")).select_from(self._table)
        self._count = sa.select(sa.func.count()).select_from(self._table)

    def slices(self) -> Iterator[Slice]:
        key_name = self.settings.key
        offset = 0
        with self._database.connection() as connection:
            pieces = self._by_key(connection) if key_name else self._stream(connection, sa.text(self._text))
            for piece in pieces:
                yield piece._replace(offset=offset)
                offset += len(piece.rows)
            # A key may sort one way and compare another, as an ENUM does. SQLite has no such type, and no snapshot.
            if key_name and connection.dialect.name != "sqlite":
                total = connection.scalar(self._count)
                if offset != total:
                    raise SourceError(f"paging by {key_name} gave {offset:,} of {total:,} rows; choose another key")

    def pages(self, size: int) -> Sequence[_Keys | _Rows] | None:
        with self._database.connection() as connection:
            if not self.settings.key:
                return _row_pages(connection.scalar(self._count) or 0, size)
            key = self._key(connection)
            repeats = sa.select(sa.func.count(key) - sa.func.count(key.distinct())).select_from(self._table)
            if connection.scalar(repeats):
                return None  # no key marks where a page ends among equals
            key_pages = self._key_pages(connection, key, size)
            keyless_rows = connection.scalar(self._count.where(key.is_(None))) or 0
            return [*key_pages, *_row_pages(keyless_rows, size)]

    def page(self, handle: _Keys | _Rows) -> Iterator[Slice]:
        with self._database.connection() as connection:
            if isinstance(handle, _Keys):
                key = self._key(connection)
                low = key.is_not(None) if handle.low is None else key >= _raw(handle.low)
                high = sa.true() if handle.high is None else key < _raw(handle.high)
                yield from self._stream(connection, self._all.where(low, high).order_by(key))
                return
            statement: sa.Executable = sa.text(self._text)
            if self.settings.key:
                statement = self._all.where(self._key(connection).is_(None))
            with connection.execute(statement, execution_options={"stream_results": True}) as result:
                rows = list(islice(result, handle.start, handle.stop))
                yield Slice(rows, list(result.keys()), handle.start)

    def _key_pages(self, connection: sa.Connection, key: sa.ColumnClause[Any], size: int) -> list[_Keys]:
        """The first and the last are open-ended, so that they take in rows that are added later."""
        row_number = sa.func.row_number().over(order_by=key)
        numbered = (
            sa.select(key.label("nightmap_key"), row_number.label("nightmap_row"))
            .select_from(self._table)
            .where(key.is_not(None))
            .subquery("numbered")
        )
        begins_a_page = (numbered.c.nightmap_row - 1) % size == 0
        statement = sa.select(numbered.c.nightmap_key).where(begins_a_page).order_by(numbered.c.nightmap_row)
        first_keys = list(dict.fromkeys(connection.scalars(statement)))
        if not first_keys:
            return []
        return [_Keys(low, high) for low, high in pairwise([None, *first_keys[1:], None])]

    def _key(self, connection: sa.Connection) -> sa.ColumnClause[Any]:
        """The column that is spelt as the key is or, failing that, is so in another case."""
        columns = list(connection.execute(self._all.limit(0)).keys())
        wanted = self.settings.key or ""
        alike = [name for name in columns if name.lower() == wanted.lower()]
        if not alike:
            raise SourceError(f"its key, {wanted}, is not among the query's columns ({', '.join(columns)})")
        name = wanted if wanted in alike else alike[0]
        return sa.column(sa.quoted_name(name, quote=True))

    def _stream(self, connection: sa.Connection, statement: sa.Executable) -> Iterator[Slice]:
        with connection.execute(statement, execution_options={"stream_results": True}) as result:
            columns = list(result.keys())
            yield Slice([], columns)
            for rows in result.partitions(self.settings.slice_width):
                yield Slice(rows, columns)

    def _by_key(self, connection: sa.Connection) -> Iterator[Slice]:
        key = self._key(connection)
        width = self.settings.slice_width
        after: sa.ColumnElement[bool] = key.is_not(None)
        has_warned = False
        while True:
            result = connection.execute(self._all.where(after).order_by(key).limit(width))
            columns = list(result.keys())
            rows = result.all()
            if len(rows) < width:
                yield Slice(rows, columns)
                break
            # Only the database knows which keys are equal, and the next slice would skip the rest of the last one's.
            last = _raw(rows[-1][columns.index(key.name)])
            ties = connection.scalar(self._count.where(key == last))
            if not ties:
                raise SourceError(
                    f"its key, {key.name}, does not compare equal to itself; choose an integer or text one"
                )
            if ties == 1:
                yield Slice(rows, columns)
            else:
                if not has_warned:
                    yield Slice(
                        [], warning=f"its key, {key.name}, is not unique; no row was lost, but a unique one is faster"
                    )
                has_warned = True
                yield from self._stream(connection, self._all.where(after, key <= last).order_by(key))
            after = key > last
        has_nulls = False
        for piece in self._stream(connection, self._all.where(key.is_(None))):
            yield piece
            if piece.rows:
                has_nulls = True
        if has_nulls:
            yield Slice([], warning=f"its key, {key.name}, is NULL in some rows; they are listed last")


def _row_pages(rows: int, size: int) -> list[_Rows]:
    return [_Rows(start, start + size) for start in range(0, rows, size)]


def _raw(value: object) -> sa.BindParameter[Any]:
    """A value goes back to the driver as it came, with no cast that the column's own type might not match."""
    return sa.bindparam(None, value, type_=sa.types.NullType())
