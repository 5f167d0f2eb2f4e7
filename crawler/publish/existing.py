"""Read the sitemap that a site had before nightmap: from the web root where it can, and else as the public gets it."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from crawler.core.moves import current_url
from crawler.core.robots import Robots
from crawler.core.urls import Site, is_web, resolve, target_of
from crawler.errors import NightmapError
from crawler.http import BlockingClient
from crawler.publish.destination import Destination
from crawler.reader import Kind, Reader
from crawler.reader.opener import CrawlOpener
from crawler.sitemap.entry import Entry
from crawler.sitemap.write import marked_root

_FILE_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")


class ExistingSitemap:
    """The file that nightmap's index would replace or, if there is none, those that robots.txt names.

    The attributes are known once `entries` has ended.
    """

    def __init__(self, destination: Destination, robots_txt: str) -> None:
        self._destination = destination
        self._named = Robots(robots_txt).sitemaps
        self._index_url = destination.files_url + destination.settings.sitemap.index
        self.locations: list[str] = []  # without those that indexes name
        self.is_plain = False  # the file to be replaced lists the pages itself
        self.written_for: str | None = None  # the site, if nightmap wrote it
        self.problem: str | None = None  # the first thing that could not be read

    @property
    def is_replaced(self) -> bool:
        return self.locations == [self._index_url]

    def entries(self) -> Iterator[Entry]:
        destination = self._destination
        reader = Reader(destination.site.root, destination.settings)
        with destination.client() as http:
            reader.opener = _WebRootFirst(destination, http)
            try:
                yield from self._read(reader, self._index_url)
                if not self.locations:
                    for url in self._named_urls():
                        yield from self._read(reader, url)
            except NightmapError as error:
                self.problem = str(error)
        unread = (str(problem) for problem in reader.problems if not problem.is_one_entry)
        self.problem = self.problem or next(unread, None)

    def _named_urls(self) -> Iterator[str]:
        site = self._destination.site
        for text in self._named:
            url = resolve(site.root, text)
            if url and is_web(url):
                yield current_url(site, url)

    def _read(self, reader: Reader, url: str) -> Iterator[Entry]:
        if not reader.opener.may_fetch(url):
            return
        for sitemap in reader.of_site(url, [], (target_of(url),)):
            if sitemap.kind in (Kind.RSS, Kind.ATOM):
                continue  # a feed has only the latest pages
            if not sitemap.parents:
                self.locations.append(url)
                self.is_plain = url == self._index_url and sitemap.kind is Kind.URLSET
                self.written_for = marked_root(sitemap.stream.comments)
            if sitemap.kind is not Kind.INDEX:
                yield from sitemap.entries()


class _WebRootFirst(CrawlOpener):
    def __init__(self, destination: Destination, http: BlockingClient) -> None:
        settings = destination.settings
        super().__init__(settings, http, Site(destination.site.root), settings.crawl.delay)
        self._destination = destination

    def may_fetch(self, url: str) -> bool:
        return url.startswith(self._destination.files_url) or super().may_fetch(url)

    def name_of(self, url: str) -> str:
        return current_url(self._destination.site, url)

    @contextmanager
    def open(self, location: str, home: str | None) -> Iterator[tuple[IO[bytes], str]]:
        if data := self._from_web_root(location):
            yield io.BytesIO(data), location
        else:
            with super().open(location, home) as opened:
                yield opened

    def _from_web_root(self, location: str) -> bytes | None:
        path = location.removeprefix(self._destination.files_url)
        if _FILE_PATH.fullmatch(path):
            with suppress(IsADirectoryError, NotADirectoryError):
                return self._destination.web_root.read(path)
        return None
