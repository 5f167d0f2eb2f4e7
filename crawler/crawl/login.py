"""Whether a crawl with credentials kept its login. At its end, a few pages that it read are asked for again."""

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from crawler.core.records import Flag, Trait
from crawler.crawl.extract.page import Body, Parsed, Recipe, extract
from crawler.http import Answer, BlockingClient, Request
from crawler.http.pace import Pace
from crawler.store.runs import Crawl, previous_complete_crawl

_REFUSALS = (401, 403)
_DIVERSIONS = (302, 303, 307)  # as to a log-in page
_RENEW = "Renew the credentials in crawl.headers, crawl.auth or site.url"
_WITNESSES = 3  # of each kind

_PAGES = f"""SELECT url, traits FROM visits JOIN urls u ON u.id = url_id JOIN facts f ON f.id = facts_id
             WHERE crawl_id = :crawl AND role = 'page' AND status = 200 AND flags & {Flag.HTML}"""


class Witness(NamedTuple):
    """A page that answered 200 in this crawl."""

    url: str
    traits: int


@dataclass
class Asker:
    http: BlockingClient
    pace: Pace
    recipe: Recipe
    max_bytes: int

    def ask(self, url: str) -> tuple[Answer, int | None]:
        answer = self.http.run(self._fetch(self.recipe.site.local(url)))
        if not answer.ok or answer.truncated:
            return answer, None
        parsed = extract(Body(url, "html", answer.body, answer.headers.get("content-type", "")), self.recipe)
        return answer, parsed.facts.traits if isinstance(parsed, Parsed) else None

    async def _fetch(self, url: str) -> Answer:
        started = await self.pace.turn()
        answer = await self.http.client.fetch(Request(url, self.max_bytes, headers={"Accept": "text/html,*/*"}))
        self.pace.finish(answer, started, time.monotonic())
        return answer


def was_logged_in(db: sqlite3.Connection, crawl: Crawl) -> bool:
    return bool(db.execute(f"{_PAGES} AND traits & {Trait.LOGOUT}", {"crawl": crawl.id}).fetchone())


def lost_before(db: sqlite3.Connection, crawl: Crawl) -> str | None:
    """A session that ran out between two nights leaves a crawl that looks whole."""
    before = previous_complete_crawl(db, crawl)
    if before and before.notes.was_logged_in and not crawl.notes.was_logged_in:
        return (
            "The login is lost: pages offered to log out in the last crawl, and none does now. "
            f"{_RENEW}, or accept the site as it is with --fresh."
        )
    return None


def lost_tonight(db: sqlite3.Connection, crawl: Crawl, asker: Asker) -> str | None:
    for witness in {witness.url: witness for witness in _witnesses(db, crawl)}.values():
        if change := sign_of_loss(witness.traits, *asker.ask(witness.url)):
            return f"The login was lost in mid-crawl: {witness.url} {change}. {_RENEW}, and run again."
    return None


def sign_of_loss(before: int, answer: Answer, now: int | None) -> str | None:
    """How a page that answered 200 shows that it no longer knows us."""
    if answer.status in _REFUSALS:
        return f"now answers HTTP {answer.status}"
    if answer.status in _DIVERSIONS:
        return f"now redirects to {(answer.location or 'no web address').partition('?')[0]}"
    if now is None:
        return None
    if now & ~before & Trait.LOGIN:
        return "now asks for a password"
    was_rendered = before & Trait.RENDERED  # its scripts may have made the link
    if before & ~now & Trait.LOGOUT and not was_rendered:
        return "no longer offers to log out"
    return None


def _witnesses(db: sqlite3.Connection, crawl: Crawl) -> Iterator[Witness]:
    """The first page that offered to log out; and, if any page was refused, pages that were read before that."""

    def pages(condition: str, **values: object) -> Iterator[Witness]:
        rows = db.execute(f"{_PAGES} {condition}", {"crawl": crawl.id, **values})
        return map(Witness._make, rows.fetchall())

    yield from pages(f"AND traits & {Trait.LOGOUT} ORDER BY fetched_at LIMIT 1")
    last_refused = db.execute(
        f"""SELECT url, fetched_at FROM visits JOIN urls u ON u.id = url_id LEFT JOIN facts f ON f.id = facts_id
            WHERE crawl_id = ? AND role = 'page'
            AND (status IN {(*_REFUSALS, *_DIVERSIONS)} OR traits & {Trait.LOGIN})
            ORDER BY status = 200, fetched_at DESC LIMIT 1""",
        [crawl.id],
    ).fetchone()
    if last_refused:
        url, refused_at = last_refused
        earlier = f"AND fetched_at < :at AND NOT traits & {Trait.LOGIN}"
        folder = url[: url.partition("?")[0].rstrip("/").rfind("/") + 1]
        yield from pages("ORDER BY fetched_at LIMIT 1")
        yield from pages(f"{earlier} ORDER BY fetched_at DESC LIMIT {_WITNESSES}", at=refused_at)
        yield from pages(
            f"{earlier} AND instr(url, :folder) = 1 ORDER BY fetched_at LIMIT {_WITNESSES}",
            at=refused_at,
            folder=folder,
        )
