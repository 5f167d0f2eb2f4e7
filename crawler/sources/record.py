"""Read every source into the store, so that a held run can be published later without asking them again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawler.core.text import count
from crawler.core.urls import Site
from crawler.sources.base import Source, SourceError
from crawler.sources.convert import Converter
from crawler.store import sourced
from crawler.store.db import Store

MAX_WARNINGS = 10  # kept for each source; `on_warning` hears them all


class SourcesRead(NamedTuple):
    warnings: list[str]
    failures: list[str]  # one for each source that could not be read to its end
    problems: list[str]  # one for each source that lost rows


def record(
    db: Store, crawl_id: int, site: Site, sources: Sequence[Source], on_warning: Callable[[str], None]
) -> SourcesRead:
    sourced.forget(db, crawl_id)  # a resumed crawl has read them before
    warnings: list[str] = []
    failures = []
    problems = []
    for source in sources:
        name = source.settings.name
        heard = _FirstWarnings(on_warning)
        converter = Converter(source.settings, site, heard.add)
        try:
            _store(db, crawl_id, source, converter)
        except SourceError as error:
            failures.append(f"The source {name} failed: {error}.")
        warnings += heard.kept
        if heard.dropped:
            warnings.append(f"Source {name} gave {heard.dropped:,} more warnings; -v shows them all.")
        if converter.lost_rows:
            rows = count(converter.lost_rows, "row")
            problems.append(f"Source {name} has {rows} that cannot be listed. The first is {converter.first_loss}.")
    return SourcesRead(warnings, failures, problems)


def _store(db: Store, crawl_id: int, source: Source, converter: Converter) -> None:
    """What a source gave before it failed is stored too."""
    name = source.settings.name
    section = source.settings.section_name
    block = []
    try:
        for piece in source.slices():
            block += converter.items(piece)
            if len(block) >= sourced.BLOCK_ITEMS:
                sourced.add(db, crawl_id, name, section, block)
                block = []
    except SourceError:
        sourced.add(db, crawl_id, name, section, block)
        raise
    sourced.add(db, crawl_id, name, section, block)


class _FirstWarnings:
    def __init__(self, on_warning: Callable[[str], None]) -> None:
        self._on_warning = on_warning
        self.kept: list[str] = []
        self.dropped = 0

    def add(self, text: str) -> None:
        self._on_warning(text)
        if len(self.kept) < MAX_WARNINGS:
            self.kept.append(text)
        else:
            self.dropped += 1
