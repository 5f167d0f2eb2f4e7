"""Spend few requests on URLs that can never be listed, such as a log-in page once for each page that links to it."""

from dataclasses import dataclass, field
from zlib import crc32

from crawler.core.records import Reason, Role, Visit
from crawler.store.tasks import Task

BARREN_IN_A_ROW = 20
ONE_IN = 100  # of the rest are still fetched, the same ones each night
_MAX_SHAPES = 10_000
_ACTION_PARAMETERS = ("action", "do", "task", "mode", "view")


def shape_of(url: str) -> str | None:
    """A URL's path, the names of its parameters and its action. None for a URL without a query."""
    path, _, query = url.partition("?")
    if not query:
        return None
    pairs = [pair.partition("=") for pair in query.split("&")]
    names = {f"{name}={value}" if name in _ACTION_PARAMETERS else name for name, _, value in pairs}
    return f"{path}?{'&'.join(sorted(names))}"


@dataclass(slots=True)
class _Shape:
    barren: int = 0  # in a row
    is_listed: bool = False
    titles: set[str | None] = field(default_factory=set)  # two at most


class Sampler:
    def __init__(self) -> None:
        self._shapes: dict[str, _Shape] = {}
        self.wanted_ids: set[int] = set()  # never skipped

    def skips(self, task: Task) -> bool:
        name = shape_of(task.url)
        shape = self._shapes.get(name) if name else None
        if not name or not shape or task.role != Role.PAGE or task.url_id in self.wanted_ids:
            return False
        if task.previous and task.previous.visit.reason is None:
            shape.is_listed = True  # it was last night, so a noindex deploy must not hide how many it costs
        # One parameter that chooses among pages with titles of their own is an id, and any of them may be indexable.
        may_be_an_id = "&" not in name and len(shape.titles) > 1
        if shape.is_listed or may_be_an_id or shape.barren < BARREN_IN_A_ROW or not task.depth:
            return False
        return crc32(task.url.encode()) % ONE_IN != 0

    def observe(self, url: str, visit: Visit, title: str | None, new_urls: list[str]) -> None:
        """`new_urls` are the pages that this one was the first to lead to."""
        name = shape_of(url)
        if not name or (name not in self._shapes and len(self._shapes) >= _MAX_SHAPES):
            return
        shape = self._shapes.setdefault(name, _Shape())
        if visit.reason is None:
            shape.is_listed = True
        elif visit.reason == Reason.NOINDEX:
            shape.barren = 0 if any(map(self._may_be_listed, new_urls)) else shape.barren + 1
            if len(shape.titles) < 2:
                shape.titles.add(title)

    def has_listed(self, url: str) -> bool:
        """Whether a URL of the same shape has turned out to be indexable."""
        shape = self._shapes.get(shape_of(url) or "")
        return shape is not None and shape.is_listed

    def _may_be_listed(self, url: str) -> bool:
        shape = self._shapes.get(shape_of(url) or "")
        return shape is None or shape.is_listed or not shape.barren
