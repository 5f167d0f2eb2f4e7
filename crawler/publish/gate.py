"""The gate: compare tonight's URLs with those last published, and say why the change should wait for a person."""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from os.path import commonprefix

from crawler.config.model import GateSettings
from crawler.core.records import Reason
from crawler.core.urls import Site, as_linked, origin_of, resolve, rfc3986, same_site, target_of
from crawler.store.db import tuples

MIN_SECTION_URLS = 20
_EXAMPLES = 3


@dataclass
class Change:
    before: int
    after: int
    removed: int
    sections: dict[str, tuple[int, int]] = field(default_factory=dict)  # how many each had, and how many left
    changed: int = 0
    without_news: "Change | None" = None

    @property
    def added(self) -> int:
        return self.after - (self.before - self.removed)


def too_many_removed(change: Change, settings: GateSettings) -> list[str]:
    most_remain = 2 * (change.before - change.removed) > change.before

    def verdict(before: int, removed: int, where: str) -> list[str]:
        if removed * 100 <= before * settings.max_removed_percent or (
            removed <= settings.free_removals and most_remain
        ):
            return []
        limit = f"gate.max_removed_percent is {settings.max_removed_percent:g}"
        return [f"{removed:,} of {before:,} URLs{where} would be removed ({removed / before:.1%}; {limit})."]

    return verdict(change.before, change.removed, "") or [
        reason
        for section, (before, removed) in change.sections.items()
        if before >= MIN_SECTION_URLS
        for reason in verdict(before, removed, f" in the section {section}" if section else " outside any section")
    ]


def too_many_added(change: Change, settings: GateSettings) -> list[str]:
    added, before = change.added, change.before
    if not before or added * 100 <= before * settings.max_added_percent or added <= settings.free_additions:
        return []
    limit = f"gate.max_added_percent is {settings.max_added_percent:g}"
    return [f"{added:,} URLs would be added to {before:,} ({added / before:.1%}; {limit})."]


def measure(db: sqlite3.Connection) -> Change:
    """The change that the staged entries would make."""
    had = tuples(db, "SELECT section, count(*), sum(is_news) FROM published GROUP BY 1").fetchall()
    lost = tuples(db, "SELECT section, count(*), sum(is_news) FROM staged.lost GROUP BY 1").fetchall()
    changed, stayed = db.execute("SELECT coalesce(sum(has_changed), 0), count(*) FROM staged.stays").fetchone()
    after = db.execute("SELECT coalesce(max(seq), 0) FROM staged.entries").fetchone()[0]
    change = Change(sum(row[1] for row in had), after, sum(row[1] for row in lost), changed=changed)
    # News turns over every day, so the limits apply to the rest, and to news whose pages have broken.
    before, left = ({section: count - news for section, count, news in rows} for rows in (had, lost))
    sql = "SELECT DISTINCT l.section FROM staged.lost l CROSS JOIN published p USING (loc) WHERE p.is_news > l.is_news"
    spoilt, turnover = {section for (section,) in db.execute(sql)}, {section: news for section, _, news in lost}
    before |= {section: count - turnover[section] for section, count, _ in had if section in spoilt}
    sql = "SELECT count(*) FROM staged.entries WHERE is_news AND seq NOT IN (SELECT seq FROM staged.stays)"
    added = after - stayed - db.execute(sql).fetchone()[0]
    sections = {section: (before[section], count) for section, count in left.items()}
    change.without_news = Change(
        sum(before.values()), sum(before.values()) - sum(left.values()) + added, sum(left.values()), sections
    )
    return change


def reasons_to_hold(
    db: sqlite3.Connection, change: Change, settings: GateSettings, site: Site, crawl_id: int
) -> list[str]:
    reasons, change = [], change.without_news or change
    if removals := too_many_removed(change, settings):
        groups: dict[str, _Group] = {}
        for (loc,) in tuples(db, "SELECT loc FROM staged.lost WHERE NOT is_news"):
            cause = _cause(db, crawl_id, loc) if site.on_origin(loc) else f"left behind by the move to {site.origin}"
            groups.setdefault(cause, _Group()).add(loc)
        largest_first = sorted(groups.items(), key=lambda item: -item[1].count)
        reasons += [*removals[:-1], "\n".join([removals[-1], *(group.told(cause) for cause, group in largest_first)])]
    if additions := too_many_added(change, settings):
        new = _Group()
        for (loc,) in tuples(
            db, "SELECT loc FROM staged.entries WHERE NOT is_news AND seq NOT IN (SELECT seq FROM stays)"
        ):
            new.add(loc)
        reasons.append(f"{additions[0]}\n{new.told('new')}")
    for loc in _locs(settings.must_keep, site):
        if not db.execute("SELECT 1 FROM staged.entries WHERE loc = ?", [loc]).fetchone():
            reasons.append(f"{loc} is in gate.must_keep, and is missing: {_cause(db, crawl_id, loc)}.")
    return reasons


def _locs(must_keep: Iterable[str], site: Site) -> Iterable[str]:
    for text in must_keep:
        url = site.public(resolve(site.root, text) or site.root)
        yield rfc3986(site.identity(site.origin + target_of(url) if same_site(url, site.root) else url))


def _cause(db: sqlite3.Connection, crawl_id: int, loc: str) -> str:
    sql = """SELECT left_out, status, note FROM urls JOIN visits ON crawl_id = ? AND url_id = id
             WHERE url IN (?, ?)"""
    reason, status, note = db.execute(sql, (crawl_id, loc, as_linked(loc))).fetchone() or (None, None, None)
    if not reason:
        return "no longer found"
    if reason == Reason.NOT_RENDERED and (gave := re.search(r"gave (HTTP \d+)", note or "")):
        return f"now {reason}, as a request of theirs gave {gave[1]}"
    return f"now HTTP {status}" if reason in (Reason.CLIENT_ERROR, Reason.SERVER_ERROR) else f"now {reason}"


class _Group:
    def __init__(self) -> None:
        self.count = 0
        self._prefix = ""
        self._examples: list[str] = []

    def add(self, loc: str) -> None:
        self.count += 1
        if self.count == 1 or not loc.startswith(self._prefix):
            self._prefix = commonprefix([self._prefix or loc, loc])
        if self.count <= _EXAMPLES:
            self._examples.append(loc)

    def told(self, cause: str) -> str:
        folder = self._prefix.partition("?")[0].removeprefix(origin_of(self._examples[0])).rpartition("/")[0]
        under = f", all under {folder}/" if folder.startswith("/") and self.count > 1 else ""
        return f"{self.count:,} {cause}{under}: {', '.join(self._examples)}{', …' * (self.count > _EXAMPLES)}"
