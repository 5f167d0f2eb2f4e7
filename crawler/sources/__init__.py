"""URLs that need no crawl: rows of a database, static lists, and whatever an application supplies."""

from crawler.config import Settings
from crawler.sources.base import Source, SourceError, Url
from crawler.sources.python import IterableSource, PagedSource

__all__ = ["IterableSource", "PagedSource", "Source", "SourceError", "Url", "configured"]


def configured(settings: Settings) -> list[Source]:
    """The [[source]] tables. No connection is made yet, but a missing driver is refused."""
    sources: list[Source] = []
    for table in settings.source:
        if table.urls is None:
            from crawler.sources.sql import SqlSource

            sources.append(SqlSource(table))
        else:
            static = IterableSource(table.name, [url.model_dump() for url in table.urls])
            static.settings = table
            sources.append(static)
    return sources
