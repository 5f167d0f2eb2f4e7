"""Links to other origins that redirect into the site. Pages may have no other way to them."""

from crawler.core.records import FAILING_SQL, Flag, Lane, Reason
from crawler.store.db import Store, transaction
from crawler.store.visits import PassedOver


def has_waiting_checks(db: Store, crawl_id: int, origin: str) -> bool:
    """Of links to the site's other origins."""
    sql = f"""SELECT 1 FROM frontier CROSS JOIN urls ON id = url_id
              WHERE crawl_id = ? AND lane = {Lane.CHECK} AND role = 'external' AND instr(url, ?) != 1"""
    return db.execute(sql, (crawl_id, origin + "/")).fetchone() is not None


def keep_silent(db: Store, crawl_id: int, earlier_id: int, since: float) -> list[PassedOver]:
    """Give each such link that told nothing tonight the redirect that it last showed, if that was after `since`.

    Return where they lead.
    """
    values = {"crawl": crawl_id, "earlier": earlier_id, "since": since}
    rows = db.execute(
        f"""SELECT v.url_id, o.redirect_id, coalesce(o.good_at, o.fetched_at) AS shown_at, url, v.depth
            FROM visits o CROSS JOIN visits v ON v.crawl_id = :crawl AND v.url_id = o.url_id
            CROSS JOIN urls u ON u.id = o.redirect_id
            WHERE o.crawl_id = :earlier AND o.role = 'external' AND o.redirect_id IS NOT NULL AND shown_at > :since
            AND v.redirect_id IS NULL
            AND (v.reason = '{Reason.NOT_CHECKED}' OR v.reason IN {FAILING_SQL} OR v.flags & {Flag.INCONCLUSIVE})""",
        values,
    ).fetchall()
    with transaction(db):
        db.executemany(
            "UPDATE visits SET redirect_id = ?, good_at = ? WHERE crawl_id = ? AND url_id = ?",
            [(row["redirect_id"], row["shown_at"], crawl_id, row["url_id"]) for row in rows],
        )
    return [PassedOver(row["url"], row["depth"], row["url_id"]) for row in rows]
