"""What the store knows of one URL."""

from typing import NamedTuple

from crawler.core.records import Flag, from_json, to_json
from crawler.store.db import Store


class UrlRecord(NamedTuple):
    """A URL's visit in one crawl, with what hangs on it."""

    url_id: int
    role: str
    depth: int | None
    reason: str | None
    left_out: str | None
    note: str | None
    status: int | None
    content_type: str | None
    fetched_at: float | None
    good_at: float | None
    has_facts: bool
    is_carried: bool
    unlinked_at: float | None
    title: str | None
    redirect: str | None
    changed_at: float | None  # when its status or reason last changed, and what they were
    was_status: int | None
    was_reason: str | None
    moved_by: str | None  # the edit that last moved its published date


class Inlink(NamedTuple):
    url: str
    kind: str | None  # None for a redirect
    anchor: str


def is_known(db: Store, url: str) -> bool:
    return db.execute("SELECT 1 FROM urls WHERE url = ?", [url]).fetchone() is not None


def has_visits(db: Store, crawl_id: int) -> bool:
    return db.execute("SELECT 1 FROM visits WHERE crawl_id = ?", [crawl_id]).fetchone() is not None


def record_of(db: Store, crawl_id: int, url: str) -> UrlRecord | None:
    row = db.execute(
        f"""SELECT v.url_id, role, depth, reason, left_out, note, status, content_type, fetched_at, good_at,
                  flags & {Flag.CARRIED} != 0 AS is_carried, unlinked_at,
                  f.id IS NOT NULL AS has_facts, f.title, r.url AS redirect, c.at AS changed_at, was_status, was_reason,
                  (SELECT moved_by FROM dates WHERE url_id = u.id) AS moved_by
           FROM urls u JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id LEFT JOIN facts f ON f.id = v.facts_id
           LEFT JOIN urls r ON r.id = v.redirect_id
           LEFT JOIN status_changes c ON c.url_id = u.id
                AND NOT EXISTS (SELECT 1 FROM crawls WHERE id > v.crawl_id AND is_complete AND started_at <= c.at)
           WHERE u.url = ?""",
        (crawl_id, url),
    ).fetchone()
    return UrlRecord(**row) if row else None


def last_run_with(db: Store, url: str, before_crawl_id: int) -> int | None:
    sql = """SELECT max(runs.id) AS run FROM runs JOIN visits USING (crawl_id)
             WHERE url_id = (SELECT id FROM urls WHERE url = ?) AND crawl_id < ?"""
    run: int | None = db.execute(sql, (url, before_crawl_id)).fetchone()["run"]
    return run


def click_path(db: Store, crawl_id: int, url_id: int) -> list[str]:
    """A shortest way from a start URL to this one."""
    sql = "SELECT url, via_id FROM visits JOIN urls ON id = url_id WHERE crawl_id = ? AND url_id = ?"
    backwards: dict[str, None] = {}
    row = db.execute(sql, (crawl_id, url_id)).fetchone()
    while row and row["url"] not in backwards:
        backwards[row["url"]] = None
        row = db.execute(sql, (crawl_id, row["via_id"])).fetchone()
    return list(reversed(backwards))


def inlinks(db: Store, crawl_id: int, url_id: int, most: int) -> tuple[list[Inlink], int]:
    """The first few pages that link or redirect to a URL, and how many do."""
    links = _links_by_set(db, url_id)
    rows = db.execute(
        """WITH sets AS (SELECT value FROM json_each(:sets))
           SELECT url, links_id, menu_id, redirect_id FROM visits v JOIN urls u ON u.id = url_id
           LEFT JOIN facts f ON f.id = facts_id WHERE crawl_id = :crawl AND url_id != :target
           AND (links_id IN sets OR menu_id IN sets OR redirect_id = :target)""",
        {"sets": to_json(list(links)), "crawl": crawl_id, "target": url_id},
    )
    firsts = []
    for row in rows.fetchmany(most):
        if row["redirect_id"]:
            firsts.append(Inlink(row["url"], None, ""))
        else:
            firsts.append(Inlink(row["url"], *(links.get(row["links_id"]) or links[row["menu_id"]])))
    return firsts, len(firsts) + sum(1 for _ in rows)


def _links_by_set(db: Store, url_id: int) -> dict[int, tuple[str, str]]:
    """The kind and text of the link in each set that has one. Links are stored by source, so this scans them all."""
    links = {}
    # The search in the text spares parsing most sets.
    for row in db.execute("SELECT id, targets, kinds, anchors FROM linksets WHERE instr(targets, ?)", [url_id]):
        targets = from_json(row["targets"])
        if url_id in targets:
            place = targets.index(url_id)
            links[row["id"]] = row["kinds"][place], from_json(row["anchors"])[place]
    return links
