"""Spend few requests on URLs that can never be listed, such as a log-in page once for each page that links to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from zlib import crc32

from crawler.core.records import Facts, Reason, Role, Visit
from crawler.core.urls import target_of
from crawler.core.views import is_for_logging_in, page_of_comments
from crawler.store.tasks import Task
from crawler.survey.variants import is_log_in_form

BARREN_IN_A_ROW = 20
ONE_IN = 100  # of the rest are still fetched, the same ones each night and on each copy of the site
_MAX_SHAPES = 10_000
_ACTION_PARAMETERS = ("action", "do", "task", "mode", "view")
_ABOUT_A_PAGE = re.compile(
    r"[?&](?:(?:action|veaction|do)=(?:edit|history|revisions|diff|backlink|login|register)|oldid=\d+)(?:&|$)"
)
_NUMERIC_VALUE = re.compile(r"=(\d+)(?=&|$)")


def shape_of(url: str) -> str | None:
    """A URL's path, the names of its parameters and its action. None for a URL without a query."""
    path, _, query = url.partition("?")
    if not query:
        return None
    pairs = [pair.partition("=") for pair in query.split("&")]
    names = {f"{name}={value}" if name in _ACTION_PARAMETERS else name for name, _, value in pairs}
    return f"{path}?{'&'.join(sorted(names))}"


def is_a_tool(url: str) -> bool:
    """Whether it is named for logging in, or for working on another page, whose title it may bear."""
    if _ABOUT_A_PAGE.search(url) or page_of_comments(url):
        return True
    return is_for_logging_in(url, has_password_field=True)


def foreseen_reason(url: str, visit: Visit, facts: Facts | None) -> str | None:
    """Why a page will not be listed. A form for logging in may be indexable, but the survey is sure to leave it out."""
    if visit.reason is None and facts and is_log_in_form(url, facts.traits, facts.words):
        return Reason.UTILITY_VIEW
    return visit.reason


@dataclass(slots=True)
class _Shape:
    barren: int = 0  # in a row
    is_listed: bool = False
    was_sampled: bool = False  # by the crawl that a rolling one builds on
    pages: set[int] = field(default_factory=set)  # a hash of what tells each from the others; two at most

    @property
    def is_wanted_whole(self) -> bool:
        """A query that chooses among pages is an id, and any of them may be indexable."""
        return self.is_listed or len(self.pages) > 1


class Sampler:
    def __init__(self) -> None:
        self._shapes: dict[str, _Shape] = {}
        self.wanted_ids: set[int] = set()  # never skipped

    def recall(self, skipped_urls: Iterable[str]) -> None:
        """What an earlier night skipped. A rolling crawl may meet those before the pages that showed why."""
        for name in filter(None, map(shape_of, skipped_urls)):
            self._shapes.setdefault(name, _Shape()).was_sampled = True

    def skips(self, task: Task) -> bool:
        name = shape_of(task.url)
        shape = self._shapes.get(name) if name else None
        if not name or not shape or task.role != Role.PAGE or task.url_id in self.wanted_ids:
            return False
        before = task.previous.visit if task.previous else None
        if before and before.reason is None and before.left_out != Reason.UTILITY_VIEW:
            shape.is_listed = True  # it was last night, so a noindex deploy must not hide how many it costs
        is_barren = shape.barren >= BARREN_IN_A_ROW or (shape.was_sampled and not before)
        if shape.is_wanted_whole or not is_barren or not task.depth:
            return False
        return crc32(target_of(task.url).encode()) % ONE_IN != 0

    def observe(self, url: str, reason: str | None, facts: Facts | None, new_urls: list[str]) -> None:
        """`new_urls` are the pages that this one was the first to lead to."""
        name = shape_of(url)
        if not name or (name not in self._shapes and len(self._shapes) >= _MAX_SHAPES):
            return
        shape = self._shapes.setdefault(name, _Shape())
        if reason is None:
            shape.is_listed = True
        elif reason in (Reason.NOINDEX, Reason.UTILITY_VIEW):
            shape.barren = 0 if any(map(self._may_be_listed, new_urls)) else shape.barren + 1
            if facts and not shape.is_wanted_whole and not is_a_tool(url):
                # Numbers tell pages apart too, since all the products that are gone may show one text.
                shape.pages.add(hash((facts.title, facts.text_hash, *_NUMERIC_VALUE.findall(url))))

    def wants_whole(self, url: str) -> bool:
        """Whether its shape has turned out to be one that must not be sampled."""
        shape = self._shapes.get(shape_of(url) or "")
        return shape is not None and shape.is_wanted_whole

    def _may_be_listed(self, url: str) -> bool:
        shape = self._shapes.get(shape_of(url) or "")
        return shape is None or shape.is_listed or not shape.barren
