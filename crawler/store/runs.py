"""Runs and crawls: beginning them, finding them, and forgetting old ones."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from crawler.core.records import Certificate, CrawlKind, OtherForm, Reason, RunKind, SpotCheck
from crawler.core.stand_ins import NotFoundPage
from crawler.core.summary import Outcome, Summary
from crawler.errors import UsageError
from crawler.store.db import Store, transaction

RESUME_WITHIN_SECONDS = 48 * 3600
KEEP_SUMMARIES = 400


class Restless(NamedTuple):
    """A place in the site's template whose blocks were replaced on most of its pages. See survey.difference.Place."""

    slot: int
    part: int
    form: int
    nights: int  # in a row
    last_at: float


class KnownError(NamedTuple):
    sign: int  # of a text that pages have shown in place of their own
    seen_at: float


class Lesson(NamedTuple):
    """A change to the template, which pages that were carried over that night have yet to show. See survey.habits."""

    at: float
    template_edits: list[tuple[bool, int, int]]
    template_slots: list[int]
    retired_slots: list[int]
    common_texts: list[int]


class Sample(NamedTuple):
    """Listed pages that were drawn at random, and requested."""

    folder: str  # its path, or "" for the whole site
    drawn_from: int  # pages
    locs: list[str]


class SampleLoss(NamedTuple):
    """The shares of a sample that would leave the sitemap."""

    folder: str
    share: float
    share_not_gone: float  # without the pages that were deleted or moved
    at: float


class ApprovedLoss(NamedTuple):
    """A sample showed that a folder's pages had become unindexable, and the owner approved."""

    folder: str  # as in Sample
    at: float


class Knowledge(NamedTuple):
    """How much a rolling crawl knows of the site's pages, and how old that is."""

    checked: int  # tonight
    carried: int
    waiting: int  # for their first request
    oldest_at: float | None  # the earliest check among those that were carried over
    is_building_up: bool  # the first full crawl has not ended


@dataclass
class Notes:
    """What a crawl has to say beyond its visits."""

    incomplete: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    traps: dict[str, bool] = field(
        default_factory=dict
    )  # by URL less its query, or folder and *: would they be listed?
    unchecked_links: int = 0  # to other hosts
    robots_status: int = 0
    sitemaps: Literal["ours", "theirs"] | None = None  # whose sitemaps the site served
    sitemaps_are_whole: bool = False
    orphans_are_whole: bool = False  # every URL in them was judged
    collapsed_at: float | None = None  # since when a site of many pages has shown one or none
    clock_floor: float | None = None  # if the clock was set back: a time that is known to have passed
    is_folder: bool = False  # a build folder that nightmap served itself
    rules: dict[str, str] = field(default_factory=dict)  # the settings under which each rule's findings were stored
    closures: dict[str, list[str]] = field(default_factory=dict)  # by search crawler: the lines that cost it pages
    was_logged_in: bool = False  # pages offered to log out
    excluded: list[str] | None = None  # the sitemap.exclude under which its listing was decided
    field_keys: dict[str, str] = field(default_factory=dict)  # of each [[field]], by its name
    few_pages: str | None = None  # why it found one page or none
    not_found: list[NotFoundPage] | None = None  # None if the site was never asked, as by version 0.1.0
    known_errors: list[KnownError] = field(default_factory=list)
    restless: list[Restless] = field(default_factory=list)
    page_params: list[str] = field(default_factory=list)  # as in Site
    moved_from: str | None = None  # where the site was at the time, if its URLs have been renamed since
    temporary_redirect: int | None = None  # its status, if one led from site.url to the origin that was crawled
    unseen_checks: list[SpotCheck] = field(default_factory=list)  # of listed URLs that nothing leads to any more
    source_checks: dict[str, list[SpotCheck]] = field(default_factory=dict)  # of URLs that only this source gives
    certificate: Certificate | None = None
    other_forms: list[OtherForm] = field(default_factory=list)
    # Of a rolling crawl:
    knowledge: Knowledge | None = None
    samples: list[Sample] = field(default_factory=list)
    usual_losses: list[SampleLoss] = field(default_factory=list)  # as the last published nights had them
    approved_losses: list[ApprovedLoss] = field(default_factory=list)  # while pages from before them are carried
    lessons: list[Lesson] = field(default_factory=list)


def notes_json(notes: Notes) -> str:
    return json.dumps(asdict(notes))


def _notes_of(stored: str) -> Notes:
    notes = Notes(**json.loads(stored))
    if notes.not_found:
        notes.not_found = list(map(NotFoundPage._make, notes.not_found))
    notes.known_errors = list(map(KnownError._make, notes.known_errors))
    notes.restless = list(map(Restless._make, notes.restless))
    notes.unseen_checks = list(map(SpotCheck._make, notes.unseen_checks))
    notes.source_checks = {name: list(map(SpotCheck._make, checks)) for name, checks in notes.source_checks.items()}
    if notes.certificate:
        notes.certificate = Certificate._make(notes.certificate)
    notes.other_forms = list(map(OtherForm._make, notes.other_forms))
    if notes.knowledge:
        notes.knowledge = Knowledge._make(notes.knowledge)
    notes.samples = list(map(Sample._make, notes.samples))
    notes.usual_losses = list(map(SampleLoss._make, notes.usual_losses))
    notes.approved_losses = list(map(ApprovedLoss._make, notes.approved_losses))
    notes.lessons = list(map(Lesson._make, notes.lessons))
    return notes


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
    return Crawl(**{**row, "kind": CrawlKind(row["kind"]), "notes": _notes_of(row["notes"])}) if row else None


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
