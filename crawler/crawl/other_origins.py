"""Status checks at the site's other origins: its own host under the other scheme, or with or without `www.`."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace

from crawler.core.urls import origin_of
from crawler.http import Answer

_STRIKES = 8


class OtherOrigins:
    """They share the site's queue, so one that never answers, such as a closed port 80, must not hold it up."""

    def __init__(self, check: Callable[[str], Awaitable[Answer]]) -> None:
        self._check = check
        self._strikes: Counter[str] = Counter()
        self._has_answered: set[str] = set()
        self._last_failures: dict[str, Answer] = {}

    async def check(self, url: str) -> Answer:
        origin = origin_of(url)
        if self._strikes[origin] >= _STRIKES and origin not in self._has_answered:
            return replace(self._last_failures[origin], url=url)
        answer = await self._check(url)
        if answer.status:
            self._has_answered.add(origin)
        else:
            self._strikes[origin] += 1
            self._last_failures[origin] = answer
        return answer
