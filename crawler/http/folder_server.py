"""Serve a folder on loopback as a static host would, so that it can be crawled."""

import mimetypes
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from aiohttp import web

from crawler.http.blocking import LoopThread


@contextmanager
def serving(folder: Path, at: str = "/") -> Iterator[str]:
    """Yield the folder's URL, at this path. No dates or validators are sent: a build gives each file a new time."""
    root = folder.resolve()

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        target, mark, query = request.raw_path.partition("?")
        if target == at[:-1]:
            return web.Response(status=301, headers={"Location": f"{at}{mark}{query}"})
        if not target.startswith(at) and target != "/robots.txt":
            return web.Response(status=404)
        names = unquote("robots.txt" if target == "/robots.txt" else target[len(at) :], errors="surrogateescape").split(
            "/"
        )
        path = root.joinpath(*names)
        try:
            if ".." in names or "" in names[:-1]:
                return web.Response(status=404)
            if not names[-1]:
                path /= "index.html"
            elif not path.is_file() and path.with_name(f"{path.name}.html").is_file():
                path = path.with_name(f"{path.name}.html")
            elif (path / "index.html").is_file():
                return web.Response(status=301, headers={"Location": f"{target}/{mark}{query}"})
            media_type, coding = mimetypes.guess_type(path.name)
            headers = {"Content-Type": media_type if media_type and not coding else "application/octet-stream"}
            if request.method == "HEAD" and path.is_file():
                return web.Response(headers={**headers, "Content-Length": str(path.stat().st_size)})
            return web.Response(body=path.read_bytes(), headers=headers)
        except (OSError, ValueError):
            return web.Response(status=404)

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
