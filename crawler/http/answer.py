"""What a request came to."""

import re
import time
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import quote

from crawler.core.dates import epoch
from crawler.core.urls import resolve
from crawler.http.headers import content_type

REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Failure(StrEnum):
    TIMEOUT = "timeout"
    DNS = "dns"
    TLS = "tls"
    REFUSED = "refused"  # nothing listens there
    CONNECTION = "connection"  # any other trouble with it
    BAD_BODY = "bad-body"
    PRIVATE_ADDRESS = "private-address"
    REDIRECT_LOOP = "redirect-loop"


@dataclass(slots=True)
class Answer:
    url: str
    status: int = 0  # 0: no status line arrived
    headers: dict[str, str] = field(default_factory=dict)  # see headers.by_name
    body: bytes = b""
    size: int = 0  # bytes read, after inflating
    truncated: bool = False  # reading stopped at the caller's limit
    seconds: float = 0.0
    failure: Failure | None = None
    detail: str = ""
    challenger: str | None = None  # the firewall that answered in place of the site

    @property
    def ok(self) -> bool:
        return self.status == 200 and not self.failure and not self.challenger

    @property
    def is_redirect(self) -> bool:
        return self.status in REDIRECTS

    @property
    def is_temporary(self) -> bool:
        """Whether asking again later may go better."""
        if self.failure:
            return self.failure not in (Failure.PRIVATE_ADDRESS, Failure.REDIRECT_LOOP)
        return self.status in (408, 429) or 500 <= self.status <= 599

    @property
    def is_challenge(self) -> bool:
        return self.challenger is not None

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 and not self.is_challenge

    @property
    def content_type(self) -> str:
        return content_type(self.headers.get("content-type", ""))

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0][:100]

    @property
    def declared_size(self) -> int | None:
        length = self.headers.get("content-length", "")
        return int(length) if re.fullmatch(r"[0-9]{1,18}", length) else None

    @property
    def location(self) -> str | None:
        """Where a redirect points."""
        written = self._header_with_url("location")
        return resolve(self.url, written) if written else None

    @property
    def refresh(self) -> str:
        return self._header_with_url("refresh") if "refresh" in self.headers else ""

    def _header_with_url(self, name: str) -> str:
        """Its first line. Bytes outside ASCII are passed on as the server sent them."""
        line = self.headers.get(name, "").partition("\n")[0]
        return re.sub(r"[\x80-\xff]+", lambda match: quote(match[0], encoding="latin-1"), line)

    @property
    def cookie_names(self) -> list[str]:
        """Of those that it sets. A value may be a secret."""
        return re.findall(r"(?m)^[ \t]*([!-:<>-~]+)[ \t]*=", self.headers.get("set-cookie", ""))

    @property
    def retry_after_seconds(self) -> float | None:
        value = self.headers.get("retry-after", "").strip()
        if seconds := re.fullmatch(r"([0-9]+)(\.[0-9]+)?(\s*,[\s0-9,]*)?", value):  # a proxy may have joined two
            return float(seconds[1][:12] + (seconds[2] or ""))
        if (until := epoch(value)) is None:
            return None
        # The server's own clock is the one that its date is on.
        return max(0.0, until - (epoch(self.headers.get("date")) or time.time()))

    def describe(self) -> str:
        if self.challenger:
            return f"HTTP {self.status}, a bot challenge by {self.challenger}"
        return self.detail if self.failure else f"HTTP {self.status}"
