"""Folders under the system's temporary directory: cached inputs, and scratch space for one run."""

import getpass
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    folder = Path(tempfile.gettempdir(), f"nightmap-bench-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=root()) as name:
        yield Path(name)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder of this name, filled on first use. It appears whole or not at all."""
    folder = root() / name
    if not folder.exists():
        with scratch() as temporary:
            draft = temporary / name
            draft.mkdir()
            fill(draft)
            if not folder.exists():  # another benchmark may have been faster
                shutil.move(draft, folder)
    return folder
