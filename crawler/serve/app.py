"""The HTTP side. No URL is ever made from a request's Host header."""

import asyncio
import gzip
import hmac
import io
import re
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from crawler.config import Settings
from crawler.core.dates import w3c
from crawler.core.urls import resolve
from crawler.errors import NightmapError, UsageError
from crawler.jobs.warm import Warming, warm
from crawler.serve.health import Condition, SourceHealth
from crawler.serve.pages import Pages
from crawler.serve.source_copy import Document
from crawler.sources import Source, SourceError, configured

MAX_SLEEP_SECONDS = 60

_CHUNK_BYTES = 1 << 16
_MAX_PLACE = 10**12
_TAKES_GZIP = re.compile(r"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))")  # named, and not with a weight of 0
_NO_STORE = {"Cache-Control": "no-store"}


def build(settings: Settings, more: Sequence[Source]) -> Starlette:
    sources = [*configured(settings), *more]
    if not sources and not settings.serve.key:
        raise UsageError("There is nothing to serve.", "Add a [[source]], or set serve.key to offer /warm.")
    pages = Pages(settings, sources)

    def sitemap(request: Request) -> Response:
        name = request.path_params["name"]
        try:
            document = pages.index() if name in (settings.sitemap.index, "sitemap.xml") else pages.page(name)
        except SourceError:
            return PlainTextResponse("The sitemap is not available at present.\n", 503, {"Retry-After": "60"})
        if not document:
            return PlainTextResponse("Not found.\n", 404)
        return _answer(request, document, is_gzip_file=name.endswith(".gz"))

    routes = [Route("/healthz", lambda _: _health_answer(pages.health())), Route("/{name}", sitemap)]
    if settings.serve.key:
        routes.insert(0, Route("/warm", _WarmTrigger(settings).answer, methods=["GET", "POST"]))
    return Starlette(routes=routes)


def _answer(request: Request, document: Document, is_gzip_file: bool) -> Response:
    takes_gzip = _TAKES_GZIP.search(request.headers.get("accept-encoding", "").lower())
    is_packed = is_gzip_file or bool(takes_gzip)
    etag = f'"{document.etag}-gzip"' if is_packed else f'"{document.etag}"'
    headers = {
        "ETag": etag,
        "Cache-Control": f"public, max-age={document.cache_seconds:.0f}",
        "Vary": "Accept-Encoding",
    }
    known = request.headers.get("if-none-match", "")
    if etag in known or known.strip() == "*":
        return Response(status_code=304, headers=headers)
    if is_packed and not is_gzip_file:
        headers["Content-Encoding"] = "gzip"
    if is_packed:
        headers["Content-Length"] = str(len(document.packed))
        content: io.BufferedIOBase = io.BytesIO(document.packed)
    else:
        headers["Content-Length"] = str(document.size_bytes)
        content = gzip.GzipFile(fileobj=io.BytesIO(document.packed))
    media_type = "application/gzip" if is_gzip_file else "application/xml"
    if request.method == "HEAD":
        return Response(headers=headers, media_type=media_type)
    return StreamingResponse(_chunks(content), headers=headers, media_type=media_type)


async def _chunks(content: io.BufferedIOBase) -> AsyncIterator[bytes]:
    """A piece at a time, so that a slow client holds no copy of the page."""
    with content:
        while chunk := content.read(_CHUNK_BYTES):
            yield chunk
            await asyncio.sleep(0)  # a fast one must not keep the others waiting


def _health_answer(sources: list[SourceHealth]) -> Response:
    """It needs no key, so it repeats nothing that a database said."""
    is_well = all(health.condition is Condition.OK for health in sources)
    told = {
        health.source: {"status": health.condition, "kept_until": w3c(health.kept_until) if health.kept_until else None}
        for health in sources
    }
    body = {"status": "ok" if is_well else "degraded", "sources": told}
    return JSONResponse(body, 200 if is_well else 503, _NO_STORE)


class _WarmOptions(NamedTuple):
    sleep_seconds: float
    start: int
    stop: int | None


def _warm_options(query: Mapping[str, str], usual_sleep_seconds: float) -> _WarmOptions | None:
    """None if any of them is wrong."""
    try:
        sleep_seconds = float(query.get("sleep") or usual_sleep_seconds)
        start = int(query.get("from") or 0)
        stop = int(query["to"]) if query.get("to") else None
    except ValueError:
        return None
    last = start if stop is None else stop
    if 0 <= sleep_seconds <= MAX_SLEEP_SECONDS and 0 <= start <= last < _MAX_PLACE:
        return _WarmOptions(sleep_seconds, start, stop)
    return None


class _WarmTrigger:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._site = settings.as_site()
        self._busy = threading.Lock()

    def answer(self, request: Request) -> Response:
        if not self._has_key(request):
            return _refusal(403, "The key is missing or wrong.")
        url = resolve(self._site.root, request.query_params.get("url") or self._site.root)
        if not url or not self._site.on_origin(url):
            return _refusal(400, f"url must be on {self._site.origin}.")
        options = _warm_options(request.query_params, self._settings.warm.sleep)
        if not options:
            message = f"sleep must be from 0 to {MAX_SLEEP_SECONDS}; from and to are whole numbers in order."
            return _refusal(400, message)
        if request.method == "HEAD":
            return Response()
        if not self._busy.acquire(blocking=False):
            return _refusal(409, "Another warm is under way.")
        try:
            return JSONResponse(asdict(self._warm(url, options)), headers=_NO_STORE)
        except NightmapError as error:
            return _refusal(502, str(error))
        finally:
            self._busy.release()

    def _has_key(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else request.query_params.get("key", "")
        return hmac.compare_digest(given.encode(errors="replace"), (self._settings.serve.key or "").encode())

    def _warm(self, url: str, options: _WarmOptions) -> Warming:
        settings = self._settings.model_copy(deep=True)
        settings.warm.sleep = options.sleep_seconds
        settings.warm.any_host = False
        return warm(url, settings, start=options.start, stop=options.stop)


def _refusal(status: int, message: str) -> Response:
    return JSONResponse(asdict(Warming("failed", message)), status, _NO_STORE)
