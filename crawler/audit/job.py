"""One crawl's findings, each set against an earlier crawl or a saved report: new, ongoing, fixed or gone."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from crawler.audit.evaluate import COLUMNS, KEY, Evaluation
from crawler.audit.facts import Snapshot
from crawler.audit.fate import NOT_REACHED, Fates
from crawler.audit.rule import SEVERITIES, Rule, Severity
from crawler.audit.rules import RULES, active_rules
from crawler.config import Settings
from crawler.config.load import read_text
from crawler.core.dates import epoch
from crawler.errors import UsageError
from crawler.store import findings as stored
from crawler.store import runs
from crawler.store.db import insert, transaction, tuples
from crawler.store.runs import Crawl

MAX_BASELINE_BYTES = 1 << 30

_SAME = "f.url_id = b.url_id AND f.rule = b.rule AND f.part = b.part"
_URL = "coalesce((SELECT url FROM urls WHERE id = {0}.url_id), '') || {0}.part"


class Finding(NamedTuple):
    rule: str
    severity: Severity
    url: str
    detail: str
    state: str  # new or ongoing; or else fixed, vanished or not-reached
    first_seen: float
    linked_from: list[tuple[str, str]]  # URL and anchor text
    linked_from_count: int


class RuleCount(NamedTuple):
    total: int
    new: int


@dataclass
class Baseline:
    """The findings in a report saved as JSON."""

    name: str
    site: str
    findings: list[tuple[str, str, str, float | None]]

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            report = json.loads(read_text(path, MAX_BASELINE_BYTES))
            rows = [
                (str(f["rule"]), str(f["url"]), str(f.get("detail", "")), epoch(f.get("first_seen")))
                for f in report["findings"]
            ]
            return cls(path.name, str(report.get("site", "")), rows)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise UsageError(
                f"{path} is not a nightmap report.", "Make one with `nightmap report --format json -o FILE`."
            ) from None


def signatures(rules: dict[str, Rule], settings: Settings) -> dict[str, str]:
    """For each rule, the settings that decide what it finds."""
    return {name: f"{r.limit:g} {settings.audit.ignore_noindex:d} {' '.join(r.ignore)}" for name, r in rules.items()}


class Audit:
    """It works in temporary tables, and writes to the store only in `remember`."""

    def __init__(
        self, db: sqlite3.Connection, crawl: Crawl, settings: Settings, baseline: Baseline | None = None
    ) -> None:
        self.db, self.crawl, self._settings, self.baseline = db, crawl, settings, baseline
        self.rules = active_rules(settings.audit)
        self.site = Snapshot(db, crawl, settings)
        has_pages = db.execute("SELECT 1 FROM visits WHERE crawl_id = ?", [crawl.id]).fetchone()
        self.previous = runs.previous_complete_crawl(db, crawl) if has_pages else None
        db.execute("SAVEPOINT audit")
        try:
            db.execute("DROP TABLE IF EXISTS temp.before")
            db.execute(f"CREATE TEMP TABLE before ({COLUMNS}, first_seen REAL, {KEY}) WITHOUT ROWID")
            if baseline:
                self._recall_report(baseline)
            elif self.previous:
                self._recall_crawl(self.previous)
            evaluation = Evaluation(self.site, list(self.rules.values()), "found")
            evaluation.run()
            db.execute("CREATE INDEX temp.found_by_rule ON found (rule)")
        finally:
            if db.in_transaction:
                db.execute("RELEASE audit")
        self.crashed = evaluation.crashed
        self._fates = Fates(self.site, self.previous)
        sql = f"SELECT f.rule, count(*), count(*) - count(b.rule) FROM found f LEFT JOIN before b ON {_SAME} GROUP BY 1"
        self.by_rule = {rule: RuleCount(total, new) for rule, total, new in tuples(db, sql)}

    def counts(self, new_only: bool = False) -> dict[str, int]:
        counts: dict[str, int] = dict.fromkeys(SEVERITIES, 0)
        for name, numbers in self.by_rule.items():
            counts[self.rules[name].severity] += numbers[new_only]
        return counts

    def rules_found(self) -> list[Rule]:
        """The gravest first, and then the most widespread."""
        found = (self.rules[name] for name in self.by_rule)
        return sorted(found, key=lambda rule: (SEVERITIES.index(rule.severity), -self.by_rule[rule.id][0], rule.id))

    def findings(self, rule: Rule, limit: int | None = None, url_id: int | None = None) -> Iterator[Finding]:
        """New ones first, then those with the most links. With a limit, a rule about pages gives the shallowest."""
        order = "url" if limit is None else "f.url_id"
        rows = tuples(
            self.db,
            f"""SELECT f.url_id, {_URL.format("f")} AS url, f.detail, b.rule IS NULL, b.first_seen, f.sources, f.count
                FROM found f LEFT JOIN before b ON {_SAME} WHERE f.rule = ?1 AND (?2 IS NULL OR f.url_id = ?2)
                ORDER BY 4 DESC, f.count DESC, {order} LIMIT ?3""",
            (rule.id, url_id, limit or -1),
        )
        for target, url, detail, is_new, first_seen, sources, count in rows:
            linked_from = sorted((self._url(page), anchor) for page, anchor in json.loads(sources)) if sources else []
            count = count or (int(self.site.graph.inlinks[target]) if target else 0)
            state, first_seen = "new" if is_new else "ongoing", first_seen or self.crawl.started_at
            yield Finding(rule.id, rule.severity, url, detail, state, first_seen, linked_from, count)

    def ended(self) -> Iterator[Finding]:
        """What was found before and is not now."""
        sql = f"""SELECT url_id, rule, {_URL.format("b")}, detail, first_seen FROM before b
                  WHERE NOT EXISTS (SELECT 1 FROM found f WHERE {_SAME}) ORDER BY instr(?, ' ' || rule || ' '), 3"""
        gravest_first = sorted(self.rules.values(), key=lambda rule: SEVERITIES.index(rule.severity))
        order = "".join(f" {rule.id} " for rule in gravest_first)
        for url_id, name, url, detail, first_seen in tuples(self.db, sql, [order]):
            if (rule := self.rules.get(name)) and name not in self.crashed:
                fate = self._fates.of(rule, url_id, url)
                if fate != NOT_REACHED or self.crawl.kind != "list":
                    yield Finding(name, rule.severity, url, detail, fate, first_seen, [], 0)

    def remember(self) -> None:
        """Store the findings, for the next night to be compared with. Only a complete crawl is fit for that."""
        db, crawl = self.db, self.crawl
        if not crawl.is_complete:
            return
        with transaction(db):
            sql = f"""SELECT url_id, rule, part FROM findings b WHERE until_crawl IS NULL
                      AND NOT EXISTS (SELECT 1 FROM found f WHERE {_SAME})"""
            db.execute("CREATE TEMP TABLE closed (url_id, rule, part)")
            insert(db, "INSERT INTO closed", (row for row in tuples(db, sql) if self._is_over(*row)))
            db.execute(
                """UPDATE findings SET until_crawl = ? WHERE until_crawl IS NULL
                   AND (url_id, rule, part) IN (SELECT * FROM closed)""",
                [crawl.id],
            )
            db.execute("DROP TABLE closed")
            db.execute(
                f"""UPDATE findings AS b SET detail = f.detail FROM found f
                    WHERE {_SAME} AND until_crawl IS NULL AND b.detail != f.detail"""
            )
            db.execute(
                f"""INSERT INTO findings (url_id, rule, part, detail, since_crawl, first_seen)
                    SELECT url_id, rule, part, detail, ?, ? FROM found f
                    WHERE NOT EXISTS (SELECT 1 FROM findings b WHERE {_SAME} AND until_crawl IS NULL)""",
                (crawl.id, int(crawl.started_at)),
            )
        judged = signatures(self.rules, self._settings)
        crawl.notes.rules = {name: signature for name, signature in judged.items() if name not in self.crashed}
        runs.save_crawl(db, crawl)

    def _is_over(self, url_id: int, name: str, part: str) -> bool:
        """A finding whose page was not reached stays open, so that it does not come back as new."""
        rule = self.rules.get(name)
        return not rule or (name not in self.crashed and self._fates.of(rule, url_id, part) != NOT_REACHED)

    def _url(self, url_id: int) -> str:
        return str(self.db.execute("SELECT url FROM urls WHERE id = ?", [url_id]).fetchone()[0])

    def _recall_crawl(self, previous: Crawl) -> None:
        self.db.execute(
            """INSERT OR IGNORE INTO before SELECT url_id, rule, part, detail, first_seen FROM findings
               WHERE since_crawl <= :id AND (until_crawl IS NULL OR until_crawl > :id)""",
            {"id": previous.id},
        )
        # A new threshold is applied to the earlier crawl too, so that only the site's own changes show.
        now = signatures(self.rules, self._settings)
        if changed := [rule for name, rule in self.rules.items() if previous.notes.rules.get(name) != now[name]]:
            Evaluation(Snapshot(self.db, previous, self._settings), changed, "found").run()
            self.db.execute(
                f"""DELETE FROM before AS b WHERE rule IN (SELECT value FROM json_each(?))
                    AND NOT EXISTS (SELECT 1 FROM found f WHERE {_SAME})""",
                [json.dumps([rule.id for rule in changed])],
            )
            sql = "INSERT OR IGNORE INTO before SELECT url_id, rule, part, detail, ? FROM found"
            self.db.execute(sql, [previous.started_at])

    def _recall_report(self, baseline: Baseline) -> None:
        root = self.site.urls.root

        def rows() -> Iterator[tuple[Any, ...]]:
            for name, url, detail, first_seen in baseline.findings:
                if baseline.site and url.startswith(baseline.site):  # a preview deploy has a new address each time
                    url = root + url[len(baseline.site) :]
                page, mark, fragment = url.partition("#") if name == "broken-fragment" else (url, "", "")
                known = self.db.execute("SELECT id FROM urls WHERE url = ?", [page]).fetchone()
                is_text = not known or (name in RULES and RULES[name].names_text)
                key = (0, name, url) if is_text else (known[0], name, mark + fragment)
                yield *key, detail, first_seen or self.crawl.started_at

        insert(self.db, "INSERT OR IGNORE INTO before", rows())


def audit_crawl(db: sqlite3.Connection, crawl: Crawl, settings: Settings, baseline: Baseline | None = None) -> Audit:
    return Audit(db, crawl, settings, baseline)


def findings_of_url(db: sqlite3.Connection, crawl: Crawl, settings: Settings, url_id: int) -> list[Finding]:
    """Gravest first. From the store if today's settings would find the same, since a whole audit takes a while.

    The store does not keep the links to a finding, so those from it have none.
    """
    rules = active_rules(settings.audit)
    if crawl.notes.rules != signatures(rules, settings):
        audit = audit_crawl(db, crawl, settings)
        return [finding for rule in audit.rules_found() for finding in audit.findings(rule, url_id=url_id)]
    found = []
    for row in stored.of_url(db, crawl.id, url_id):
        state = "new" if row.is_new else "ongoing"
        found.append(Finding(row.rule, rules[row.rule].severity, row.url, row.detail, state, row.first_seen, [], 0))
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))
