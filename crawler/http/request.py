"""What to ask for, and how to read the answer."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from crawler.http.answer import Answer

ByteLimit = int | Callable[[Answer], int]  # it may depend on the status and headers
Sink = Callable[[bytes], object]


class Request(NamedTuple):
    url: str
    max_bytes: ByteLimit = 0  # of the body to read
    method: str = "GET"
    headers: Mapping[str, str] = MappingProxyType({})
    body: bytes | None = None
    sink: Sink | None = None  # takes the answer's body piece by piece, so that it is not kept
    inflate: bool = True
    timeout_seconds: float | None = None  # in place of crawl.timeout
    is_direct: bool = False  # straight to the transport: for a crawl's pages, where httpx's client costs too much
