"""Read every source into the store, so that a held run can be published later without asking them again."""

import sqlite3
from collections.abc import Callable, Sequence

from crawler.core.urls import Site
from crawler.sources.base import Source, SourceError
from crawler.sources.convert import Converter
from crawler.store import sourced
from crawler.store.runs import Crawl

MAX_WARNINGS = 10  # kept for each source; `on_warning` hears them all


def record(
    db: sqlite3.Connection, crawl: Crawl, site: Site, sources: Sequence[Source], on_warning: Callable[[str], None]
) -> None:
    sourced.forget(db, crawl.id)
    for source in sources:
        _record(db, crawl, site, source, on_warning)


def _record(
    db: sqlite3.Connection, crawl: Crawl, site: Site, source: Source, on_warning: Callable[[str], None]
) -> None:
    name, warnings = source.settings.name, 0

    def warn(text: str) -> None:
        nonlocal warnings
        warnings += 1
        on_warning(text)
        if warnings <= MAX_WARNINGS:
            crawl.notes.warnings.append(text)

    converter, block = Converter(source.settings, site, warn), []
    try:
        for piece in source.slices():
            block += converter.items(piece)
            if len(block) >= sourced.BLOCK_ITEMS:
                sourced.add(db, crawl.id, name, source.settings.section_name, block)
                block = []
    except SourceError as error:
        crawl.notes.incomplete.append(f"The source {name} failed: {error}.")
    sourced.add(db, crawl.id, name, source.settings.section_name, block)
    if warnings > MAX_WARNINGS:
        crawl.notes.warnings.append(f"Source {name} gave {warnings - MAX_WARNINGS:,} more warnings; -v shows them all.")
