"""Whether a crawl with credentials kept its login. At its end, a few pages that it read are asked for again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from crawler.core.records import Facts, Trait
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.http import Answer
from crawler.store import witnesses
from crawler.store.db import Store
from crawler.store.runs import previous_complete_crawl
from crawler.store.witnesses import Witness

_REFUSALS = (401, 403, 419, 440)  # the last two are Laravel's and IIS's "session expired"
_DIVERSIONS = (302, 303, 307)  # as to a log-in page
_RENEW = "Renew the credentials in crawl.headers, crawl.auth or site.url"
_WITNESSES = 4  # of each kind


class LoginCheck(NamedTuple):
    was_logged_in: bool  # pages offered to log out
    loss: str | None  # how it showed that the login is lost, and what to do


class Statement(NamedTuple):
    """What a page answered when it was asked again."""

    witness: Witness
    answer: Answer
    facts: Facts | None


def check_login(db: Store, crawler: Crawler, plan: CrawlPlan) -> LoginCheck:
    was_logged_in = bool(witnesses.first_to_offer_logout(db, plan.crawl.id))
    loss = _lost_tonight(db, crawler, plan)
    is_comparable = not crawler.request.fresh and not crawler.request.only
    if not loss and not was_logged_in and is_comparable:
        loss = _lost_since_last_crawl(db, plan)
    return LoginCheck(was_logged_in, loss)


def skipped_actions(db: Store, crawl_id: int) -> list[str]:
    """With credentials a word in a path is enough, so the owner should see what was taken for a command."""
    urls = witnesses.taken_for_commands(db, crawl_id, up_to=3)
    if not urls:
        return []
    return [
        f"Links that may act were not requested, such as {', '.join(urls)}. Add any real page to crawl.allow_actions."
    ]


def sign_of_loss(statements: Sequence[Statement]) -> str | None:
    """How pages that answered 200 show that they no longer know us."""
    for statement in statements:
        if sign := _sure_sign(statement):
            return f"{statement.witness.url} {sign}"
    # One page may be deleted, moved or edited during a crawl. Several of so few are no chance.
    gone = [one for one in statements if 300 <= one.answer.status < 500 and not one.answer.is_temporary]
    if len(gone) > 1:
        return f"{gone[0].witness.url} now answers HTTP {gone[0].answer.status}, as do others"
    texts_before: dict[int, set[int]] = defaultdict(set)  # by the text now
    for witness, _, facts in statements:
        if facts and not witness.traits & Trait.RENDERED:
            texts_before[facts.text_hash].add(witness.text_hash)
            if len(texts_before[facts.text_hash]) > 1:
                return f"{witness.url} now shows the same text as other pages"
    return None


def _sure_sign(statement: Statement) -> str | None:
    witness, answer, facts = statement
    if answer.status in _REFUSALS:
        return f"now answers HTTP {answer.status}"
    if answer.status in _DIVERSIONS:
        return _redirect_to(answer.location or "no web address")
    if facts is None or witness.traits & Trait.RENDERED:  # raw HTML cannot be compared with what scripts made of it
        return None
    if facts.refresh and not witness.refresh:
        return _redirect_to(facts.refresh)
    if facts.traits & Trait.LOGIN and not witness.traits & Trait.LOGIN:
        return "now asks for a password"
    if witness.traits & Trait.LOGOUT and not facts.traits & Trait.LOGOUT:
        return "no longer offers to log out"
    return None


def _redirect_to(url: str) -> str:
    return f"now redirects to {url.partition('?')[0]}"


def _lost_tonight(db: Store, crawler: Crawler, plan: CrawlPlan) -> str | None:
    chosen = _choose_witnesses(db, plan.crawl.id)
    sign = sign_of_loss([Statement(witness, *crawler.look_at(plan, witness.url)) for witness in chosen])
    return f"The login was lost in mid-crawl: {sign}. {_RENEW}, and run again." if sign else None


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
    """The first pages, and the first to offer to log out; and, if any was refused, pages that were read before."""
    chosen = witnesses.first_to_offer_logout(db, crawl_id) + witnesses.first_read(db, crawl_id, _WITNESSES)
    if refused := witnesses.last_refused(db, crawl_id):
        path = refused.url.partition("?")[0].rstrip("/")
        folder = path[: path.rfind("/") + 1]
        chosen += witnesses.last_read_before(db, crawl_id, refused.fetched_at, _WITNESSES)
        chosen += witnesses.first_read_under(db, crawl_id, folder, refused.fetched_at, _WITNESSES)
    return list(dict.fromkeys(chosen))
