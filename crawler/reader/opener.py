"""Open a sitemap's bytes, from a file or the web, under the address guard."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os.path import commonprefix
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

from crawler.config import Settings
from crawler.config.model import CrawlSettings
from crawler.core.urls import Site, is_web, may_share_credentials, origin_of, resolve, target_of
from crawler.sitemap.stream import MAX_READ_BYTES, TOO_LARGE, SitemapError

if TYPE_CHECKING:
    from crawler.http import BlockingClient

_SPOOL_BYTES = 4 << 20


class UnreachableError(SitemapError):
    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem)
        self.status = status  # 0 unless the server's answer was final

    @property
    def is_absent(self) -> bool:
        return self.status > 0


def client_settings(settings: Settings, url: str, was_typed: bool) -> CrawlSettings:
    """Credentials are for the site in the settings or, if none is named, for a URL that the operator typed."""
    site_url = settings.site.url
    gets_credentials = may_share_credentials(site_url, url) if site_url else was_typed
    return settings.crawl if gets_credentials else settings.crawl.without_credentials()


def beside(index_path: str, children: list[str]) -> dict[str, str]:
    """A local index names its parts by their public URLs, while they usually lie beside it. Find those that do."""
    paths = {}
    for child in children:
        url = resolve("https://x/", child)
        if url and is_web(url) and "?" not in url:
            paths[child] = unquote(target_of(url))
    shared_folders = commonprefix(list(paths.values())).count("/")
    found = {}
    for child, path in paths.items():
        if file := _file_beside(Path(index_path), path.split("/"), shared_folders):
            found[child] = str(file)
    return found


def _file_beside(index: Path, segments: list[str], shared_folders: int) -> Path | None:
    """Any of the folders that all the parts share may be the one that holds the index."""
    if ".." in segments:
        return None
    for start in range(1, shared_folders + 1):
        file = index.parent.joinpath(*segments[start:])
        with suppress(OSError, ValueError):
            if file.is_file() and not file.samefile(index):
                return file
    return None


class Opener:
    """`home` is the URL that a request descends from. It decides whether private addresses may be called."""

    def __init__(self, settings: Settings, typed_url: str | None) -> None:
        self._settings = settings
        self._typed_url = typed_url
        self._stack = ExitStack()
        self._home = ""
        self._client: BlockingClient | None = None

    def close(self) -> None:
        self._stack.close()
        self._home = ""

    def client(self, home: str) -> "BlockingClient":
        from crawler.http import BlockingClient  # a local file needs none of it

        if not self._client or origin_of(home) != self._home:
            self.close()
            crawl = client_settings(self._settings, home, was_typed=home == self._typed_url)
            self._client = self._stack.enter_context(BlockingClient(crawl, home))
            self._home = origin_of(home)
        return self._client

    def may_fetch(self, url: str) -> bool:
        return True

    def name_of(self, url: str) -> str:
        return url

    @contextmanager
    def open(self, location: str, home: str | None) -> Iterator[tuple[IO[bytes], str]]:
        """The bytes, and where they were after any redirects. Only what has no `home` can be a local file."""
        if home is None:
            try:
                file: IO[bytes] = Path(location).open("rb")  # noqa: SIM115
            except OSError as error:
                raise UnreachableError(f"it cannot be read: {error.strerror}") from None
            with file:
                yield file, location
            return
        if not is_web(location):
            raise SitemapError("it is not an http or https URL")
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as file:
            final = self._download(location, home, file)
            file.seek(0)
            yield file, final

    def _download(self, url: str, home: str, file: IO[bytes], any_origin: bool = True) -> str:
        http = self.client(home)
        answer = http.run(http.client.download(url, max_bytes=MAX_READ_BYTES, sink=file.write, any_origin=any_origin))
        if not answer.ok:
            raise UnreachableError(answer.describe(), 0 if answer.is_temporary else answer.status)
        if answer.truncated:
            raise SitemapError(TOO_LARGE)
        return answer.url


class CrawlOpener(Opener):
    """For a crawl: its own client and pace, and a staging site's copy in place of the public file."""

    def __init__(self, settings: Settings, http: "BlockingClient", site: Site, delay_seconds: float) -> None:
        super().__init__(settings, None)
        self._http = http
        self._site = site
        self._delay_seconds = delay_seconds

    def client(self, home: str) -> "BlockingClient":
        return self._http

    def may_fetch(self, url: str) -> bool:
        crawl = self._settings.crawl
        is_own = self._site.serves(url)
        if is_web(url) and crawl.actions(self._site.root).sign(url, is_own=is_own, is_loaded=True):
            return False
        return crawl.check_external or is_own

    def name_of(self, url: str) -> str:
        return self._site.public(url)

    def _download(self, url: str, home: str, file: IO[bytes], any_origin: bool = True) -> str:
        time.sleep(self._delay_seconds)
        return super()._download(self._site.local(url), home, file, self._settings.crawl.check_external)
