"""Run rules over one crawl: one pass over its URLs, one over its links, then the rules for the whole site."""

from collections.abc import Iterator

from crawler.audit.crashes import Crashes
from crawler.audit.facts import Snapshot
from crawler.audit.link_pass import judge_links
from crawler.audit.page_pass import judge_pages
from crawler.audit.rule import MAX_DETAIL_LENGTH, Rule, RuleScope
from crawler.core.urls import Patterns
from crawler.store import audited, found, rule_views
from crawler.store.found import NewFinding


def evaluate(site: Snapshot, rules: list[Rule]) -> dict[str, str]:
    """Put the findings in the store's working table. A rule that crashes finds nothing, and the result says why."""
    db = site.db
    crashes = Crashes()
    found.begin(db)

    pages = judge_pages(site, rules, crashes)
    judge_links(site, rules, pages, crashes)
    site.graph.settle(pages.redirects)

    audited.set_content(db, site.crawl.id, pages.content_ids())
    audited.set_variants(db, zip(pages.variant_ids, pages.variant_paths, strict=True))
    rule_views.define(db, site.crawl.id, site.previous.id if site.previous else None)
    for rule in rules:
        if rule.scope is RuleScope.SITE:
            found.add(db, _judge_site(site, rule, crashes))

    for rule in rules:
        if rule.id in crashes.by_rule:
            found.drop_rule(db, rule.id)
        elif rule.ignore:
            found.drop_matching(db, rule.id, Patterns(rule.ignore).match)
    found.fold_variants(db)
    return crashes.by_rule


def _judge_site(site: Snapshot, rule: Rule, crashes: Crashes) -> Iterator[NewFinding]:
    try:
        for where, detail in rule.check(site, rule.limit):
            if isinstance(where, int):
                yield where, rule.id, "", detail[:MAX_DETAIL_LENGTH]
            else:
                yield 0, rule.id, where, detail[:MAX_DETAIL_LENGTH]
    except Exception as error:
        crashes.note(rule, error, site.urls.root)
