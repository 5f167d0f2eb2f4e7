"""The HTTP side. No URL is ever made from a request's Host header."""

import gzip
import hmac
import re
import threading
from collections.abc import Sequence
from dataclasses import asdict

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from crawler.config import Settings
from crawler.core.urls import resolve
from crawler.errors import NightmapError, UsageError
from crawler.jobs.warm import Warming, warm
from crawler.serve.pages import Document, Pages
from crawler.sources import Source, SourceError, configured

MAX_SLEEP_SECONDS = 60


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
        return _answer(request, document, name.endswith(".gz")) if document else PlainTextResponse("Not found.\n", 404)

    routes = [Route("/{name}", sitemap)]
    if settings.serve.key:
        routes.insert(0, Route("/warm", _WarmTrigger(settings).answer, methods=["GET", "POST"]))
    return Starlette(routes=routes)


def _answer(request: Request, document: Document, is_gzip_file: bool) -> Response:
    takes_gzip = re.search(r"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))", request.headers.get("accept-encoding", "").lower())
    is_packed = is_gzip_file or bool(takes_gzip)
    etag = f'"{document.etag}{"-gzip" * is_packed}"'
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
    body = document.packed if is_packed else gzip.decompress(document.packed)
    return Response(body, headers=headers, media_type="application/gzip" if is_gzip_file else "application/xml")


class _WarmTrigger:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._site = settings, settings.as_site()
        self._busy = threading.Lock()

    def answer(self, request: Request) -> Response:
        query = request.query_params
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else query.get("key", "")
        if not hmac.compare_digest(given.encode(errors="replace"), (self._settings.serve.key or "").encode()):
            return _refusal(403, "The key is missing or wrong.")
        url = resolve(self._site.root, query.get("url") or self._site.root)
        if not url or not self._site.on_origin(url):
            return _refusal(400, f"url must be on {self._site.origin}.")
        try:
            sleep, start = float(query.get("sleep") or self._settings.warm.sleep), int(query.get("from") or 0)
            stop = int(query["to"]) if query.get("to") else None
            if not (0 <= sleep <= MAX_SLEEP_SECONDS and 0 <= start <= (start if stop is None else stop) < 10**12):
                raise ValueError
        except ValueError:
            return _refusal(
                400, f"sleep must be from 0 to {MAX_SLEEP_SECONDS}; from and to are whole numbers in order."
            )
        if request.method == "HEAD":
            return Response()
        if not self._busy.acquire(blocking=False):
            return _refusal(409, "Another warm is under way.")
        try:
            settings = self._settings.model_copy(deep=True)
            settings.warm.sleep, settings.warm.any_host = sleep, False
            return JSONResponse(
                asdict(warm(url, settings, start=start, stop=stop)), headers={"Cache-Control": "no-store"}
            )
        except NightmapError as error:
            return _refusal(502, str(error))
        finally:
            self._busy.release()


def _refusal(status: int, message: str) -> Response:
    return JSONResponse(asdict(Warming("failed", message)), status, {"Cache-Control": "no-store"})
