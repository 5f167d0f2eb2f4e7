"""Where a site's files go, and what every step of a publish needs to reach them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crawler.config import Settings
from crawler.core.moves import current_url
from crawler.core.urls import Site, rfc3986
from crawler.http import BlockingClient
from crawler.publish.web_root import WebRoot
from crawler.store.db import STAGED, Store
from crawler.store.outbox import Followers
from crawler.store.releases import Releases


@dataclass(frozen=True)
class Destination:
    db: Store
    settings: Settings
    site: Site
    web_root: WebRoot

    @property
    def files_url(self) -> str:
        """The folder URL at which the web root is served."""
        return rfc3986(self.settings.files_url(self.site))

    @property
    def staged_folder(self) -> Path:
        return self.settings.state_dir / STAGED

    @property
    def releases(self) -> Releases:
        return Releases(self.db, self.settings.state_dir)

    @property
    def followers(self) -> Followers:
        # What is published from a shell that lacks the key waits for the next run, which has it.
        has_indexnow = bool(self.settings.indexnow.key) or "indexnow.key" in self.settings.withheld
        return Followers(cache=self.settings.warm.after_publish, indexnow=has_indexnow)

    def current_loc(self, loc: str) -> str:
        """A file from before a move has the earlier address in each entry."""
        current = current_url(self.site, loc)
        return loc if current == loc else rfc3986(current)

    @contextmanager
    def client(self) -> Iterator[BlockingClient]:
        """For the published files as the public gets them."""
        configured_url = self.settings.as_site().url
        named = [url for url in (self.files_url, self.site.previous_root) if url]
        with BlockingClient(self.settings.crawl, configured_url, self.site.root, named) as http:
            http.client.move_home(self.site.url)
            yield http
