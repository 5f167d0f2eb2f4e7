"""One self-contained page. All but the table of pages is plain HTML, so it prints and needs no script."""

import hashlib
import math
import mimetypes
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import jinja2

from crawler import __version__
from crawler.audit.changes import ChangeKind, PageChange
from crawler.audit.fate import Fate
from crawler.audit.job import Audit, Finding
from crawler.audit.rule import SEVERITIES, Rule
from crawler.core.dates import readable
from crawler.core.records import Reason
from crawler.core.text import plain
from crawler.core.urls import is_web
from crawler.report.charts import bar_charts, trends
from crawler.report.data import Report, day
from crawler.report.overview import overview_of

MAX_ROWS = 100  # of one list
MAX_SOURCES = 5
_FIX_FIRST = 5


@dataclass
class _Group:
    total: int = 0
    shown: list[Finding | PageChange] = field(default_factory=list)  # the first few


def write(report: Report, file: BinaryIO) -> None:
    audit = report.audit
    origin = audit.site.urls.origin
    rules = audit.rules_found()
    overview = overview_of(audit)
    pages = overview.statuses.total()
    findings = {rule.id: list(audit.findings(rule, MAX_ROWS)) for rule in rules}
    by_urgency = sorted(rules, key=lambda rule: _urgency(rule, audit, findings[rule.id], pages))
    reason_texts = {reason: Reason(reason).text for reason in overview.reasons}
    script = _asset("report.js")
    logo = report.settings.report.logo
    template = _environment(origin).from_string(_asset("report.html"))
    page = template.render(
        report=report,
        summary=report.summary,
        audit=audit,
        overview=overview,
        pages=pages,
        rules=rules,
        rules_with_new=[rule for rule in rules if audit.by_rule[rule.id].new],
        findings=findings,
        first=by_urgency[:_FIX_FIRST],
        ended=_grouped(((finding.state, finding) for finding in audit.ended()), Fate),
        changes=_grouped(((change.change, change) for change in report.changes()), ChangeKind),
        charts=bar_charts(overview),
        trend=trends(report),
        reason_texts=reason_texts,
        max_sources=MAX_SOURCES,
        data={
            "origin": origin,
            "rules": [(rule.id, rule.title, rule.severity) for rule in rules],
            "reasons": reason_texts,
            "pages": b64encode(overview.table).decode(),
        },
        logo=_data_url(logo) if logo else None,
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )
    file.write(page.encode())


def _asset(name: str) -> str:
    return resources.files("crawler.report").joinpath("page", name).read_text("utf-8")


def _environment(origin: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {"n": "{:,}".format, "day": day, "time": readable, "short": lambda url: _short(url, origin)}
    environment.tests["web"] = is_web
    return environment


def _short(url: str, origin: str) -> str:
    """Less the site's origin, and with letters as people write them. Escapes of ASCII stay, since they may matter."""
    if url.startswith(origin + "/"):
        url = url.removeprefix(origin)
    return re.sub(r"(%[89A-F][0-9A-F])+", lambda match: unquote(match[0]), url)


def _urgency(rule: Rule, audit: Audit, shown: list[Finding], pages: int) -> tuple[int, bool, float]:
    """By severity, then what is new, then how many pages it touches; on a log scale, so no one rule drowns the rest."""
    count = audit.by_rule[rule.id]
    linking_pages = sum(finding.linked_from_count for finding in shown if finding.linked_from)
    touched = min(max(count.total, linking_pages), pages)
    return SEVERITIES.index(rule.severity), count.new == 0, -round(math.log2(1 + touched))


def _grouped(items: Iterable[tuple[str, Finding | PageChange]], names: Iterable[str]) -> dict[str, _Group]:
    groups = {name: _Group() for name in names}
    for name, item in items:
        group = groups[name]
        group.total += 1
        if group.total <= MAX_ROWS:
            group.shown.append(item)
    return groups


def _data_url(path: Path) -> str:
    content_type, _ = mimetypes.guess_type(path.name)
    return f"data:{content_type};base64,{b64encode(path.read_bytes()).decode()}"
