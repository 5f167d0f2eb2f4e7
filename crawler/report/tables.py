"""The rows that the HTML report embeds, and where they are cut on a large site."""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any, NamedTuple, TypeVar

import orjson

from crawler.audit.job import FindingState
from crawler.audit.rule import NOTICE
from crawler.core.own_fields import state_of, text_or_none
from crawler.core.urls import Patterns
from crawler.listing.decide import why_left_out_of_source
from crawler.report import words
from crawler.report.crawler_visits import CRAWLER_FIELDS, CrawlerVisits
from crawler.report.data import Report
from crawler.store import details, found, listing, report_tables, rewrites, sourced
from crawler.store.report_tables import BRIEF_URL_FIELDS, BULKY_URL_FIELDS, URL_FIELDS

WHOLE_UP_TO_PAGES = 20_000  # fetched; a site with more is large
MAX_PAGES = 120_000  # of a large site
MAX_ROWS = 20_000  # of a large site's changes, of its fixed findings, and of each of its notices
_ROWS_AT_ONCE = 500

Row = Sequence[object]
T = TypeVar("T")


@dataclass
class PackedTable:
    name: str
    fields: Sequence[str]
    rows: Iterable[Row] | Iterable[bytes]  # bytes are a row that is JSON already
    size: int = field(default=0, init=False)  # once it has been packed

    def packed(self) -> Iterator[str]:
        """Pieces of base64, of gzip, of a JSON array that holds the fields and then the rows."""
        waiting = b""
        for piece in _gzipped(self._json()):
            waiting += piece
            whole = len(waiting) - len(waiting) % 3  # base64 pads whatever is not a multiple of three bytes
            yield b64encode(waiting[:whole]).decode()
            waiting = waiting[whole:]
        yield b64encode(waiting).decode()

    def _json(self) -> Iterator[bytes]:
        yield b"[" + orjson.dumps(self.fields)
        rows: Iterator[Any] = iter(self.rows)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            self.size += len(batch)
            yield b"," + (b",".join(batch) if isinstance(batch[0], bytes) else orjson.dumps(batch)[1:-1])
        yield b"]"


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """zlib releases the interpreter lock, so each piece is packed while the next is made."""
    packer = zlib.compressobj(1, wbits=31)
    with ThreadPoolExecutor(1) as thread:
        packing = thread.submit(packer.compress, b"")
        for piece in pieces:
            packed = packing.result()
            packing = thread.submit(packer.compress, piece)
            yield packed
        yield packing.result() + packer.flush()


class Cut(NamedTuple):
    views: tuple[str, ...]  # that show it
    text: str
    command: str  # that gives the rest


class Tables:
    """They are to be packed in order, since a large site's findings decide which of its URLs are needed."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._audit = report.audit
        self._db, self._crawl_id = report.audit.db, report.audit.crawl.id
        self.pages, self.fetched = report_tables.count_pages(self._db, self._crawl_id)
        self.is_large = self.fetched > WHOLE_UP_TO_PAGES
        self.cuts: list[Cut] = []  # complete once all are packed
        self._is_needed = bytearray(
            report.audit.site.graph.size
        )  # by URL id: a finding names it, and no row has it yet
        url_fields = URL_FIELDS if self.is_large else URL_FIELDS | BULKY_URL_FIELDS
        url_fields = url_fields | {f"field:{name}": details.field_sql(key) for name, key in report.field_keys.items()}
        self.all = [
            PackedTable(
                "findings",
                ("id", "part", "cause", "detail", "state", "first_seen", "linked", "clicks"),
                self._findings(),
            ),
            PackedTable("faulty_links", ("page_ids", "links"), self._faulty_links()),
            PackedTable(
                "urls", ("section", "inlinks", "rank", *url_fields, *report.traffic.columns), self._urls(url_fields)
            ),
            PackedTable("more_urls", ("section", *BRIEF_URL_FIELDS), self._more_urls()),
            PackedTable("link_sets", ("id", "target_ids", "kinds", "anchors"), self._link_sets()),
            PackedTable("changes", ("url", "section", "change", "before", "after"), self._changes()),
            PackedTable("rewritten", ("url", "what", "before", "after"), self._rewritten()),
            PackedTable("fixed", ("url", "section", "rule", "detail", "fate"), self._fixed()),
            PackedTable("rich", ("url", "result", "types"), self._rich_results()),
            PackedTable("fields", ("url", "field", "value", "reading"), self._fields()),
            PackedTable("leaving", ("url", "section", "why", "answer"), self._leaving()),
            PackedTable(
                "crawlers",
                ("crawler", "operator", "purpose", "may_crawl", "blocked", "checked", "line"),
                map(tuple, report.audit.access),
            ),
            PackedTable("visits", CRAWLER_FIELDS, CrawlerVisits(report).rows()),
        ]

    def _findings(self) -> Iterator[Row]:
        audit = self._audit
        cause_of = audit.causes.id_of
        is_cut = False
        for rule in audit.rules_found():
            limit = None
            if self.is_large and rule.severity == NOTICE and audit.by_rule[rule.id].total > MAX_ROWS:
                limit = MAX_ROWS
                is_cut = True
            rows = found.briefly_of_rule(self._db, rule.id, limit)
            for url_id, part, url, detail, state, first_seen, linked, clicks in rows:
                self._is_needed[url_id] = True
                yield (
                    url_id,
                    part,
                    cause_of(rule, url_id, url, state == FindingState.ACCEPTED),
                    detail,
                    state,
                    first_seen,
                    linked,
                    clicks,
                )
        if is_cut:
            text = f"Every error and warning is here, but only the first {MAX_ROWS:,} of each kind of notice."
            self._cut(("findings", "causes", "page"), text, "--table findings -o findings.csv")

    def _faulty_links(self) -> Iterator[Row]:
        if not self.is_large:
            yield from report_tables.faulty_links(self._db)
            return
        faults = {rule.id for rule in self._audit.rules_found() if rule.severity != NOTICE}
        for page_ids, links in report_tables.faulty_links(self._db):
            if kept := [link for link in links if link[1] in faults]:
                for page_id in page_ids:
                    self._is_needed[page_id] = True
                yield page_ids, kept

    def _urls(self, fields: dict[str, str]) -> Iterator[Row]:
        graph = self._audit.site.graph
        inlinks, ranks = graph.inlinks.data, graph.rank.data
        section_of = self._report.sections.given
        if self.is_large:
            text = f"Only the first {MAX_PAGES:,} of {self.pages:,} pages are listed and charted."
            rows = report_tables.pages(self._db, self._crawl_id, fields)
            rows = self._first(rows, MAX_PAGES, ("pages", "structure", "overview"), text, "--table pages -o pages.csv")
            text = "On a site this large, descriptions and main headings are left out."
            self._cut(("pages",), text, "--table pages -o pages.csv")
        else:
            rows = report_tables.urls(self._db, self._crawl_id, fields)
        traffic = self._report.traffic
        for row in rows:
            url_id = row[0]
            if traffic.columns:
                known = traffic.of(url_id, row[1])
                row += tuple(getattr(known, column) for column in traffic.columns)
            self._is_needed[url_id] = False
            yield section_of(row[1], row[2]), inlinks[url_id], ranks[url_id], *row

    def _more_urls(self) -> Iterator[Row]:
        url_ids = compress(range(len(self._is_needed)), self._is_needed)
        for row in report_tables.urls_by_id(self._db, self._crawl_id, url_ids):
            yield self._report.sections.given(row[1], row[2]), *row

    def _link_sets(self) -> Iterator[bytes]:
        if self.is_large:
            text = "On a site this large, only the links with an error or a warning are here."
            views = ("faulty-links", "links-in", "links-out", "files", "page")
            self._cut(views, text, "--table links -o links.csv")
        else:
            yield from report_tables.link_sets_json(self._db, self._crawl_id)

    def _changes(self) -> Iterator[Row]:
        text = f"Only the first {MAX_ROWS:,} changes are here."
        changes = self._first(self._report.changes(), MAX_ROWS, ("changes",), text, "-o audit.json")
        for url, change, before, after in changes:
            section = self._report.sections.of(url)
            yield url, section, change, words.of_change(change, before), words.of_change(change, after)

    def _rewritten(self) -> Iterator[Row]:
        """The pages behind a finding such as `titles-changed`."""
        told = {rule.rewritten for rule in self._audit.rules_found() if rule.rewritten}
        if not told or not self._audit.previous:
            return
        differences = rewrites.differences(self._db, self._audit.previous.id)
        rows = ((url, what.name.lower(), before, after) for what, url, before, after in differences if what in told)
        text = f"Only the first {MAX_ROWS:,} are here."
        yield from self._first(rows, MAX_ROWS, ("rewritten",), text, "--table pages -o pages.csv")

    def _fixed(self) -> Iterator[Row]:
        text = f"Only the first {MAX_ROWS:,} are here."
        for finding in self._first(self._audit.ended(), MAX_ROWS, ("fixed",), text, "-o audit.json"):
            yield finding.url, self._report.sections.of(finding.url), finding.rule, finding.detail, finding.state

    def _rich_results(self) -> Iterator[Row]:
        rows = (
            (url, result, ", ".join(data.get("types", ())))
            for url, data in details.of_pages(self._db, self._crawl_id, "structured")
            for result in data.get("eligible", ["Nothing"])
        )
        text = f"Only the first {MAX_ROWS:,} are here."
        yield from self._first(rows, MAX_ROWS, ("rich",), text, "--table pages -o pages.csv")

    def _fields(self) -> Iterator[Row]:
        keys = self._report.field_keys
        if not keys:
            return
        rows = (
            (url, name, text_or_none(values[key]), state_of(values[key]))
            for url, values in details.of_pages(self._db, self._crawl_id, "fields")
            for name, key in keys.items()
            if key in values
        )
        text = f"Only the first {MAX_ROWS:,} are here."
        yield from self._first(rows, MAX_ROWS, ("fields",), text, "--table pages -o pages.csv")

    def _leaving(self) -> Iterator[Row]:
        if not self._report.is_proposal:
            return
        for loc, section, left_out, status in report_tables.leaving(self._db, self._crawl_id, self._given_by_sources()):
            yield loc, section, left_out or "not-found", "none" if status is None else status
        for loc, section, absence in listing.failing_but_listed(self._db, self._crawl_id):
            yield loc, section, "failing", absence.status

    def _given_by_sources(self) -> Iterator[str]:
        patterns = self._audit.crawl.notes.excluded
        excluded = Patterns(self._report.settings.sitemap.exclude if patterns is None else patterns)
        for _, _, items in sourced.blocks(self._db, self._crawl_id):
            yield from (item[0] for item in items if not why_left_out_of_source(item[0], excluded))

    def _first(self, rows: Iterator[T], limit: int, views: tuple[str, ...], text: str, flags: str) -> Iterator[T]:
        """All of the rows, unless the site is large."""
        yield from islice(rows, limit if self.is_large else None)
        if next(rows, None) is not None:
            self._cut(views, text, flags)

    def _cut(self, views: tuple[str, ...], text: str, flags: str) -> None:
        run = self._report.crawling_run
        self.cuts.append(Cut(views, text, f"nightmap report --run {run} {flags} {self._report.settings.as_flags()}"))
