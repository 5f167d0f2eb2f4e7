"""JUnit XML: a suite for each rule. Errors and warnings fail, notices are skipped, and a clean rule passes."""

from collections.abc import Iterator
from typing import BinaryIO

from crawler.core.text import plain
from crawler.report.data import Report
from crawler.sitemap.write import escape


def write(report: Report, file: BinaryIO) -> None:
    file.writelines(f"{plain(line)}\n".encode() for line in _lines(report))


def _lines(report: Report) -> Iterator[str]:
    audit = report.audit
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="{escape(report.title)}">'
    for rule in audit.rules.values():
        total, crash = audit.by_rule.get(rule.id, (0, 0))[0], audit.crashed.get(rule.id)
        tag = "skipped" if rule.severity == "notice" else "failure"
        failures, skipped = (total, 0) if tag == "failure" else (0, total)
        numbers = f'tests="{total or 1}" failures="{failures}" skipped="{skipped}" errors="{int(bool(crash))}"'
        yield f'<testsuite name="{rule.id}" {numbers}>'
        if not total:
            error = f'<error message="{escape(crash)}"/>' if crash else ""
            yield f'<testcase classname="{rule.id}" name="{escape(rule.title)}">{error}</testcase>'
        for finding in audit.findings(rule):
            message = escape(f"{rule.title}: {finding.detail}".removesuffix(": "))
            body = escape("\n".join([rule.fix, *(f"Linked from {url}" for url, _ in finding.linked_from)]))
            yield f'<testcase classname="{rule.id}" name="{escape(finding.url)}">'
            yield f'<{tag} message="{message}" type="{rule.severity}">{body}</{tag}></testcase>'
        yield "</testsuite>"
    yield "</testsuites>"
