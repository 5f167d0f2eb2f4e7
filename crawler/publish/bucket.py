"""A web root in an object store, or anywhere else that fsspec reaches."""

import mimetypes
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from crawler.core.urls import without_credentials
from crawler.errors import NightmapError, UsageError, import_extra
from crawler.publish.s3 import S3Objects, Upload
from crawler.sitemap.stream import MAX_READ_BYTES

_CONTENT_TYPES = {"gz": "application/gzip", "xml": "application/xml", "txt": "text/plain; charset=utf-8"}
_TYPE_ARGUMENT = {"gs": "content_type", "gcs": "content_type"}
_PUT_IS_ATOMIC = (*_TYPE_ARGUMENT, "az", "abfs", "memory")
_S3_SCHEMES = ("s3", "s3a")
# A stranger's request: no credentials, and none of the owner's headers, which may hold an encryption key.
_UNSIGNED = {"anon": True, "requester_pays": False, "s3_additional_kwargs": None}


class BucketFolder:
    """What was read or prepared waits in a temporary file, so each object is fetched at most once a run."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        self._url, self._scheme = without_credentials(url).rstrip("/"), url.partition(":")[0].lower()
        if self._scheme in ("http", "https"):
            raise UsageError(
                "publish.dir: it must be a folder or a bucket.", "The address it is served at is publish.url."
            )
        fsspec = import_extra("fsspec", "s3")
        if self._scheme in _S3_SCHEMES:
            import_extra("s3fs", "s3")
        try:
            self._files, path = fsspec.core.url_to_fs(url, skip_instance_cache=True, **options)
        except (ValueError, ImportError, TypeError, OSError) as error:
            raise UsageError(f"publish.dir: {self._url} cannot be used: {without_credentials(str(error))}.") from None
        self._path = path.rstrip("/")
        self._s3: S3Objects | None = None
        if self._scheme in _S3_SCHEMES:
            open_unsigned = partial(fsspec.filesystem, "s3", skip_instance_cache=True, **(options | _UNSIGNED))
            self._s3 = S3Objects(self._files, open_unsigned, self._path)
        self._uploads: dict[str, Upload] = {}
        self._spool: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._known: dict[str, tuple[int, int] | None] = {}
        self._prepared: dict[str, tuple[int, int]] = {}

    def __str__(self) -> str:
        return self._url

    def check(self) -> None:
        """Refuse, before the crawl, a bucket that does not exist or may not be read. Nothing is written."""
        try:
            with self._as_os_error():
                if self._s3:
                    self._s3.check()
        except (FileNotFoundError, PermissionError) as error:
            raise UsageError(
                f"publish.dir: cannot list {self._url}: {error}.", "Check its name and credentials."
            ) from None
        except OSError as error:
            raise NightmapError(f"publish.dir: {self._url} cannot be reached: {error.strerror or error}.") from None

    def read(self, name: str) -> bytes | None:
        if name not in self._known:
            with self._as_os_error():
                data = self._s3.read(name) if self._s3 else self._read_file(name)
            self._known[name] = None if data is None else self._keep(data[: MAX_READ_BYTES + 1])
        place = self._known[name]
        return self._kept(place) if place else None

    def prepare(self, name: str, data: bytes) -> None:
        if self._s3:
            with self._as_os_error():
                self._uploads[name] = self._s3.plan(name, _content_type(name))
        self._prepared[name] = self._keep(data)

    def commit(self, name: str) -> None:
        data = self._kept(self._prepared[name])
        self._known.pop(name, None)
        with self._as_os_error():
            if self._s3:
                self._s3.put(self._uploads.pop(name), data)
            else:
                self._write_file(name, data)
        self._known[name] = self._prepared.pop(name)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self._prepared.pop(name, None)
            self._uploads.pop(name, None)

    def remove(self, name: str) -> None:
        with self._as_os_error():
            self._files.rm_file(f"{self._path}/{name}")
        self._known[name] = None

    def _read_file(self, name: str) -> bytes | None:
        self._files.invalidate_cache()
        try:
            data: bytes = self._files.cat_file(f"{self._path}/{name}")
        except FileNotFoundError:
            return None
        return data

    def _write_file(self, name: str, data: bytes) -> None:
        path = f"{self._path}/{name}"
        if self._scheme in _PUT_IS_ATOMIC:
            argument = _TYPE_ARGUMENT.get(self._scheme)
            self._files.pipe_file(path, data, **({argument: _content_type(name)} if argument else {}))
        else:
            temporary = f"{self._path}/.{name}.nightmap-tmp"
            self._files.makedirs(self._path, exist_ok=True)
            self._files.pipe_file(temporary, data)
            self._files.mv(temporary, path)

    def _keep(self, data: bytes) -> tuple[int, int]:
        return self._spool.seek(0, 2), self._spool.write(data)

    def _kept(self, place: tuple[int, int]) -> bytes:
        self._spool.seek(place[0])
        return self._spool.read(place[1])

    @contextmanager
    def _as_os_error(self) -> Iterator[None]:
        """Each file system has exceptions of its own."""
        try:
            yield
        except OSError as error:
            raise (type(error) if type(error) in (FileNotFoundError, PermissionError) else OSError)(
                error.errno or 5, error.strerror or str(error), self._url
            ) from None
        except Exception as error:
            kind = PermissionError if "Credential" in type(error).__name__ else OSError
            raise kind(5, without_credentials(str(error)), self._url) from None


def _content_type(name: str) -> str:
    return _CONTENT_TYPES.get(name.rpartition(".")[2]) or mimetypes.guess_type(name)[0] or "application/xml"
