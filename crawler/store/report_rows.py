"""A crawl's pages as reports show them, and beside those of an earlier crawl."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from crawler.core.records import Flag, Trait
from crawler.store.db import Store, tuples
from crawler.store.details import value_sql


@dataclass(slots=True)
class FullPage:
    url_id: int
    url: str
    status: int | None
    title: str | None
    depth: int | None
    size: int | None
    millis: int | None
    words: int | None
    left_out: str | None  # why it is not listed; None if it is
    content_type: str | None
    h1: str | None
    description: str | None
    canonical: str | None  # its own URL if it names itself, and None if it names none
    redirect: str | None
    structured_json: str | None  # records.StructuredData
    fields_json: str | None


class PageVersion(NamedTuple):
    """What one crawl made of a page. All is None if the crawl did not meet it."""

    status: int | None
    reason: str | None
    canonical: str | None  # as in FullPage
    title: str | None


class PageVersions(NamedTuple):
    url: str
    before: PageVersion
    after: PageVersion


class RemovedPage(NamedTuple):
    url: str
    status: int  # in the earlier crawl


def _canonical(facts: str) -> str:
    return f"iif({facts}.traits & {Trait.CANONICAL}, coalesce({facts}.canonical, u.url), NULL)"


def full_pages(db: Store, crawl_id: int) -> Iterator[FullPage]:
    """In order of URL."""
    sql = f"""SELECT u.id, u.url, v.status, f.title, v.depth, v.size, v.millis, f.words, v.left_out,
                     v.content_type, f.h1, f.description, {_canonical("f")}, r.url, {value_sql("structured")},
                     {value_sql("fields")}
              FROM urls u CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id
              LEFT JOIN facts f ON f.id = v.facts_id AND v.status = 200 LEFT JOIN urls r ON r.id = v.redirect_id
              WHERE v.role = 'page' ORDER BY u.url"""
    return starmap(FullPage, tuples(db, sql, [crawl_id]))


def differing_pages(db: Store, earlier_id: int, crawl_id: int) -> Iterator[PageVersions]:
    """The pages of a crawl, fetched in it or the earlier one, whose status, reason or facts differ between the two."""
    rows = tuples(
        db,
        f"""SELECT url, o.status, o.reason, {_canonical("p")}, p.title, v.status, v.reason, {_canonical("f")}, f.title
            FROM visits v CROSS JOIN urls u ON u.id = v.url_id
            LEFT JOIN visits o ON o.crawl_id = :earlier AND o.url_id = v.url_id AND o.role = 'page'
            LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN facts p ON p.id = o.facts_id
            WHERE v.crawl_id = :crawl AND v.role = 'page' AND (v.status IS NOT NULL OR o.status IS NOT NULL)
            AND NOT v.flags & {Flag.CARRIED}
            AND (v.status IS NOT o.status OR v.reason IS NOT o.reason OR v.facts_id IS NOT o.facts_id) ORDER BY url""",
        {"earlier": earlier_id, "crawl": crawl_id},
    )
    width = len(PageVersion._fields)
    for url, *both in rows:
        yield PageVersions(url, PageVersion._make(both[:width]), PageVersion._make(both[width:]))


def removed_pages(db: Store, earlier_id: int, crawl_id: int) -> Iterator[RemovedPage]:
    """The pages that the earlier crawl fetched, and this one did not meet."""
    sql = """SELECT url, status FROM visits o CROSS JOIN urls u ON u.id = o.url_id
             WHERE crawl_id = :earlier AND role = 'page' AND status IS NOT NULL
             AND NOT EXISTS (SELECT 1 FROM visits WHERE crawl_id = :crawl AND url_id = o.url_id) ORDER BY url"""
    return map(RemovedPage._make, tuples(db, sql, {"earlier": earlier_id, "crawl": crawl_id}))
