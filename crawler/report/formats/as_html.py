"""One self-contained page. The sitemap's fate is plain HTML; the script makes the views from the embedded tables."""

import hashlib
import mimetypes
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import jinja2

from crawler import __version__
from crawler.audit.rule import Rule
from crawler.core.dates import readable
from crawler.core.text import count, plain
from crawler.report import words
from crawler.report.crawler_visits import CrawlerVisits
from crawler.report.data import Report, day
from crawler.report.script import asset, script
from crawler.report.tables import Tables
from crawler.report.trends import trends
from crawler.report.views import views_with
from crawler.store import report_tables
from crawler.store.releases import Releases


class _StillLive(NamedTuple):
    urls: int
    published_at: float | None  # None for files that were found in place


def write(report: Report, file: BinaryIO) -> None:
    tables = Tables(report)
    code = script()
    logo = report.settings.report.logo
    pieces = _template().generate(
        report=report,
        summary=report.summary,
        audit=report.audit,
        still_live=_still_live(report),
        tables=tables,
        facts=lambda: _facts(report, tables),
        logo=_data_url(logo) if logo else None,
        style=asset("report.css"),
        script=code,
        script_hash=b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        version=__version__,
    )
    file.writelines(piece.encode() for piece in pieces)


@cache
def _template() -> jinja2.Template:
    return html_environment().from_string(asset("report.html"))


def html_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    # Keys are not sorted, since words keep their order. `vars` gives the fields of a view.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": vars}
    environment.filters |= {"n": "{:,}".format, "time": readable, "count": count}
    return environment


def _still_live(report: Report) -> _StillLive | None:
    """The sitemap that a held or failed run left in place, unless a later run has replaced it."""
    summary, db = report.summary, report.audit.db
    release = Releases(db, report.settings.state_dir).live() if summary.is_trouble else None
    if not release or (release.run_id or 0) > (summary.run or 0):
        return None
    return _StillLive(report_tables.count_published(db), release.made_at if release.run_id else None)


def _facts(report: Report, tables: Tables) -> dict[str, object]:
    """What the script knows besides the tables, which must have been packed."""
    audit = report.audit
    compared_with = None
    if audit.baseline:
        compared_with = audit.baseline.name
    elif audit.previous:
        compared_with = f"the crawl of {readable(audit.previous.started_at)}"
    return {
        "title": report.title,
        "origin": audit.site.urls.origin,
        "root": audit.site.urls.root,
        "crawled": day(audit.crawl.started_at),
        "compared_with": compared_with,
        "is_large": tables.is_large,
        "pages_of_a_template_link": audit.site.graph.pages_of_a_template_link,
        "fixed": report.summary.fixed,
        "sections": report.sections.names,
        "rules": {rule.id: _rule_facts(rule) for rule in audit.rules.values()},
        "causes": [cause._asdict() for cause in audit.causes.ranked],
        "trends": trends(report),
        "visits": CrawlerVisits(report).charts(),
        "reasons": words.REASON_SENTENCES,
        "views": views_with(report.field_keys, report.traffic.columns),
        "sizes": {table.name: table.size for table in tables.all},
        "cuts": [cut._asdict() for cut in tables.cuts],
    }


def _rule_facts(rule: Rule) -> dict[str, object]:
    return {
        "title": rule.title,
        "why": rule.why,
        "fix": rule.fix,
        "severity": rule.severity,
        "limit": f"{rule.limit:g} {rule.unit}" if rule.unit else "",
        "is_about_links": rule.is_about_links,
        "rewritten": rule.rewritten.name.lower() if rule.rewritten else None,
    }


def _data_url(path: Path) -> str:
    content_type, _ = mimetypes.guess_type(path.name)
    return f"data:{content_type};base64,{b64encode(path.read_bytes()).decode()}"
