"""Spend few requests on URLs that can never be listed, such as a log-in page once for each page that links to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from zlib import crc32

from crawler.core.records import TEMPORARY, Facts, Flag, Reason, Role, Visit
from crawler.core.urls import target_of
from crawler.core.views import is_for_logging_in, page_of_comments
from crawler.store.tasks import Task
from crawler.survey.variants import is_log_in_form

BARREN_IN_A_ROW = 20
ONE_IN = 100  # of the rest are still fetched, the same ones each night and on each copy of the site
NEWCOMERS_TRIED = 2  # of a shape that a rolling crawl presumes barren, each night
_BARREN = (Reason.NOINDEX, Reason.UTILITY_VIEW)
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
class _Presumption:
    """A rolling crawl may meet a shape's unknown URLs before the known pages that show it to be barren.

    So it skips them on the word of earlier nights, and takes that back unless tonight's walk bears it out.
    """

    signs: int = 0
    newest_skipped_id: int = 0
    newcomer_ids: set[int] = field(default_factory=set)
    barren_pages: int = 0  # carried over or requested
    other_pages: int = 0
    is_withdrawn: bool = False

    @property
    def stands(self) -> bool:
        return self.signs >= BARREN_IN_A_ROW and not self.is_withdrawn

    @property
    def is_refuted(self) -> bool:
        if not self.stands:
            return False
        if self.barren_pages or self.other_pages:
            return self.other_pages >= self.barren_pages
        return not self.newcomer_ids  # any that there are wait for the budget

    def tries(self, url_id: int) -> bool:
        """A few of the URLs that no earlier night met are requested, since they may be unlike the old ones."""
        if url_id > self.newest_skipped_id and len(self.newcomer_ids) < NEWCOMERS_TRIED:
            self.newcomer_ids.add(url_id)
        return url_id in self.newcomer_ids


@dataclass(slots=True)
class _Shape:
    barren: int = 0  # in a row, of those that were requested
    is_listed: bool = False
    pages: set[int] = field(default_factory=set)  # a hash of what tells each from the others; two at most
    presumption: _Presumption = field(default_factory=_Presumption)

    @property
    def is_wanted_whole(self) -> bool:
        """A query that chooses among pages is an id, and any of them may be indexable."""
        return self.is_listed or len(self.pages) > 1


class Sampler:
    def __init__(self) -> None:
        self._shapes: dict[str, _Shape] = {}
        self.wanted_ids: set[int] = set()  # never skipped

    def recall(self, skipped: Mapping[int, str]) -> None:
        """The URLs that the last night of a rolling crawl skipped, by id."""
        for url_id, url in skipped.items():
            if shape := self._find_or_add(url):
                shape.presumption.signs = BARREN_IN_A_ROW
                shape.presumption.newest_skipped_id = max(shape.presumption.newest_skipped_id, url_id)

    def expect(self, url: str, reason: str | None) -> None:
        """Of a page that is being carried over. Its like must not be requested while it waits to be recorded."""
        if reason in _BARREN and (shape := self._find_or_add(url)):
            shape.presumption.signs += 1

    def skips(self, task: Task) -> bool:
        shape = self._find(task.url)
        if not shape or task.role != Role.PAGE or task.url_id in self.wanted_ids:
            return False
        before = task.previous.visit if task.previous else None
        if before and before.reason is None and before.left_out != Reason.UTILITY_VIEW:
            shape.is_listed = True  # it was last night, so a noindex deploy must not hide how many it costs
        if shape.is_wanted_whole or not task.depth or crc32(target_of(task.url).encode()) % ONE_IN == 0:
            return False
        if task.last_check and task.last_check.redirect_id:
            return False  # it may be the only way to a listed page
        if shape.barren >= BARREN_IN_A_ROW:
            return True
        return not task.last_check and shape.presumption.stands and not shape.presumption.tries(task.url_id)

    def observe(self, url: str, visit: Visit, facts: Facts | None, new_urls: list[str]) -> None:
        """`new_urls` are the pages that this one was the first to lead to."""
        shape = self._find_or_add(url)
        if not shape:
            return
        reason = foreseen_reason(url, visit, facts)
        if reason is None:
            shape.is_listed = True
        if reason in _BARREN and facts and not shape.is_wanted_whole and not is_a_tool(url):
            # Numbers tell pages apart too, since all the products that are gone may show one text.
            shape.pages.add(hash((facts.title, facts.text_hash, *_NUMERIC_VALUE.findall(url))))

        if any(map(self._may_be_listed, new_urls)):
            shape.barren = 0
            shape.presumption.other_pages += 1
        elif reason in _BARREN:
            shape.presumption.barren_pages += 1
            if not visit.flags & Flag.CARRIED:
                shape.barren += 1
        elif reason not in TEMPORARY:
            shape.presumption.other_pages += 1

    def reconsider(self, skipped: Mapping[int, str], is_resumed: bool) -> list[int]:
        """The ids of those among the skipped URLs that the rest of the crawl has spoken for.

        A resumed crawl has seen only part of the walk, so it withdraws no presumption.
        """
        url_ids, presumptions = [], []
        for url_id, url in skipped.items():
            shape = self._find(url)
            if shape and shape.is_wanted_whole:
                url_ids.append(url_id)
            elif shape and not is_resumed and shape.presumption.is_refuted:
                url_ids.append(url_id)
                presumptions.append(shape.presumption)
        for presumption in presumptions:
            presumption.is_withdrawn = True
        return url_ids

    def _find(self, url: str) -> _Shape | None:
        return self._shapes.get(shape_of(url) or "")

    def _find_or_add(self, url: str) -> _Shape | None:
        name = shape_of(url)
        if name and name not in self._shapes and len(self._shapes) < _MAX_SHAPES:
            self._shapes[name] = _Shape()
        return self._shapes.get(name or "")

    def _may_be_listed(self, url: str) -> bool:
        shape = self._find(url)
        return shape is None or shape.is_listed or not (shape.barren or shape.presumption.stands)
