"""Put one export in the store, unless a better one is there."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.core.records import digest64, to_json
from crawler.core.text import count
from crawler.core.urls import Site, host_of, normal_form
from crawler.errors import UsageError
from crawler.imports.search_console.pages import summed, target_on
from crawler.imports.search_console.parse import Indexing, Performance, Period, read_export
from crawler.store import search_console as stored
from crawler.store.db import Store, transaction
from crawler.store.search_console import CLICKS, INDEXED, TRUSTED_DAYS, SearchExport

ROW_LIMIT = 1_000  # at which Google cuts each table


class ImportedExport(NamedTuple):
    rows: int  # that were read, whichever site they are of
    skipped: int  # that could not be read
    text: str  # what it holds, to follow its name
    notes: list[str]  # what limits its use. A file that was imported before has none, so no nightly run repeats them


def import_export(db: Store, site: Site, path: Path, now: float) -> ImportedExport:
    """Raises UsageError, and then leaves the store as it was."""
    contents = read_export(path, datetime.fromtimestamp(now, UTC).date())
    site = replace(site, drops_sessions=True)  # Google adds click ids of its own, such as srsltid
    with transaction(db):
        if isinstance(contents, Performance):
            return _import_performance(db, site, path, contents, now)
        return _import_indexing(db, site, path, contents, now)


def _import_performance(db: Store, site: Site, path: Path, performance: Performance, now: float) -> ImportedExport:
    rows = performance.rows
    own = [(target, figures) for url, figures in rows if (target := target_on(site, url))]
    if not own:
        raise _of_another_site(path, site, (url for url, _ in rows))
    pages = summed(own)
    own_clicks, all_clicks = sum(page.clicks for page in pages), sum(figures.clicks for _, figures in rows)
    is_cut = len(rows) + performance.skipped >= ROW_LIMIT
    total = own_clicks
    if is_cut and all_clicks and performance.total_clicks:  # the site is taken to have the same share of the rest
        total = max(total, performance.total_clicks * own_clicks // all_clicks)

    export = _export(CLICKS, [(url, figures.clicks, figures.impressions) for url, figures in rows], performance.period)
    choice = _choose(db, export._replace(filter=performance.filter, total_clicks=total), now)
    if not choice.better:
        stored.use_pages(db, choice.export, pages)

    text = f"{count(own_clicks, 'click')} on {count(len(pages), 'page')}, {choice.export.period}"
    notes = list(_notes(choice, len(rows) - len(own), is_cut, now))
    return ImportedExport(len(rows), performance.skipped, text + choice.remark, notes)


def _import_indexing(db: Store, site: Site, path: Path, indexing: Indexing, now: float) -> ImportedExport:
    rows = indexing.last_crawled
    own = {normal_form(site.public(url)): _iso(day) for url, day in rows.items() if target_on(site, url)}
    if rows and not own:
        raise _of_another_site(path, site, rows)
    choice = _choose(db, _export(indexing.reason or INDEXED, list(rows.items()), indexing.period), now)
    if not choice.better:
        stored.use_verdicts(db, choice.export, own)

    verdict = f'that Google gives as "{indexing.reason}"' if indexing.reason else "that Google has indexed"
    text = f"{count(len(own), 'URL')} {verdict}, {choice.export.period}"
    notes = list(_notes(choice, len(rows) - len(own), len(rows) + indexing.skipped >= ROW_LIMIT, now))
    return ImportedExport(len(rows), indexing.skipped, text + choice.remark, notes)


def _export(subject: str, rows: Iterable[tuple[object, ...]], period: Period) -> SearchExport:
    """Its digest is the same for the zip and its CSV, however a spreadsheet has sorted and saved that."""
    digest = digest64(subject.encode(), *sorted(to_json(row).encode() for row in rows))
    return SearchExport(digest, subject, period.last_day.isoformat(), period.is_dated, _iso(period.first_day))


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


class _Choice(NamedTuple):
    export: SearchExport  # with all that is known of it
    is_new: bool
    better: SearchExport | None  # the one that stays in use

    @property
    def remark(self) -> str:
        return f"; not used, since the export {self.better.period} is newer or covers more" if self.better else ""


def _choose(db: Store, export: SearchExport, now: float) -> _Choice:
    known = stored.known_export(db, export.digest)
    if known and _evidence(export) <= _evidence(known):
        export = known
    stored.remember(db, export)

    rival = stored.exports_in_use(db).get(export.subject)
    if rival is None or rival.digest == export.digest:
        return _Choice(export, known is None, None)
    # Of two that are as good, the one that was first seen later wins, so that they do not take turns.
    wins = _merit(export, now) > _merit(rival, now) or (_merit(export, now) == _merit(rival, now) and not known)
    return _Choice(export, known is None, None if wins else rival)


def _evidence(export: SearchExport) -> tuple[bool, bool, str]:
    """For its date. A table of days is better than a file's name, and a file's own time changes with each copy."""
    return export.first_day is not None, export.is_dated, export.as_of if export.is_dated else ""


def _merit(export: SearchExport, now: float) -> tuple[bool, str]:
    return not export.filter and not export.is_stale(now), export.as_of


def _notes(choice: _Choice, other_rows: int, is_cut: bool, now: float) -> Iterator[str]:
    export = choice.export
    if not choice.is_new or choice.better:
        return
    if other_rows:
        yield f"Left out: {count(other_rows, 'row')} of other sites."
    if is_cut:
        yield f"Google stops at {ROW_LIMIT:,} rows, so nothing is known of a page that is not among them."
    if not export.is_dated:
        yield "It has no dates, so it counts as made on the day when it was saved. The whole zip has them."
    if export.filter:
        yield f"It is filtered ({export.filter}), so the gate does not go by it."
    if export.is_stale(now):
        yield f"It is over {TRUSTED_DAYS} days old: too old for the gate and the rules, so export a new one."


def _of_another_site(path: Path, site: Site, urls: Iterable[str]) -> UsageError:
    [(host, _)] = Counter(map(host_of, urls)).most_common(1)
    return UsageError(
        f"{path} is for another site: its pages are on {host}, and none is under {site.root}.",
        "If this is a copy of that site, set site.public_url.",
    )
