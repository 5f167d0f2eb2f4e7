"""What changed in the pages themselves between two crawls."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from crawler.config.own_fields import FieldSettings
from crawler.store import details, report_rows
from crawler.store.db import Store
from crawler.store.report_rows import PageVersions
from crawler.store.runs import Crawl


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    STATUS = "status"
    INDEXABILITY = "indexability"
    CANONICAL = "canonical"
    TITLE = "title"
    FIELD = "field"


class PageChange(NamedTuple):
    url: str
    change: ChangeKind
    before: str | int | None = None
    after: str | int | None = None


def changes(db: Store, earlier: Crawl, crawl: Crawl) -> Iterator[PageChange]:
    """A page is one that was fetched. An incomplete crawl cannot show that one was removed."""
    for versions in report_rows.differing_pages(db, earlier.id, crawl.id):
        yield from changes_of(versions, crawl.is_complete)
    if crawl.is_complete:
        for page in report_rows.removed_pages(db, earlier.id, crawl.id):
            yield PageChange(page.url, ChangeKind.REMOVED, page.status)


def field_changes(db: Store, earlier: Crawl, crawl: Crawl, fields: Sequence[FieldSettings]) -> Iterator[PageChange]:
    """Of the watched fields, where both crawls could read them."""
    watched = [(field.name, field.own_field.key) for field in fields if field.watch]
    if not watched:
        return
    for _, url, old_values, new_values in details.changed(db, earlier.id, crawl.id, "fields"):
        for name, key in watched:
            before, after = old_values.get(key, False), new_values.get(key, False)
            if before != after and False not in (before, after):
                yield PageChange(url, ChangeKind.FIELD, _told_field(name, before), _told_field(name, after))


def _told_field(name: str, value: str | None) -> str:
    return f"{name} is missing" if value is None else f"{name}: {value}"


def changes_of(versions: PageVersions, is_crawl_complete: bool) -> Iterator[PageChange]:
    url, before, after = versions
    were_both_fetched = before.status is not None and after.status is not None
    if before.status is None and before.reason is None:
        yield PageChange(url, ChangeKind.ADDED, None, after.status)
    elif were_both_fetched and before.status != after.status:
        yield PageChange(url, ChangeKind.STATUS, before.status, after.status)
    elif before.reason != after.reason and (after.status is not None or is_crawl_complete):
        yield PageChange(url, ChangeKind.INDEXABILITY, before.reason or "indexable", after.reason or "indexable")
    if before.status == after.status == 200:
        if before.canonical != after.canonical:
            yield PageChange(url, ChangeKind.CANONICAL, _told(before.canonical, url), _told(after.canonical, url))
        if before.title != after.title:
            yield PageChange(url, ChangeKind.TITLE, before.title, after.title)


def _told(canonical: str | None, url: str) -> str:
    if canonical is None:
        return "none"
    return "itself" if canonical == url else canonical
