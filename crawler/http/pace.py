"""How hard one host is asked: cut at once when it struggles, and raised again slowly.

There are three brakes: a limit on requests at once, a spacing between their starts, and a pause.
"""

import asyncio
import math
import time
from collections import deque

from crawler.config.model import CrawlSettings
from crawler.http.answer import Answer, Failure

_POLL_SECONDS = 0.02
_RATE_WINDOW_SECONDS = 2.0
_MAX_DOUBLINGS = 10
_REFUSALS_OF_A_LIMITER = 3  # 503s in a row

_MIN_SPACING_SECONDS = 0.0005
_MAX_SPACING_SECONDS = 30.0
_MAX_FIRST_SPACING_SECONDS = 0.2
_SPACING_MARGIN = 1.3
_SUCCESSES_FOR_A_RATE = 5
_SUCCESSES_OF_A_QUIET_SPELL = 20


class Pace:
    """Times are on the monotonic clock."""

    def __init__(self, settings: CrawlSettings, delay_seconds: float) -> None:
        self._settings = settings
        self.delay_seconds = delay_seconds
        self.limit = float(settings.concurrency)
        self.in_flight = 0
        self._spacing_seconds = 0.0  # learnt from refusals; it counts where it is more than the delay
        self._last_start = -math.inf
        self._paused_until = -math.inf
        self._cut_at = -math.inf
        self._successes: deque[float] = deque(maxlen=2_000)
        self._successes_since_limited = math.inf
        self._refusals_in_a_row = 0
        self._pauses_in_a_row = 0

    def seconds_to_wait(self, now: float) -> float:
        """Infinite while the host has as many requests as it may."""
        if self.in_flight >= int(self.limit):
            return math.inf
        next_start = self._last_start + max(self.delay_seconds, self._spacing_seconds)
        return max(0.0, self._paused_until - now, next_start - now)

    def start(self, now: float) -> None:
        self.in_flight += 1
        self.count_request(now)

    async def turn(self) -> float:
        """For a caller that can simply wait: start a request as soon as one may start, and say when that was."""
        while wait_seconds := self.seconds_to_wait(time.monotonic()):
            await asyncio.sleep(min(wait_seconds, _POLL_SECONDS))
        started = time.monotonic()
        self.start(started)
        return started

    def count_request(self, now: float) -> None:
        self._last_start = now

    def finish(self, answer: Answer, started: float, now: float, is_retry: bool = False) -> None:
        self.in_flight -= 1
        is_struggling = answer.status in (429, 503) or answer.failure is Failure.TIMEOUT
        if not is_struggling:
            if not answer.is_temporary:  # fast error pages must not speed the crawl up
                self._speed_up(now)
            return
        if (asked_seconds := answer.retry_after_seconds) is not None:
            self._pause(now, min(asked_seconds, self._settings.max_retry_after))
        # Requests that were already under way tell of the same trouble, and so does a URL that always fails.
        if started >= self._cut_at and not is_retry:
            self._slow_down(answer, now)

    def _speed_up(self, now: float) -> None:
        self._successes.append(now)
        self._successes_since_limited += 1
        self._refusals_in_a_row = 0
        self._pauses_in_a_row = 0
        # One more request at once for every four rounds of requests that went well.
        self.limit = min(self._settings.concurrency, self.limit + 0.25 / self.limit)
        if self._spacing_seconds:
            # Slow near the rate that was refused, then faster, so that one bad minute does not slow a whole night.
            share_kept = max(0.9, 1 - self._successes_since_limited / 8_000)
            self._spacing_seconds *= share_kept
            if self._spacing_seconds < _MIN_SPACING_SECONDS:
                self._spacing_seconds = 0.0

    def _slow_down(self, answer: Answer, now: float) -> None:
        self._refusals_in_a_row += 1
        self._cut_at = now
        self.limit = max(1.0, self.limit / 2)
        retry_delay = self._settings.retry_delay
        if answer.status == 429:
            # A rate limit for certain, whose window is unknown: pause for 1, 2, 4… seconds, by default up to a minute.
            longest_pause_seconds = max(1.0, 12 * retry_delay)
            self._pause(now, min(2.0**self._pauses_in_a_row, longest_pause_seconds))
            self._pauses_in_a_row = min(self._pauses_in_a_row + 1, _MAX_DOUBLINGS)
            self._widen_spacing(now, _MAX_SPACING_SECONDS)
        elif answer.status == 503 and self._refusals_in_a_row >= _REFUSALS_OF_A_LIMITER:
            # Perhaps a rate limit, since 503 is nginx's default for one. It may be a broken section, so brake lightly.
            light_seconds = retry_delay / 5
            self._pause(now, min(1.0, light_seconds))
            self._widen_spacing(now, light_seconds)

    def _widen_spacing(self, now: float, most_seconds: float) -> None:
        """Fewer requests at once do not satisfy a rate limit, since even one at a time may be too fast."""
        successes = self._successes_since_limited
        self._successes_since_limited = 0
        if not successes:
            return  # nothing has passed at the present spacing, so nothing was learnt of it; the pauses grow instead
        recent = [moment for moment in self._successes if moment > now - _RATE_WINDOW_SECONDS]
        was_slow = len(recent) < _SUCCESSES_FOR_A_RATE
        if was_slow and successes >= _SUCCESSES_OF_A_QUIET_SPELL and not self._spacing_seconds:
            return  # a lone refusal in a crawl that is slow already gives no rate to go by
        accepted_seconds = _seconds_between(recent, now)
        # A first guess is capped, since a few slow answers would pass for a very strict limit.
        present_seconds = self._spacing_seconds or min(accepted_seconds, _MAX_FIRST_SPACING_SECONDS)
        # Move towards the rate that the host accepted: never faster than now, and at most twice as slow in one step.
        wanted_seconds = max(present_seconds, min(accepted_seconds, 2 * present_seconds))
        # That rate ended in a refusal, so stay some way under it.
        self._spacing_seconds = min(most_seconds, _SPACING_MARGIN * wanted_seconds)

    def _pause(self, now: float, seconds: float) -> None:
        self._paused_until = max(self._paused_until, now + seconds)


def _seconds_between(successes: list[float], now: float) -> float:
    if not successes:
        return 0.0
    # One window of a limiter lets a whole second's worth through at once, so a burst counts as a second.
    return max(1.0, now - successes[0]) / len(successes)
