"""What the gate remembers between nights. The functions that compare with tonight need the staged entries open."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from crawler.core.records import Shift
from crawler.store.db import Store, insert, transaction, tuples

Undone = Literal["added", "removed", "redated"]

_STAGED_CHANGES = """
    SELECT loc, 'removed' AS change FROM staged.lost WHERE NOT is_news
    UNION ALL SELECT loc, iif(s.seq IS NULL, 'added', 'redated')
    FROM staged.entries LEFT JOIN staged.stays s USING (seq) WHERE NOT is_news AND s.has_changed IS NOT 0"""


class Unpublished(NamedTuple):
    loc: str
    shift: Shift
    noticed_at: float
    steady_at: float


class Repeats(NamedTuple):
    undone: int
    repeated: int


def unpublished(db: Store, loc: str) -> Unpublished | None:
    row = tuples(db, "SELECT shift, noticed_at, steady_at FROM unpublished WHERE loc = ?", [loc]).fetchone()
    return Unpublished(loc, Shift(row[0]), row[1], row[2]) if row else None


def false_alarms(db: Store) -> set[float]:
    """The held nights, by their `noticed_at`, most of whose missing pages are back tonight."""
    sql = """SELECT noticed_at FROM unpublished u WHERE shift = ? GROUP BY noticed_at
             HAVING 2 * sum(EXISTS (SELECT 1 FROM staged.entries WHERE loc = u.loc)) > count(*)"""
    return {at for (at,) in tuples(db, sql, [Shift.GONE])}


def remember_unpublished(db: Store, shifts: Iterable[Unpublished]) -> None:
    """In place of those of the last held night, which `shifts` may still read."""
    with transaction(db):
        db.execute("CREATE TABLE staged.unpublished_tonight (loc, shift, noticed_at, steady_at)")
        insert(db, "INSERT INTO staged.unpublished_tonight", shifts)
        db.execute("DELETE FROM unpublished")
        db.execute("INSERT OR IGNORE INTO unpublished SELECT * FROM staged.unpublished_tonight")


def is_approved_failure(db: Store, loc: str) -> bool:
    return db.execute("SELECT 1 FROM losses WHERE loc = ? AND is_approved", [loc]).fetchone() is not None


def losses_since(db: Store, since: float) -> Iterable[str]:
    """The pages that earlier publishes took out with no approval, and that are not back tonight."""
    sql = """SELECT loc FROM losses l WHERE at > ? AND NOT is_approved
             AND NOT EXISTS (SELECT 1 FROM staged.entries WHERE loc = l.loc)
             AND NOT EXISTS (SELECT 1 FROM published WHERE loc = l.loc)"""
    return (loc for (loc,) in tuples(db, sql, [since]))


def settle(db: Store, lost: Iterable[str], approved: Iterable[str], now: float, forget_before: float) -> None:
    """Call it in the transaction of a publish that took out the pages `lost`, and kept the failing `approved`."""
    db.execute("DELETE FROM unpublished")
    db.execute("DELETE FROM undone")
    db.execute("DELETE FROM losses WHERE is_approved OR at <= ?", [forget_before])
    insert(db, "INSERT OR REPLACE INTO losses", ((loc, now, False) for loc in lost))
    insert(db, "INSERT OR REPLACE INTO losses", ((loc, now, True) for loc in approved))


def remember_undone(db: Store) -> None:
    """The staged entries are those that a rollback restores, so what they remove is what had been added."""
    db.execute(
        f"""INSERT OR REPLACE INTO undone
            SELECT loc, CASE change WHEN 'added' THEN 'removed' WHEN 'removed' THEN 'added' ELSE change END
            FROM ({_STAGED_CHANGES})"""
    )


def repeats_of_undone(db: Store) -> dict[Undone, Repeats]:
    undone = dict(tuples(db, "SELECT change, count(*) FROM undone GROUP BY change"))
    if not undone:
        return {}
    sql = f"SELECT change, count(*) FROM ({_STAGED_CHANGES}) CROSS JOIN undone USING (loc, change) GROUP BY change"
    repeated = dict(tuples(db, sql))
    return {change: Repeats(urls, repeated.get(change, 0)) for change, urls in undone.items()}
