"""One self-contained page. All but the table of pages is plain HTML, so it prints and needs no script."""

import hashlib
import math
import mimetypes
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from importlib import resources
from itertools import pairwise
from typing import BinaryIO, TypeVar
from urllib.parse import unquote

import jinja2

from crawler import __version__
from crawler.audit.changes import KINDS
from crawler.audit.job import Audit, Finding
from crawler.audit.rule import SEVERITIES, Rule
from crawler.core.dates import readable
from crawler.core.records import Reason
from crawler.core.text import plain
from crawler.core.urls import is_web
from crawler.report.data import Report, day
from crawler.report.overview import MAX_DEPTH_SHOWN, TIME_STEPS, Overview
from crawler.store import runs

T = TypeVar("T")

MAX_ROWS = 100  # of one list
MAX_SOURCES = 5
_TREND_RUNS = 30
_FIX_FIRST = 5


def write(report: Report, file: BinaryIO) -> None:
    audit, assets = report.audit, resources.files("crawler.report") / "page"
    rules = audit.rules_found()
    overview = Overview(audit, {rule.id: number for number, rule in enumerate(rules)})
    pages = sum(overview.statuses.values())
    findings = {rule.id: list(audit.findings(rule, MAX_ROWS)) for rule in rules}
    script, origin = assets.joinpath("report.js").read_text("utf-8"), audit.site.urls.origin
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "day": day,
        "time": readable,
        "short": lambda url: _readable(url.removeprefix(origin) if url.startswith(origin + "/") else url),
    }
    environment.tests["web"] = is_web
    page = environment.from_string(assets.joinpath("report.html").read_text("utf-8")).render(
        report=report,
        summary=report.summary,
        audit=audit,
        overview=overview,
        pages=pages,
        rules=rules,
        findings=findings,
        first=sorted(rules, key=lambda rule: _urgency(rule, audit, findings[rule.id], pages))[:_FIX_FIRST],
        ended=_grouped(((finding.state, finding) for finding in audit.ended()), ("fixed", "vanished", "not-reached")),
        changes=_grouped(((change.change, change) for change in report.changes()), KINDS),
        charts=_charts(overview),
        trend=_trend(report),
        reason_text=lambda reason: Reason(reason).text,
        max_sources=MAX_SOURCES,
        data={
            "origin": origin,
            "rules": [(rule.id, rule.title, rule.severity) for rule in rules],
            "reasons": {reason: Reason(reason).text for reason in overview.reasons},
            "pages": b64encode(overview.table).decode(),
        },
        logo=_logo(report),
        style=assets.joinpath("report.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )
    file.write(page.encode())


def _readable(url: str) -> str:
    """With its letters as people write them. Escapes of ASCII stay, since they may matter."""
    return re.sub(r"(%[89A-F][0-9A-F])+", lambda match: unquote(match[0]), url)


def _urgency(rule: Rule, audit: Audit, shown: list[Finding], pages: int) -> tuple[int, bool, float]:
    """By severity, then what is new, then how many pages it touches; on a log scale, so no one rule drowns the rest."""
    total, new = audit.by_rule[rule.id]
    touched = max(total, sum(finding.linked_from_count for finding in shown if finding.linked_from))
    return SEVERITIES.index(rule.severity), not new, -round(math.log2(1 + min(touched, pages)))


def _grouped(items: Iterable[tuple[str, T]], names: Iterable[str]) -> dict[str, tuple[int, list[T]]]:
    """For each name, how many items it has, and the first few."""
    counts, firsts = Counter[str](), {name: list[T]() for name in names}
    for name, item in items:
        counts[name] += 1
        if counts[name] <= MAX_ROWS:
            firsts[name].append(item)
    return {name: (counts[name], first) for name, first in firsts.items()}


def _charts(overview: Overview) -> dict[str, list[tuple[str, int, str]]]:
    """Each chart's bars: a label, a count, and a tone."""

    def status(code: int | None) -> tuple[str, str]:
        if not code:
            return ("Not fetched", "muted") if code is None else ("No answer", "error")
        return str(code), "good" if code < 300 else "notice" if code < 400 else "error"

    steps = [f"{step} ms" if step < 1000 else f"{step / 1000:g} s" for step in TIME_STEPS]
    times = [f"to {steps[0]}", *(f"to {high}" for _, high in pairwise(steps)), f"over {steps[-1]}"]
    statuses = sorted(overview.statuses.items(), key=lambda item: item[0] or 1000)
    return {
        "Status": [(status(code)[0], count, status(code)[1]) for code, count in statuses],
        "Clicks from the start": [
            (f"{depth}{'+' * (depth == MAX_DEPTH_SHOWN)}", overview.depths[depth], "accent")
            for depth in range(max(overview.depths, default=-1) + 1)
        ],
        "Response time": [
            (label, overview.times[place], "warning" if place > TIME_STEPS.index(1_000) else "accent")
            for place, label in enumerate(times)
        ],
    }


def _trend(report: Report) -> dict[str, list[tuple[int, float, int]]]:
    """For each measure: the run, its time and the value, oldest first."""
    audit, number = report.audit, report.summary.run or 0
    past = [
        run
        for run in runs.all_runs(audit.db)
        if run.id < number and run.has_results and run.summary["findings"] and not run.summary["is_list"]
    ]
    points = [
        (run.id, run.started_at, run.summary["findings"], run.summary["urls"])
        for run in past
        if run.summary["complete"]
    ]
    points = [
        *reversed(points[: _TREND_RUNS - 1]),
        (number, audit.crawl.started_at, audit.counts(), report.summary.urls),
    ]
    trend = {f"{name}s": [(run, at, counts[name]) for run, at, counts, _ in points] for name in SEVERITIES[:2]}
    return trend | {"URLs to list": [(run, at, urls) for run, at, _, urls in points]}


def _logo(report: Report) -> str | None:
    path = report.settings.report.logo
    return f"data:{mimetypes.guess_type(path.name)[0]};base64,{b64encode(path.read_bytes()).decode()}" if path else None
