"""A query's rows, in slices: paged by its key and never by OFFSET, or else from one streaming cursor."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from crawler.config.sources import SourceSettings
from crawler.sources.base import Slice, Source, SourceError
from crawler.sources.connect import Database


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
        # To SQLAlchemy a colon starts a parameter, and the line break ends a last comment.
        self._text = re.sub(r";(\s|;|--[^\n']*)*\Z", "", (settings.query or "").strip()).replace(":", "\\:") + "\n"
        self._table = sa.text(self._text).columns().subquery("q")
        self._all: sa.Select[Any] = sa.select(sa.literal_column("*")).select_from(self._table)

    def slices(self) -> Iterator[Slice]:
        offset = 0
        with self._database.connection() as connection:
            for piece in (
                self._by_key(connection) if self.settings.key else self._stream(connection, sa.text(self._text))
            ):
                yield piece._replace(offset=offset)
                offset += len(piece.rows)
            # A key may sort one way and compare another, as an ENUM does. SQLite has no such type, and no snapshot.
            if self.settings.key and connection.dialect.name != "sqlite":
                if offset != (total := connection.scalar(sa.select(sa.func.count()).select_from(self._table))):
                    raise SourceError(
                        f"paging by {self.settings.key} gave {offset:,} of {total:,} rows; choose another key"
                    )

    def pages(self, size: int) -> Sequence[_Keys | _Rows] | None:
        count = sa.select(sa.func.count()).select_from(self._table)
        pages: list[_Keys | _Rows] = []
        with self._database.connection() as connection:
            if self.settings.key:
                key = self._key(connection)
                distinct = sa.select(sa.func.count(key) - sa.func.count(key.distinct())).select_from(self._table)
                if connection.scalar(distinct):
                    return None  # no key marks where a page ends among equals
                numbered = sa.select(
                    key.label("nightmap_key"), sa.func.row_number().over(order_by=key).label("nightmap_row")
                )
                keys = numbered.select_from(self._table).where(key.is_not(None)).subquery("numbered")
                firsts = connection.scalars(sa.select(keys.c[0]).where((keys.c[1] - 1) % size == 0).order_by(keys.c[1]))
                if bounds := list(dict.fromkeys(firsts)):
                    pages += map(_Keys, [None, *bounds[1:]], [*bounds[1:], None])
                count = count.where(key.is_(None))
            return pages + [_Rows(start, start + size) for start in range(0, connection.scalar(count) or 0, size)]

    def page(self, handle: _Keys | _Rows) -> Iterator[Slice]:
        with self._database.connection() as connection:
            key = self._key(connection) if self.settings.key else None
            if isinstance(handle, _Keys) and key is not None:
                low = key.is_not(None) if handle.low is None else key >= _raw(handle.low)
                high = sa.true() if handle.high is None else key < _raw(handle.high)
                yield from self._stream(connection, self._all.where(low, high).order_by(key))
            else:
                statement = sa.text(self._text) if key is None else self._all.where(key.is_(None))
                with connection.execute(statement, execution_options={"stream_results": True}) as result:
                    yield Slice(list(islice(result, *handle)), list(result.keys()), handle[0])

    def _key(self, connection: sa.Connection) -> sa.ColumnClause[Any]:
        columns = list(connection.execute(self._all.limit(0)).keys())
        wanted = self.settings.key or ""
        name = wanted if wanted in columns else next((name for name in columns if name.lower() == wanted.lower()), None)
        if name is None:
            raise SourceError(f"its key, {wanted}, is not among the query's columns ({', '.join(columns)})")
        return sa.column(sa.quoted_name(name, quote=True))

    def _stream(self, connection: sa.Connection, statement: sa.Executable) -> Iterator[Slice]:
        with connection.execute(statement, execution_options={"stream_results": True}) as result:
            columns = list(result.keys())
            yield Slice([], columns)
            for rows in result.partitions(self.settings.slice_width):
                yield Slice(rows, columns)

    def _by_key(self, connection: sa.Connection) -> Iterator[Slice]:
        key, width = self._key(connection), self.settings.slice_width
        after: sa.ColumnElement[bool] = key.is_not(None)
        has_warned = False
        while True:
            result = connection.execute(self._all.where(after).order_by(key).limit(width))
            columns, rows = list(result.keys()), result.all()
            if len(rows) < width:
                yield Slice(rows, columns)
                break
            # Only the database knows which keys are equal, and the next slice would skip the rest of the last one's.
            last = _raw(rows[-1][columns.index(key.name)])
            ties = connection.scalar(sa.select(sa.func.count()).select_from(self._table).where(key == last))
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
            has_nulls |= bool(piece.rows)
        if has_nulls:
            yield Slice([], warning=f"its key, {key.name}, is NULL in some rows; they are listed last")


def _raw(value: object) -> sa.BindParameter[Any]:
    """A value goes back to the driver as it came, with no cast that the column's own type might not match."""
    return sa.bindparam(None, value, type_=sa.types.NullType())
