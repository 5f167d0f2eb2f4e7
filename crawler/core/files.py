"""Write files so that no reader meets half of one, and no power cut loses one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler.errors import UsageError

# In a state folder. The settings find a moved site's folder by them.
STORE_FILE = "nightmap.db"
BACKUPS = "backups"


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. `mode` is for a file that is new."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    final = path.resolve()
    temporary = final.with_name(f".{final.name}.tmp")
    try:
        with temporary.open("wb") as file:
            if final.exists():
                mode = final.stat().st_mode & 0o777
            if mode:
                os.fchmod(file.fileno(), mode)
            yield file
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(folder: Path, key: str, create: bool) -> None:
    """Refuse a folder that cannot be written, or made, before any work is done."""
    try:
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    except OSError as error:
        raise UsageError(
            f"{key}: cannot write to {folder} ({error.strerror}).", "Give this user write access, or choose another."
        ) from None


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
