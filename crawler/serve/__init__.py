"""Sitemaps on demand from the sources, and a URL that starts a warm."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crawler.config import Settings
from crawler.errors import import_extra
from crawler.sources import Source

if TYPE_CHECKING:
    from starlette.applications import Starlette


def create_app(settings: Settings, sources: Sequence[Source] = ()) -> "Starlette":
    """An ASGI app for the sources in the settings, and these. Mount it at the path of publish.url."""
    import_extra("starlette", "serve")
    from crawler.serve.app import build

    return build(settings, sources)
