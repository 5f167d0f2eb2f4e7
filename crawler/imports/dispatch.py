"""Tell an access log from an export of Search Console, by its content."""

import codecs
import re
from enum import Enum, auto
from pathlib import Path

_HEAD_BYTES = 8192
_ZIP = b"PK"
_GZIP = b"\x1f\x8b"
_REQUEST = re.compile(r' HTTP/\d|^#Fields:|^\{"', re.MULTILINE)
_HEADINGS = re.compile(r"[^\n,;\t{#]+[,;\t]|sep=")


class FileKind(Enum):
    LOG = auto()
    SEARCH_CONSOLE = auto()


def kind_of(path: Path) -> FileKind:
    """An export is a zip, as an .xlsx is too, or a table with headings. The reader of logs explains anything else."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_ZIP):
        return FileKind.SEARCH_CONSOLE
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = head.decode("utf-16" if is_wide else "utf-8-sig", errors="replace").lstrip(" \r\n\t,;")
    if head.startswith(_GZIP) or _REQUEST.search(text) or not _HEADINGS.match(text):
        return FileKind.LOG
    return FileKind.SEARCH_CONSOLE
