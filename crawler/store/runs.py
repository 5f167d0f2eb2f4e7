"""Runs and crawls: beginning them, finding them, and forgetting old ones."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.core.records import CrawlKind, Reason, RunKind
from crawler.core.summary import Outcome, Summary
from crawler.errors import UsageError
from crawler.store.db import Store, transaction
from crawler.store.notes import Notes, notes_json, notes_of

RESUME_WITHIN_SECONDS = 48 * 3600
KEEP_SUMMARIES = 400


@dataclass
class Crawl:
    id: int
    kind: CrawlKind
    resume_digest: str
    facts_digest: str
    fingerprint_digest: str
    url: str
    public_url: str | None
    started_at: float
    progress_at: float
    is_open: bool
    is_complete: bool
    robots_txt: str
    notes: Notes

    @property
    def is_building_up(self) -> bool:
        """Whether it is a night of a first full crawl, which lacks nothing but more nights."""
        knowledge = self.notes.knowledge
        return knowledge is not None and knowledge.is_building_up and len(self.notes.incomplete) == 1

    @property
    def has_carried_pages(self) -> bool:
        return self.notes.knowledge is not None and self.notes.knowledge.carried > 0


@dataclass
class Run:
    id: int
    kind: RunKind
    crawl_id: int | None
    started_at: float
    outcome: Outcome | None  # None while it runs, and after a kill
    given: dict[str, Any]
    summary: dict[str, Any]

    @property
    def has_results(self) -> bool:
        return self.kind in (RunKind.RUN, RunKind.AUDIT) and self.outcome not in (None, "failed", "interrupted")

    @property
    def is_nightly(self) -> bool:
        """Whether it set out to crawl and publish."""
        return self.kind is RunKind.RUN and self.outcome != "dry-run" and not self.summary.get("is_dry_run")

    @property
    def is_live(self) -> bool:
        return self.outcome in ("published", "unchanged")

    @property
    def subject(self) -> int | None:
        """The run whose crawl it published: for `publish`, an earlier one."""
        return self.summary.get("run")

    @property
    def release_id(self) -> int | None:
        """The set of files that it left live."""
        return self.summary.get("release")


class StoredRun(NamedTuple):
    """A run whose crawl is still in the store."""

    run: Run
    crawl: Crawl


def begin_run(db: Store, kind: RunKind, given: Mapping[str, object]) -> int:
    """Call it under the lock, which proves that any run without an outcome was killed."""
    with transaction(db):
        db.execute("UPDATE runs SET outcome = 'interrupted' WHERE outcome IS NULL")
        sql = "INSERT INTO runs (kind, started_at, given) VALUES (?, ?, ?)"
        return db.execute(sql, (kind, time.time(), json.dumps(given, default=str))).lastrowid or 0


def attach_crawl(db: Store, run_id: int, crawl_id: int) -> None:
    db.execute("UPDATE runs SET crawl_id = ? WHERE id = ?", (crawl_id, run_id))


def note_clock(db: Store, crawl: Crawl, run_id: int) -> None:
    """If the run before this one began later than this one, the clock has been set back."""
    row = db.execute(
        """SELECT earlier.started_at FROM runs this JOIN runs earlier ON earlier.started_at > this.started_at + 60
           WHERE this.id = :run AND earlier.id = (SELECT max(id) FROM runs WHERE id < :run)""",
        {"run": run_id},
    ).fetchone()
    crawl.notes.clock_floor = row["started_at"] if row else None
    save_crawl(db, crawl)


def end_run(db: Store, run_id: int, summary: Summary) -> None:
    sql = "UPDATE runs SET outcome = ?, summary = ? WHERE id = ?"
    db.execute(sql, (summary.outcome, json.dumps(summary.as_dict()), run_id))


def all_runs(db: Store) -> list[Run]:
    """Newest first."""
    return [
        Run(
            **{
                **row,
                "kind": RunKind(row["kind"]),
                "given": json.loads(row["given"]),
                "summary": json.loads(row["summary"] or "{}"),
            }
        )
        for row in db.execute("SELECT * FROM runs ORDER BY id DESC")
    ]


def find_run(db: Store, number: int | None = None, kind: RunKind | None = None) -> StoredRun:
    """A run whose facts are still stored: the one with this number, or else the last of this kind."""
    runs = all_runs(db)
    if number is None:
        run = next((run for run in runs if run.has_results and kind in (None, run.kind)), None)
        if not run:
            raise UsageError(f"No {kind or 'run'} has finished yet.", "Run `nightmap run` first.")
    else:
        run = next((run for run in runs if run.id == number), None)
        if not run:
            raise UsageError(f"There is no run {number}.", "`nightmap history` lists them.")
        if kind and run.kind != kind:
            raise UsageError(f"Run {number} was made by `nightmap {run.kind}`, not by `nightmap {kind}`.")
        if not run.has_results:
            raise UsageError(f"Run {number} has no crawl to use: its outcome is {run.outcome or 'not known yet'}.")
    crawl = get_crawl(db, run.crawl_id)
    if not crawl:
        raise UsageError(f"The pages of run {run.id} are no longer stored.", "site.keep_runs sets how many are kept.")
    return StoredRun(run, crawl)


def last_site_run(db: Store) -> StoredRun | None:
    """The last run that took in the whole site, and not just a list of its URLs."""
    for run in all_runs(db):
        crawl = get_crawl(db, run.crawl_id) if run.has_results else None
        if crawl and crawl.kind is not CrawlKind.LIST:
            return StoredRun(run, crawl)
    return None


def last_crawl(db: Store) -> Crawl | None:
    return get_crawl(db, db.execute("SELECT max(id) FROM crawls").fetchone()[0])


def get_crawl(db: Store, crawl_id: int | None) -> Crawl | None:
    row = db.execute("SELECT * FROM crawls WHERE id = ?", (crawl_id,)).fetchone()
    return Crawl(**{**row, "kind": CrawlKind(row["kind"]), "notes": notes_of(row["notes"])}) if row else None


def resumable_crawl(db: Store, kind: str, settings: str) -> Crawl | None:
    sql = "SELECT max(id) FROM crawls WHERE is_open AND kind = ? AND resume_digest = ? AND abs(? - progress_at) < ?"
    return get_crawl(db, db.execute(sql, (kind, settings, time.time(), RESUME_WITHIN_SECONDS)).fetchone()[0])


def begin_crawl(db: Store, **columns: str | None) -> Crawl:
    with transaction(db):
        db.execute("UPDATE crawls SET is_open = 0 WHERE kind = :kind", columns)
        _empty_closed_frontiers(db)
        cursor = db.execute(
            """INSERT INTO crawls (
                   kind, resume_digest, facts_digest, fingerprint_digest, url, public_url, started_at, progress_at)
               VALUES (:kind, :resume_digest, :facts_digest, :fingerprint_digest, :url, :public_url, :now, :now)""",
            {**columns, "now": time.time()},
        )
    crawl = get_crawl(db, cursor.lastrowid)
    assert crawl
    return crawl


def save_crawl(db: Store, crawl: Crawl) -> None:
    with transaction(db):
        db.execute(
            "UPDATE crawls SET is_open = ?, is_complete = ?, robots_txt = ?, notes = ? WHERE id = ?",
            (crawl.is_open, crawl.is_complete, crawl.robots_txt, notes_json(crawl.notes), crawl.id),
        )
        _empty_closed_frontiers(db)


def save_notes(db: Store, crawl: Crawl) -> None:
    db.execute("UPDATE crawls SET notes = ? WHERE id = ?", (notes_json(crawl.notes), crawl.id))


def mark_incomplete(db: Store, crawl: Crawl) -> None:
    """So that no later crawl is compared with it."""
    crawl.is_complete = False
    save_crawl(db, crawl)


def _empty_closed_frontiers(db: Store) -> None:
    """Work that was never done still gets a visit, or `prune` would free the ids that stored links point to."""
    closed = "FROM frontier WHERE crawl_id IN (SELECT id FROM crawls WHERE NOT is_open)"
    db.execute(
        f"""INSERT OR IGNORE INTO visits (crawl_id, url_id, role, depth, via_id, reason, flags, robots)
            SELECT crawl_id, url_id, role, depth, via_id, '{Reason.NOT_CHECKED}', 0, 0 {closed}"""
    )
    db.execute(f"DELETE {closed}")


def drop_crawl(db: Store, crawl_id: int) -> None:
    with transaction(db):
        for table, column in (
            ("visits", "crawl_id"),
            ("frontier", "crawl_id"),
            ("sourced", "crawl_id"),
            ("crawls", "id"),
        ):
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", (crawl_id,))


def previous_complete_crawl(db: Store, crawl: Crawl) -> Crawl | None:
    """The crawl that this one is compared with."""
    return get_crawl(
        db, db.execute("SELECT max(id) FROM crawls WHERE is_complete AND id < ?", (crawl.id,)).fetchone()[0]
    )


def previous_crawl_of_site(db: Store, crawl: Crawl) -> Crawl | None:
    """Complete or not."""
    sql = "SELECT max(id) FROM crawls WHERE kind IN ('run', 'audit') AND NOT is_open AND id < ?"
    return get_crawl(db, db.execute(sql, [crawl.id]).fetchone()[0])


def has_later_crawl(db: Store, crawl: Crawl) -> bool:
    """Of its own kind."""
    return db.execute("SELECT 1 FROM crawls WHERE kind = ? AND id > ?", (crawl.kind, crawl.id)).fetchone() is not None


def has_later_complete_crawl(db: Store, crawl: Crawl) -> bool:
    return db.execute("SELECT 1 FROM crawls WHERE is_complete AND id > ?", [crawl.id]).fetchone() is not None


def last_published_crawl(db: Store) -> Crawl | None:
    sql = "SELECT crawl_id FROM runs WHERE outcome IN ('published', 'unchanged') ORDER BY id DESC"
    row = db.execute(sql).fetchone()
    return get_crawl(db, row["crawl_id"]) if row else None


def prune(db: Store, keep_crawls: int) -> None:
    """Keep the last few crawls and those still needed, then drop whatever only the others used."""
    old = db.execute(
        """SELECT id FROM crawls WHERE NOT is_open
           EXCEPT SELECT * FROM (SELECT id FROM crawls ORDER BY id DESC LIMIT ?)
           EXCEPT SELECT * FROM (SELECT id FROM crawls WHERE is_complete ORDER BY id DESC LIMIT 2)
           EXCEPT SELECT max(id) FROM crawls WHERE kind = 'run'
           EXCEPT SELECT id FROM last_crawl
           EXCEPT SELECT crawl_id FROM runs WHERE id IN (  -- through a long hold, pages keep their dates
               SELECT max(id) FROM runs WHERE outcome IN ('published', 'unchanged'))""",
        (keep_crawls,),
    ).fetchall()
    for (crawl_id,) in old:
        drop_crawl(db, crawl_id)
    with transaction(db):
        db.execute("DELETE FROM runs WHERE id <= (SELECT max(id) FROM runs) - ?", (KEEP_SUMMARIES,))
        if old:
            for sql in (
                "DELETE FROM urls WHERE id NOT IN (SELECT url_id FROM visits UNION ALL SELECT url_id FROM frontier)",
                "DELETE FROM spellings WHERE url_id NOT IN (SELECT id FROM urls)",
                "DELETE FROM dates WHERE url_id NOT IN (SELECT id FROM urls)",
                "DELETE FROM adopted_alternates WHERE url_id NOT IN (SELECT id FROM urls)",
                """DELETE FROM facts WHERE id NOT IN (
                       SELECT facts_id FROM visits WHERE facts_id IS NOT NULL
                       UNION ALL SELECT shown_facts_id FROM visits WHERE shown_facts_id IS NOT NULL
                       UNION ALL SELECT facts_id FROM dates WHERE facts_id IS NOT NULL
                       UNION ALL SELECT earlier_facts_id FROM dates WHERE earlier_facts_id IS NOT NULL)""",
                """DELETE FROM link_rows WHERE id NOT IN (SELECT links_id FROM facts WHERE links_id IS NOT NULL
                                                UNION ALL SELECT menu_id FROM facts WHERE menu_id IS NOT NULL)""",
                "DELETE FROM link_pieces WHERE id NOT IN (SELECT value FROM link_rows, json_each(pieces))",
                """DELETE FROM block_pieces WHERE id NOT IN (
                       SELECT value FROM facts, json_each(iif(typeof(blocks) = 'text', blocks, NULL))
                       UNION ALL SELECT value FROM facts, json_each(iif(typeof(entries) = 'text', entries, NULL))
                       UNION ALL SELECT value FROM facts, json_each(detail, '$.id_pieces'))""",
                """DELETE FROM findings WHERE until_crawl <= (SELECT min(id) FROM crawls)
                   OR url_id AND url_id NOT IN (SELECT id FROM urls)""",
                "DELETE FROM status_changes WHERE url_id NOT IN (SELECT id FROM urls)",
            ):
                db.execute(sql)
