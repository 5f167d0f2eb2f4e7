"""Open a sitemap's bytes, from a file or the web, under the address guard."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from crawler.config import Settings
from crawler.config.model import CrawlSettings
from crawler.sitemap.stream import MAX_READ_BYTES, TOO_LARGE, SitemapError
from crawler.urls import Site, is_web, origin_of, resolve, same_site

if TYPE_CHECKING:
    from crawler.http import BlockingClient

_SPOOL_BYTES = 4 << 20


class UnreachableError(SitemapError):
    def __init__(self, problem: str, is_absent: bool = False) -> None:
        super().__init__(problem)
        self.is_absent = is_absent  # the server answered that there is no such thing


def client_settings(settings: Settings, url: str, was_typed: bool) -> CrawlSettings:
    """Credentials are for the site in the settings or, if none is named, for a URL that the operator typed."""
    site_url = settings.site.url
    if same_site(site_url, url) and (url.startswith("https") or site_url[4] != "s") if site_url else was_typed:
        return settings.crawl
    return settings.crawl.model_copy(update={"auth": None, "headers": {}})


def sibling(index_path: str, child: str) -> str | None:
    """A local index usually names its parts by their public URLs, while they lie beside it."""
    name = unquote(urlsplit(resolve("https://x/", child) or "").path.rpartition("/")[2])
    path = Path(index_path).parent / name
    return str(path) if name and path.name == name and os.path.isfile(path) else None  # noqa: PTH113  (never raises)


class Access:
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
            crawl = client_settings(self._settings, home, home == self._typed_url)
            self._client, self._home = self._stack.enter_context(BlockingClient(crawl, home)), origin_of(home)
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
        answer = http.run(http.client.follow(url, max_bytes=MAX_READ_BYTES, sink=file.write, any_origin=any_origin))
        if not answer.ok:
            raise UnreachableError(answer.describe(), is_absent=not answer.is_temporary and not answer.failure)
        if answer.truncated:
            raise SitemapError(TOO_LARGE)
        return answer.url


class CrawlAccess(Access):
    """For a crawl: its own client and pace, and a staging site's copy in place of the public file."""

    def __init__(self, settings: Settings, http: "BlockingClient", site: Site, delay_seconds: float) -> None:
        super().__init__(settings, None)
        self._http, self._site, self._delay_seconds = http, site, delay_seconds

    def client(self, home: str) -> "BlockingClient":
        return self._http

    def may_fetch(self, url: str) -> bool:
        return self._settings.crawl.check_external or self._site.on_origin(url)

    def name_of(self, url: str) -> str:
        return self._site.public(url)

    def _download(self, url: str, home: str, file: IO[bytes], any_origin: bool = True) -> str:
        time.sleep(self._delay_seconds)
        return super()._download(self._site.local(url), home, file, self._settings.crawl.check_external)
