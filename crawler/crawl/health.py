"""Whether the site as a whole is there: at the start, and when many pages fail in a row."""

import asyncio
import time

from crawler.config.model import CrawlSettings
from crawler.core.urls import Site, is_web, origin_of, same_site
from crawler.http import Answer, Client, Request
from crawler.http.pace import Pace

# After this many temporary failures in a row, or a few over this long, the start URL is asked whether the site is up.
_OUTAGE_FAILURES = 25
_OUTAGE_SECONDS = 300.0


class SiteMovedError(Exception):
    """The start URL leads to the same site at another origin."""

    def __init__(self, url: str) -> None:
        self.url = url


class StartFailedError(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Health:
    def __init__(self, site: Site, settings: CrawlSettings, client: Client, pace: Pace) -> None:
        self._site, self._settings, self._client, self._pace = site, settings, client, pace
        self.starts = {site.start}  # and whatever it redirects to
        self._failures_in_a_row = 0
        self._last_success = time.monotonic()

    def check_start(self, answer: Answer) -> None:
        if answer.is_temporary and not answer.is_challenge:
            raise StartFailedError(answer)
        target = answer.location if answer.is_redirect else None
        if target and is_web(target):
            is_production = self._site.public_url and self._site.on_origin(target)
            if origin_of(target) != origin_of(answer.url) and same_site(answer.url, target) and not is_production:
                raise SiteMovedError(target)
            self.starts.add(self._site.identity(target))

    def is_in_doubt(self, answer: Answer, now: float) -> bool:
        """Take note of a page's answer."""
        if not answer.is_temporary:
            self._failures_in_a_row, self._last_success = 0, now
            return False
        self._failures_in_a_row += 1
        return self._failures_in_a_row >= (3 if now - self._last_success > _OUTAGE_SECONDS else _OUTAGE_FAILURES)

    async def is_up(self) -> bool:
        """Tell a broken section, which the gate can judge, from a site that is down, which is left in peace."""
        for attempt in range(self._settings.retries + 1):
            await asyncio.sleep(self._settings.retry_delay * (2**attempt - 1))
            started = await self._pace.turn()
            answer = await self._client.fetch(Request(self._site.url))
            self._pace.finish(answer, started, time.monotonic(), is_retry=True)
            self.is_in_doubt(answer, time.monotonic())
            if not answer.is_temporary:
                return True
        return False
