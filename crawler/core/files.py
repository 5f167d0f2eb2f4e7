"""Write files so that no reader meets half of one, and no power cut loses one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler.core.owners import Owner, give, keep_owner, make_folder
from crawler.errors import UsageError

# In a state folder. The settings find a moved site's folder by them.
STORE_FILE = "nightmap.db"
BACKUPS = "backups"


@contextmanager
def replacing(path: Path, mode: int | None = None, owner: Owner | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. `mode` and `owner` are for a file that is new."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    final = path.resolve()
    temporary = final.with_name(f".{final.name}.tmp")
    try:
        temporary.unlink(missing_ok=True)  # another user's killed run may have left it
        with temporary.open("xb") as file:
            if final.exists():
                replaced = final.stat()
                keep_owner(file.fileno(), replaced)
                mode = replaced.st_mode & 0o777
            elif not path.is_symlink():  # which could lead anywhere
                give(file.fileno(), owner)
            if mode:
                os.fchmod(file.fileno(), mode)
            yield file
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(folder: Path, key: str, create: bool, owner: Owner | None = None) -> None:
    """Refuse a folder that cannot be written, or made, before any work is done."""
    try:
        if create:
            make_folder(folder, owner)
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
