"""The visits that matter to the search for errors that answer 200, and the marks that it leaves."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.core.records import Flag, Reason, to_json
from crawler.store.db import Store, transaction, tuples
from crawler.store.pieces import blocks_sql


class ShownPage(NamedTuple):
    """A page that is indexable or is taken for an error, with what it showed in this crawl."""

    url_id: int
    url: str
    is_error: bool
    blocks: bytes


class Suspect(NamedTuple):
    url: str
    is_error: bool
    text_hash: int
    traits: int
    words: int


def short_pages(db: Store, crawl_id: int, most_words: int) -> Iterator[Suspect]:
    sql = f"""SELECT url, reason IS NOT NULL, text_hash, traits, words
              FROM visits v CROSS JOIN facts f ON f.id = coalesce(shown_facts_id, facts_id)
              CROSS JOIN urls u ON u.id = url_id
              WHERE crawl_id = ? AND role = 'page' AND depth > 0 AND words <= ? AND flags & {Flag.HTML}
              AND (reason IS NULL OR reason = ?)"""
    return map(Suspect._make, tuples(db, sql, (crawl_id, most_words, Reason.ERROR_PAGE)))


def pages_under(db: Store, crawl_id: int, prefix: str) -> Iterator[ShownPage]:
    sql = f"""SELECT url_id, url, reason IS NOT NULL, {blocks_sql("f")}
             FROM urls u CROSS JOIN visits ON crawl_id = :crawl AND url_id = u.id
             CROSS JOIN facts f ON f.id = coalesce(shown_facts_id, facts_id)
             WHERE url > :prefix AND url < :prefix || char(127) AND role = 'page' AND depth IS NOT 0
             AND blocks IS NOT NULL AND (reason IS NULL OR reason = :error)"""
    return map(ShownPage._make, tuples(db, sql, {"crawl": crawl_id, "prefix": prefix, "error": Reason.ERROR_PAGE}))


def error_blocks(db: Store, crawl_id: int, up_to: int) -> list[bytes]:
    """What the crawl's error pages showed."""
    sql = f"""SELECT {blocks_sql("f")} FROM visits JOIN facts f ON f.id = shown_facts_id WHERE crawl_id = ?
             GROUP BY text_hash LIMIT ?"""
    return [blocks for (blocks,) in tuples(db, sql, (crawl_id, up_to))]


def restore_start_redirects(db: Store, crawl_id: int, earlier_id: int) -> list[tuple[int, str]]:
    """Let each start URL that shows an error lead where it last redirected. Return its id, and that target."""
    sql = """SELECT v.url_id, o.redirect_id, url FROM visits v
             CROSS JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id CROSS JOIN urls u ON u.id = o.redirect_id
             WHERE v.crawl_id = ? AND v.depth = 0 AND v.reason = ? AND v.redirect_id IS NULL"""
    starts = list(tuples(db, sql, (earlier_id, crawl_id, Reason.ERROR_PAGE)))
    db.executemany(
        "UPDATE visits SET redirect_id = ? WHERE crawl_id = ? AND url_id = ?",
        [(target_id, crawl_id, url_id) for url_id, target_id, _ in starts],
    )
    return [(url_id, target) for url_id, _, target in starts]


def mark_soft_404(db: Store, crawl_id: int, url_ids: list[int], note: str) -> None:
    """Without its facts, a page has no links, and is fetched in full next time."""
    db.execute(
        """UPDATE visits SET reason = :reason, note = :note, facts_id = NULL, shown_facts_id = NULL
            WHERE crawl_id = :crawl AND url_id IN (SELECT value FROM json_each(:ids))""",
        {"crawl": crawl_id, "ids": to_json(url_ids), "reason": Reason.SOFT_404, "note": note},
    )


def accept_errors_as_content(db: Store, crawl_id: int) -> None:
    with transaction(db):
        db.execute(
            """UPDATE visits SET reason = NULL, note = NULL, facts_id = shown_facts_id, shown_facts_id = NULL,
                   redirect_id = NULL, good_at = fetched_at WHERE crawl_id = ? AND shown_facts_id IS NOT NULL""",
            [crawl_id],
        )
