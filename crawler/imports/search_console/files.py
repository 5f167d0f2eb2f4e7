"""The tables of an export: the members of its zip, the sheets of its workbook, or a CSV and those unpacked with it."""

import io
import zipfile
import zlib
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.core.tables import Sheet, sheets_in
from crawler.errors import UsageError

# An export has 1,000 rows in each of seven tables, and takes under 1 MB. There is room for rows from the API.
MAX_BYTES = 16 << 20  # packed or unpacked
MAX_LINES = 200_000
MAX_CELLS = 1_000_000
MAX_MEMBERS = 100

_ZIP = b"PK"
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}  # of .xlsx and .ods
_MOST_TABLES = 12  # of one export
_UNPACKED_WITHIN_SECONDS = 60
_EXPORT_AGAIN = "Give the file as Search Console exported it."


class ExportFile(NamedTuple):
    sheets: list[Sheet]
    saved_on: date
    is_one_table: bool = False


def read_file(path: Path) -> ExportFile:
    """Raises UsageError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        saved_on = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    if not data.startswith(_ZIP):
        return ExportFile(_sheets_of_texts(path, {path: data}), saved_on, is_one_table=True)
    members = _unpacked(path, data)
    if _PARTS_OF_WORKBOOKS & members.keys():
        return ExportFile(sheets_in(data, path), saved_on)
    tables = {path / name: text for name, text in members.items() if _is_table(Path(name))}
    return ExportFile(_sheets_of_texts(path, tables), saved_on)


def sheets_beside(path: Path) -> list[Sheet]:
    """Those of the other CSV files in a folder, if they are few and were saved together with this one."""
    sheets = []
    with suppress(OSError):
        others = [other for other in sorted(path.parent.iterdir()) if _is_table(other) and other != path]
        if len(others) >= _MOST_TABLES:
            return []
        for other in others:
            if other.is_file() and abs(other.stat().st_mtime - path.stat().st_mtime) <= _UNPACKED_WITHIN_SECONDS:
                with suppress(UsageError):  # no one asked for this file, so its faults are not told
                    file = read_file(other)
                    sheets += file.sheets if file.is_one_table else []
    return sheets


def _is_table(path: Path) -> bool:
    """macOS adds a hidden twin of each file."""
    return path.suffix.lower() == ".csv" and not path.name.startswith("._")


def _unpacked(path: Path, data: bytes) -> dict[str, bytes]:
    """No member is inflated past the size that it declares, and one that understates it fails its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_BYTES:
                raise _too_large(path)
            return {member.filename: _inflated(archive, member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as a zip: {error}.", "Download it again.") from None


def _inflated(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others inflate without a bound
        raise zipfile.BadZipFile("it is not packed with deflate")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _sheets_of_texts(path: Path, texts: dict[Path, bytes]) -> list[Sheet]:
    lines = sum(max(map(text.count, b"\r\n")) for text in texts.values())
    cells = sum(max(map(text.count, b",;\t|")) for text in texts.values())
    if lines > MAX_LINES or cells > MAX_CELLS:
        raise _too_large(path)
    if any(text.startswith(_ZIP + b"\x03\x04") for text in texts.values()):
        raise UsageError(f"{path} holds another zip.", _EXPORT_AGAIN)
    return [sheet for name, text in texts.items() for sheet in sheets_in(text, name)]


def _too_large(path: Path) -> UsageError:
    limits = f"{MAX_BYTES >> 20} MB unpacked, {MAX_LINES:,} lines, {MAX_CELLS:,} cells and {MAX_MEMBERS} files"
    return UsageError(f"{path} is too large for an export of Search Console: the limits are {limits}.", _EXPORT_AGAIN)
