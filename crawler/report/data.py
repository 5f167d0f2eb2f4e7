"""The rows that every format is made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from crawler.audit.causes import Cause
from crawler.audit.changes import PageChange, changes, field_changes
from crawler.audit.job import Audit, Finding
from crawler.audit.traffic import PageTraffic, Traffic
from crawler.config import Settings
from crawler.core.dates import w3c
from crawler.core.own_fields import text_or_none
from crawler.core.records import StructuredData, from_json
from crawler.core.summary import Summary
from crawler.report.sections import Sections
from crawler.store import report_rows, runs
from crawler.store.links import LinkRow, links_of

Table = tuple[tuple[str, ...], Iterator[tuple[object, ...]]]  # column names, and rows


class PageRow(NamedTuple):
    url: str
    status: int | None
    size: int | None
    title: str | None
    h1: str | None
    depth: int | None
    listed: bool
    reason: str | None
    content_type: str | None
    millis: int | None
    description: str | None
    words: int | None
    canonical: str | None
    redirect: str | None
    inlinks: int
    rank: int
    section: str
    schema_types: list[str]
    rich_results: list[str]  # those for which it is eligible
    fields: dict[str, str | None]  # the owner's, by name
    traffic: PageTraffic

    def as_dict(self) -> dict[str, object]:
        row = self._asdict()
        del row["traffic"]
        return row | self.traffic._asdict()


@dataclass
class Report:
    audit: Audit
    summary: Summary  # of the run that is reported
    settings: Settings
    table: str = "findings"  # the one that a CSV holds

    @property
    def title(self) -> str:
        address = self.audit.site.urls.root.partition("//")[2].rstrip("/")
        return self.settings.report.title or f"Site audit: {address}"

    @property
    def troubles(self) -> list[str]:
        """Why the run was held or failed, what else broke, and what the findings do not cover."""
        return [*self.summary.reasons, *self.summary.problems, *self.summary.unchecked_warnings]

    @property
    def outcome(self) -> str:
        """Whether the sitemap was published, and how old the knowledge behind it is."""
        summary = self.summary
        sentence = {
            "published": f"The sitemap was published, with {summary.urls:,} URLs.",
            "unchanged": f"The sitemap is up to date, with {summary.urls:,} URLs.",
            "held": "The sitemap was not published: the gate held it.",
            "dry-run": f"The sitemap was not published: this was a dry run, with {summary.urls:,} URLs.",
            "audited": "This was an audit, so no sitemap was published.",
            "in-progress": "Nothing was published: the first full crawl is under way.",
        }.get(summary.outcome, "Nothing was published: the run failed.")
        return f"{sentence} Carried over with their facts: {summary.carried_text}." if summary.carried else sentence

    @property
    def is_proposal(self) -> bool:
        """Whether the run made a sitemap that did not go live."""
        return self.summary.outcome in ("held", "dry-run")

    @property
    def crawling_run(self) -> int | None:
        """The number by which `--run` names this crawl. A run that failed or only published has no crawl of its own."""
        history = runs.all_runs(self.audit.db)
        numbers = (run.id for run in history if run.has_results and run.crawl_id == self.audit.crawl.id)
        return next(numbers, self.summary.run)

    @cached_property
    def sections(self) -> Sections:
        return Sections(self.audit.db, self.audit.site.urls, self.settings)

    @cached_property
    def field_keys(self) -> dict[str, str]:
        """For each of the owner's fields, the key of its stored values."""
        return {field.name: field.own_field.key for field in self.settings.field}

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic(self.audit.db, self.audit.site.urls, self.audit.site.search)

    def findings(self) -> Iterator[Finding]:
        return chain.from_iterable(map(self.audit.findings, self.audit.rules_found()))

    def changes(self) -> Iterator[PageChange]:
        audit = self.audit
        if audit.previous:
            yield from changes(audit.db, audit.previous, audit.crawl)
            yield from field_changes(audit.db, audit.previous, audit.crawl, self.settings.field)

    def pages(self) -> Iterator[PageRow]:
        graph = self.audit.site.graph
        inlinks, ranks = graph.inlinks.data, graph.rank.data
        for page in report_rows.full_pages(self.audit.db, self.audit.crawl.id):
            structured: StructuredData = from_json(page.structured_json) if page.structured_json else {}
            values = from_json(page.fields_json) if page.fields_json else {}
            yield PageRow(
                url=page.url,
                status=page.status,
                size=page.size,
                title=page.title,
                h1=page.h1,
                depth=page.depth,
                listed=page.left_out is None,
                reason=page.left_out,
                content_type=page.content_type,
                millis=page.millis,
                description=page.description,
                words=page.words,
                canonical=page.canonical,
                redirect=page.redirect,
                inlinks=inlinks[page.url_id],
                rank=ranks[page.url_id],
                section=self.sections.of(page.url),
                schema_types=structured.get("types", []),
                rich_results=structured.get("eligible", []),
                fields={name: text_or_none(values.get(key)) for name, key in self.field_keys.items()},
                traffic=self.traffic.of(page.url_id, page.url),
            )

    def rows(self, table: str) -> Table:
        """A flat table, for spreadsheets."""
        if table == "pages":
            built_in = (*PageRow._fields[:-2], *self.traffic.columns)
            own = [f"field:{name}" if name in built_in else name for name in self.field_keys]
            return (*built_in, *own), (_flat_page(page, self.traffic.columns) for page in self.pages())
        if table == "causes":
            width = len(Cause._fields) if self.audit.site.search.export else Cause._fields.index("clicks")
            return Cause._fields[:width], (cause[:width] for cause in self.audit.causes.ranked)
        if table == "changes":
            return self._with_section(PageChange._fields, self.changes(), "url")
        if table == "links":
            return self._with_section(LinkRow._fields, links_of(self.audit.db, self.audit.crawl.id), "source")
        findings = self.audit.ended() if table == "fixed" else self.findings()
        return self._with_section(Finding._fields, map(_flat, findings), "url")

    def _with_section(self, columns: tuple[str, ...], rows: Iterator[tuple[object, ...]], url_column: str) -> Table:
        place = columns.index(url_column)
        return (*columns, "section"), ((*row, self.sections.of(str(row[place]))) for row in rows)


def _flat_page(page: PageRow, traffic_columns: tuple[str, ...]) -> tuple[object, ...]:
    *plain, schema_types, rich_results, fields, traffic = page
    known = [getattr(traffic, column) for column in traffic_columns]
    return *plain, ", ".join(schema_types), ", ".join(rich_results), *known, *fields.values()


def _flat(finding: Finding) -> tuple[object, ...]:
    sources = "\n".join(url for url, _ in finding.linked_from)
    return (
        finding.rule,
        finding.severity,
        finding.url,
        finding.detail,
        finding.state,
        day(finding.first_seen),
        sources,
        finding.linked_from_count,
        finding.cause,
    )


def day(seconds: float) -> str:
    return w3c(seconds)[:10]
