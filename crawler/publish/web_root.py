"""The place where files are published."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from crawler.config import Settings
from crawler.config.model import UNNAMED_SITE
from crawler.core.files import check_writable
from crawler.core.owners import Owner, give, keep_owner, make_folder, usual_owner
from crawler.errors import UsageError
from crawler.sitemap.stream import MAX_READ_BYTES


class WebRoot(Protocol):
    """Every method raises OSError when the place fails."""

    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""

    def prepare(self, name: str, data: bytes) -> None:
        """Do all that can fail before a file is replaced, with no effect that a reader could see."""

    def commit(self, name: str) -> None:
        """Put a prepared file in place, in one step."""

    def discard(self, names: Iterable[str]) -> None:
        """Forget whatever was prepared and not committed."""

    def remove(self, name: str) -> None: ...


def open_web_root(settings: Settings) -> WebRoot:
    if settings.site.folder and settings.site.url == UNNAMED_SITE:
        raise UsageError("A folder's pages need a public address to be listed under.", "Give --public-url.")
    if "://" in settings.publish.dir.removeprefix("file://"):
        from crawler.publish.bucket import BucketFolder

        (bucket := BucketFolder(settings.publish.dir, settings.publish.storage_options)).check()
        return bucket
    path = Path(settings.publish.dir.removeprefix("file://"))
    if settings.state_dir.resolve().is_relative_to(path.resolve()):
        raise UsageError(
            f"site.state_dir: {settings.state_dir} is inside publish.dir, where anyone could download it.",
            "Set site.state_dir (--state) to a folder outside the web root.",
        )
    check_writable(path, "publish.dir", create=False)
    return LocalFolder(path, usual_owner(settings.state_dir))


class LocalFolder:
    def __init__(self, path: Path, owner: Owner | None = None) -> None:
        self._path = path
        self._owner = owner  # of what is new

    def __str__(self) -> str:
        return str(self._path)

    def read(self, name: str) -> bytes | None:
        try:
            with (self._path / name).open("rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, MAX_READ_BYTES) + 1)
        except FileNotFoundError:
            return None

    def prepare(self, name: str, data: bytes) -> None:
        for folder in reversed((self._path, *self._path.parents)):
            if not folder.exists():
                make_folder(folder, self._owner)
                folder.chmod(stat.S_IMODE(folder.stat().st_mode) | 0o755)  # whatever cron's umask is
        final, temporary = self._paths(name)
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            old = final.stat() if final.exists() else None
            if old:
                keep_owner(file.fileno(), old)
            elif not (self._path / name).is_symlink():  # which could lead anywhere
                give(file.fileno(), self._owner)
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode) if old else 0o644)
            os.fsync(file.fileno())

    def commit(self, name: str) -> None:
        final, temporary = self._paths(name)
        temporary.replace(final)
        folder = os.open(final.parent, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems cannot
                os.fsync(folder)  # so that after a power cut, too, no index names a part that is not there
        finally:
            os.close(folder)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                self._paths(name)[1].unlink()

    def remove(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)

    def _paths(self, name: str) -> tuple[Path, Path]:
        final = (self._path / name).resolve()  # a symbolic link stays one
        return final, final.with_name(f".{final.name}.nightmap-tmp")
