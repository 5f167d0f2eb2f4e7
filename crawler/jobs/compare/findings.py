"""The findings that NEW has and OLD has not."""

from collections.abc import Iterator

from crawler.audit.job import Audit
from crawler.audit.rule import Rule, RuleScope
from crawler.core.records import digest64
from crawler.jobs.compare.names import Names
from crawler.report.comparison.data import FindingGroup, FreshFinding
from crawler.store import found
from crawler.store.found import FoundRow


def new_findings(old: Audit, new: Audit, names: Names) -> Iterator[FindingGroup]:
    """The gravest first. Those that the settings accept are left out."""
    for rule in new.rules_found():
        if rule.is_of_the_moment or rule.reads_search_console:  # Google has not seen NEW
            continue
        known = set()  # of hashes, since one rule may find something on every page
        for row in found.of_rule(old.db, rule.id, limit=None, url_id=None):
            subject = _subject(old, rule, row)
            known |= {_key(url, names) for url in (names.on_new(subject), names.at_same_path(subject))}
        fresh = [
            FreshFinding(row.url, row.detail, row.linked_from[0][0] if row.linked_from else None)
            for row in found.of_rule(new.db, rule.id, limit=None, url_id=None)
            if not row.is_accepted and _key(_subject(new, rule, row), names) not in known
        ]
        if fresh:
            yield FindingGroup(rule, fresh)


def _subject(audit: Audit, rule: Rule, row: FoundRow) -> str:
    """One variant of a path stands for them all, and which one depends on the order of the crawl."""
    if rule.scope is RuleScope.CONTENT or rule.names_fragment or not row.url_id:
        return row.url
    page = audit.site.page(row.url_id)
    return (page and page.variant_of) or row.url


def _key(url: str, names: Names) -> int:
    return digest64(names.comparable_url(url).encode())
