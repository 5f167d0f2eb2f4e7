"""How hard one host is asked: cut at once when it struggles, and raised again slowly.

There are three brakes: a limit on requests at once, a spacing between their starts, and a pause.
"""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass, field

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

_URLS_OF_A_SURE_LIMIT = 5  # fewer may be URLs that answer 429 whatever the rate
_PAUSES_FOR_A_SURE_LIMIT = 6  # of the longest kind, which by default outlasts a window of five minutes
_QUOTA_MARGIN = 1.1
_LOCKOUTS_TO_REMEMBER = 10  # a quota is kept to for this many times the longest lockout


@dataclass
class _Lockout:
    """A time in which the host has answered nothing but 429."""

    began: float
    urls: set[str] = field(default_factory=set)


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
        self._longest_pause_seconds = max(1.0, 12 * settings.retry_delay)
        self._lockout: _Lockout | None = None
        self._longest_lockout_seconds = 0.0
        self._opened_at = math.inf  # when the host began to let requests through, at first or after a lockout
        self._successes_since_opened = 0
        self._keep_spacing_until = -math.inf

    @property
    def is_locked_out(self) -> bool:
        return self._lockout is not None

    def seconds_to_wait(self, now: float) -> float:
        """Infinite while the host has as many requests as it may."""
        if self.in_flight >= (1 if self._lockout else int(self.limit)):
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
        if answer.is_rate_limit:
            if self.was_refused_already(answer):
                is_retry = not self.waits_out(answer, now)  # it asks whether the limit has lifted, which is news
            self._lockout = self._lockout or _Lockout(now)
            self._lockout.urls.add(answer.url)
        elif self._lockout and started >= self._lockout.began:
            self._end_lockout(self._lockout, now)
        is_struggling = answer.status in (429, 503) or answer.failure is Failure.TIMEOUT
        if not is_struggling or answer.is_challenge:
            if not answer.is_temporary:  # fast error pages must not speed the crawl up
                self._speed_up(now)
            return
        if (asked_seconds := answer.retry_after_seconds) is not None:
            self._pause(now, min(asked_seconds, self._settings.max_retry_after))
        # Requests that were already under way tell of the same trouble, and so does a URL that always fails.
        if started >= self._cut_at and not is_retry:
            self._slow_down(answer, now)

    def was_refused_already(self, answer: Answer) -> bool:
        """Whether its URL has been refused before, with nothing let through since."""
        return self._lockout is not None and answer.url in self._lockout.urls

    def waits_out(self, answer: Answer, now: float) -> bool:
        """Whether an answer tells of a rate limit that may yet lift, and so says nothing of its URL or of the site."""
        if not answer.is_rate_limit or not self._settings.retries:
            return False
        if (answer.retry_after_seconds or 0) > self._settings.max_retry_after:
            return False
        if not self._lockout:
            return True  # it was under way when the limit lifted
        is_sure = len(self._lockout.urls) >= _URLS_OF_A_SURE_LIMIT
        pauses = _PAUSES_FOR_A_SURE_LIMIT if is_sure else 1
        return now - self._lockout.began < pauses * self._longest_pause_seconds

    def _end_lockout(self, lockout: _Lockout, now: float) -> None:
        """A long lockout shows a quota, such as 300 requests a minute. Spread the next ones over such a time."""
        lockout_seconds = now - lockout.began
        successes = self._successes_since_opened
        if lockout_seconds > _RATE_WINDOW_SECONDS and len(lockout.urls) > 1:
            # After only a few requests, the first one may be a bad minute of the site's own.
            if successes >= _SUCCESSES_OF_A_QUIET_SPELL or (successes and self._longest_lockout_seconds):
                quota_seconds = _QUOTA_MARGIN * (now - self._opened_at) / successes
                self._spacing_seconds = min(_MAX_SPACING_SECONDS, max(self._spacing_seconds, quota_seconds))
                longest_seconds = max(self._longest_lockout_seconds, lockout_seconds)
                self._keep_spacing_until = now + _LOCKOUTS_TO_REMEMBER * longest_seconds
            self._longest_lockout_seconds = max(self._longest_lockout_seconds, lockout_seconds)
        self._lockout = None
        self._opened_at = now
        self._successes_since_opened = 0

    def _speed_up(self, now: float) -> None:
        self._opened_at = min(self._opened_at, now)
        self._successes_since_opened += 1
        self._successes.append(now)
        self._successes_since_limited += 1
        self._refusals_in_a_row = 0
        self._pauses_in_a_row = 0
        # One more request at once for every four rounds of requests that went well.
        self.limit = min(self._settings.concurrency, self.limit + 0.25 / self.limit)
        if now < self._keep_spacing_until:
            self._successes_since_limited = 1  # so that the spacing then narrows as slowly as at first
        elif self._spacing_seconds:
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
            doublings = self._pauses_in_a_row if self.waits_out(answer, now) else 0
            self._pause(now, min(2.0**doublings, self._longest_pause_seconds))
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
