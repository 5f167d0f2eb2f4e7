"""Serves a folder with nginx, whose log is the witness of what a crawler fetched."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import folders
from benchmarks.crawlers import Crawl
from benchmarks.errors import BenchmarkError
from benchmarks.programs import NGINX
from benchmarks.sites.launch import HOST, free_port, listening

# Without a master process, nginx keeps the caller's identity and so can read the caller's private folders.
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events {{ worker_connections 1024; }}
http {{
    types {{ text/html html; text/css css; image/svg+xml svg; text/plain txt; application/xml xml; }}
    default_type application/octet-stream;
    log_format brief '$status $body_bytes_sent $uri';
    access_log access.log brief;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    sendfile on;
    tcp_nopush on;
    {validators}
    keepalive_requests 1000000;
    server {{
        listen {host}:{port};
        root "{root}";
    }}
}}
"""
VALIDATORS = "etag on;"
NO_VALIDATORS = 'etag off; if_modified_since off; add_header Last-Modified "";'  # as most CMSs answer


@dataclass(frozen=True)
class Witnessed:
    crawl: Crawl
    body_bytes: int  # of pages only


@dataclass(frozen=True)
class Nginx:
    url: str
    log: Path

    def witness(self, crawl: Callable[[], Crawl], paths: Set[str]) -> Witnessed:
        """Run a crawl, and raise unless the tool and the log agree that it covered these files."""
        self.log.write_bytes(b"")
        result = crawl()
        result.require(len(paths))
        unvisited = set(paths)
        body_bytes = 0
        for line in self.log.read_text(errors="replace").splitlines():
            status, size, path = line.split(" ", 2)
            if path in paths and status in ("200", "304"):
                unvisited.discard(path)
                body_bytes += int(size)
        if unvisited:
            raise BenchmarkError(f"{result.tool} never fetched {len(unvisited):,} pages, such as {min(unvisited)}")
        return Witnessed(result, body_bytes)


@contextmanager
def serve(root: Path, validators: str = VALIDATORS) -> Iterator[Nginx]:
    port = free_port()
    with folders.scratch() as folder:
        config = folder / "nginx.conf"
        config.write_text(CONFIG.format(host=HOST, port=port, root=root, validators=validators))
        with listening([NGINX.path(), "-p", folder, "-c", config, "-e", "stderr"], port, folder) as url:
            yield Nginx(url, folder / "access.log")


def html_paths(root: Path) -> set[str]:
    """The pages in a folder, as the log names them: it gives /index.html for /."""
    return {f"/{file.relative_to(root).as_posix()}" for file in root.rglob("*.html")}
