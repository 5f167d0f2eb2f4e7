"""What an export says. Its names are translated, so each table is known by what it holds."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from crawler.core.tables import Row, Sheet
from crawler.core.text import capped
from crawler.errors import UsageError
from crawler.imports.search_console.cells import days_in, url_in
from crawler.imports.search_console.figures import Figures, metrics_of
from crawler.imports.search_console.files import read_file, sheets_beside

_MOST_PROPERTIES = 10
_MOST_TITLE_ROWS = 10
_USUAL_FILTERS = 2  # the search type and the dates
_LONGEST_PROPERTY = 150
_DAY_IN_NAME = re.compile(r"20\d\d-\d\d-\d\d")
_OTHER_SURFACE = re.compile(r"Performance-on-(Discover|Google-News|News)", re.IGNORECASE)
_OTHER_SEARCH_TYPE = re.compile(
    r"im+[aá]g|bild|afbeeld|v[ií]d[eé]o|n[ie]+[wu]+s|nachricht|actualit|not[ií][cz]i|"
    r"картин|изображ|видео|новост|画像|動画|ニュース|이미지|동영상|뉴스|图片|视频|新闻",
    re.IGNORECASE,
)
_OF_INDEXED_PAGES = re.compile(r"Coverage-Valid\b", re.IGNORECASE)
_OF_ANOTHER_REPORT = re.compile(r"-(?!Coverage)[A-Za-z]+-Drilldown-", re.IGNORECASE)
_NEVER = date(1970, 1, 1)  # stands for the last crawl of a URL that has had none


class Period(NamedTuple):
    first_day: date | None
    last_day: date
    is_dated: bool  # or else `last_day` is when the file was saved


@dataclass(frozen=True)
class Performance:
    period: Period
    rows: list[tuple[str, Figures]]  # by URL as Google names it
    skipped: int
    total_clicks: int | None  # of the whole property, from the table of dates
    filter: str | None


@dataclass(frozen=True)
class Indexing:
    period: Period
    reason: str | None  # None for the list of pages that are indexed
    last_crawled: dict[str, date | None]  # by URL
    skipped: int


class _Table(NamedTuple):
    headings: list[str]
    rows: list[Row]

    @property
    def firsts(self) -> list[str]:
        return [row.cells[0] for row in self.rows]

    @property
    def width(self) -> int:
        return sum(map(bool, self.headings))


def read_export(path: Path, today: date) -> Performance | Indexing:
    """Raises UsageError."""
    file = read_file(path)
    tables = _tables(file.sheets)
    of_urls = max(filter(_lists_urls, tables), key=lambda table: len(table.rows), default=None)
    if of_urls is None:
        raise _no_pages(path, tables)
    name = path.name
    if file.is_one_table:
        beside = _tables(sheets_beside(path))
        if not any(map(_lists_urls, beside)):  # or else there is no telling which export they are of
            tables += beside
        name = f"{path.absolute().parent.name}/{name}"
    others = [table for table in tables if table is not of_urls]
    period = _period(others, name, file.saved_on, today)
    if metrics := metrics_of(*of_urls):
        read = ((url_in(row.cells[0]), metrics.of(row)) for row in of_urls.rows)
        rows = [(url, figures) for url, figures in read if url and figures]
        if rows:
            return Performance(period, rows, len(of_urls.rows) - len(rows), _total(others), _filter(others, name))
    if not _has_last_crawls(of_urls) or _OF_ANOTHER_REPORT.search(name):
        raise UsageError(
            f"{path} lists pages, but with neither their clicks nor Google's last crawls.",
            "Export the Performance report with Total clicks ticked, or one reason of the Page indexing report.",
        )
    return _indexing(of_urls, period, _reason(path, others, name))


def _tables(sheets: list[Sheet]) -> list[_Table]:
    return [_of_pages(sheet.rows) or _Table(sheet.rows[0].cells, sheet.rows[1:]) for sheet in sheets if sheet.rows]


def _of_pages(rows: list[Row]) -> _Table | None:
    """With its URLs in the first column, and without any title that a person has put above its headings."""
    urls = (
        (start, column)
        for start, row in enumerate(rows[:_MOST_TITLE_ROWS])
        for column, cell in enumerate(row.cells)
        if url_in(cell)
    )
    start, column = next(urls, (len(rows), 0))
    if 2 * start > len(rows):  # there is none, or it is the value of a filter
        return None
    turned = [Row(number, cells[column:] + cells[:column]) for number, cells in rows]
    table = _Table(turned[start - 1].cells if start else [], turned[start:])
    return table if _lists_urls(table) else None


def _lists_urls(table: _Table) -> bool:
    """A few queries are URLs too. A reason that no page has any more leaves only the headings."""
    if not table.rows:
        return table.width == 2 and table.headings[0].upper() == "URL"
    return 2 * sum(url_in(cell) is not None for cell in table.firsts) > len(table.rows)


def _has_last_crawls(table: _Table) -> bool:
    return table.width == 2 and (not table.rows or any(days_in(row.cells[1:2]) for row in table.rows))


def _of_days(tables: list[_Table]) -> _Table | None:
    for table in tables:
        if table.rows and all(cell[:1].isdigit() for cell in table.firsts) and days_in(table.firsts):
            return table
    return None


def _period(tables: list[_Table], name: str, saved_on: date, today: date) -> Period:
    """A month or a week that is under way ends in the future."""
    if table := _of_days(tables):
        days = days_in(table.firsts)
        return Period(min(*days, today), min(max(days), today), is_dated=True)
    if days := days_in(_DAY_IN_NAME.findall(name)):
        return Period(None, min(days[-1], today), is_dated=True)
    return Period(None, min(saved_on, today), is_dated=False)


def _total(tables: list[_Table]) -> int | None:
    table = _of_days(tables)
    metrics = metrics_of(*table) if table else None
    if not table or not metrics:
        return None
    return sum(figures.clicks for figures in map(metrics.of, table.rows) if figures)


def _properties(tables: list[_Table]) -> list[tuple[str, str]]:
    """The names and values in the table of filters, or of metadata."""
    for table in tables:
        if table.width == 2 and 0 < len(table.rows) <= _MOST_PROPERTIES and not _of_days([table]):
            pairs = [row.cells for row in table.rows if len(row.cells) > 1]
            if not any(value.isdigit() for _, value, *_ in pairs):  # as in a table of devices with one metric
                return [(name, capped(value, _LONGEST_PROPERTY)) for name, value, *_ in pairs]
    return []


def _filter(tables: list[_Table], name: str) -> str | None:
    if surface := _OTHER_SURFACE.search(name):
        return surface[1].replace("-", " ")
    properties = _properties(tables)
    # In compare mode a filter may be named once for each side.
    by_name = dict(properties)
    chosen = list(by_name.items())[_USUAL_FILTERS:]
    chosen += [(name, value) for name, value in properties[:1] if _OTHER_SEARCH_TYPE.match(value)]
    return capped("; ".join(f"{name}: {value}" for name, value in chosen), _LONGEST_PROPERTY) or None


def _reason(path: Path, tables: list[_Table], name: str) -> str | None:
    """The metadata names the sitemap that was chosen, and then the reason."""
    if _OF_INDEXED_PAGES.search(name):
        return None
    properties = _properties(tables)
    if not properties:
        raise UsageError(
            f"{path} lists pages of the Page indexing report, but Google's reason is only in that export's metadata.",
            "Give the whole zip, or unpack it into a folder of its own.",
        )
    reasons = [value for name, value in properties if name.lower() == "issue"]
    reasons += [value for name, value in properties[1:] if name.lower() != "sitemap"]
    return reasons[0] if reasons else None


def _indexing(table: _Table, period: Period, reason: str | None) -> Indexing:
    rows = [(url, row.cells[1] if len(row.cells) > 1 else "") for row in table.rows if (url := url_in(row.cells[0]))]
    last_crawled: dict[str, date | None] = dict.fromkeys(url for url, _ in rows)
    dated = [(url, cell) for url, cell in rows if len(days_in([cell])) == 1]
    for (url, _), day in zip(dated, days_in([cell for _, cell in dated]), strict=False):
        last_crawled[url] = day if day > _NEVER else None
    return Indexing(period, reason, last_crawled, len(table.rows) - len(rows))


def _no_pages(path: Path, tables: list[_Table]) -> UsageError:
    if not tables:
        return UsageError(
            f"{path} holds no table.", "Give an export of Search Console, or a log that is plain or gzipped."
        )
    if not any(table.rows for table in tables):
        return UsageError(f"{path} has headings, but no rows.")
    if any(metrics_of(*table) for table in tables):
        heading = f' Its first column is "{capped(tables[0].headings[0], 60)}".' if len(tables) == 1 else ""
        return UsageError(
            f"{path} has clicks, but not by page.{heading}", "Give the whole zip, or the table of pages (Pages.csv)."
        )
    return UsageError(
        f"{path} names no page.",
        "Export the Performance report. The Page indexing report gives only counts until you open one of its reasons.",
    )
