"""Rows of cells from a table as people save it: text, CSV with any delimiter and encoding, HTML, or a workbook."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.errors import UsageError, import_extra

MAX_BYTES = 256 << 20  # of a file, and of a workbook once it is unpacked
MAX_CELLS = 20_000_000  # of a sheet, empty ones included

_ZIP = b"PK\x03\x04"  # .xlsx and .ods
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SHEET_EXTENT = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]+)([0-9]+)"')
_DELIMITERS = "\t;,|"  # of two that fit equally well, the first is the less likely inside a cell
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)  # Excel's hint, on the first line
_STARTS_HTML = re.compile(r"\s*<(?:!doctype html|html|head|meta|style|body|div|table)[\s>]", re.IGNORECASE)
_HYPERLINK = re.compile(r'=\s*HYPERLINK\(\s*"([^"]*)"', re.IGNORECASE)
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"  # they come along with pasted text
_BLANKS = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))
_SAMPLE_ROWS = 200
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}")
_CODE_PAGES = ["cp1252", "cp1251", "cp1250", "cp932", "gb18030", "cp949", "cp950"]


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]  # without the space around them


class Sheet(NamedTuple):
    name: str  # of the sheet, or else of the file
    rows: list[Row]  # those that are not empty, with any title and header
    guessed_encoding: str | None = None  # of text that is not Unicode


def read_sheets(path: Path) -> list[Sheet]:
    """A text file is one sheet. The content decides the format. Raises UsageError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    return sheets_in(data, path)


def sheets_in(data: bytes, path: Path) -> list[Sheet]:
    """Of a file that has been read already, such as a member of an archive."""
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _sheets(path, data)
    text, guessed_encoding = _decoded(data)
    if _STARTS_HTML.match(text):
        return [Sheet(path.name, _html_rows(table), guessed_encoding) for table in LexborHTMLParser(text).css("table")]
    try:
        return [Sheet(path.name, _rows(text, is_csv=path.suffix.lower() == ".csv"), guessed_encoding)]
    except csv.Error as error:
        raise UsageError(
            f"{path} cannot be read as a table: {error}.", "Look for a quote that is not closed."
        ) from None


def is_html(head: bytes) -> bool:
    """Many programs export an HTML table, and name it .xls."""
    return _STARTS_HTML.match(head.decode(json.detect_encoding(head), "ignore")) is not None


def _html_rows(table: LexborNode) -> list[Row]:
    lines = (line for part in table.iter() for line in part.iter() if line.tag == "tr")
    rows = (Row(number, list(map(_html_cell, line.iter()))) for number, line in enumerate(lines, 1))
    return [row for row in rows if any(row.cells)]


def _html_cell(cell: LexborNode) -> str:
    """A link's text may be a title, or its address cut short."""
    link = cell.css_first('a[href^="http"]')
    return _tidy((link.attributes["href"] or "") if link else cell.text())


def _tidy(cell: str) -> str:
    cell = cell.strip(_BLANKS)
    link = _HYPERLINK.match(cell)
    return link[1].strip(_BLANKS) if link else cell


def _decoded(data: bytes) -> tuple[str, str | None]:
    try:
        return data.decode(json.detect_encoding(data)), None
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

    # A few accents are too little for statistics, which take "über" for Chinese.
    match = from_bytes(data, cp_isolation=_CODE_PAGES).best() if _NOT_WESTERN.search(data) else None
    encoding = match.encoding if match else "cp1252"
    return data.decode(encoding, "replace"), encoding


def _rows(text: str, is_csv: bool) -> list[Row]:
    if declared := _DECLARED_DELIMITER.match(text):
        rows = _split(text[declared.end() :], declared[1])
    else:
        rows = _split(text, max(_DELIMITERS, key=lambda delimiter: _fit(text[:200_000], delimiter, is_csv)))
    if rows and "\n" in rows[-1].cells[-1] and not text.rstrip(_DELIMITERS + " \r\n").endswith('"'):
        raise csv.Error("a cell runs on to the end of the file")
    return rows


def _split(text: str, delimiter: str, most_rows: int | None = None) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = (Row(reader.line_num, [_tidy(cell) for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row.cells)), most_rows))


def _fit(text: str, delimiter: str, is_csv: bool) -> int:
    """How many of the first rows it cuts to one width. 0 if it is more likely a part of the values, such as URLs."""
    try:
        rows = [row.cells for row in _split(text, delimiter, _SAMPLE_ROWS) if not row.cells[0].startswith("#")]
    except csv.Error:
        return 0
    cut = [cells for cells in rows if len(cells) > 1]
    if not cut:
        return 0
    [(width, alike)] = Counter(map(len, cut)).most_common(1)
    is_header = len(cut[0]) >= width and "/" not in cut[0][0]
    ends_a_value = re.search(rf'{re.escape(delimiter)}(?:[ "/]|https?://)', text) is not None
    rows_with_addresses = [cells for cells in rows if any("/" in cell for cell in cells)]
    cuts_them_all = all(len(cells) > 1 for cells in rows_with_addresses)
    cuts_most = 2 * sum(len(cells) > 1 for cells in rows_with_addresses) >= len(rows_with_addresses)
    is_delimiter = delimiter == "\t" or (is_header and cuts_most) or (cuts_them_all and (is_csv or ends_a_value))
    return alike if is_delimiter else 0


def _sheets(path: Path, data: bytes) -> list[Sheet]:
    calamine = import_extra("python_calamine", "xlsx")
    try:
        if data.startswith(_ZIP) and _is_too_large(data):
            limits = f"{MAX_BYTES:,} bytes unpacked, or {MAX_CELLS:,} cells in a sheet"
            raise UsageError(f"{path} is over the limit of {limits}.", "Save only the columns that are needed.")
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{path} cannot be read as a workbook: {error}.", "Save it as .xlsx or as CSV.") from None
    return [Sheet(name, _sheet_rows(values)) for name, values in sheets.items()]


def _is_too_large(data: bytes) -> bool:
    """The library takes room for every cell up to a sheet's farthest one."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            return True
        for name in archive.namelist():
            with archive.open(name) as member:
                extent = _SHEET_EXTENT.search(member.read(4_096))
            if extent and _column_number(extent[1]) * int(extent[2]) > MAX_CELLS:
                return True
    return False


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_rows(values: list[list[object]]) -> list[Row]:
    rows = (Row(number, [_cell_text(value) for value in cells]) for number, cells in enumerate(values, 1))
    return [row for row in rows if any(row.cells)]


def _cell_text(value: object) -> str:
    """A workbook holds 301 as 301.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else _tidy(str(value))
