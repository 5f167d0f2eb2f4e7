"""A web root in an object store, or anywhere else that fsspec reaches."""

import mimetypes
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from crawler.errors import NightmapError, UsageError, import_extra
from crawler.sitemap.stream import MAX_READ_BYTES
from crawler.urls import without_credentials

_CONTENT_TYPES = {"gz": "application/gzip", "xml": "application/xml", "txt": "text/plain; charset=utf-8"}
_TYPE_ARGUMENT = {"s3": "ContentType", "s3a": "ContentType", "gs": "content_type", "gcs": "content_type"}
_PUT_IS_ATOMIC = (*_TYPE_ARGUMENT, "az", "abfs", "memory")


class BucketFolder:
    """What was read or prepared waits in a temporary file, so each object is fetched at most once a run."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        self._url, self._scheme = without_credentials(url).rstrip("/"), url.partition(":")[0].lower()
        if self._scheme in ("http", "https"):
            raise UsageError(
                "publish.dir: it must be a folder or a bucket.", "The address it is served at is publish.url."
            )
        fsspec = import_extra("fsspec", "s3")
        if self._scheme.startswith("s3"):
            import_extra("s3fs", "s3")
        try:
            self._files, path = fsspec.core.url_to_fs(url, skip_instance_cache=True, **options)
        except (ValueError, ImportError, TypeError, OSError) as error:
            raise UsageError(f"publish.dir: {self._url} cannot be used: {without_credentials(str(error))}.") from None
        self._path = path.rstrip("/")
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
                if self._scheme.startswith("s3"):
                    bucket, _, prefix = self._path.partition("/")
                    self._files.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{prefix}/".lstrip("/"), MaxKeys=1)
        except (FileNotFoundError, PermissionError) as error:
            raise UsageError(
                f"publish.dir: cannot list {self._url}: {error}.", "Check its name and credentials."
            ) from None
        except OSError as error:
            raise NightmapError(f"publish.dir: {self._url} cannot be reached: {error.strerror or error}.") from None

    def read(self, name: str) -> bytes | None:
        if name not in self._known:
            try:
                with self._as_os_error():
                    self._files.invalidate_cache()
                    self._known[name] = self._keep(self._files.cat_file(f"{self._path}/{name}")[: MAX_READ_BYTES + 1])
            except FileNotFoundError:
                self._known[name] = None
        return self._kept(place) if (place := self._known[name]) else None

    def prepare(self, name: str, data: bytes) -> None:
        self._prepared[name] = self._keep(data)

    def commit(self, name: str) -> None:
        path, data = f"{self._path}/{name}", self._kept(self._prepared[name])
        content_type = _CONTENT_TYPES.get(name.rpartition(".")[2]) or mimetypes.guess_type(name)[0] or "application/xml"
        self._known.pop(name, None)
        with self._as_os_error():
            if self._scheme in _PUT_IS_ATOMIC:
                argument = _TYPE_ARGUMENT.get(self._scheme)
                self._files.pipe_file(path, data, **({argument: content_type} if argument else {}))
            else:
                self._files.makedirs(self._path, exist_ok=True)
                self._files.pipe_file(temporary := f"{self._path}/.{name}.nightmap-tmp", data)
                self._files.mv(temporary, path)
        self._known[name] = self._prepared.pop(name)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self._prepared.pop(name, None)

    def remove(self, name: str) -> None:
        with self._as_os_error():
            self._files.rm_file(f"{self._path}/{name}")
        self._known[name] = None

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
