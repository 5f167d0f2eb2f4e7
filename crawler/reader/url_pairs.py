"""Old URLs, each perhaps with its new one, from a file that a person made: a sitemap, a list or a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from crawler.config import Settings
from crawler.config.model import UNNAMED_SITE
from crawler.core.suggestions import REVIEW_SCORE, Band
from crawler.core.tables import Row, Sheet, read_sheets
from crawler.core.urls import origin_of, resolve, target_of
from crawler.errors import UsageError
from crawler.reader.url_list import Tell, is_sitemap, urls_of_sitemap

_STARTS_A_URL = re.compile(r"https?://|/", re.IGNORECASE)
_QUOTED = re.compile(r"""(["'])(.*)\1""")
_BEFORE_THE_TARGET = re.compile(r"(?<![\s,;|])(?:\s*+(?:[-=]+>|[→,;|])\s*+|\s++)(?=https?://|/)", re.IGNORECASE)
_STATUS_AT_THE_END = re.compile(r"[ ,;][1-5][0-9][0-9]!?\Z")
_NO_TARGET = re.compile(r"[\W\d]*|n/a|none", re.IGNORECASE)  # such as a dash, or 410
_SCORE = re.compile(r"[01]?[.,][0-9]+|[01]")
_HEADER_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_OLD_WORDS = {"old", "from", "source", "original", "legacy", "before", "previous", "alt", "alte", "von", "ancienne"}
_NEW_WORDS = {"new", "to", "target", "destination", "expected", "after", "neu", "neue", "nach", "ziel", "nouvelle"}
_ACCEPTING_BANDS = (Band.SURE, "", "ok", "yes", "accept", "accepted", "approved")


class UrlPair(NamedTuple):
    """Each address is serialised, and is a full URL or, if it was written so, a path with its query."""

    old: str
    new: str | None = None  # it alone may have a fragment
    band: str = ""  # its cell in a column of bands, in lower case
    line: int | None = None
    score: float | None = None  # from a column of that name

    @property
    def is_accepted(self) -> bool:
        """Whether its target holds. In the band `none`, the score shows if a person wrote the target or the band."""
        is_filled_in = self.band == Band.NONE and (self.score or 0) <= REVIEW_SCORE
        return self.band in _ACCEPTING_BANDS or is_filled_in


class _Columns(NamedTuple):
    old: int
    new: int | None
    band: int | None
    score: int | None


def full_url(address: str, site_url: str) -> str:
    """One of a pair's addresses, with a path taken to be on that site's origin."""
    return origin_of(site_url) + address if address.startswith("/") else address


def read_url_pairs(path: Path, settings: Settings, tell: Tell) -> list[UrlPair]:
    """In the file's order, and at least one. An old URL comes again only with another target or band.

    `tell` hears what was skipped or guessed. Raises UsageError.
    """
    if path.is_file() and is_sitemap(path):
        pairs = [UrlPair(url.partition("#")[0]) for url in urls_of_sitemap(path, settings, tell)]
    else:
        pairs = _pairs_of_table(path, tell)
    if not pairs:
        remedy = "Write an old URL or path on each line, and after it the new one, if that is known."
        raise UsageError(f"{path} holds no URL.", remedy)
    first_of_each: dict[tuple[str, str | None, str], UrlPair] = {}
    for pair in pairs:
        first_of_each.setdefault((pair.old, pair.new, pair.band), pair)
    return list(first_of_each.values())


def _pairs_of_table(path: Path, tell: Tell) -> list[UrlPair]:
    sheets = [sheet for sheet in map(_with_lines_cut, read_sheets(path)) if any(map(_has_url, sheet.rows))]
    if not sheets:
        return []
    sheet = sheets[0]
    if len(sheets) > 1:
        tell(f'{path} has {len(sheets)} sheets with URLs, and only "{sheet.name}" was read')
    if sheet.guessed_encoding and not all(cell.isascii() for row in sheet.rows for cell in row.cells if _is_url(cell)):
        tell(f"{path} is not UTF-8, and was read as {sheet.guessed_encoding}; if its URLs look wrong, save it as UTF-8")
    return list(_pairs(path, sheet.rows, _columns(path, sheet.rows, tell), tell))


def _with_lines_cut(sheet: Sheet) -> Sheet:
    """Without comments. A list that is no table may still have lines such as `/old /new 301` or `/old -> /new`."""
    rows = [Row(number, list(map(_unquoted, cells))) for number, cells in sheet.rows if not cells[0].startswith("# ")]
    rows = [row for row in rows if not row.cells[0].startswith(("#/", "#http"))]
    if any(len(row.cells) > 1 for row in rows):
        return sheet._replace(rows=rows)
    lines = [Row(number, _cut(line) if _is_url(line) else [line]) for number, [line] in rows if line[:1] != "#"]
    return sheet._replace(rows=lines)


def _cut(line: str) -> list[str]:
    cells = _BEFORE_THE_TARGET.split(line, maxsplit=1)
    if len(cells) == 1:
        return [line.rstrip(",; ")]
    return [cells[0], _STATUS_AT_THE_END.sub("", cells[1]).rstrip(",; ")]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[2] if quoted else cell


def _is_url(cell: str) -> bool:
    return _STARTS_A_URL.match(cell) is not None


def _has_url(row: Row) -> bool:
    return any(map(_is_url, row.cells))


def _columns(path: Path, rows: list[Row], tell: Tell) -> _Columns:
    """By the header's words where it has them, and otherwise from the left."""
    counts = Counter(place for row in rows for place, cell in enumerate(row.cells) if _is_url(cell))
    with_urls = sorted(counts)
    above = list(takewhile(lambda row: not _has_url(row), rows))
    header = max(reversed(above), key=lambda row: sum(map(bool, row.cells))).cells if above else []
    words = [set(map(str.lower, _HEADER_WORD.findall(cell))) for cell in header]
    named_old = [place for place, said in enumerate(words) if said & _OLD_WORDS and place in counts]
    named_new = [place for place, said in enumerate(words) if said & _NEW_WORDS and not said & _OLD_WORDS]

    old = (named_old or [place for place in with_urls if place not in named_new] or with_urls)[0]
    others = [place for place in with_urls if place != old]
    # A column of targets that all lack their slash must be refused, and not overlooked.
    plainly_new = [place for place in named_new if words[place] <= _NEW_WORDS | {"url", "path"} and place != old]
    candidates = [place for place in named_new if place in others] or plainly_new or others
    new = candidates[0] if candidates else None
    if new is not None and len(others) > 1:
        tell(f"{path} has {len(with_urls)} columns of URLs; column {old + 1} was read as old, and {new + 1} as new")
    band = words.index({"band"}) if {"band"} in words else _column_of_bands(rows, after=max(old, new or 0))
    return _Columns(old, new, band, words.index({"score"}) if {"score"} in words else None)


def _column_of_bands(rows: list[Row], after: int) -> int | None:
    """A row that awaits review must not pass for a settled one because the header was deleted."""
    bands = (Band.SURE, Band.REVIEW)
    return next(
        (place for row in rows for place, cell in enumerate(row.cells) if place > after and cell in bands), None
    )


def _pairs(path: Path, rows: list[Row], columns: _Columns, tell: Tell) -> Iterator[UrlPair]:
    is_below_header = False
    for row in rows:
        old, new, band, score = (_cell(row, place) for place in columns)
        where = f"{path}:{row.number}"
        if _is_url(old) or _is_url(new):
            is_below_header = True
            target = None if not _is_url(new) and _NO_TARGET.fullmatch(new) else _address(new, where)
            if not unicodedata.is_normalized("NFC", f"{old} {new}"):  # to a server the two forms are different URLs
                tell(f"{where} has an accent as a character of its own, as macOS writes it, and was kept so")
            if old:
                yield UrlPair(_address(old, where).partition("#")[0], target, band.lower(), row.number, _score(score))
            else:
                tell(f"skipped {where}: it has no old URL")
        elif old and (is_below_header or "/" in old):  # or else it is a title or a header
            tell(f'skipped {where}: "{old[:80]}" is neither a path nor a full http or https URL')


def _cell(row: Row, place: int | None) -> str:
    return row.cells[place] if place is not None and place < len(row.cells) else ""


def _score(text: str) -> float | None:
    return float(text.replace(",", ".")) if _SCORE.fullmatch(text) else None


def _address(text: str, where: str) -> str:
    if "\n" in text:
        raise UsageError(f"{where}: a cell of URLs has several lines.", "Look for a quote that is not closed.")
    url = resolve(UNNAMED_SITE, full_url(text, UNNAMED_SITE)) if _is_url(text) else None
    if not url:
        remedy = "Start it with / or https://, or leave the cell empty."
        raise UsageError(f'{where}: "{text[:80]}" is neither a path nor a full URL.', remedy)
    return target_of(url) if text.startswith("/") else url
