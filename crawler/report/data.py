"""The rows that every format is made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from crawler.audit.changes import PageChange, changes
from crawler.audit.job import Audit, Finding
from crawler.config import Settings
from crawler.core.dates import w3c
from crawler.core.records import KIND_NAMES
from crawler.core.summary import Summary
from crawler.store.db import tuples
from crawler.store.links import links_of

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


@dataclass
class Report:
    audit: Audit
    summary: Summary  # of the run that is reported
    settings: Settings
    table: str = "findings"  # the one that a CSV holds

    @property
    def title(self) -> str:
        return self.settings.report.title or f"Site audit: {self.audit.site.urls.root.partition('//')[2].rstrip('/')}"

    @property
    def outcome(self) -> str:
        """Whether the sitemap was published, in a sentence."""
        summary = self.summary
        return {
            "published": f"The sitemap was published, with {summary.urls:,} URLs.",
            "unchanged": f"The sitemap is up to date, with {summary.urls:,} URLs.",
            "held": "The sitemap was not published: the gate held it.",
            "dry-run": f"The sitemap was not published: this was a dry run, with {summary.urls:,} URLs.",
            "audited": "This was an audit, so no sitemap was published.",
        }.get(summary.outcome, "Nothing was published: the run failed.")

    def findings(self) -> Iterator[Finding]:
        return chain.from_iterable(map(self.audit.findings, self.audit.rules_found()))

    def changes(self) -> Iterator[PageChange]:
        audit = self.audit
        return changes(audit.db, audit.previous, audit.crawl) if audit.previous else iter(())

    def pages(self) -> Iterator[PageRow]:
        graph = self.audit.site.graph
        rows = tuples(
            self.audit.db,
            """SELECT u.id, u.url, v.status, v.size, f.title, f.h1, v.depth, v.left_out,
                      v.content_type, v.millis, f.description, f.words, f.canonical, r.url
               FROM urls u CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id
               LEFT JOIN facts f ON f.id = v.facts_id AND v.status = 200 LEFT JOIN urls r ON r.id = v.redirect_id
               WHERE v.role = 'page' ORDER BY u.url""",
            [self.audit.crawl.id],
        )
        for url_id, *row in rows:
            yield PageRow._make(
                [*row[:6], row[6] is None, *row[6:], int(graph.inlinks[url_id]), int(graph.rank[url_id])]
            )

    def rows(self, table: str) -> Table:
        """A flat table, for spreadsheets."""
        if table == "pages":
            return PageRow._fields, self.pages()
        if table == "changes":
            return PageChange._fields, self.changes()
        if table == "links":
            links = links_of(self.audit.db, self.audit.crawl.id)
            return ("source", "target", "kind", "anchor", "status"), (
                (source, target, KIND_NAMES[kind], anchor, status) for source, target, kind, anchor, status in links
            )
        return Finding._fields, (
            (*finding[:5], day(finding.first_seen), "\n".join(url for url, _ in finding.linked_from), finding[7])
            for finding in (self.audit.ended() if table == "fixed" else self.findings())
        )


def day(seconds: float) -> str:
    return w3c(seconds)[:10]
