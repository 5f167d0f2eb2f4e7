"""Serve a folder on loopback as a static host would, so that it can be crawled."""

import mimetypes
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from aiohttp import web

from crawler.core.urls import may_be_a_route
from crawler.http.blocking import LoopThread


@contextmanager
def serving(folder: Path, at: str = "/", fallback: str | None = None) -> Iterator[str]:
    """Yield the folder's URL, at this path. No dates or validators are sent: a build gives each file a new time.

    `fallback` is the file for any page that has none, as the host of a single-page app has it.
    """
    root = folder.resolve()

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        try:
            response = _answer(request, root, at)
        except (OSError, ValueError):
            response = web.Response(status=404)
        if fallback and response.status == 404 and request.raw_path.startswith(at) and may_be_a_route(request.raw_path):
            return _file(request, root / fallback)
        return response

    async def start() -> web.ServerRunner:
        runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    with socket.create_server(("127.0.0.1", 0)) as listener, LoopThread() as loop:
        runner = loop.run(start())
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{at}"
        finally:
            loop.run(runner.cleanup())


def _answer(request: web.BaseRequest, root: Path, at: str) -> web.Response:
    target, mark, query = request.raw_path.partition("?")
    to_folder = {"Location": f"{target}/{mark}{query}"}
    if f"{target}/" == at:
        return web.Response(status=301, headers=to_folder)
    if target == "/robots.txt":
        return _file(request, root / "robots.txt")
    if not target.startswith(at):
        return web.Response(status=404)
    names = unquote(target.removeprefix(at), errors="surrogateescape").split("/")
    if ".." in names or "" in names[:-1]:
        return web.Response(status=404)
    path = root.joinpath(*names)
    if not names[-1]:
        return _file(request, path / "index.html")
    if path.is_file():
        return _file(request, path)
    with_ending = path.with_name(f"{path.name}.html")
    if with_ending.is_file():
        return _file(request, with_ending)
    if (path / "index.html").is_file():
        return web.Response(status=301, headers=to_folder)
    return web.Response(status=404)


def _file(request: web.BaseRequest, path: Path) -> web.Response:
    media_type, coding = mimetypes.guess_type(path.name)
    headers = {"Content-Type": media_type if media_type and not coding else "application/octet-stream"}
    if request.method == "HEAD" and path.is_file():
        return web.Response(headers={**headers, "Content-Length": str(path.stat().st_size)})
    return web.Response(body=path.read_bytes(), headers=headers)
