"""The stage that audits a stored crawl."""

from dataclasses import dataclass
from itertools import islice

from crawler.audit.baseline import Baseline
from crawler.audit.fate import Fate
from crawler.audit.job import Audit, Finding, FindingState, audit_crawl
from crawler.audit.rule import ERROR, NOTICE, WARNING, Rule
from crawler.config import Settings
from crawler.core.summary import RuleTally, TopCause
from crawler.core.text import plain
from crawler.store.db import Store
from crawler.store.faults import Setback, attempt
from crawler.store.runs import Crawl

_NEW_SHOWN = 10
_CAUSES_KEPT = 25
_SHOWN_OF_A_RULE = 3


@dataclass(frozen=True)
class Examined:
    audit: Audit
    fixed: int
    top_rules: dict[str, RuleTally]
    top_causes: list[TopCause]
    new_errors: list[str]
    regressions: list[str]


def examine(db: Store, crawl: Crawl, settings: Settings, baseline: Baseline | None = None) -> Examined | Setback:
    """Audit a crawl, and remember its findings. A fault in that keeps no sound sitemap from being published."""

    def step() -> Examined:
        examined = summed_up(audit_crawl(db, crawl, settings, baseline))
        if not crawl.notes.rules:  # or else they were remembered when it was first audited
            examined.audit.remember()
        return examined

    return attempt("The audit failed", step)


def summed_up(audit: Audit) -> Examined:
    rules = audit.rules_found()
    by_rule = audit.by_rule
    top_rules = {rule.id: RuleTally(rule.severity, by_rule[rule.id].total, by_rule[rule.id].new) for rule in rules}
    errors = [rule for rule in rules if rule.severity == ERROR]
    regressions = [rule for rule in rules if rule.severity == WARNING and rule.is_regression]
    fixed = sum(1 for finding in audit.ended() if finding.state is Fate.FIXED)
    return Examined(
        audit, fixed, top_rules, _top_causes(audit), _first_new(audit, errors), _first_new(audit, regressions)
    )


def _top_causes(audit: Audit) -> list[TopCause]:
    """Those with new findings come first."""
    grave = [cause for cause in audit.causes.ranked if cause.severity != NOTICE and cause.accepted < cause.findings]
    grave.sort(key=lambda cause: not cause.new)
    return [
        TopCause(id=cause.id, rule=cause.rule, severity=cause.severity, sentence=plain(cause.sentence), new=cause.new)
        for cause in grave[:_CAUSES_KEPT]
    ]


def _first_new(audit: Audit, rules: list[Rule]) -> list[str]:
    lines = (
        _line(rule, finding)
        for rule in rules
        if audit.by_rule[rule.id].new
        for finding in audit.findings(rule, _SHOWN_OF_A_RULE)
        if finding.state is FindingState.NEW
    )
    return list(islice(lines, _NEW_SHOWN))


def _line(rule: Rule, finding: Finding) -> str:
    """Of a regression or a message in the text, the URL alone would not say what is wrong."""
    line = f"{rule.id}: {finding.url[:200]}"
    return f"{line}: {plain(finding.detail)}" if rule.is_regression or rule.quotes_site else line
