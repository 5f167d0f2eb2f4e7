"""The numbers behind the HTML report's charts."""

from typing import Literal, NamedTuple

from crawler.report.data import Report
from crawler.report.overview import MAX_DEPTH_SHOWN, TIME_STEPS_MILLIS, Overview
from crawler.store import runs
from crawler.store.runs import Run

_TREND_RUNS = 30
_SLOW_MILLIS = 1_000

Tone = Literal["good", "notice", "warning", "error", "muted", "accent"]  # a class in report.css


class ChartBar(NamedTuple):
    label: str
    value: int
    tone: Tone


class TrendPoint(NamedTuple):
    run: int
    at: float
    value: int


def bar_charts(overview: Overview) -> dict[str, list[ChartBar]]:
    # Pages without a status come last.
    statuses = sorted(overview.statuses, key=lambda status: status or 1000)
    return {
        "Status": [_status_bar(status, overview.statuses[status]) for status in statuses],
        "Clicks from the start": _depth_bars(overview),
        "Response time": _time_bars(overview),
    }


def _status_bar(status: int | None, pages: int) -> ChartBar:
    if status is None:
        return ChartBar("Not fetched", pages, "muted")
    if status == 0:
        return ChartBar("No answer", pages, "error")
    if status < 300:
        return ChartBar(str(status), pages, "good")
    return ChartBar(str(status), pages, "notice" if status < 400 else "error")


def _depth_bars(overview: Overview) -> list[ChartBar]:
    bars = []
    for depth in range(max(overview.depths, default=-1) + 1):
        label = f"{depth}+" if depth == MAX_DEPTH_SHOWN else str(depth)
        bars.append(ChartBar(label, overview.depths[depth], "accent"))
    return bars


def _time_bars(overview: Overview) -> list[ChartBar]:
    bars = []
    for place, millis in enumerate(TIME_STEPS_MILLIS):
        tone: Tone = "warning" if millis > _SLOW_MILLIS else "accent"
        bars.append(ChartBar(f"to {_duration(millis)}", overview.times[place], tone))
    slowest = overview.times[len(TIME_STEPS_MILLIS)]
    bars.append(ChartBar(f"over {_duration(TIME_STEPS_MILLIS[-1])}", slowest, "warning"))
    return bars


def _duration(millis: int) -> str:
    return f"{millis} ms" if millis < 1000 else f"{millis / 1000:g} s"


def trends(report: Report) -> dict[str, list[TrendPoint]]:
    """For each measure, its value in the last few runs, oldest first."""
    lines: dict[str, list[TrendPoint]] = {"errors": [], "warnings": [], "URLs to list": []}

    def add(number: int, at: float, findings: dict[str, int], urls: int) -> None:
        lines["errors"].append(TrendPoint(number, at, findings["error"]))
        lines["warnings"].append(TrendPoint(number, at, findings["warning"]))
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
