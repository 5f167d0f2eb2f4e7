"""How hard one host is asked: cut at once when it struggles, and raised again slowly."""

import asyncio
import math
import time
from collections import deque

from crawler.config.model import CrawlSettings
from crawler.http import Answer, Failure

_MAX_INTERVAL_SECONDS = 30.0
_RATE_WINDOW_SECONDS = 2.0


class Pace:
    """Times are on the monotonic clock."""

    def __init__(self, settings: CrawlSettings, delay_seconds: float) -> None:
        self._settings = settings
        self.delay_seconds = delay_seconds
        self.limit = float(settings.concurrency)
        self.in_flight = 0
        self._interval_seconds = 0.0  # a further spacing, learnt from refusals
        self._last_start = self._paused_until = self._cut_at = -math.inf
        self._successes: deque[float] = deque(maxlen=2_000)
        self._successes_since_cut = math.inf
        self._refusals_in_a_row = 0
        self._pauses_in_a_row = 0

    def seconds_to_wait(self, now: float) -> float:
        """Infinite while the host has as many requests as it may."""
        if self.in_flight >= int(self.limit):
            return math.inf
        spacing = max(self.delay_seconds, self._interval_seconds)
        return max(0.0, self._paused_until - now, self._last_start + spacing - now)

    def start(self, now: float) -> None:
        self.in_flight += 1
        self.count_request(now)

    async def turn(self) -> float:
        """For a caller that can simply wait: start a request as soon as one may start, and say when that was."""
        while wait := self.seconds_to_wait(time.monotonic()):
            await asyncio.sleep(min(wait, 0.02))
        self.start(started := time.monotonic())
        return started

    def count_request(self, now: float) -> None:
        self._last_start = now

    def finish(self, answer: Answer, started: float, now: float, is_retry: bool = False) -> None:
        self.in_flight -= 1
        if answer.status not in (429, 503) and answer.failure is not Failure.TIMEOUT:
            if not answer.is_temporary:  # fast error pages must not speed the crawl up
                self._recover(now)
            return
        if (asked := answer.retry_after_seconds) is not None:
            self._pause(now, min(asked, self._settings.max_retry_after))
        # Requests that were already under way tell of the same trouble, and so does a URL that always fails.
        if started >= self._cut_at and not is_retry:
            self._cut(answer, now)

    def _recover(self, now: float) -> None:
        self._successes.append(now)
        self._successes_since_cut += 1
        self._refusals_in_a_row = self._pauses_in_a_row = 0
        self.limit = min(self._settings.concurrency, self.limit + 0.25 / self.limit)
        if self._interval_seconds:
            # Slow near the rate that was refused, then faster, so that one bad minute does not slow a whole night.
            self._interval_seconds *= max(0.9, 1 - self._successes_since_cut / 8_000)
            if self._interval_seconds < 0.0005:
                self._interval_seconds = 0.0

    def _cut(self, answer: Answer, now: float) -> None:
        self._refusals_in_a_row += 1
        self.limit = max(1.0, self.limit / 2)
        # A 429 is a rate limit. A 503 may be one too (it is nginx's default), but only if several come together.
        is_rate_limit = answer.status == 429 or (answer.status == 503 and self._refusals_in_a_row >= 3)
        self._cut_at = now
        if not is_rate_limit:
            return
        patience = self._settings.retry_delay
        if answer.status == 429:
            self._pause(now, min(2.0**self._pauses_in_a_row, max(1.0, 12 * patience)))
            self._pauses_in_a_row = min(self._pauses_in_a_row + 1, 10)
        else:
            self._pause(now, min(1.0, patience / 5))
        if self._successes_since_cut:
            # One window of a limiter lets a whole second's worth through at once, so a burst counts as a second.
            recent = [moment for moment in self._successes if moment > now - _RATE_WINDOW_SECONDS]
            accepted = max(1.0, now - recent[0]) / len(recent) if recent else 0.0
            ceiling = _MAX_INTERVAL_SECONDS if answer.status == 429 else patience / 5
            if self._interval_seconds or len(recent) >= 5 or self._successes_since_cut < 20:
                slower = self._interval_seconds if self._interval_seconds else min(accepted, 0.2)
                self._interval_seconds = min(ceiling, 1.3 * max(slower, min(accepted, 2 * slower)))
        self._successes_since_cut = 0

    def _pause(self, now: float, seconds: float) -> None:
        self._paused_until = max(self._paused_until, now + seconds)
