"""What the HTML report embeds, as plain tuples or as ready JSON, since there are several rows for each page."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from crawler.core.records import Flag, Trait, from_json
from crawler.store.db import Store, insert, tuples
from crawler.store.details import value_sql

# What the report knows of each URL u: v is its visit, f its facts if it answered 200, and p its published entry.
URL_FIELDS = {
    "id": "u.id",
    "url": "u.url",
    "published_section": "p.section",
    "role": "v.role",
    "status": "v.status",
    "left_out": "v.left_out",
    "reason": "v.reason",
    "note": "v.note",
    "redirect_id": "v.redirect_id",
    "via_id": "v.via_id",
    "depth": "v.depth",
    "size": "v.size",
    "millis": "v.millis",
    "content_type": "v.content_type",
    "edit": "v.edit",
    "carried_from": f"iif(v.flags & {Flag.CARRIED}, date(v.fetched_at, 'unixepoch'), NULL)",  # when it last answered
    "title": "substr(f.title, 1, 300)",
    "words": "f.words",
    "canonical": f"iif(f.traits & {Trait.CANONICAL}, coalesce(f.canonical, ''), NULL)",  # empty if it names itself
    "schema_types": f"""(SELECT group_concat(value, ', ') FROM json_each({value_sql("structured")}, '$.types'))""",
    "is_live": "p.loc IS NOT NULL",
    "lastmod": "p.lastmod",
    "moved_by": "(SELECT moved_by FROM dates WHERE url_id = u.id)",
}
# These are left out of a large site's report.
BULKY_URL_FIELDS = {
    "h1": "f.h1",
    "description": "f.description",
    "menu_id": "(SELECT menu_id FROM facts WHERE id = v.facts_id)",
    "links_id": "(SELECT links_id FROM facts WHERE id = v.facts_id)",
}
BRIEF_URL_FIELDS = {name: URL_FIELDS[name] for name in ("id", "url", "published_section", "role", "status", "left_out")}

FaultyLink = tuple[int, str, str, str]  # the key of a finding, and the link's anchor text


class Leaving(NamedTuple):
    """A URL of the live sitemap that a crawl would not list."""

    loc: str
    section: str
    left_out: str | None  # None if the crawl did not come to it
    status: int | None


def count_pages(db: Store, crawl_id: int) -> tuple[int, int]:
    """How many pages the crawl met, and how many of them it fetched."""
    sql = "SELECT count(*), count(status) FROM visits WHERE crawl_id = ? AND role = 'page'"
    met, fetched = tuples(db, sql, [crawl_id]).fetchone()
    return met, fetched


def urls(db: Store, crawl_id: int, fields: dict[str, str], where: str = "1") -> Iterator[tuple[Any, ...]]:
    sql = f"""SELECT {", ".join(fields.values())} FROM visits v CROSS JOIN urls u ON u.id = v.url_id
              LEFT JOIN facts f ON f.id = v.facts_id AND v.status = 200
              LEFT JOIN published p ON p.loc = as_loc(u.url)
              WHERE v.crawl_id = ? AND {where} ORDER BY v.url_id"""
    return tuples(db, sql, [crawl_id])


def pages(db: Store, crawl_id: int, fields: dict[str, str]) -> Iterator[tuple[Any, ...]]:
    """In the order in which they were met."""
    return urls(db, crawl_id, fields, "v.role = 'page'")


def urls_by_id(db: Store, crawl_id: int, url_ids: Iterable[int]) -> Iterator[tuple[Any, ...]]:
    """With the brief fields."""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS wanted_urls (id INTEGER PRIMARY KEY)")
    db.execute("DELETE FROM temp.wanted_urls")
    insert(db, "INSERT INTO temp.wanted_urls", ((url_id,) for url_id in url_ids))
    return urls(db, crawl_id, BRIEF_URL_FIELDS, "v.url_id IN temp.wanted_urls")


def link_sets_json(db: Store, crawl_id: int) -> Iterator[bytes]:
    """Each set of links that the crawl's pages have, as [id, target ids, kinds, anchors]."""
    sql = """WITH used AS (SELECT menu_id, links_id FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
                           WHERE crawl_id = ?)
             SELECT CAST('[' || id || ',' || targets || ',"' || kinds || '",' || anchors || ']' AS BLOB) FROM linksets
             WHERE id IN (SELECT menu_id FROM used UNION ALL SELECT links_id FROM used)"""
    return (row for (row,) in tuples(db, sql, [crawl_id]))


def faulty_links(db: Store) -> Iterator[tuple[list[int], list[FaultyLink]]]:
    """From the last audit on this connection: some pages, and the faulty links that each of them has."""
    for page_ids, links in tuples(db, "SELECT page_ids, links FROM temp.faulty_links"):
        yield from_json(page_ids), from_json(links)


def leaving(db: Store, crawl_id: int, given: Iterable[str]) -> Iterator[Leaving]:
    """`given` holds what the sources list, which stays unless the crawl found against it. News is left aside."""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS tonight (loc TEXT PRIMARY KEY, left_out, status) WITHOUT ROWID")
    db.execute("DELETE FROM temp.tonight")
    db.execute(
        """INSERT OR IGNORE INTO temp.tonight SELECT as_loc(url), left_out, status
           FROM visits CROSS JOIN urls ON id = url_id WHERE crawl_id = ? AND role = 'page'""",
        [crawl_id],
    )
    insert(db, "INSERT OR IGNORE INTO temp.tonight (loc)", ((loc,) for loc in given))
    sql = """SELECT p.loc, section, left_out, status FROM published p LEFT JOIN temp.tonight t ON t.loc = p.loc
             WHERE NOT is_news AND (t.loc IS NULL OR left_out IS NOT NULL) ORDER BY p.loc"""
    return map(Leaving._make, tuples(db, sql))


def count_published(db: Store) -> int:
    return int(db.execute("SELECT count(*) FROM published").fetchone()[0])
