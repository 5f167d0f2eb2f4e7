"""The server command."""

import logging
import socket
from contextlib import suppress
from typing import Annotated

import typer

from crawler.cli.app import Flags, command
from crawler.cli.output import tell
from crawler.errors import NightmapError, import_extra


@command("config", "set", "public_url", "quiet", "verbose")
def serve(
    flags: Flags,
    host: Annotated[str | None, typer.Option("--host", help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option("--port", help="[default: 8000]")] = None,
) -> None:
    """Serve sitemaps on demand from the sources, and /warm.

    Example: nightmap serve --port 8000
    """
    from crawler.cli.locate import settings_for
    from crawler.serve import create_app

    named = {"serve.host": host, "serve.port": port}
    settings = settings_for(flags, more={key: value for key, value in named.items() if value is not None})
    uvicorn = import_extra("uvicorn", "serve")
    app = create_app(settings)
    host = settings.serve.host
    port = settings.serve.port
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        raise NightmapError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    logging.basicConfig(format="%(asctime)s %(message)s")
    if not flags.quiet:
        shown = f"[{host}]" if is_ipv6 else host
        tell(f"Serving http://{shown}:{listener.getsockname()[1]}/{settings.sitemap.index}")
    # There is no access log, since a request for /warm carries the key.
    config = uvicorn.Config(app, access_log=False, log_level="warning", timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):  # that is how a server ends
        uvicorn.Server(config).run([listener])
