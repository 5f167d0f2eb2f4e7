"""How the main counts have moved over the last few runs."""

from typing import NamedTuple

from crawler.report.data import Report
from crawler.store import runs
from crawler.store.runs import Run

_TREND_RUNS = 30


class TrendPoint(NamedTuple):
    run: int
    at: float
    value: int


def trends(report: Report) -> dict[str, list[TrendPoint]]:
    """For each measure, its value in the last few runs, oldest first."""
    lines: dict[str, list[TrendPoint]] = {"Errors": [], "Warnings": [], "URLs to list": []}

    def add(number: int, at: float, findings: dict[str, int], urls: int) -> None:
        lines["Errors"].append(TrendPoint(number, at, findings["error"]))
        lines["Warnings"].append(TrendPoint(number, at, findings["warning"]))
        lines["URLs to list"].append(TrendPoint(number, at, urls))

    audit = report.audit
    this_run = report.summary.run or 0
    earlier = [run for run in runs.all_runs(audit.db) if run.id < this_run and _audited_whole_site(run)]
    for run in reversed(earlier[: _TREND_RUNS - 1]):
        add(run.id, run.started_at, run.summary["findings"], run.summary["urls"])
    add(this_run, audit.crawl.started_at, audit.counts(), report.summary.urls)
    return lines


def _audited_whole_site(run: Run) -> bool:
    if not run.has_results or not run.summary["findings"]:
        return False
    return bool(run.summary["complete"]) and not run.summary["is_list"]
