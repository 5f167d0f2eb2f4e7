"""The stage that audits a stored crawl."""

from dataclasses import dataclass
from itertools import islice

from crawler.audit.job import Audit, Baseline, audit_crawl
from crawler.config import Settings
from crawler.core.summary import RuleTally
from crawler.store.db import Store
from crawler.store.faults import Setback, attempt
from crawler.store.runs import Crawl

_NEW_ERRORS_SHOWN = 10
_SHOWN_OF_A_RULE = 3


@dataclass(frozen=True)
class Examined:
    audit: Audit
    fixed: int
    top_rules: dict[str, RuleTally]
    new_errors: list[str]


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
    new_errors = (
        f"{finding.rule}: {finding.url[:200]}"
        for rule in rules
        if rule.severity == "error" and top_rules[rule.id].new
        for finding in audit.findings(rule, _SHOWN_OF_A_RULE)
        if finding.state == "new"
    )
    fixed = sum(1 for finding in audit.ended() if finding.state == "fixed")
    return Examined(audit, fixed, top_rules, list(islice(new_errors, _NEW_ERRORS_SHOWN)))
