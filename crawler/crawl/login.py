"""Whether a crawl with credentials kept its login. At its end, a few pages that it read are asked for again."""

import time
from typing import NamedTuple

from crawler.core.records import Trait
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Parsed, Recipe
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.http import Answer, Request
from crawler.store import witnesses
from crawler.store.db import Store
from crawler.store.runs import previous_complete_crawl
from crawler.store.witnesses import Witness

_REFUSALS = (401, 403)
_DIVERSIONS = (302, 303, 307)  # as to a log-in page
_RENEW = "Renew the credentials in crawl.headers, crawl.auth or site.url"
_WITNESSES = 3  # of each kind


class LoginCheck(NamedTuple):
    was_logged_in: bool  # pages offered to log out
    loss: str | None  # how it showed that the login is lost, and what to do


def check_login(db: Store, crawler: Crawler, plan: CrawlPlan) -> LoginCheck:
    was_logged_in = bool(witnesses.first_to_offer_logout(db, plan.crawl.id))
    loss = _lost_tonight(db, crawler, plan)
    is_comparable = not crawler.request.fresh and not crawler.request.only
    if not loss and not was_logged_in and is_comparable:
        loss = _lost_since_last_crawl(db, plan)
    return LoginCheck(was_logged_in, loss)


def sign_of_loss(before: int, answer: Answer, now: int | None) -> str | None:
    """How a page that answered 200 shows that it no longer knows us. `before` and `now` are its traits."""
    if answer.status in _REFUSALS:
        return f"now answers HTTP {answer.status}"
    if answer.status in _DIVERSIONS:
        target = answer.location or "no web address"
        return f"now redirects to {target.partition('?')[0]}"
    if now is None:
        return None
    gained = now & ~before
    lost = before & ~now
    if gained & Trait.LOGIN:
        return "now asks for a password"
    was_rendered = before & Trait.RENDERED  # its scripts may have made the link
    if lost & Trait.LOGOUT and not was_rendered:
        return "no longer offers to log out"
    return None


def _lost_tonight(db: Store, crawler: Crawler, plan: CrawlPlan) -> str | None:
    for witness in _choose_witnesses(db, plan.crawl.id):
        answer = crawler.http.run(_ask_again(crawler, plan, witness.url))
        traits = _traits_of(witness.url, answer, plan.recipe)
        if change := sign_of_loss(witness.traits, answer, traits):
            return f"The login was lost in mid-crawl: {witness.url} {change}. {_RENEW}, and run again."
    return None


def _lost_since_last_crawl(db: Store, plan: CrawlPlan) -> str | None:
    """A session that ran out between two nights leaves a crawl that looks whole."""
    before = previous_complete_crawl(db, plan.crawl)
    if not before or not before.notes.was_logged_in:
        return None
    return (
        "The login is lost: pages offered to log out in the last crawl, and none does now. "
        f"{_RENEW}, or accept the site as it is with --fresh."
    )


def _choose_witnesses(db: Store, crawl_id: int) -> list[Witness]:
    """The first page that offered to log out; and, if any page was refused, pages that were read before that."""
    chosen = witnesses.first_to_offer_logout(db, crawl_id)
    if refused := witnesses.last_refused(db, crawl_id, _REFUSALS + _DIVERSIONS):
        path = refused.url.partition("?")[0].rstrip("/")
        folder = path[: path.rfind("/") + 1]
        chosen += witnesses.first_read(db, crawl_id)
        chosen += witnesses.last_read_before(db, crawl_id, refused.fetched_at, _WITNESSES)
        chosen += witnesses.first_read_under(db, crawl_id, folder, refused.fetched_at, _WITNESSES)
    return list(dict.fromkeys(chosen))


async def _ask_again(crawler: Crawler, plan: CrawlPlan, url: str) -> Answer:
    max_bytes = crawler.settings.crawl.max_page_bytes
    request = Request(plan.site.local(url), max_bytes, headers={"Accept": "text/html,*/*"})
    started = await plan.pace.turn()
    answer = await crawler.http.client.fetch(request)
    plan.pace.finish(answer, started, time.monotonic())
    return answer


def _traits_of(url: str, answer: Answer, recipe: Recipe) -> int | None:
    if not answer.ok or answer.truncated:
        return None
    parsed = extract(Body(url, BodyForm.HTML, answer.body, answer.headers.get("content-type", "")), recipe)
    return parsed.facts.traits if isinstance(parsed, Parsed) else None
