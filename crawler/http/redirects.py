"""The one place where redirects are followed. The caller says how to send a request, and which hops may be made."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from crawler.core.urls import is_web, origin_of
from crawler.http.answer import Answer, Failure
from crawler.http.request import Request

MAX_REDIRECTS = 10

_FOR_ONE_ORIGIN = ("authorization", "cookie")
_KEEPS_METHOD = (307, 308)


class Followed(NamedTuple):
    answer: Answer  # the last one
    request: Request  # where the redirects led
    refused: Request | None = None  # the hop that was not made, if that is why `answer` is a redirect


async def follow(
    request: Request, send: Callable[[Request], Awaitable[Answer]], may_follow: Callable[[Request], bool]
) -> Followed:
    """`may_follow` is asked before each hop to an http or https URL. The first request is the caller's to check."""
    for _ in range(MAX_REDIRECTS + 1):
        answer = await send(request)
        target = answer.location if answer.is_redirect else None
        if not target:
            return Followed(answer, request)
        hop = _redirected(request, answer.status, target)
        if not is_web(target) or not may_follow(hop):
            return Followed(answer, request, refused=hop)
        request = hop
    endless = Answer(request.url, failure=Failure.REDIRECT_LOOP, detail=f"more than {MAX_REDIRECTS} redirects")
    return Followed(endless, request)


def _redirected(request: Request, status: int, target: str) -> Request:
    """The next request, as a browser would make it."""
    hop = request._replace(url=target)
    if origin_of(target) != origin_of(request.url):
        headers = {name: value for name, value in request.headers.items() if name.lower() not in _FOR_ONE_ORIGIN}
        hop = hop._replace(headers=headers)
    if request.method == "POST" and status not in _KEEPS_METHOD:
        hop = hop._replace(method="GET", body=None)
    return hop
