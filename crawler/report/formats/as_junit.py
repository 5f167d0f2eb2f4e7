"""JUnit XML: a suite for each rule. Errors and warnings fail, unless accepted; the rest are skipped."""

from collections.abc import Iterator
from typing import BinaryIO

from crawler.audit.job import Audit, FindingState
from crawler.audit.rule import NOTICE, Rule
from crawler.core.text import plain
from crawler.report.data import Report
from crawler.sitemap.write import escape


def write(report: Report, file: BinaryIO) -> None:
    file.writelines(f"{plain(line)}\n".encode() for line in _lines(report))


def _lines(report: Report) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<testsuites name="{escape(report.title)}">'
    for rule in report.audit.rules.values():
        if rule.id in report.audit.by_rule:
            yield from _suite_of_findings(report.audit, rule)
        else:
            yield from _suite_without_findings(rule, report.audit.crashed.get(rule.id))
    yield "</testsuites>"


def _suite_of_findings(audit: Audit, rule: Rule) -> Iterator[str]:
    count = audit.by_rule[rule.id]
    skipped = count.total if rule.severity == NOTICE else count.accepted
    yield _opening(rule, tests=count.total, failures=count.total - skipped, skipped=skipped)
    for finding in audit.findings(rule):
        tag = "skipped" if rule.severity == NOTICE or finding.state is FindingState.ACCEPTED else "failure"
        message = escape(f"{rule.title}: {finding.detail}".removesuffix(": "))
        sources = [f"Linked from {url}" for url, _ in finding.linked_from]
        body = escape("\n".join([rule.fix, *sources, f"Cause: {finding.cause}"]))
        yield f'<testcase classname="{rule.id}" name="{escape(finding.url)}">'
        yield f'<{tag} message="{message}" type="{rule.severity}">{body}</{tag}></testcase>'
    yield "</testsuite>"


def _suite_without_findings(rule: Rule, crash: str | None) -> Iterator[str]:
    yield _opening(rule, tests=1, errors=1 if crash else 0)
    error = f'<error message="{escape(crash)}"/>' if crash else ""
    yield f'<testcase classname="{rule.id}" name="{escape(rule.title)}">{error}</testcase>'
    yield "</testsuite>"


def _opening(rule: Rule, tests: int, failures: int = 0, skipped: int = 0, errors: int = 0) -> str:
    return f'<testsuite name="{rule.id}" tests="{tests}" failures="{failures}" skipped="{skipped}" errors="{errors}">'
