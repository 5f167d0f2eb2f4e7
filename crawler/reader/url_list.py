"""The URLs in a file that a person made: a sitemap, a list, or one column of a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from crawler.config import Settings
from crawler.core.tables import Row, Sheet, is_html, read_sheets
from crawler.core.urls import is_web, resolve
from crawler.errors import UsageError
from crawler.reader.sitemap import Problem
from crawler.reader.walk import NoSitemapError, Reader

Tell = Callable[[str], None]

_STARTS_XML_OR_GZIP = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<|\x1f\x8b")
_STARTS_A_URL = re.compile(r"""["']?(?:https?://|/)""", re.IGNORECASE)
_NUMBER_BEFORE = re.compile(r"\A[0-9]+[.:)]? +(?=https?://|/)", re.IGNORECASE)
_NUMBER_AFTER = re.compile(r" [0-9][0-9.,:TZ+-]*+(?: |\Z)")  # a status, a count or a date
_URL_HEADER = re.compile(r"(?:page |full )?(?:urls?|address|loc|pages?)", re.IGNORECASE)


def read_url_list(path: Path, settings: Settings, tell: Tell) -> list[str]:
    """In the file's order, each once. Paths are taken to be the site's. `tell` hears what was skipped or guessed."""
    if is_sitemap(path):
        return urls_of_sitemap(path, settings, tell)
    for sheet in read_sheets(path):
        if rows := _without_numbers(sheet.rows):
            tell(f"{path} has a number beside each URL, which was left out; write a space within a URL as %20")
            sheet = sheet._replace(rows=rows)
        columns = _url_columns(sheet.rows)
        if columns:
            return _urls_of_sheet(path, sheet, columns, settings.site.url, tell)
    return []


def is_sitemap(path: Path) -> bool:
    """What is no plain file, such as a pipe, can be read only once, and is left to the reader of sitemaps."""
    if not path.is_file():
        return True
    try:
        with path.open("rb") as file:
            head = file.read(4_096)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    return _STARTS_XML_OR_GZIP.match(head) is not None and not is_html(head)


def urls_of_sitemap(path: Path, settings: Settings, tell: Tell) -> list[str]:
    def on_problem(problem: Problem) -> None:
        if not problem.is_one_entry:  # a job on half the list could pass where the whole would fail
            raise UsageError(f"{problem}.")
        tell(f"skipped {problem}")

    try:
        with Reader(path, settings, on_problem=on_problem) as reader:
            reader.base = settings.site.url
            return [url for entry in reader.entries() if (url := resolve(entry.loc, ""))]
    except NoSitemapError:
        return []


def _without_numbers(rows: list[Row]) -> list[Row] | None:
    """For lines such as `URL 200` or `12 URL`. A URL may hold a space, so it takes a number beside every one."""
    if any(len(row.cells) > 1 for row in rows):
        return None
    cut = []
    for number, [line] in rows:
        if "/" not in line or line.startswith("#"):
            continue
        url = _NUMBER_AFTER.split(_NUMBER_BEFORE.sub("", line), maxsplit=1)[0].rstrip()
        if url == line:
            return None
        cut.append(Row(number, [url]))
    return cut


def _url_columns(rows: list[Row]) -> list[int]:
    """The places of the columns that hold URLs. The likeliest is first: one that is named so, or else the leftmost."""
    counts = Counter(place for row in rows for place, cell in enumerate(row.cells) if _STARTS_A_URL.match(cell))
    most = max(counts.values(), default=0)
    columns = sorted(place for place, count in counts.items() if 2 * count > most)
    named = {place for row in rows[:10] for place, cell in enumerate(row.cells) if _URL_HEADER.fullmatch(cell)}
    return sorted(columns, key=lambda place: place not in named)


def _urls_of_sheet(path: Path, sheet: Sheet, columns: list[int], base: str | None, tell: Tell) -> list[str]:
    column = columns[0]
    if len(columns) > 1:
        tell(f"{path} has {len(columns)} columns of URLs, and column {column + 1} was read")
    urls: dict[str, None] = {}
    is_guessed = False
    for number, cells in sheet.rows:
        text = cells[column].strip("\"',; ") if column < len(cells) else ""
        if not text or text.startswith("#"):
            continue
        if "\n" in text:
            raise UsageError(
                f"{path}:{number}: a cell of URLs has several lines.", "Look for a quote that is not closed."
            )
        url = resolve(base or text, text) if _STARTS_A_URL.match(text) else None
        if url and is_web(url):
            urls[url] = None
            if not unicodedata.is_normalized("NFC", text):  # to a server the two forms are different URLs
                tell(f"{path}:{number} has an accent as a character of its own, as macOS writes it, and was kept so")
            is_guessed = is_guessed or bool(sheet.guessed_encoding and not text.isascii())
        elif urls or "/" in text:  # or else it is a title or a header
            tell(f'skipped {path}:{number}: "{text[:80]}" is not a full http or https URL')
    if is_guessed:
        tell(f"{path} is not UTF-8, and was read as {sheet.guessed_encoding}; if its URLs look wrong, save it as UTF-8")
    return list(urls)
