"""Keep the open connections within what the process may have, however many hosts leave theirs open."""

import asyncio
import resource
import ssl
from functools import partial
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from crawler.core.records import Certificate
from crawler.http.forgiving import ForgivingHandler

_FILES_FOR_OTHER_USES = 32  # the store, the pipes of the parsers, and the event loop
_FEWEST_CONNECTIONS = 4
_MOST_CONNECTIONS = 512


def max_connections() -> int:
    """Half of what `ulimit -n` leaves, since to open one may take a look-up and a second address."""
    max_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if max_files == resource.RLIM_INFINITY:
        return _MOST_CONNECTIONS
    return max(_FEWEST_CONNECTIONS, min(_MOST_CONNECTIONS, (max_files - _FILES_FOR_OTHER_USES) // 2))


class Connections:
    """aiohttp sets no limit on idle connections, and forgets a TLS one that still awaits the reply to its goodbye."""

    def __init__(self) -> None:
        self.certificates: dict[str, Certificate] = {}  # by host
        self._limit = max_connections()
        self._open: set[asyncio.Transport] = set()
        self._idle: dict[asyncio.Transport, None] = {}  # the one that has been idle longest is first

    def note_use(self, connection: Connection, host: str) -> None:
        transport = connection.transport
        if not transport or connection.protocol is None:
            return
        if transport not in self._open:
            closed = connection.protocol.closed
            if not closed:
                return
            self._open.add(transport)
            self._note_certificate(host, transport)
            closed.add_done_callback(partial(self._forget, transport))
        self._idle.pop(transport, None)
        connection.add_callback(partial(self._note_idle, transport))
        while len(self._open) > self._limit and self._idle:
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            self._open.discard(oldest)
            oldest.abort()

    def abort(self) -> None:
        """No loop can close while a connection is open."""
        for transport in list(self._open):
            transport.abort()

    def _note_certificate(self, host: str, transport: asyncio.Transport) -> None:
        fields = None if host in self.certificates else transport.get_extra_info("peercert")
        if fields:  # there are none unless it was verified
            starts_at, ends_at = (ssl.cert_time_to_seconds(fields[name]) for name in ("notBefore", "notAfter"))
            self.certificates[host] = Certificate(starts_at, ends_at)

    def _note_idle(self, transport: asyncio.Transport) -> None:
        if transport in self._open:
            self._idle[transport] = None

    def _forget(self, transport: asyncio.Transport, closed: asyncio.Future[None]) -> None:
        self._open.discard(transport)
        self._idle.pop(transport, None)
        if not closed.cancelled():
            closed.exception()  # the request has heard of it, and the loop would log it again


class Connector(aiohttp.TCPConnector):
    """A forgiving one uses each connection once, since it cannot be sure where an answer ended."""

    def __init__(self, connections: Connections, is_forgiving: bool, **options: Any) -> None:
        super().__init__(limit=0, ttl_dns_cache=300, force_close=is_forgiving, **options)
        self._connections = connections
        if is_forgiving:
            self._factory = partial(ForgivingHandler, asyncio.get_running_loop())  # type: ignore[assignment]

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(req, *args, **kwargs)
        self._connections.note_use(connection, req.url.raw_host or "")
        return connection
