"""What rules see: one crawl's pages and links."""

import sqlite3
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.audit.graph import Graph
from crawler.config import Settings
from crawler.core.records import Detail, Flag, Reason, Role, from_json
from crawler.http.guard import is_local
from crawler.http.redirects import MAX_REDIRECTS
from crawler.store.db import tuples
from crawler.store.runs import Crawl

_CACHED_BYTES = 32 << 20

_PAGES = """
SELECT u.id, u.url, v.role, v.reason, v.note, v.status, v.depth, v.millis, v.attempts, v.content_type, v.size, v.flags,
       v.robots | coalesce(f.robots, 0), v.redirect_id, v.left_out, f.title, f.description, f.h1, coalesce(f.words, 0),
       f.canonical, f.refresh, coalesce(f.traits, 0) * (v.status IS 200), CASE WHEN v.status = 200 THEN f.detail END
FROM visits v CROSS JOIN urls u ON u.id = v.url_id LEFT JOIN facts f ON f.id = v.facts_id WHERE v.crawl_id = ?
"""


@dataclass(slots=True)
class Page:
    """Any URL that the crawl met."""

    site: "Snapshot"
    id: int
    url: str
    role: str
    reason: str | None
    note: str | None
    status: int | None
    depth: int | None
    millis: int | None
    attempts: int | None
    content_type: str | None
    size: int | None
    flags: int
    robots: int
    redirect_id: int | None
    left_out: str | None
    title: str | None
    description: str | None
    h1: str | None
    words: int
    canonical: str | None
    refresh: str | None
    traits: int
    detail: Detail = field(default_factory=Detail)

    @property
    def is_content(self) -> bool:
        return self.reason is None and bool(self.flags & Flag.HTML)

    @property
    def is_internal(self) -> bool:
        return self.role == Role.PAGE or self.site.urls.on_origin(self.url)

    @property
    def state(self) -> str:
        """Why it is not indexable, in words: "answers with an error (HTTP 404)"."""
        return Reason(self.reason).text + (f" ({self.note})" if self.note else "") if self.reason else "is indexable"

    def chain(self) -> list["Page"]:
        """Where its redirects lead, hop by hop. A loop ends with a URL that came before."""
        hops, seen, page = list[Page](), {self.id}, self
        while page.redirect_id and len(hops) <= MAX_REDIRECTS and (hop := self.site.page(page.redirect_id)):
            hops.append(page := hop)
            if hop.id in seen:
                break
            seen.add(hop.id)
        return hops


class Link(NamedTuple):
    site: "Snapshot"
    target_id: int
    kind: str
    anchor: str
    extra: str  # as in records.Link

    @property
    def target(self) -> Page | None:
        return self.site.page(self.target_id)


class Snapshot:
    """One crawl. The temporary table `content` holds its indexable HTML pages once they have been read."""

    def __init__(self, db: sqlite3.Connection, crawl: Crawl, settings: Settings) -> None:
        self.db = db
        self.crawl = crawl
        self.settings = settings
        self.urls = settings.site_of(crawl)
        self.is_public = not is_local(self.urls.root)
        self.is_https = self.urls.root.startswith("https")
        self.graph = Graph(db.execute("SELECT coalesce(max(id), 0) + 1 FROM urls").fetchone()[0])
        self._cached: OrderedDict[int | str, tuple[Page | None, int]] = OrderedDict()
        self._cached_bytes = 0
        self.forms: dict[str, list[str]] = {}  # for each insecure form's action, a few pages that have it

    def pages(self, where: str = "1", *values: object) -> Iterator[Page]:
        return map(self._page_of, tuples(self.db, f"{_PAGES} AND {where}", (self.crawl.id, *values)))

    def page(self, key: int | str) -> Page | None:
        """By id or URL. The cache is bounded by size, as one page may have thousands of ids or alternates."""
        if known := self._cached.get(key):
            self._cached.move_to_end(key)
            return known[0]
        url_id = "?" if isinstance(key, int) else "(SELECT id FROM urls WHERE url = ?)"
        rows = tuples(self.db, f"{_PAGES} AND v.url_id = {url_id}", (self.crawl.id, key)).fetchall()
        page, size = (self._page_of(rows[0]), 4_000 + 4 * len(rows[0][-1] or "")) if rows else (None, 4_000)
        self._cached[key] = page, size
        self._cached_bytes += size
        while self._cached_bytes > _CACHED_BYTES and len(self._cached) > 1:
            self._cached_bytes -= self._cached.popitem(last=False)[1][1]
        return page

    def _page_of(self, row: tuple[Any, ...]) -> Page:
        page = Page(self, *row)
        page.detail = from_json(row[-1]) if row[-1] else {}
        if page.reason == Reason.NOINDEX and self.settings.audit.ignore_noindex:
            page.note = page.refresh or page.canonical
            page.reason = Reason.META_REFRESH if page.refresh else Reason.CANONICALISED if page.canonical else None
        return page

    def start_page(self) -> Page | None:
        """The start URL's page, after any redirects."""
        page = self.page(self.urls.start)
        return [page, *page.chain()][-1] if page else None

    def content_ids(self) -> Iterator[int]:
        return (url_id for (url_id,) in tuples(self.db, "SELECT url_id FROM temp.content"))
