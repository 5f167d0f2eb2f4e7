"""Whether the site as a whole is there: at the start, and when many pages fail in a row."""

import asyncio
import time
from enum import Enum, auto

from crawler.config.model import CrawlSettings
from crawler.core.urls import Site, is_web, origin_of, same_site
from crawler.http import Answer, Client, Request
from crawler.http.pace import Pace

# After this many temporary failures in a row, or a few over this long, the start URL is asked whether the site is up.
_OUTAGE_FAILURES = 25
_FAILURES_OVER_LONG = 3
_OUTAGE_SECONDS = 300.0


class SiteMovedError(Exception):
    """The start URL leads to the same site at another origin."""

    def __init__(self, url: str, status: int) -> None:
        self.url = url
        self.status = status


class StartFailedError(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class SiteState(Enum):
    UP = auto()
    IN_DOUBT = auto()  # nothing else is asked until the start URL has answered
    DOWN = auto()


class Health:
    def __init__(self, site: Site, settings: CrawlSettings, client: Client, pace: Pace) -> None:
        self._site = site
        self._settings = settings
        self._client = client
        self._pace = pace
        self.starts = {site.start}  # and whatever it redirects to
        self.state = SiteState.UP
        self._failures_in_a_row = 0
        self._last_success = time.monotonic()

    def check_start(self, answer: Answer) -> None:
        if answer.is_temporary and not answer.is_challenge:
            raise StartFailedError(answer)
        target = answer.location if answer.is_redirect else None
        if not target or not is_web(target):
            return
        is_other_origin = origin_of(target) != origin_of(answer.url)
        is_production = self._site.public_url and self._site.on_origin(target)
        if is_other_origin and same_site(answer.url, target) and not is_production:
            raise SiteMovedError(target, answer.status)
        self.starts.add(self._site.identity(target))

    def note(self, answer: Answer, now: float) -> bool:
        """Take note of a page's answer, and say whether this is the one that calls for a `probe`."""
        if not answer.is_temporary:
            self._failures_in_a_row = 0
            self._last_success = now
            return False
        self._failures_in_a_row += 1
        is_long_since_success = now - self._last_success > _OUTAGE_SECONDS
        enough = _FAILURES_OVER_LONG if is_long_since_success else _OUTAGE_FAILURES
        if self.state is not SiteState.UP or self._failures_in_a_row < enough:
            return False
        self.state = SiteState.IN_DOUBT
        return True

    async def probe(self) -> None:
        """Tell a broken section, which the gate can judge, from a site that is down, which is left in peace."""
        for attempt in range(self._settings.retries + 1):
            await asyncio.sleep(self._settings.retry_delay * (2**attempt - 1))
            started = await self._pace.turn()
            answer = await self._client.fetch(Request(self._site.url))
            self._pace.finish(answer, started, time.monotonic(), is_retry=True)
            self.note(answer, time.monotonic())
            if not answer.is_temporary:
                self.state = SiteState.UP
                return
        self.state = SiteState.DOWN
