"""One key of each page's detail, in one crawl or in two."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from crawler.core.records import from_json
from crawler.store.db import Store, tuples

Key = Literal["structured", "fields"]


class PageDetail(NamedTuple):
    url: str
    value: Any  # as records.Detail has it under the key


class ChangedDetail(NamedTuple):
    url_id: int
    url: str
    before: Any
    after: Any  # empty if the page no longer has the key


def value_sql(key: Key, facts: str = "f") -> str:
    """The search in the text spares parsing the detail of a page that lacks the key."""
    return f"""CASE WHEN instr({facts}.detail, '"{key}":') THEN json_extract({facts}.detail, '$.{key}') END"""


def of_page(db: Store, crawl_id: int, url_id: int, key: Key) -> Any:
    """Empty unless the page answered 200 and has the key."""
    sql = f"""SELECT {value_sql(key)} FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
              WHERE v.crawl_id = ? AND v.url_id = ? AND v.status = 200"""
    row = tuples(db, sql, [crawl_id, url_id]).fetchone()
    return from_json(row[0]) if row and row[0] else {}


def field_sql(field_key: str) -> str:
    """One field's text in the facts f, or NULL. Its key is made of hexadecimal digits."""
    return f"""nullif(json_extract(f.detail, '$.fields."{field_key}"'), 0)"""


def of_pages(db: Store, crawl_id: int, key: Key) -> Iterator[PageDetail]:
    """The pages that answered 200 and have the key."""
    sql = f"""SELECT (SELECT url FROM urls WHERE id = v.url_id), {value_sql(key)} AS value
              FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
              WHERE v.crawl_id = ? AND v.role = 'page' AND v.status = 200 AND value IS NOT NULL"""
    return (PageDetail(url, from_json(value)) for url, value in tuples(db, sql, [crawl_id]))


def changed(db: Store, earlier_id: int, crawl_id: int, key: Key) -> Iterator[ChangedDetail]:
    """The pages that had the key when they were last read, and now have something else there."""
    sql = f"""SELECT v.url_id, (SELECT url FROM urls WHERE id = v.url_id),
                     {value_sql(key, "p")} AS earlier, {value_sql(key)} AS later
              FROM visits v CROSS JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id AND o.facts_id != v.facts_id
              CROSS JOIN facts p ON p.id = o.facts_id CROSS JOIN facts f ON f.id = v.facts_id
              WHERE v.crawl_id = ? AND v.role = 'page' AND v.status = 200
              AND earlier IS NOT NULL AND earlier IS NOT later"""
    for url_id, url, before, after in tuples(db, sql, [earlier_id, crawl_id]):
        yield ChangedDetail(url_id, url, from_json(before), from_json(after or "{}"))
