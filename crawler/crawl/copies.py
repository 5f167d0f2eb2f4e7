"""Notice a page that is served at every path below its own, where its relative links lead ever deeper."""

from collections.abc import Iterable
from typing import NamedTuple

from crawler.core.records import Facts
from crawler.crawl.scope import repeats_a_segment
from crawler.store.tasks import Task

_MAX_HUBS = 50_000


class _Hub(NamedTuple):
    url: str
    title: str | None
    text_hash: int


class Copies:
    def __init__(self) -> None:
        self._hubs: dict[int, _Hub] = {}  # by id, the pages that have led to new URLs

    def original_of(self, task: Task, facts: Facts, new_urls: Iterable[str]) -> str | None:
        """The page that led to this one, if this one reads the same and links one more such step down."""
        if len(self._hubs) >= _MAX_HUBS:
            self._hubs.clear()
        self._hubs[task.url_id] = _Hub(task.url, facts.title, facts.text_hash)
        hub = self._hubs.get(task.via_id or 0)
        if not hub or hub.title != facts.title:
            return None
        # A clock or a random box changes the text, so far enough down the title has to do.
        if hub.text_hash != facts.text_hash and not repeats_a_segment(task.url):
            return None
        above, folder = base_of(hub.url), base_of(task.url)
        if folder == above or not folder.startswith(above):
            return None
        next_step = folder + folder.removeprefix(above)
        return hub.url if any(url.startswith(next_step) for url in new_urls) else None


def base_of(url: str) -> str:
    """The folder in which its relative links begin."""
    return url.partition("?")[0].rpartition("/")[0] + "/"
