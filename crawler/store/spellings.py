"""Equal spellings of a URL, such as `/~joe` and `/%7Ejoe`, share one row. It keeps its spelling while that works."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler.core.records import Lane, Reason, from_json, to_json
from crawler.core.urls import normal_form, upper_escapes
from crawler.store.db import Store, transaction, tuples


class Misspelt(NamedTuple):
    """A URL that answers 4xx or redirects to itself, and that the site also writes in another way."""

    url_id: int
    role: str
    depth: int | None
    other: str


def id_sql(url: str, normal: str | None = None) -> str:
    """An SQL expression for the id of a URL in any spelling. Both arguments are SQL, the second for its normal form."""
    normal = normal or f"as_normal({url})"
    return f"""coalesce((SELECT s.url_id FROM spellings s WHERE s.normal = {normal}),
                        (SELECT n.id FROM urls n WHERE n.url = {normal}),
                        (SELECT w.id FROM urls w WHERE w.url = {url}))"""


def as_stored(db: Store, url: str) -> str:
    """The spelling under which the store knows a URL, if it does."""
    row = db.execute(f"SELECT url FROM urls WHERE id = {id_sql(':url')}", {"url": url}).fetchone()
    return str(row[0]) if row else url


def misspelt(db: Store, crawl_id: int) -> list[Misspelt]:
    sql = """SELECT url_id, role, depth, other FROM spellings CROSS JOIN visits USING (url_id)
             WHERE other IS NOT NULL AND crawl_id = ? AND (reason = ? OR redirect_id = url_id)"""
    return list(map(Misspelt._make, tuples(db, sql, (crawl_id, Reason.CLIENT_ERROR))))


def respell(db: Store, crawl_id: int, lanes: Iterable[tuple[int, Lane]]) -> None:
    """Give each of these URL ids its other spelling, and queue it again in its lane."""
    rows = [{"crawl": crawl_id, "id": url_id, "lane": int(lane)} for url_id, lane in lanes]
    with transaction(db):
        last_seq = db.execute("SELECT coalesce(max(seq), 0) FROM frontier WHERE crawl_id = ?", [crawl_id]).fetchone()[0]
        for sql in (
            "UPDATE OR IGNORE urls SET url = (SELECT other FROM spellings WHERE url_id = :id) WHERE id = :id",
            "UPDATE spellings SET other = NULL WHERE url_id = :id",
            f"""INSERT INTO frontier (crawl_id, lane, seq, url_id, role, depth, hops, via_id)
                SELECT crawl_id, :lane, {last_seq} + url_id, url_id, role, depth, 0, via_id
                FROM visits WHERE crawl_id = :crawl AND url_id = :id""",
        ):
            db.executemany(sql, rows)


def forget_given(db: Store) -> None:
    db.execute("DROP TABLE IF EXISTS temp.given_spellings")


def of_given(db: Store, crawl_id: int, locs: Sequence[str]) -> dict[str, str]:
    """Those of a source's URLs that are listed in another spelling: the crawl's, the live set's or the first given.

    Version 0.1.0 published every escape in upper case.
    """
    doubtful = [loc for loc in locs if "%" in loc or "~" in loc]
    if db.execute("SELECT 1 FROM spellings LIMIT 1").fetchone():
        sql = "SELECT json_group_array(value) FROM json_each(?) CROSS JOIN spellings ON normal = value"
        doubtful += from_json(db.execute(sql, [to_json(locs)]).fetchone()[0])
    if not doubtful:
        return {}
    values = {
        "crawl": crawl_id,
        "forms": to_json([(loc, normal_form(loc), upper_escapes(loc)) for loc in doubtful]),
    }
    forms = """(SELECT json_extract(value, '$[0]') AS given, json_extract(value, '$[1]') AS form,
                       json_extract(value, '$[2]') AS in_capitals FROM json_each(:forms)) f"""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS given_spellings (form TEXT PRIMARY KEY, loc TEXT) WITHOUT ROWID")
    db.execute(
        f"""INSERT OR IGNORE INTO given_spellings SELECT form, coalesce(
                (SELECT as_loc(url) FROM visits CROSS JOIN urls ON id = url_id
                 WHERE crawl_id = :crawl AND url_id = {id_sql("given", "form")}),
                (SELECT loc FROM published WHERE loc IN (given, in_capitals, form)),
                given)
            FROM {forms}""",
        values,
    )
    sql = f"SELECT given, loc FROM {forms} CROSS JOIN given_spellings USING (form) WHERE loc != given"
    return dict(tuples(db, sql, values))
