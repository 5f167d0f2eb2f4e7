"""Write a file so that no reader meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    final = path.resolve()
    temporary = final.with_name(f".{final.name}.tmp")
    try:
        with temporary.open("wb") as file:
            if mode := (final.stat().st_mode & 0o777 if final.exists() else mode):
                os.fchmod(file.fileno(), mode)
            yield file
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
