"""Faults of the store and the disk, as an operator should hear of them."""

import sqlite3
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from crawler.errors import NightmapError

T = TypeVar("T")

StoreError = sqlite3.Error


class DamagedStoreError(NightmapError):
    pass


@dataclass(frozen=True)
class Setback:
    """The failure of a step that must be heard of, and must not stop the job."""

    text: str


def attempt(failure: str, step: Callable[[], T]) -> T | Setback:
    """The step's result or, if it raises, the words `failure` with the cause. Only a damaged store stops the job."""
    try:
        return step()
    except (OSError, NightmapError, StoreError) as error:
        if _is_damage(error):
            raise
        return Setback(f"{failure}: {str(error).rstrip('.')}.")
    except Exception as error:
        return Setback(f"{failure}, through a bug in nightmap:\n{''.join(traceback.format_exception(error))}")


def explained(error: Exception, state_dir: Path) -> Exception:
    """The operator's view of a fault in a file or the disk. Any other error stays as it is."""
    if isinstance(error, OSError):
        where = error.filename or f"a file in {state_dir}"
        return NightmapError(f"Cannot use {where}: {error.strerror or error}.", "Check the free space and the owner.")
    if _is_damage(error):
        return DamagedStoreError(f"The store in {state_dir} is damaged ({error}).")
    code = _primary_code(error)
    if code == sqlite3.SQLITE_READONLY:
        return NightmapError(
            f"Even to read the store, this user must be able to write in {state_dir}.", "Run as its owner."
        )
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return NightmapError(
            f"Cannot write in {state_dir}: {error}.",
            "Free some disk space, or check the folder's owner, and run again.",
        )
    if code == sqlite3.SQLITE_BUSY:
        return NightmapError(f"Another program is writing to the store in {state_dir}.", "Close it, and run again.")
    return error


def _is_damage(error: Exception) -> bool:
    return _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _primary_code(error: Exception) -> int:
    """SQLite keeps the detail of an error in the higher bytes of its code."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
