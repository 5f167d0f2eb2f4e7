"""What rules see: one crawl's pages and links."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from crawler.audit.access import Closure, closures
from crawler.audit.graph import Graph
from crawler.audit.search import SearchEvidence
from crawler.audit.sized_cache import SizedCache
from crawler.audit.templates import Templates
from crawler.config import Settings
from crawler.core.blocks import leads_mostly_away
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Detail, Flag, Reason, Role, from_json
from crawler.core.urls import Patterns
from crawler.core.views import page_of_tool, tool_of
from crawler.http.guard import is_local
from crawler.http.redirects import MAX_REDIRECTS
from crawler.store import audited, findings, pieces, rewrites, rule_views, runs
from crawler.store.audited import AuditedUrl
from crawler.store.db import Store
from crawler.store.rewrites import Rewrite, Rewritten
from crawler.store.rule_views import RuleRow
from crawler.store.runs import Crawl

_REASONS_OF_VARIANTS = frozenset({
    Reason.NOINDEX, Reason.CANONICALISED, Reason.ROBOTS, Reason.NOFOLLOW, Reason.SAMPLED_OUT, Reason.ACTION,
    Reason.TRAP,
})  # fmt: skip
_CLOSED = (Reason.NOINDEX, Reason.ROBOTS, Reason.GOOGLEBOT)
UNINDEXABLE_RULE = "became-unindexable"
_REGRESSION_DAYS = 30  # after which a page that stays so is taken to be meant so
_SAMPLED_URLS = 2_000
_CACHED_BYTES = 32 << 20
_CACHED_FAULT_BYTES = 16 << 20
_BYTES_PER_NAME = 200  # of a URL in a set, or of a key in a cache
_BYTES_PER_PAGE = 4_000
_BYTES_PER_DETAIL_CHARACTER = 5  # as text, and parsed


@dataclass(slots=True)
class Page(AuditedUrl):
    """Any URL that the crawl met."""

    site: "Snapshot" = field(init=False)
    detail: Detail = field(init=False)

    @property
    def is_content(self) -> bool:
        """Whether it is an HTML page that is meant to rank."""
        return self.reason is None and bool(self.flags & Flag.HTML) and not self.is_side_page

    @property
    def is_side_page(self) -> bool:
        """Whether it is left out as a later page of a list, an archive by date, a form or the like."""
        return self.page_kind is not None and self.left_out is not None

    @property
    def is_tool(self) -> bool:
        """Whether it is a wiki's tool for one of the site's pages, such as the list of what links there."""
        url = page_of_tool(self.url)
        page = self.site.page(url) if url else None
        return page is not None and page.status == 200

    @property
    def variant_of(self) -> str | None:
        """For a URL that is no page in its own right, the path whose variant it is. A log-in page has many."""
        if not (self.is_side_page or self.reason in _REASONS_OF_VARIANTS) or self.was_listed:
            return None
        return tool_of(self.url) if self.is_tool else self.url.partition("?")[0]

    @property
    def was_listed(self) -> bool:
        """For a page that is left out: whether it is among the `Snapshot.unlisted_ids`, or the baseline's pages."""
        return self.id in self.site.unlisted_ids or self.id in self.site.baseline_pages

    @property
    def is_lost_to_redirect(self) -> bool:
        """Whether it was listed, and now leads to the home page or to one that is closed. That is no move."""
        if self.reason != Reason.REDIRECT or not self.was_listed:
            return False
        end = self.after_redirects()
        if end.reason in _CLOSED:
            return end.is_internal
        home = self.site.start_page()
        is_home_itself = self.url in (self.site.urls.start, self.site.urls.root)
        return home is not None and end.id == home.id and not is_home_itself

    @property
    def is_list(self) -> bool:
        """Whether it is mostly a way to other pages, as a category is."""
        return leads_mostly_away(self.blocks or b"")

    @property
    def earlier_millis(self) -> int | None:
        """Its response time at the full fetch before the last."""
        return audited.earlier_millis(self.site.db, self.site.crawl.id, self.id)

    @property
    def is_internal(self) -> bool:
        return self.role == Role.PAGE or self.site.urls.on_origin(self.url)

    @property
    def state(self) -> str:
        """Why it is not indexable, in words: "answers with an error (HTTP 404)"."""
        if not self.reason:
            return "is indexable"
        text = Reason(self.reason).text
        return f"{text} ({self.note})" if self.note else text

    def has_id(self, name: str) -> bool:
        """Whether a link with this fragment finds its place."""
        ids = self.detail.get("ids", [])
        wanted = crc32(name.encode())
        place = bisect_left(ids, wanted)
        if wanted in ids[place : place + 1]:
            return True
        return "id_pieces" in self.detail and pieces.have_id(self.site.db, self.detail["id_pieces"], wanted)

    def chain(self) -> list["Page"]:
        """Where its redirects lead, hop by hop. A loop ends with a URL that came before."""
        hops: list[Page] = []
        seen = {self.id}
        next_id = self.steady_target_id
        while next_id and len(hops) <= MAX_REDIRECTS:
            hop = self.site.page(next_id)
            if hop is None:
                break
            hops.append(hop)
            if hop.id in seen:
                break
            seen.add(hop.id)
            next_id = hop.steady_target_id
        return hops

    @property
    def steady_target_id(self) -> int | None:
        """What it redirects to, unless that is a random page."""
        return None if self.flags & Flag.UNSTEADY else self.redirect_id

    def after_redirects(self) -> "Page":
        """The end of its chain, or itself."""
        if not self.redirect_id:
            return self
        hops = self.chain()
        return hops[-1] if hops else self


class Link(NamedTuple):
    site: "Snapshot"
    target_id: int
    kind: str
    anchor: str
    extra: str  # as in records.Link

    @property
    def target(self) -> Page | None:
        return self.site.page(self.target_id)


class VersionFault(NamedTuple):
    """What is wrong with one of a group of language versions."""

    url: str
    unfit_state: str | None  # why it cannot be indexed
    unnamed: frozenset[str]  # the normal forms of the others that it does not link back to


VersionFaults = dict[str, VersionFault]  # by the URL as it was named


class Snapshot:
    """One crawl. What the passes collect, and `query`, are whole only by the time that site rules run."""

    def __init__(self, db: Store, crawl: Crawl, settings: Settings) -> None:
        self.db = db
        self.crawl = crawl
        # A run of sources alone has no pages to compare.
        self.previous = runs.previous_complete_crawl(db, crawl) if audited.has_urls(db, crawl.id) else None
        self.settings = settings
        self.urls = settings.site_of(crawl)
        self.sitemap_exclusions = Patterns(settings.sitemap.exclude)
        self.is_public = not is_local(self.urls.root)
        self.is_https = self.urls.root.startswith("https")
        self.search = SearchEvidence(db, crawl)
        self.graph = Graph(audited.id_limit(db))
        self.templates = Templates(self.graph.size)
        self.forms: dict[str, list[str]] = {}  # for each insecure form's action, a few pages that have it
        self.baseline_pages: dict[int, bool] = {}  # by id, those indexable in a baseline: was it the home page?
        # By a digest of the group's URLs.
        self.version_faults = SizedCache[int, VersionFaults](_CACHED_FAULT_BYTES, _size_of_faults)
        self._pages = SizedCache[int | str, Page | None](_CACHED_BYTES, _size_of_page)
        self._ignores_noindex = settings.audit.ignore_noindex

    @cached_property
    def unlisted_ids(self) -> set[int]:
        """The pages that were expected to be listed still, and are not.

        The last crawl listed them, or the live sitemap does while the gate holds, or they became unindexable lately.
        """
        if not self.previous:
            return set()
        published_id = audited.last_published_before(self.db, self.crawl.id)
        tonight = audited.unlisted_since(self.db, {self.previous.id, published_id or self.previous.id}, self.crawl.id)
        return tonight.union(self.recent_findings(UNINDEXABLE_RULE))

    def recent_findings(self, rule: str) -> dict[int, str]:
        """By URL, the evidence of a regression's open findings, unless they have stood so long that they are meant."""
        if not self.previous:
            return {}
        since = self.crawl.started_at - _REGRESSION_DAYS * DAY_SECONDS
        return findings.open_since(self.db, self.previous.id, rule, since)

    @cached_property
    def closures(self) -> dict[str, Closure]:
        """What each search crawler has lost to robots.txt, on this night or an earlier one."""
        before = self.previous
        if not before or (before.robots_txt == self.crawl.robots_txt and not before.notes.closures):
            return {}
        return closures(before.robots_txt, self.crawl.robots_txt, self.sample_of_wanted, before.notes.closures)

    @cached_property
    def rewrites(self) -> dict[Rewritten, Rewrite]:
        """Since the last crawl, unless that read its pages in another way or at another address."""
        before = self.previous
        if not before or before.facts_digest != self.crawl.facts_digest or before.url != self.crawl.url:
            return {}
        return rewrites.since(self.db, before.id)

    def pages(self) -> Iterator[Page]:
        return map(self._completed, audited.all_urls(self.db, self.crawl.id, Page))

    def page(self, key: int | str) -> Page | None:
        """By id or URL."""
        return self._pages.get(key, lambda: self._read_page(key))

    def start_page(self) -> Page | None:
        """The start URL's page, after any redirects."""
        page = self.page(self.urls.start)
        return page.after_redirects() if page else None

    def count_carried_content(self) -> int:
        return audited.count_carried_content(self.db, self.crawl.id) if self.crawl.has_carried_pages else 0

    def content_ids(self) -> Iterator[int]:
        """Those of the HTML pages that are meant to rank."""
        return audited.content_ids(self.db)

    @cached_property
    def sample_of_wanted(self) -> list[str]:
        """The start URL, and evenly chosen pages that are meant to rank, or were so before robots.txt blocked them."""
        earlier_id = self.previous.id if self.previous else None
        urls = audited.sample_of_wanted(self.db, self.crawl.id, earlier_id, _SAMPLED_URLS)
        return list(dict.fromkeys([self.urls.start, *urls]))

    def query(self, sql: str, *values: object) -> Iterator[RuleRow]:
        """Run a site rule's SQL. It may name only the views that store/rule_views.py describes."""
        return rule_views.query(self.db, sql, values)

    def _read_page(self, key: int | str) -> Page | None:
        page = audited.one_url(self.db, self.crawl.id, key, Page)
        return self._completed(page) if page else None

    def _completed(self, page: Page) -> Page:
        page.site = self
        page.detail = from_json(page.detail_json) if page.detail_json else {}
        if self._ignores_noindex and page.reason == Reason.NOINDEX:
            page.reason, page.note = reason_behind_noindex(page)
        return page


def _size_of_page(page: Page | None) -> int:
    if page is None:
        return _BYTES_PER_PAGE
    return _BYTES_PER_PAGE + len(page.blocks or b"") + _BYTES_PER_DETAIL_CHARACTER * len(page.detail_json or "")


def _size_of_faults(faults: VersionFaults) -> int:
    return _BYTES_PER_NAME * (1 + sum(2 + len(fault.unnamed) for fault in faults.values()))


def reason_behind_noindex(page: Page) -> tuple[Reason | None, str | None]:
    """With its note."""
    if page.refresh:
        return Reason.META_REFRESH, page.refresh
    return Reason.CANONICALISED if page.canonical else None, page.canonical
