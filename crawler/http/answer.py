"""What a request came to."""

import re
import time
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import quote

from crawler.core.dates import epoch
from crawler.core.urls import resolve

REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Failure(StrEnum):
    TIMEOUT = "timeout"
    DNS = "dns"
    TLS = "tls"
    CONNECTION = "connection"
    BAD_BODY = "bad-body"
    PRIVATE_ADDRESS = "private-address"
    REDIRECT_LOOP = "redirect-loop"


@dataclass(slots=True)
class Answer:
    url: str
    status: int = 0  # 0: no status line arrived
    headers: dict[str, str] = field(default_factory=dict)  # lower-case names; repeated lines joined by "\n"
    body: bytes = b""
    size: int = 0  # bytes read, after inflating
    truncated: bool = False  # reading stopped at the caller's limit
    seconds: float = 0.0
    failure: Failure | None = None
    detail: str = ""

    @property
    def ok(self) -> bool:
        return self.status == 200 and not self.failure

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
        return self.headers.get("cf-mitigated", "").lower() == "challenge"

    @property
    def content_type(self) -> str:
        """Of several such headers, the last counts."""
        return self.headers.get("content-type", "").rpartition("\n")[2]

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()[:100]

    @property
    def declared_size(self) -> int | None:
        length = self.headers.get("content-length", "")
        return int(length) if re.fullmatch(r"[0-9]{1,18}", length) else None

    @property
    def location(self) -> str | None:
        """Where a redirect points. Bytes outside ASCII are passed on as the server sent them."""
        raw = self.headers.get("location", "").partition("\n")[0]
        if not raw:
            return None
        return resolve(self.url, re.sub(r"[\x80-\xff]+", lambda match: quote(match[0], encoding="latin-1"), raw))

    @property
    def retry_after_seconds(self) -> float | None:
        value = self.headers.get("retry-after", "").strip()
        if re.fullmatch(r"[0-9]+", value):
            return float(value[:12])
        if (until := epoch(value)) is None:
            return None
        # The server's own clock is the one that its date is on.
        return max(0.0, until - (epoch(self.headers.get("date")) or time.time()))

    def describe(self) -> str:
        return self.detail if self.failure else f"HTTP {self.status}"
