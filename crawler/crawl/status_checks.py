"""A URL's status without its body. Many servers get HEAD wrong, so only GET may call a URL broken."""

from crawler.config.model import CrawlSettings
from crawler.core.urls import origin_of
from crawler.http import Answer, Client, Failure, Request

PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"}
FILE_HEADERS = {"Accept": "image/*,*/*;q=0.8"}

_HEAD_TIMEOUT_SECONDS = 5.0
_SAME_FOR_GET = (Failure.DNS, Failure.TLS, Failure.REFUSED, Failure.PRIVATE_ADDRESS)


def visitor_headers(settings: CrawlSettings) -> dict[str, str]:
    """For other people's hosts, some of which answer 404 to whatever does not ask as a browser does."""
    headers = {"Accept": PAGE_HEADERS["Accept"] + ",image/*;q=0.8", "Accept-Language": "en,*;q=0.5"}
    if settings.user_agent == CrawlSettings.model_fields["user_agent"].default:
        headers["User-Agent"] = f"Mozilla/5.0 (compatible; {settings.user_agent})"  # the form that Googlebot uses
    return headers


def head_leaves_doubt(answer: Answer) -> bool:
    if answer.failure:
        return answer.failure not in _SAME_FOR_GET
    return answer.status >= 400 and answer.status != 429


class StatusChecks:
    def __init__(self, client: Client, timeout_seconds: float, site_url: str) -> None:
        self._client = client
        self._referer = origin_of(site_url) + "/"  # as much as a browser tells another host
        self._timeout_seconds = timeout_seconds
        self._stalling_origins: set[str] = set()  # where a HEAD has timed out

    async def check(self, request: Request) -> Answer:
        """HEAD and, if that leaves doubt, GET."""
        origin = origin_of(request.url)
        if origin not in self._stalling_origins:
            timeout_seconds = min(self._timeout_seconds, _HEAD_TIMEOUT_SECONDS)
            answer = await self._client.fetch(request._replace(method="HEAD", timeout_seconds=timeout_seconds))
            if not head_leaves_doubt(answer):
                return answer
            if answer.failure is Failure.TIMEOUT:
                self._stalling_origins.add(origin)
        return await self.get(request)

    async def get(self, request: Request) -> Answer:
        """Some hosts want a Referer and others refuse a foreign one, so GET has it and HEAD does not."""
        headers = dict(request.headers)
        if "referer" not in map(str.lower, self._client.credentials_for(request.url)):  # one in crawl.headers wins
            headers["Referer"] = self._referer
        return await self._client.fetch(request._replace(headers=headers, timeout_seconds=self._timeout_seconds))
