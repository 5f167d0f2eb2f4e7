"""Import access logs and exports of Search Console. A file that fails costs only that file."""

import glob
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from crawler.config import Settings
from crawler.errors import NightmapError, UsageError
from crawler.imports.dispatch import FileKind, kind_of
from crawler.imports.logs.job import LogImporter
from crawler.imports.logs.lines import RefusedLogError
from crawler.imports.logs.tally import LogTally
from crawler.imports.search_console.job import ImportedExport, import_export
from crawler.store.db import Store, locked, opened
from crawler.store.faults import Setback, attempt

_WARNINGS_A_NIGHT = 10


@dataclass
class Imported:
    logs: dict[Path, LogTally] = field(default_factory=dict)
    exports: dict[Path, ImportedExport] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)  # one for each file that could not be used
    warnings: list[str] = field(default_factory=list)

    @property
    def nightly_warnings(self) -> list[str]:
        """A CDN writes thousands of files, which may all have the same fault."""
        texts = self.refusals + self.warnings
        if len(texts) <= _WARNINGS_A_NIGHT:
            return texts
        return [*texts[:_WARNINGS_A_NIGHT], f"The import had {len(texts) - _WARNINGS_A_NIGHT:,} more warnings."]


def import_files(settings: Settings, paths: Sequence[Path]) -> Imported:
    """Read these files in full or, with none, what is new in import.files. It makes the store if there is none."""
    if not paths and not settings.imports.files:
        raise UsageError("There is nothing to import.", "Name some files, or set import.files.")
    with locked(settings.state_dir), opened(settings.state_dir, create=True, has_lock=True) as db:
        importer = _Importer(db, settings)
        return importer.read(paths, only_news=False) if paths else importer.read_configured()


def import_for_night(db: Store, settings: Settings) -> Imported | Setback:
    return attempt("The import failed", _Importer(db, settings).read_configured)


class _Importer:
    def __init__(self, db: Store, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._imported = Imported()

    def read_configured(self) -> Imported:
        paths = []
        for pattern in self._settings.imports.files:
            names = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207  (the pattern is absolute)
            files = [path for path in map(Path, names) if not path.is_dir()]
            if not files:
                self._imported.refusals.append(f"import.files: no file that this user can see matches {pattern}.")
            paths += files
        return self.read(paths, only_news=True)

    def read(self, paths: Sequence[Path], only_news: bool) -> Imported:
        refusals = self._imported.refusals
        for path in dict.fromkeys(paths):
            try:
                self._read_file(path, only_news)
            except OSError as error:
                refusals.append(f"Cannot read {path}: {error.strerror or error}.")
            except RefusedLogError as error:
                refusals.append(f"Cannot import {path}: {error}.")
            except NightmapError as error:
                refusals.append(str(error))
        return self._imported

    def _read_file(self, path: Path, only_news: bool) -> None:
        imported = self._imported
        if not stat.S_ISREG(path.stat().st_mode):
            raise UsageError(f"Cannot import {path}: it is a folder, a pipe or a device.", "Name a file.")
        match kind_of(path):
            case FileKind.LOG:
                imported.logs[path] = self._logs.read(path, only_news)
                imported.warnings += imported.logs[path].warnings
            case FileKind.SEARCH_CONSOLE:
                imported.exports[path] = import_export(self._db, self._settings.as_site(), path, time.time())
                imported.warnings += [f"{path}: {note}" for note in imported.exports[path].notes]

    @cached_property
    def _logs(self) -> LogImporter:
        """No list of addresses is fetched until there is a log."""
        logs = LogImporter(self._db, self._settings)
        self._imported.warnings += logs.warnings
        return logs
