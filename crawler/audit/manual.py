"""The rules page of the manual: `python -m crawler.audit.manual docs/rules.md` writes it."""

import sys
from pathlib import Path

from crawler.audit.rules import RULES, TOPICS
from crawler.core.records import Reason

_INTRODUCTION = """\
# Audit rules

This page is generated from the rules' declarations, by `python -m crawler.audit.manual docs/rules.md`.
[Auditing](auditing.md) says how to change a rule's severity or limit. `nightmap explain RULE` describes one.
"""


def manual() -> str:
    lines = [_INTRODUCTION]
    for topic, heading in TOPICS.items():
        lines += [f"## {heading}", ""]
        lines += ["| Rule | Severity | Limit | Finds | Why it matters | Fix |", "|---|---|---|---|---|---|"]
        for rule in RULES.values():
            if rule.topic == topic:
                limit = f"{rule.limit:,g} {rule.unit}" if rule.unit else ""
                severity = "off" if rule.is_optional else rule.severity
                cells = (f"`{rule.id}`", severity, limit, rule.title, rule.why, rule.fix)
                lines.append("| " + " | ".join(cell.replace("<", "&lt;") for cell in cells) + " |")
        lines.append("")
    lines += ["## Reasons for not being listed", "", "| Reason | The URL |", "|---|---|"]
    lines += [f"| `{reason}` | {reason.text} |" for reason in Reason]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(manual(), encoding="utf-8")
