"""The visits that can tell whether a crawl kept its login."""

from typing import NamedTuple

from crawler.core.actions import Sign
from crawler.core.records import Flag, Reason, Trait
from crawler.store.db import Store

_READ_PAGES = f"""SELECT url, traits, text_hash, refresh
                  FROM visits JOIN urls u ON u.id = url_id JOIN facts f ON f.id = facts_id
                  WHERE crawl_id = ? AND role = 'page' AND status = 200 AND flags & {Flag.HTML}"""
_READ_BEFORE = f"AND fetched_at < ? AND NOT traits & {Trait.LOGIN}"


class Witness(NamedTuple):
    """A page that answered 200 in this crawl."""

    url: str
    traits: int
    text_hash: int
    refresh: str | None


class RefusedPage(NamedTuple):
    url: str
    fetched_at: float


def first_read(db: Store, crawl_id: int, up_to: int) -> list[Witness]:
    return _witnesses(db, "ORDER BY fetched_at LIMIT ?", crawl_id, up_to)


def first_to_offer_logout(db: Store, crawl_id: int) -> list[Witness]:
    return _witnesses(db, f"AND traits & {Trait.LOGOUT} ORDER BY fetched_at LIMIT 1", crawl_id)


def last_read_before(db: Store, crawl_id: int, moment: float, up_to: int) -> list[Witness]:
    """Pages with a password field are left out."""
    return _witnesses(db, f"{_READ_BEFORE} ORDER BY fetched_at DESC LIMIT ?", crawl_id, moment, up_to)


def first_read_under(db: Store, crawl_id: int, folder: str, before: float, up_to: int) -> list[Witness]:
    """Pages with a password field are left out."""
    condition = f"{_READ_BEFORE} AND instr(url, ?) = 1 ORDER BY fetched_at LIMIT ?"
    return _witnesses(db, condition, crawl_id, before, folder, up_to)


def last_refused(db: Store, crawl_id: int) -> RefusedPage | None:
    """The last page to redirect or refuse or, failing that, to ask for a password."""
    row = db.execute(
        f"""SELECT url, fetched_at FROM visits JOIN urls u ON u.id = url_id LEFT JOIN facts f ON f.id = facts_id
            WHERE crawl_id = ? AND role = 'page'
            AND (status BETWEEN 300 AND 499 OR refresh IS NOT NULL OR traits & {Trait.LOGIN})
            ORDER BY status = 200, fetched_at DESC LIMIT 1""",
        [crawl_id],
    ).fetchone()
    return RefusedPage(**row) if row else None


def taken_for_commands(db: Store, crawl_id: int, up_to: int) -> list[str]:
    """The URLs without a query that were not requested for a word in their path."""
    sql = """SELECT url FROM visits JOIN urls u ON u.id = url_id WHERE crawl_id = ? AND role = 'page'
             AND reason = ? AND note = ? AND NOT instr(url, '?') ORDER BY length(url) LIMIT ?"""
    return [row["url"] for row in db.execute(sql, (crawl_id, Reason.ACTION, Sign.COMMAND, up_to))]


def _witnesses(db: Store, condition: str, *values: object) -> list[Witness]:
    return [Witness(**row) for row in db.execute(f"{_READ_PAGES} {condition}", values)]
