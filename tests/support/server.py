"""A small site on loopback whose every byte a test can choose."""

import hashlib
import mimetypes
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict | list = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    at: float
    status: int | None = None


def page(*links, title="A page", text="", head="", body=""):
    anchors = "".join(f'<a href="{href}">to {href}</a> ' for href in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><p>{text}</p>{anchors}{body}</body></html>"
    )


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def raw(data):
    """Answer with these bytes and hang up."""
    return lambda handler: handler.wfile.write(data) and None


def in_turn(*replies):
    """Each reply once, and the last from then on."""
    left = list(replies)
    return lambda handler: left.pop(0) if len(left) > 1 else left[0]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.path = self.requestline.split()[1]
        self.logged = request = Request(self.command, self.path, self.headers, time.monotonic())
        with site.lock:
            site.requests.append(request)
            site.in_flight += 1
            site.most_in_flight = max(site.most_in_flight, site.in_flight)
        try:
            reply = (site.intercept and site.intercept(self)) or site.pages.get(self.path, site.fallback)
            while callable(reply):
                reply = reply(self)
        finally:
            with site.lock:
                site.in_flight -= 1
        if reply is None:
            self.close_connection = True
        else:
            self.send(reply if isinstance(reply, Reply) else Reply(reply))

    do_HEAD = do_POST = do_GET

    def send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
        status = reply.status
        if self.server.etags and status == 200:
            headers.append(("ETag", etag := f'"{hashlib.md5(body).hexdigest()}"'))
            status = 304 if self.headers.get("If-None-Match") == etag else 200
        if status != 304:
            headers += [("Content-Length", len(body))] + [("Content-Type", reply.type)] * bool(reply.type)
        self.logged.status = status
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and status != 304:
            self.wfile.write(body)

    def log_message(self, *args):
        pass


class Site(ThreadingHTTPServer):
    """`pages` maps a path and query to HTML, a Reply, or a function of the handler that gives one."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.url = self.origin + "/"
        self.pages = {}
        self.fallback = Reply("Not found", 404)
        self.intercept = None
        self.etags = False
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)

    def serve_folder(self, folder):
        """For the paths that `pages` lacks."""

        def from_folder(handler):
            path = folder / unquote(handler.path.partition("?")[0]).lstrip("/")
            path = path / "index.html" if path.is_dir() else path
            if not path.is_file():
                return Reply("Not found", 404)
            return Reply(path.read_bytes(), type=mimetypes.guess_type(path)[0])

        self.fallback = from_folder

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def paths_asked(self):
        """Without those that nightmap asks of any site."""
        paths = {request.path for request in self.requests if "nightmap-no-such-page" not in request.path}
        return paths - {"/robots.txt", "/sitemap.xml"}

    def add_section(self, folder, count, linked_from="/"):
        """A hub and its pages, linked from another page."""
        paths = [f"{folder}{number}" for number in range(count)]
        self.pages |= {path: page(title=path, text=f"All about {path}") for path in paths}
        self.pages[folder] = page(*paths, title=folder)
        self.pages[linked_from] = self.pages.get(linked_from, page()).replace(
            "</body>", f'<a href="{folder}">{folder}</a></body>'
        )
        return [folder, *paths]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def wait_for_port(port, seconds=60):
    def is_open():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    wait_until(is_open, seconds)
