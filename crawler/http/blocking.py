"""The client, for code that is not asynchronous."""

import asyncio
import threading
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, Self, TypeVar

import uvloop

from crawler.config.model import CrawlSettings
from crawler.http.answer import Answer
from crawler.http.client import Client
from crawler.http.request import Sink

T = TypeVar("T")


class LoopThread:
    """An event loop in a thread of its own.

    A caller may be inside another loop, and a signal interrupts the caller's wait instead of a half-run callback.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._loop = loop or uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="nightmap-loop", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        ended = threading.Event()

        async def watched() -> T:
            try:
                return await work
            finally:
                ended.set()

        future = asyncio.run_coroutine_threadsafe(watched(), self._loop)
        try:
            while not future.done():
                # A signal may be delivered to another thread, and is then only noticed between waits.
                with suppress(TimeoutError):
                    future.exception(0.2)
            return future.result()
        finally:
            future.cancel()
            ended.wait(10)  # cancelled work closes its connections and its store first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.run(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class BlockingClient(LoopThread):
    def __init__(
        self, settings: CrawlSettings, site_url: str, public_url: str | None = None, named: Iterable[str] = ()
    ) -> None:
        async def connect() -> Client:
            return Client(settings, site_url, public_url, named)

        super().__init__()
        self.client = self.run(connect())
        self.client.trust_variants()

    def get(self, url: str, *, max_bytes: int, sink: Sink | None = None) -> Answer:
        return self.run(self.client.download(url, max_bytes=max_bytes, sink=sink))

    def __exit__(self, *_: object) -> None:
        self.run(self.client.__aexit__())
        super().__exit__()
