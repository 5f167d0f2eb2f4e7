"""One crawl's findings, each set against an earlier crawl or a saved report: new, ongoing, fixed or gone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from crawler.audit.accept import accepted_urls
from crawler.audit.access import CrawlerAccess, Gatekeeper
from crawler.audit.baseline import Baseline
from crawler.audit.causes import Causes
from crawler.audit.evaluate import evaluate
from crawler.audit.facts import Snapshot
from crawler.audit.fate import Fate, judge_fate
from crawler.audit.fate_evidence import FateWitness
from crawler.audit.log_period import logged_days
from crawler.audit.rule import EMBEDDED, ERROR, SEVERITIES, Rule, Severity
from crawler.audit.rules import active_rules
from crawler.config import Settings
from crawler.core.records import TEMPORARY, CrawlKind
from crawler.store import audited, found, runs, search_console, traffic_orphans
from crawler.store import findings as stored
from crawler.store.audited import AuditedUrl
from crawler.store.db import Store
from crawler.store.found import RuleCount
from crawler.store.runs import Crawl

# Raise it when rules would find other things in the same crawl. The last crawl is then judged again.
RULES_VERSION = "v2"


class FindingState(StrEnum):
    NEW = "new"
    ONGOING = "ongoing"
    ACCEPTED = "accepted"  # by [[audit.accept]]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    url: str
    detail: str
    state: FindingState | Fate  # a fate, if it is no longer found
    first_seen: float
    linked_from: list[tuple[str, str]]  # URL and anchor text
    linked_from_count: int
    cause: str = ""  # the id of a causes.Cause


@dataclass(frozen=True)
class Audit:
    """What `audit_crawl` found. It writes to the store only in `remember`.

    The findings may be millions, so they stay in temporary tables. They can be read until the connection is closed or
    makes another audit.
    """

    db: Store
    crawl: Crawl
    site: Snapshot
    rules: dict[str, Rule]  # those that are on
    previous: Crawl | None
    baseline: Baseline | None
    by_rule: dict[str, RuleCount]  # only the rules that found something
    crashed: dict[str, str]  # for each rule that raised, how
    _witnesses: dict[int | None, FateWitness] = field(default_factory=dict)  # by the crawl that last saw a finding

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.site, self.rules_found())

    @cached_property
    def access(self) -> list[CrawlerAccess]:
        """Who may crawl what."""
        return Gatekeeper(self.crawl.robots_txt, self.site.sample_of_wanted).table()

    def counts(self, new_only: bool = False) -> dict[str, int]:
        counts: dict[str, int] = dict.fromkeys(SEVERITIES, 0)
        for name, count in self.by_rule.items():
            counts[self.rules[name].severity] += count.new if new_only else count.total
        return counts

    def accepted_counts(self) -> dict[str, int]:
        counts: dict[str, int] = dict.fromkeys(SEVERITIES, 0)
        for name, count in self.by_rule.items():
            counts[self.rules[name].severity] += count.accepted
        return counts

    @cached_property
    def _clicks_by_rule(self) -> dict[str, int]:
        return found.clicks_by_rule(self.db) if self.site.search.clicks else {}

    def rules_found(self) -> list[Rule]:
        """The gravest first, then those that touch the most clicks, and then the most widespread."""

        def place(rule: Rule) -> tuple[int, int, int, str]:
            return _gravest_first(rule), -self._clicks_by_rule.get(rule.id, 0), -self.by_rule[rule.id].total, rule.id

        return sorted((self.rules[name] for name in self.by_rule), key=place)

    def findings(self, rule: Rule, limit: int | None = None, url_id: int | None = None) -> Iterator[Finding]:
        """New ones first, then by clicks and by links. With a limit, a rule about pages gives the shallowest."""
        inlinks = self.site.graph.inlinks.data
        for row in found.of_rule(self.db, rule.id, limit, url_id):
            state = _state(row.is_new, row.is_accepted)
            cause = self.causes.id_of(rule, row.url_id, row.url, row.is_accepted)
            first_seen = row.first_seen or self.crawl.started_at
            count = row.linked_from_count or inlinks[row.url_id]
            yield Finding(rule.id, rule.severity, row.url, row.detail, state, first_seen, row.linked_from, count, cause)

    def ended(self) -> Iterator[Finding]:
        """What was found before and is not now, the gravest first. That a finding has vanished is told once."""
        previous_id = self.previous.id if self.previous else None
        order = [rule.id for rule in sorted(self.rules.values(), key=_gravest_first)]
        for row in found.ended(self.db, order):
            rule = self.rules.get(row.rule)
            if rule is None or rule.id in self.crashed:
                continue
            last_crawl = row.last_crawl or previous_id
            fate = self._fate(rule, row.url_id, row.url, last_crawl)
            if fate is Fate.VANISHED and last_crawl != previous_id:
                continue
            if fate is Fate.NOT_REACHED and self.crawl.kind == CrawlKind.LIST:
                continue  # an audit of a list was never meant to reach the rest
            yield Finding(rule.id, rule.severity, row.url, row.detail, fate, row.first_seen, [], 0)

    def remember(self) -> None:
        """Store the findings, for the next night to be compared with. Only a complete crawl is fit for that."""
        if not self.crawl.is_complete:
            return
        stored.keep_found(self.db, self.crawl, self.previous.id if self.previous else 0, self._is_over)
        crashed = {self.rules[name].identity: "crashed" for name in self.crashed}
        self.crawl.notes.rules = signatures(self.db, self.rules, self.site.settings) | crashed
        self.crawl.notes.closures = {name: closure.rules for name, closure in self.site.closures.items()}
        runs.save_crawl(self.db, self.crawl)

    def _is_over(self, url_id: int, name: str, part: str, last_crawl: int) -> bool:
        """A finding that is only out of sight stays open, so that it does not come back as new.

        One that has vanished is closed when the store no longer has the crawl that last saw it.
        """
        rule = self.rules.get(name)
        if rule is None or rule.is_event:
            return True
        if name in self.crashed:
            return False
        fate = self._fate(rule, url_id, part, last_crawl)
        if fate is Fate.VANISHED:
            return self._witness(last_crawl).is_forgotten
        return fate is Fate.FIXED

    def _fate(self, rule: Rule, url_id: int, url: str, last_crawl: int | None) -> Fate:
        return judge_fate(rule, self._witness(last_crawl).evidence(rule, url_id, url))

    def _witness(self, last_crawl: int | None) -> FateWitness:
        if last_crawl not in self._witnesses:
            self._witnesses[last_crawl] = FateWitness(self.site, last_crawl)
        return self._witnesses[last_crawl]


def audit_crawl(db: Store, crawl: Crawl, settings: Settings, baseline: Baseline | None = None) -> Audit:
    """Run the rules, and compare what they find with the baseline, or else with the previous complete crawl."""
    rules = _rules_for(db, crawl, settings)
    with found.one_view(db):
        site = Snapshot(db, crawl, settings)
        found.begin_before(db)
        if baseline:
            found.add_before(db, baseline.findings_on(site))
            site.baseline_pages = baseline.pages_on(site)
        elif site.previous:
            _recall_crawl(db, site.previous, rules, settings)
        _forget_events(db, site.previous, rules)
        crashed = evaluate(site, list(rules.values()))
        if site.previous and not baseline:
            _drop_unconfirmed(db, crawl, site.previous, rules)
        found.weigh(db, site.search.clicks)
        found.finish(db)
        if site.previous and not baseline:
            _excuse_upgrade(db, site.previous, rules)
            _excuse_traffic(db, crawl, site.previous, rules)
        for name in rules:
            if accepted := accepted_urls(settings.audit, name, crawl.started_at):
                found.accept_matching(db, name, accepted.match)
    return Audit(db, crawl, site, rules, site.previous, baseline, found.counts(db), crashed)


def findings_of_url(db: Store, crawl: Crawl, settings: Settings, url_id: int) -> list[Finding]:
    """Gravest first. From the store if today's settings would find the same, since a whole audit takes a while.

    The store keeps only a finding's latest evidence, and not the links to it. The id 0 stands for all the URLs that
    the crawl did not meet.
    """
    rules = _rules_for(db, crawl, settings)
    page = audited.one_url(db, crawl.id, url_id, AuditedUrl)
    is_failing = page is not None and page.reason in TEMPORARY  # it is shown as it last was, which only the store knows
    is_outdated = runs.has_later_complete_crawl(db, crawl) and not is_failing
    if is_outdated or crawl.notes.rules != signatures(db, rules, settings):
        audit = audit_crawl(db, crawl, settings)
        return [finding for rule in audit.rules_found() for finding in audit.findings(rule, url_id=url_id)]
    findings = []
    for row in stored.of_url(db, crawl, url_id, with_unseen=is_failing):
        accepted = accepted_urls(settings.audit, row.rule, crawl.started_at)
        state = _state(row.is_new, accepted.match(row.url) is not None)
        findings.append(Finding(row.rule, rules[row.rule].severity, row.url, row.detail, state, row.first_seen, [], 0))
    return sorted(findings, key=_gravest_first)


def signatures(db: Store, rules: dict[str, Rule], settings: Settings) -> dict[str, str]:
    """For each rule, the settings and exports that decide what it finds."""
    ignore_noindex = settings.audit.ignore_noindex
    shared = f"{RULES_VERSION} {ignore_noindex:d}"
    exports = "".join(f" {export.digest} {export.as_of}" for export in search_console.exports_in_use(db).values())
    return {
        rule.identity: f"{shared} {rule.limit:g} {' '.join(rule.ignore)}{rule.expectation}"
        + (exports if rule.reads_search_console else "")
        for rule in rules.values()
    }


def _rules_for(db: Store, crawl: Crawl, settings: Settings) -> dict[str, Rule]:
    """Without recent logs their rules are off. So a first import makes no finding new, and an old log fixes none."""
    has_logs = bool(logged_days(db, crawl))
    return {name: rule for name, rule in active_rules(settings).items() if has_logs or not rule.mended_in_logs}


def _state(is_new: bool, is_accepted: bool) -> FindingState:
    if is_accepted:
        return FindingState.ACCEPTED
    return FindingState.NEW if is_new else FindingState.ONGOING


def _gravest_first(item: Rule | Finding) -> int:
    return SEVERITIES.index(item.severity)


def _recall_crawl(db: Store, previous: Crawl, rules: dict[str, Rule], settings: Settings) -> None:
    found.add_stored_to_before(db, previous.id)
    # A new threshold is applied to the earlier crawl too, so that only the site's own changes show.
    now = signatures(db, rules, settings)
    changed = [rule for rule in rules.values() if previous.notes.rules.get(rule.identity) != now[rule.identity]]
    if changed:
        evaluate(Snapshot(db, previous, settings), changed)
        found.replace_before(db, [rule.id for rule in changed], previous.id, previous.started_at)


def _forget_events(db: Store, previous: Crawl | None, rules: dict[str, Rule]) -> None:
    """A rolling crawl meets one rewriting of many pages night after night, and it is new only on the first."""
    is_rolling = previous is not None and previous.has_carried_pages
    lasting = [rule.id for rule in rules.values() if rule.rewritten and is_rolling]
    found.drop_from_before(db, [rule.id for rule in rules.values() if rule.is_event and rule.id not in lasting])
    found.keep_from_ending(db, lasting)


def _drop_unconfirmed(db: Store, crawl: Crawl, previous: Crawl, rules: dict[str, Rule]) -> None:
    """The links of a page that was carried over may have changed since, so they alone make no finding new."""
    if crawl.has_carried_pages:
        about_links = [rule.id for rule in rules.values() if rule.is_about_links]
        found.drop_new_by_carried_links(db, crawl.id, previous.id, about_links)
        found.drop_new_on_carried(db, crawl.id, [rule.id for rule in rules.values() if rule.is_of_link_graph])


def _excuse_traffic(db: Store, crawl: Crawl, previous: Crawl, rules: dict[str, Rule]) -> None:
    """An error is no news where clicks or a log have only now led the crawl to it."""
    if traffic_orphans.has_traffic(db):
        errors = [rule.id for rule in rules.values() if rule.severity == ERROR]
        found.add_first_met_to_before(db, crawl.id, previous.id, errors, previous.started_at)


def _excuse_upgrade(db: Store, previous: Crawl, rules: dict[str, Rule]) -> None:
    """What the earlier crawl could not have shown is ongoing: what a new rule finds, and files that it missed."""
    about_files = [rule.id for rule in rules.values() if rule.via and rule.via <= EMBEDDED]
    found.add_unnoticed_to_before(db, previous.id, about_files, previous.started_at)
    if previous.notes.rules:
        new_rules = [rule.id for rule in rules.values() if rule.identity not in previous.notes.rules]
        found.add_found_to_before(db, new_rules, previous.id, previous.started_at)
