"""A query's rows, in slices: paged by its key and never by OFFSET, or else from one streaming cursor."""

import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from crawler.config.sources import SourceSettings
from crawler.sources.base import Slice, Source, SourceError
from crawler.sources.connect import Database

_CLOSING_SEMICOLON = re.compile(r";(\s|;|--[^\n']*)*\Z")  # with any comments after it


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
            if key_name:
                self._check_paging(connection, offset)

    def _check_paging(self, connection: sa.Connection, rows_read: int) -> None:
        """A key may sort one way and compare another, as an ENUM does. SQLite has no such type."""
        dialect = connection.dialect.name
        if dialect == "sqlite":
            return
        total = connection.scalar(self._count)
        if rows_read == total:
            return
        # Elsewhere a table may have no snapshots, as a MyISAM one has none, so writes can explain the difference.
        if dialect == "postgresql" or self._sorts_unlike_it_compares(connection):
            raise SourceError(f"paging by {self.settings.key} gave {rows_read:,} of {total:,} rows; choose another key")

    def _sorts_unlike_it_compares(self, connection: sa.Connection) -> bool:
        """It is one statement, and so sees one state of any table."""
        key = self._key(connection)
        previous = sa.func.lag(key).over(order_by=key)
        pairs = sa.select(key.label("this"), previous.label("previous")).select_from(self._table).subquery("pairs")
        return bool(connection.scalar(sa.select(sa.func.count()).where(pairs.c.previous > pairs.c.this)))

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
        unmatched = None
        while True:
            result = connection.execute(self._all.where(after).order_by(key).limit(width))
            columns = list(result.keys())
            rows = result.all()
            if len(rows) < width:
                yield Slice(rows, columns)
                break
            # Only the database knows which keys are equal, and the next slice would skip the rest of the last one's.
            last_value = rows[-1][columns.index(key.name)]
            last = _raw(last_value)
            ties = connection.scalar(self._count.where(key == last))
            if not ties:  # unless the row has just been deleted, the slice will end with it again
                if repr(last_value) == unmatched:  # as text, since NaN equals nothing
                    raise SourceError(
                        f"its key, {key.name}, does not compare equal to itself; choose an integer or text one"
                    )
                unmatched = repr(last_value)
                continue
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


def _raw(value: object) -> sa.BindParameter[Any]:
    """A value goes back to the driver as it came, with no cast that the column's own type might not match."""
    return sa.bindparam(None, value, type_=sa.types.NullType())
