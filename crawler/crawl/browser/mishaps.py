"""What a browser saw of a page, and all that went wrong meanwhile, harmless or not."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from crawler.http import Answer

_MAX_DOUBTS = 20
_MAX_SCRIPT_ERRORS = 3
_DOCUMENT = re.compile(rb"\W{0,100}<(!doctype|html)", re.IGNORECASE)


class MishapKind(Enum):
    # Of a request that the page made
    FAILED = auto()  # data or a script that it asked for in vain
    UNANSWERED = auto()  # still under way at the deadline
    REFUSED = auto()  # against a rule of the crawl, and so never sent
    UNAUTHORISED = auto()  # it wants a login
    GONE = auto()  # a script that is not there, which the page may well do without
    PAGE_FOR_DATA = auto()  # a whole HTML page came, which may be what was wanted
    STYLE_FAILED = auto()  # at the site, for now; it costs no text, but tells how the site is
    # Of its scripts
    THROWN = auto()
    LOGGED = auto()  # a framework that catches an error and shows an error screen tells only the console
    # Of the visit as a whole
    HUNG = auto()
    CRASHED = auto()
    TOO_LARGE = auto()


class Mishap(NamedTuple):
    kind: MishapKind
    what: str  # for people only: "gave HTTP 503", or a script's message
    url: str = ""  # of the request
    status: int | None = None  # that the request gave
    trouble: Answer | None = None  # its answer, if that is a temporary failure at the site itself


class Observation(NamedTuple):
    html: str | None  # None if the visit broke down, as a mishap then tells
    mishaps: Sequence[Mishap] = ()  # in the order in which they happened
    went_to: str | None = None  # where a script sent the page
    is_loading: bool = False  # it still showed a spinner or the like when it was read


class PageRequest(NamedTuple):
    url: str
    resource_type: str  # as the browser calls it: "script", "stylesheet", "xhr" or "fetch"
    is_own: bool  # it goes to the site


def mishap_of_refusal(request: PageRequest, why: str) -> Mishap | None:
    if request.resource_type == "stylesheet":
        return None
    return Mishap(MishapKind.REFUSED, why, _without_query(request.url))


def mishap_of_answer(request: PageRequest, answer: Answer, is_from_site: bool, raw_html: bytes) -> Mishap | None:
    """After a redirect, an answer may be from the site though the request was not to it, or the other way round."""
    trouble = replace(answer, body=b"") if is_from_site and answer.is_temporary else None
    is_web_page = _is_web_page(request, answer)
    if request.resource_type == "stylesheet":
        kind = MishapKind.STYLE_FAILED if trouble else None
    else:
        kind = _kind_of_answer(request, answer, is_web_page, raw_html)
    if kind is None:
        return None
    what = "gave a whole HTML page in its place" if is_web_page else f"gave {answer.describe()}"
    return Mishap(kind, what, _without_query(request.url), answer.status or None, trouble)


def mishap_of_silence(url: str, is_own: bool) -> Mishap:
    trouble = Answer(url, 408) if is_own else None
    return Mishap(MishapKind.UNANSWERED, "had not answered at crawl.render_timeout", url, trouble=trouble)


def _is_web_page(request: PageRequest, answer: Answer) -> bool:
    """An app's server gives its shell for any path that it does not know. A fragment of HTML may be what was wanted."""
    if not answer.ok or answer.media_type != "text/html":
        return False
    return request.resource_type == "script" or _DOCUMENT.match(answer.body) is not None


def _kind_of_answer(request: PageRequest, answer: Answer, is_web_page: bool, raw_html: bytes) -> MishapKind | None:
    is_script = request.resource_type == "script"
    if is_script and (is_web_page or answer.status in (404, 410)):
        # A widget that has gone does no harm. A part of the app that it loads on demand does.
        file_name = _without_query(request.url).rpartition("/")[2]
        is_on_demand = request.is_own and file_name.encode() not in raw_html
        return MishapKind.FAILED if is_on_demand else MishapKind.GONE
    if is_web_page:
        return MishapKind.PAGE_FOR_DATA
    if answer.status == 401:
        return MishapKind.UNAUTHORISED
    if answer.failure or answer.status >= 400:
        return MishapKind.FAILED
    return None


def _without_query(url: str) -> str:
    """A query may hold a token."""
    return url.partition("?")[0][:200]


def first_of(mishaps: Sequence[Mishap], *kinds: MishapKind) -> Mishap | None:
    return next((mishap for mishap in mishaps if mishap.kind in kinds), None)


def site_trouble(mishaps: Sequence[Mishap]) -> Answer | None:
    """The site's latest temporary failure. One that it answered with says more than its silence does."""
    troubles = [mishap for mishap in mishaps if mishap.trouble]
    answered = [mishap for mishap in troubles if mishap.kind is not MishapKind.UNANSWERED]
    best = answered or troubles
    return best[-1].trouble if best else None


def script_errors(mishaps: Sequence[Mishap]) -> list[str]:
    """The first few different errors that no script caught."""
    messages = dict.fromkeys(mishap.what for mishap in mishaps if mishap.kind is MishapKind.THROWN)
    return list(messages)[:_MAX_SCRIPT_ERRORS]


_DOUBTFUL = (
    MishapKind.FAILED,
    MishapKind.UNAUTHORISED,
    MishapKind.GONE,
    MishapKind.PAGE_FOR_DATA,
    MishapKind.THROWN,
    MishapKind.LOGGED,
)


def doubts(mishaps: Sequence[Mishap]) -> list[Mishap]:
    """The first few different bad answers and script errors. Their number is stored, to compare with the next."""
    different: dict[str, Mishap] = {}
    for mishap in mishaps:
        if mishap.kind in _DOUBTFUL:
            different.setdefault(one_line(told(mishap)), mishap)
    return list(different.values())[:_MAX_DOUBTS]


def told(mishap: Mishap) -> str:
    if mishap.kind is MishapKind.THROWN:
        return f"its script failed: {mishap.what}"
    if mishap.kind is MishapKind.LOGGED:
        return f"its script logged {mishap.what}"
    return f"{mishap.url} {mishap.what}" if mishap.url else mishap.what


def one_line(text: str) -> str:
    """Short, and without the lone surrogates that a script's strings may hold."""
    return " ".join(text.encode(errors="replace").decode().split())[:200]
