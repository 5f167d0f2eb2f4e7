"""A crawl's URLs as the audit reads them.

The temporary table `content` holds the HTML pages that are meant to rank, in the crawl that is being audited. The
functions that speak of content read it, so `set_content` comes first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import islice, starmap
from typing import NamedTuple, TypeVar

from crawler.core.records import Flag, Reason, from_json, to_json
from crawler.store.db import Store, insert, tuples
from crawler.store.pieces import blocks_sql
from crawler.store.spellings import id_sql

_IDS_AT_ONCE = 50_000
_CONTENT = "temp.content c CROSS JOIN facts f ON f.id = c.facts_id"

_URLS = f"""
SELECT u.id, u.url, v.role, v.reason, v.note, v.status, v.depth, v.millis, v.attempts, v.content_type, v.size, v.flags,
       v.robots | coalesce(f.robots, 0), v.redirect_id, v.left_out, f.title, f.description, f.h1, coalesce(f.words, 0),
       f.canonical, f.refresh, iif(v.status = 200, coalesce(f.traits, 0), 0), iif(v.status = 200, f.detail, NULL),
       v.page_kind, {blocks_sql("f")}
FROM visits v CROSS JOIN urls u ON u.id = v.url_id LEFT JOIN facts f ON f.id = v.facts_id WHERE v.crawl_id = ?
"""
_BY_ID = f"{_URLS} AND v.url_id = ?"
_BY_URL = f"{_URLS} AND v.url_id = {id_sql('?2')}"


@dataclass(slots=True)
class AuditedUrl:
    """A visit and its facts. schema.sql describes the fields."""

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
    robots: int  # from the headers and the tags together
    redirect_id: int | None
    left_out: str | None
    title: str | None
    description: str | None
    h1: str | None
    words: int
    canonical: str | None
    refresh: str | None
    traits: int  # 0 unless it answered 200
    detail_json: str | None  # None unless it answered 200
    page_kind: str | None
    blocks: bytes | None


Record = TypeVar("Record", bound=AuditedUrl)


class Likeness(Enum):
    """What pages can have in common: the SQL that groups them, and that says which pages take part."""

    TITLE = "title", "title != ''"
    DESCRIPTION = "description", "description != ''"
    H1 = "h1", "h1 != ''"
    TEXT = "text_hash", "words > 0"
    # The same text at the same URL, but for letter case and a trailing slash.
    SPELLING = "text_hash, (SELECT lower(rtrim(replace(url, '/?', '?'), '/')) FROM urls WHERE id = c.url_id)", "1"
    SKETCH = "sketch", "sketch IS NOT NULL"  # nearly the same text

    @property
    def column(self) -> str:
        """Of the facts."""
        return self.value[0].partition(",")[0]


class AlikeGroup(NamedTuple):
    ids: list[int]
    first_id: int  # first and second in the order of their URLs
    first_url: str
    second_url: str


class Sketched(NamedTuple):
    text_hash: int
    url_id: int
    sketch: bytes


def id_limit(db: Store) -> int:
    """A number above every URL's id."""
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM urls").fetchone()[0])


def id_of(db: Store, url: str) -> int | None:
    url_id: int | None = db.execute(f"SELECT {id_sql(':url')}", {"url": url}).fetchone()[0]
    return url_id


def has_urls(db: Store, crawl_id: int) -> bool:
    return db.execute("SELECT 1 FROM visits WHERE crawl_id = ?", [crawl_id]).fetchone() is not None


def all_urls(db: Store, crawl_id: int, record: type[Record]) -> Iterator[Record]:
    """In order of id. The caller names the class, so that one with more to it is not built twice for each URL."""
    return starmap(record, tuples(db, _URLS, [crawl_id]))


def one_url(db: Store, crawl_id: int, key: int | str, record: type[Record]) -> Record | None:
    """By id or by URL."""
    sql = _BY_ID if isinstance(key, int) else _BY_URL
    row = tuples(db, sql, (crawl_id, key)).fetchone()
    return record(*row) if row else None


def is_orphan(db: Store, crawl_id: int, url_id: int) -> bool:
    """Whether the crawl met the URL, though no chain of links from a start URL led to it."""
    sql = "SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = ? AND depth IS NULL"
    return db.execute(sql, (crawl_id, url_id)).fetchone() is not None


def earlier_millis(db: Store, crawl_id: int, url_id: int) -> int | None:
    """The response time of the full fetch before the one that this crawl goes by."""
    sql = f"""SELECT o.millis FROM crawls c CROSS JOIN visits o ON o.crawl_id = c.id AND o.url_id = :url
             CROSS JOIN visits v ON v.crawl_id = :crawl AND v.url_id = :url
             WHERE c.id < :crawl AND o.status = 200 AND o.full_at IS NOT NULL
             AND (o.full_at < v.full_at OR NOT v.flags & {Flag.NOT_MODIFIED | Flag.CARRIED})
             ORDER BY c.id DESC LIMIT 1"""
    row = db.execute(sql, {"crawl": crawl_id, "url": url_id}).fetchone()
    return row[0] if row else None


def unlisted_since(db: Store, earlier_ids: Iterable[int], crawl_id: int) -> set[int]:
    """The pages that one of the earlier crawls listed, and that this one met and left out."""
    sql = """SELECT v.url_id FROM visits v CROSS JOIN json_each(?) earlier
             CROSS JOIN visits o ON o.crawl_id = earlier.value AND o.url_id = v.url_id
             WHERE v.crawl_id = ? AND v.left_out IS NOT NULL AND o.left_out IS NULL AND o.role = 'page'"""
    return {url_id for (url_id,) in tuples(db, sql, (to_json(list(earlier_ids)), crawl_id))}


def set_variants(db: Store, variants: Iterable[tuple[int, int]]) -> None:
    """Each one's id, and a hash of the path that it is a variant of."""
    db.execute("DROP TABLE IF EXISTS temp.variants")
    db.execute("CREATE TEMP TABLE variants (url_id INTEGER PRIMARY KEY, path INTEGER)")
    insert(db, "INSERT INTO temp.variants", variants)


def last_published_before(db: Store, crawl_id: int) -> int | None:
    """The id of the crawl whose sitemap was live when this one was made."""
    sql = "SELECT max(crawl_id) FROM runs WHERE outcome IN ('published', 'unchanged') AND crawl_id < ?"
    published_id: int | None = db.execute(sql, [crawl_id]).fetchone()[0]
    return published_id


def set_content(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    db.execute("DROP TABLE IF EXISTS temp.content")
    db.execute("CREATE TEMP TABLE content (url_id INTEGER PRIMARY KEY, facts_id INTEGER)")
    remaining = iter(url_ids)
    while batch := list(islice(remaining, _IDS_AT_ONCE)):
        db.execute(
            """INSERT INTO temp.content SELECT url_id, facts_id
               FROM json_each(?) CROSS JOIN visits ON crawl_id = ? AND url_id = value""",
            (to_json(batch), crawl_id),
        )


def count_carried_content(db: Store, crawl_id: int) -> int:
    sql = f"""SELECT count(*) FROM temp.content c CROSS JOIN visits v ON crawl_id = ? AND v.url_id = c.url_id
              WHERE flags & {Flag.CARRIED}"""
    pages: int = db.execute(sql, [crawl_id]).fetchone()[0]
    return pages


def content_ids(db: Store) -> Iterator[int]:
    return (url_id for (url_id,) in tuples(db, "SELECT url_id FROM temp.content"))


def sample_of_wanted(db: Store, crawl_id: int, earlier_id: int | None, about: int) -> list[str]:
    """Of the content, the pages blocked for Googlebot alone, and those that were listed and are blocked now."""
    wanted = """SELECT url_id FROM temp.content UNION ALL
                SELECT url_id FROM visits v WHERE crawl_id = :crawl AND role = 'page' AND (
                    reason = :googlebot OR reason = :robots AND EXISTS (
                        SELECT 1 FROM visits WHERE crawl_id = :earlier AND url_id = v.url_id AND left_out IS NULL))"""
    values = {"crawl": crawl_id, "earlier": earlier_id, "googlebot": Reason.GOOGLEBOT, "robots": Reason.ROBOTS}
    step = db.execute("SELECT count(*) FROM temp.content").fetchone()[0] // about + 1
    sql = f"SELECT url FROM ({wanted}) CROSS JOIN urls ON id = url_id WHERE url_id % :step = 0 ORDER BY url_id"
    return [url for (url,) in tuples(db, sql, values | {"step": step})]


def content_alike(db: Store, likeness: Likeness) -> Iterator[AlikeGroup]:
    """Each group of two or more pages."""
    value, condition = likeness.value
    groups = f"SELECT json_group_array(c.url_id) FROM {_CONTENT} WHERE {condition} GROUP BY {value} HAVING count(*) > 1"
    first_two = "SELECT id, url FROM urls WHERE id IN (SELECT value FROM json_each(?)) ORDER BY url LIMIT 2"
    for (members,) in tuples(db, groups):
        (first_id, first_url), (_, second_url) = tuples(db, first_two, [members])
        yield AlikeGroup(from_json(members), first_id, first_url, second_url)


def content_sketches(db: Store, min_words: int) -> Iterator[Sketched]:
    """In order of the text's hash, so that exact copies come together."""
    sql = f"""SELECT text_hash, url_id, sketch FROM {_CONTENT}
              WHERE sketch IS NOT NULL AND words >= ? ORDER BY text_hash, url_id"""
    return map(Sketched._make, tuples(db, sql, [min_words]))
