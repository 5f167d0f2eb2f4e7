"""Sources that an application supplies."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Generic, TypedDict, TypeVar, Unpack

from pydantic import ValidationError

from crawler.config.sources import SourceSettings
from crawler.core.text import without_passwords
from crawler.errors import UsageError
from crawler.sources.base import Given, Slice, Source, SourceError

R = TypeVar("R")


class Options(TypedDict, total=False):
    """As in a [[source]] table."""

    section: str
    changefreq: str
    priority: float
    slice_width: int
    page_size: int
    cache_seconds: float


def _settings(name: str, options: Options) -> SourceSettings:
    try:
        return SourceSettings.model_validate({"name": name, **options})
    except ValidationError as error:
        detail = error.errors()[0]
        option = detail["loc"][0] if detail["loc"] else ""
        raise UsageError(f"Source {name}: {option}: {detail['msg']}.") from None


@contextmanager
def _failing_as_source() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SourceError(without_passwords(f"{type(error).__name__}: {error}")) from error


def _spent() -> Iterable[Given]:
    raise RuntimeError("its iterator failed, and cannot be read again")


class IterableSource(Source):
    """Give a function that returns the iterable if it is to be read more than once, as by a server."""

    def __init__(
        self, name: str, entries: Iterable[Given] | Callable[[], Iterable[Given]], **options: Unpack[Options]
    ) -> None:
        self.settings = _settings(name, options)
        self._entries = [entries] if isinstance(entries, str) else entries

    def slices(self) -> Iterator[Slice]:
        with _failing_as_source():
            entries = self._entries() if callable(self._entries) else self._entries
            left = iter(entries)
            offset = 0
            while rows := list(islice(left, self.settings.slice_width)):
                yield Slice(rows, offset=offset)
                offset += len(rows)

    def keep_readable(self) -> None:
        """An iterator is now read into a list."""
        if isinstance(self._entries, Iterator):
            once = self._entries
            self._entries = _spent
            with _failing_as_source():
                self._entries = list(once)


class PagedSource(Source, Generic[R]):
    """`rows(offset, limit)` must keep to one order. `to_entry` may return None to leave a row out."""

    def __init__(
        self,
        name: str,
        count: Callable[[], int],
        rows: Callable[[int, int], Iterable[R]],
        to_entry: Callable[[R], Given | None],
        **options: Unpack[Options],
    ) -> None:
        self.settings = _settings(name, options)
        self._count = count
        self._rows = rows
        self._to_entry = to_entry

    def slices(self) -> Iterator[Slice]:
        with _failing_as_source():
            end = self._count()
        offset = 0
        while offset < end:
            limit = min(self.settings.slice_width, end - offset)
            with _failing_as_source():
                rows = list(islice(self._rows(offset, limit), limit))
            if not rows:
                yield Slice([], warning=f"the count was {end:,}, but there are no rows from {offset:,} on")
                return
            yield Slice(list(map(self._entry, rows)), offset=offset)
            offset += len(rows)

    def _entry(self, row: R) -> Given | Exception | None:
        try:
            return self._to_entry(row)
        except Exception as error:
            return error
