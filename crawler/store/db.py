"""Open a site's store, under its lock."""

import fcntl
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import filelock

from crawler.core.files import BACKUPS, STORE_FILE, check_writable
from crawler.core.owners import hand_back, usual_owner
from crawler.core.urls import normal_form, rfc3986
from crawler.errors import LockedError, UsageError
from crawler.store import migrations
from crawler.store.faults import DamagedStoreError, explained
from crawler.store.migrations import FORMAT_VERSION

Store = sqlite3.Connection  # other packages only hand it to the readers and writers in this one

OLDEST_SQLITE = (3, 34, 0)  # what RHEL 9 and Debian 11 ship; no statement may need a later one
FILE_NAME = STORE_FILE
STAGED = "staged"
# In WAL mode a kill loses nothing that was committed, and a power cut loses only the last commits.
PRAGMAS = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -24000; PRAGMA journal_size_limit = 33554432;"
_MAX_VARIABLES = 32_000
_LOCK_WAIT_SECONDS = 0.2  # enough to outlast `is_locked`


def check_sqlite() -> None:
    """Refuse a library that would fail halfway through a job. Call it before any request is made or file written."""
    found, needed = sqlite3.sqlite_version, ".".join(map(str, OLDEST_SQLITE))
    remedy = "Upgrade the system's SQLite, or use a Python that brings its own, as uv's and conda's do."
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise UsageError(f"This Python uses SQLite {found}, and nightmap needs {needed} or newer.", remedy)
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("SELECT json_array()")  # before 3.38, a build has the JSON functions only if it asks for them
        except sqlite3.OperationalError:
            raise UsageError(
                f"This Python uses SQLite {found} without its JSON functions, "
                f"and nightmap needs {needed} or newer with them.",
                remedy,
            ) from None


@contextmanager
def locked(state_dir: Path) -> Iterator[None]:
    """The system drops the lock when its holder dies, so a killed run never blocks the next."""
    owner = usual_owner(state_dir)
    check_writable(state_dir, "site.state_dir", create=True, owner=owner)
    for path in (state_dir / name for name in ("lock", FILE_NAME, BACKUPS, STAGED)):
        if path.exists() and not os.access(path, os.W_OK):
            raise UsageError(
                f"site.state_dir: this user cannot write {path}; another user may have run nightmap here.",
                f"Give the whole of {state_dir} to this user, with chown -R.",
            )
    lock = filelock.FileLock(state_dir / "lock", timeout=_LOCK_WAIT_SECONDS)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise LockedError(f"Another nightmap run is using {state_dir}.", "Try again when it has ended.") from None
    try:
        hand_back(state_dir, owner)  # the lock itself, in case of a kill
        yield
    finally:
        hand_back(state_dir, owner)
        lock.release()


def is_locked(state_dir: Path) -> bool:
    """Whether a job is under way."""
    with suppress(OSError), (state_dir / "lock").open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def require(state_dir: Path) -> None:
    if not (state_dir / FILE_NAME).is_file():
        raise UsageError(f"There is no store in {state_dir}.", "Run `nightmap run` first, or point --state at one.")


@contextmanager
def opened(state_dir: Path, create: bool = False, has_lock: bool = False) -> Iterator[Store]:
    """A connection that commits each statement unless it is inside `transaction`.

    A store of an earlier format is migrated first. That takes the lock, unless the caller has it.
    """
    check_sqlite()
    path = state_dir / FILE_NAME
    if not create:
        require(state_dir)
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            db.create_function("as_loc", 1, rfc3986, deterministic=True)
            db.create_function("as_normal", 1, normal_form, deterministic=True)
            db.create_function("from_hex", 1, bytes.fromhex, deterministic=True)
            _check_format(db, path, create)
            db.executescript(PRAGMAS)
            if migrations.version_of(db) < FORMAT_VERSION:
                with nullcontext() if has_lock else locked(state_dir):
                    migrations.migrate(db)
            db.row_factory = sqlite3.Row
            yield db
    except sqlite3.Error as error:
        raise explained(error, state_dir) from error
    except (ValueError, LookupError, TypeError) as error:  # damaged pages can also come back as nonsense
        if _is_sound(path):
            raise
        raise DamagedStoreError(f"The store in {state_dir} is damaged.") from error


def copy_store(state_dir: Path, to_dir: Path) -> None:
    """As it is at one moment, whatever a run writes meanwhile. The original is not locked, written or migrated."""
    require(state_dir)
    try:
        with (
            closing(sqlite3.connect(state_dir / FILE_NAME, timeout=30)) as original,
            closing(sqlite3.connect(to_dir / FILE_NAME)) as copy,
        ):
            original.execute("PRAGMA query_only = ON")
            _check_format(original, state_dir / FILE_NAME, create=False)
            original.backup(copy)
    except sqlite3.Error as error:
        raise explained(error, state_dir) from error


def _is_sound(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as db:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    return False


def _check_format(db: sqlite3.Connection, path: Path, create: bool) -> None:
    version = migrations.version_of(db)
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{path} was written by a newer nightmap (store format {version}; this one reads {FORMAT_VERSION}).",
            "Upgrade nightmap. The store was not touched.",
        )
    if version:
        return
    if any(path.parent.glob(f"{BACKUPS}/*")) and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise DamagedStoreError(
            f"The store in {path.parent} is damaged: it is empty or missing, though it has backups."
        )
    if db.execute("SELECT 1 FROM sqlite_master").fetchone() or not create:
        raise UsageError(f"{path} is not a nightmap store.", "Move it away, or choose another site.state_dir.")
    migrations.create(db)


def set_aside(state_dir: Path) -> Path:
    """Move a damaged store and its backups out of the way, and say where to."""
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("damaged-%Y%m%d-"), dir=state_dir))
    for name in (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", FILE_NAME, BACKUPS):
        if (state_dir / name).exists():
            (state_dir / name).rename(aside / name)
    return aside


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def snapshot(db: Store) -> Iterator[None]:
    """One view of the store throughout, whatever a run writes meanwhile."""
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


def inserts(head: str, rows: Iterable[Sequence[object]], fixed: str = "") -> Iterator[tuple[str, list[object]]]:
    """Statements that insert many rows at once. `fixed` is SQL for leading columns that all rows share.

    `executemany` takes the interpreter lock again for each row, and so starves beside a busy event loop. Statements
    hold a power of two of rows, so that a few prepared ones serve every batch.
    """
    remaining = iter(rows)
    while batch := list(islice(remaining, 512)):
        width = len(batch[0])
        while batch:
            most = min(len(batch), _MAX_VARIABLES // width)
            count = 2 ** (most.bit_length() - 1)
            yield _statement(head, fixed, width, count), list(chain.from_iterable(batch[:count]))
            del batch[:count]


@lru_cache(maxsize=256)
def _statement(head: str, fixed: str, width: int, count: int) -> str:
    return f"{head} VALUES " + ",".join([f"({fixed}{','.join('?' * width)})"] * count)


def insert(db: sqlite3.Connection, head: str, rows: Iterable[Sequence[object]]) -> None:
    for sql, values in inserts(head, rows):
        db.execute(sql, values)


def tuples(db: sqlite3.Connection, sql: str, values: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
    """A query whose rows are plain tuples, for long scans."""
    cursor = db.cursor()
    cursor.row_factory = None
    return cursor.execute(sql, values)
