"""Sitemaps from an application's own data: published through the gate, or served by an ASGI app."""

from collections.abc import Callable, Sequence

from crawler import nightly
from crawler.config import Settings, load
from crawler.core.summary import Summary
from crawler.serve import create_app
from crawler.sitemap.entry import Alternate, Image, News, Video
from crawler.sources import IterableSource, PagedSource, Source, Url

__all__ = [
    "Alternate", "Image", "IterableSource", "News", "PagedSource", "Settings", "Source", "Summary", "Url", "Video",
    "create_app", "load", "publish_sources",
]  # fmt: skip


def publish_sources(
    settings: Settings,
    sources: Sequence[Source],
    *,
    on_warning: Callable[[str], None] | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> Summary:
    """Gate and publish these sources and those in the settings, with no crawl. `nightly.run` takes both."""
    settings = settings.model_copy(deep=True)
    settings.crawl.enabled = False
    return nightly.run(settings, sources=sources, on_warning=on_warning, dry_run=dry_run, force=force)
