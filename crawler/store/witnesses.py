"""The visits that can tell whether a crawl kept its login."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.core.records import Flag, Trait, to_json
from crawler.store.db import Store

_READ_PAGES = f"""SELECT url, traits FROM visits JOIN urls u ON u.id = url_id JOIN facts f ON f.id = facts_id
                  WHERE crawl_id = ? AND role = 'page' AND status = 200 AND flags & {Flag.HTML}"""
_READ_BEFORE = f"AND fetched_at < ? AND NOT traits & {Trait.LOGIN}"


class Witness(NamedTuple):
    """A page that answered 200 in this crawl."""

    url: str
    traits: int


class RefusedPage(NamedTuple):
    url: str
    fetched_at: float


def first_read(db: Store, crawl_id: int) -> list[Witness]:
    return _witnesses(db, "ORDER BY fetched_at LIMIT 1", crawl_id)


def first_to_offer_logout(db: Store, crawl_id: int) -> list[Witness]:
    return _witnesses(db, f"AND traits & {Trait.LOGOUT} ORDER BY fetched_at LIMIT 1", crawl_id)


def last_read_before(db: Store, crawl_id: int, moment: float, up_to: int) -> list[Witness]:
    """Pages with a password field are left out."""
    return _witnesses(db, f"{_READ_BEFORE} ORDER BY fetched_at DESC LIMIT ?", crawl_id, moment, up_to)


def first_read_under(db: Store, crawl_id: int, folder: str, before: float, up_to: int) -> list[Witness]:
    """Pages with a password field are left out."""
    condition = f"{_READ_BEFORE} AND instr(url, ?) = 1 ORDER BY fetched_at LIMIT ?"
    return _witnesses(db, condition, crawl_id, before, folder, up_to)


def last_refused(db: Store, crawl_id: int, statuses: Sequence[int]) -> RefusedPage | None:
    """The last page to answer with one of these statuses or, failing that, to ask for a password."""
    row = db.execute(
        f"""SELECT url, fetched_at FROM visits JOIN urls u ON u.id = url_id LEFT JOIN facts f ON f.id = facts_id
            WHERE crawl_id = ? AND role = 'page'
            AND (status IN (SELECT value FROM json_each(?)) OR traits & {Trait.LOGIN})
            ORDER BY status = 200, fetched_at DESC LIMIT 1""",
        (crawl_id, to_json(statuses)),
    ).fetchone()
    return RefusedPage(**row) if row else None


def _witnesses(db: Store, condition: str, *values: object) -> list[Witness]:
    return [Witness(**row) for row in db.execute(f"{_READ_PAGES} {condition}", values)]
