"""Serves a site that is built on request, with a chosen latency, and keeps count of what it sees.

`serve` starts this module as a process of its own. It speaks just enough HTTP/1.1 for GET and HEAD, since every
cycle that it uses is taken from the crawler.
"""

import asyncio
import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from email.utils import formatdate
from http.client import HTTPConnection
from pathlib import Path
from typing import cast

import uvloop

from benchmarks.errors import BenchmarkError
from benchmarks.sites.launch import HOST, free_port, listening
from benchmarks.sites.pages import MODIFIED_AT, Site

TALLY_PATH = "/.tally"
SLOW_EVERY = 100
PAGE_HEADERS = (
    b'Content-Type: text/html; charset=utf-8\r\nETag: "6553f100-%x"\r\nLast-Modified: '
    + formatdate(MODIFIED_AT, usegmt=True).encode()
    + b"\r\n"
)


@dataclass
class Tally:
    """What the server saw. Times count from the first request for a page, and a page counts once."""

    pages: int = 0
    seconds: float = 0.0  # until the last page was answered
    pages_before_drain: int = 0
    seconds_before_drain: float = 0.0  # until the last page was requested
    max_in_flight: int = 0
    cpu_seconds: float = 0.0

    def require(self, pages: int) -> None:
        if self.pages < pages:
            raise BenchmarkError(f"the server was asked for only {self.pages:,} of {pages:,} pages")


@dataclass(frozen=True)
class Generated:
    url: str
    port: int

    def take_tally(self) -> Tally:
        """The tally since the last call."""
        with closing(HTTPConnection(HOST, self.port, timeout=30)) as connection:
            connection.request("GET", TALLY_PATH)
            return Tally(**json.load(connection.getresponse()))


@contextmanager
def serve(pages: int, latency_seconds: float = 0.0, slow_seconds: float | None = None) -> Iterator[Generated]:
    """With `slow_seconds`, one page in a hundred takes that long instead."""
    port = free_port()
    arguments = (port, pages, latency_seconds, latency_seconds if slow_seconds is None else slow_seconds)
    repository = Path(__file__).parents[2]
    with listening([sys.executable, "-m", __name__, *map(str, arguments)], port, repository) as url:
        yield Generated(url, port)


class Server:
    def __init__(self, site: Site, latency_seconds: float, slow_seconds: float) -> None:
        self._site = site
        self._latency_seconds = latency_seconds
        self._slow_seconds = slow_seconds
        self._in_flight = 0
        self._reset()

    def _reset(self) -> None:
        self._tally = Tally()
        self._requested = bytearray(self._site.pages)
        self._started: float | None = None
        self._cpu_seconds_before = time.process_time()

    def receive(self, transport: asyncio.Transport, method: bytes, path: bytes) -> None:
        if path == TALLY_PATH.encode():
            self._tally.cpu_seconds = time.process_time() - self._cpu_seconds_before
            send(transport, method, b"200 OK", b"", json.dumps(asdict(self._tally)).encode())
            self._reset()
            return

        self._in_flight += 1
        self._tally.max_in_flight = max(self._tally.max_in_flight, self._in_flight)
        number = self._site.number(path)
        is_new = number is not None and not self._requested[number]
        if number is not None and is_new:
            self._requested[number] = True
            self._tally.pages_before_drain = self._tally.pages
            self._tally.seconds_before_drain = self._elapsed_seconds()

        is_slow = number is not None and number % SLOW_EVERY == SLOW_EVERY - 1
        if delay_seconds := self._slow_seconds if is_slow else self._latency_seconds:
            asyncio.get_running_loop().call_later(delay_seconds, self._answer, transport, method, number, is_new)
        else:
            self._answer(transport, method, number, is_new)

    def _answer(self, transport: asyncio.Transport, method: bytes, number: int | None, is_new: bool) -> None:
        self._in_flight -= 1
        if transport.is_closing():
            return
        if number is None:
            send(transport, method, b"404 Not Found", b"Content-Type: text/plain\r\n", b"Not found\n")
            return
        send(transport, method, b"200 OK", PAGE_HEADERS % number, self._site.render(number))
        if is_new:
            self._tally.pages += 1
            self._tally.seconds = self._elapsed_seconds()

    def _elapsed_seconds(self) -> float:
        now = time.perf_counter()
        if self._started is None:
            self._started = now
        return now - self._started


class Connection(asyncio.Protocol):
    def __init__(self, server: Server) -> None:
        self._server = server
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            method, _, rest = request.partition(b" ")
            self._server.receive(self._transport, method, rest.partition(b" ")[0])


def send(transport: asyncio.Transport, method: bytes, status: bytes, headers: bytes, body: bytes) -> None:
    head = b"HTTP/1.1 %b\r\n%bContent-Length: %d\r\n\r\n" % (status, headers, len(body))
    transport.write(head if method == b"HEAD" else head + body)


async def listen(port: int, server: Server) -> None:
    listener = await asyncio.get_running_loop().create_server(lambda: Connection(server), HOST, port)
    await listener.serve_forever()


if __name__ == "__main__":
    uvloop.run(listen(int(sys.argv[1]), Server(Site(int(sys.argv[2])), float(sys.argv[3]), float(sys.argv[4]))))
