"""For a caller that can simply wait: send a request at a host's pace, and again while its rate limit lasts."""

import time
from collections.abc import Awaitable, Callable

from crawler.http.answer import Answer
from crawler.http.pace import Pace
from crawler.http.request import Request


async def send_patiently(request: Request, send: Callable[[Request], Awaitable[Answer]], pace: Pace) -> Answer:
    while True:
        started = await pace.turn()
        answer = await send(request)
        now = time.monotonic()
        pace.finish(answer, started, now)
        if not pace.waits_out(answer, now):
            return answer
