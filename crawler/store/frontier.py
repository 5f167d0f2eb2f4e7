"""A crawl's view of the store: work to take, what is known of it from before, and batches to commit."""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import aiosqlite
import numpy as np

from crawler.core.records import Facts, Lane, Reason, Role, Trait, Visit, from_json, to_json
from crawler.store.db import FILE_NAME, PRAGMAS, inserts
from crawler.store.runs import Crawl
from crawler.store.url_cache import UrlCache, hashes_of

# How far a URL has come in this crawl. A stronger kind of link can still raise it.
UNSEEN, NOTED, CHECKED, SETTLED = range(4)

# Reasons that depend on the way by which a URL was reached, so that another way may still lead to it.
PROVISIONAL = (Reason.TOO_DEEP, Reason.TOO_MANY_REDIRECTS, Reason.TRAP, Reason.LIMIT)

# Reasons that may lie in the link alone, so that any plain link to the same URL is judged anew.
UNFOLLOWED = (Reason.NOFOLLOW, Reason.ACTION)

_CACHED_MENUS = 20_000


class Previous(NamedTuple):
    """A page's last visit, where that left facts behind."""

    visit: Visit
    facts: Facts  # only the fields that decide whether it is listed, and whether a render failed
    menu_id: int | None
    targets: list[int]
    kinds: str
    is_read_alike: bool  # extracted as this crawl would


@dataclass(slots=True)
class Task:
    lane: Lane
    seq: int
    url_id: int
    role: str
    depth: int | None
    hops: int
    via_id: int | None
    url: str
    via_url: str | None  # for a script: a page that loads it
    previous: Previous | None
    checked_before: bool
    attempts: int = 0


@dataclass
class _Batch:
    urls: list[tuple[int, str]] = field(default_factory=list)
    linksets: list[tuple[object, ...]] = field(default_factory=list)
    facts: list[tuple[object, ...]] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    queued: list[tuple[object, ...]] = field(default_factory=list)
    done: dict[Lane, list[int]] = field(default_factory=dict)


_TAKE = f"""
SELECT json_group_array(json_array(
    q.seq, q.url_id, q.role, q.depth, q.hops, q.via_id, u.url,
    CASE WHEN q.role != 'page' THEN (SELECT url FROM urls WHERE id = q.via_id) END,
    CASE WHEN f.id IS NOT NULL THEN json_array(
        json_array({", ".join(f"v.{name}" for name in Visit._fields)}),
        json_array(f.digest, f.fingerprint, f.text_hash, f.robots, f.canonical, f.refresh, NULL, f.title,
                   NULL, f.h1, f.words, NULL, iif(f.traits & {Trait.RENDERED}, f.detail, '{{}}'), f.traits),
        f.menu_id, json(coalesce(l.targets, '[]')), coalesce(l.kinds, ''),
        (SELECT facts_digest FROM crawls WHERE id = v.crawl_id) = :shape) END,
    v.url_id IS NOT NULL))
FROM (SELECT * FROM frontier WHERE crawl_id = :crawl AND lane = :lane AND seq > :after ORDER BY seq LIMIT :count) q
JOIN urls u ON u.id = q.url_id
LEFT JOIN visits v ON v.url_id = q.url_id AND v.crawl_id = (
    SELECT crawl_id FROM visits WHERE crawl_id IN (EARLIER) AND url_id = q.url_id AND status IS NOT NULL
    ORDER BY crawl_id DESC LIMIT 1)
LEFT JOIN facts f ON f.id = v.facts_id
LEFT JOIN linksets l ON l.id = f.links_id
"""


@asynccontextmanager
async def open_frontier(state_dir: Path, crawl: Crawl) -> AsyncIterator["Frontier"]:
    async with aiosqlite.connect(state_dir / FILE_NAME, timeout=30, cached_statements=256) as db:
        await db.executescript(PRAGMAS + "PRAGMA wal_autocheckpoint = 4000;")
        frontier = Frontier(db, crawl)
        await frontier.load()
        yield frontier
        frontier.drop_caches()


class Frontier:
    """Writes gather in memory until `commit`, which stores results, new links and done marks together.

    Queries return one row of JSON, because each row fetched would have to win the interpreter lock from the loop.
    """

    def __init__(self, db: aiosqlite.Connection, crawl: Crawl) -> None:
        self._db = db
        self._crawl = crawl
        self._batch = _Batch()
        self._cache = UrlCache()
        self._menus: dict[int, int] = {}
        self._taken = dict.fromkeys(Lane, 0)
        self._used = bytearray(b"\1")
        self._free = self._last_seq = self._last_facts = self._last_linkset = 0
        self._take = ""
        self.seen = bytearray(1)  # by URL id
        self.waiting = dict.fromkeys(Lane, 0)  # queued and not yet taken
        self.pages = 0  # fetched or queued

    async def load(self) -> None:
        crawl = self._crawl.id
        earlier = await self._value("SELECT group_concat(id) FROM crawls WHERE id != ?", [crawl])
        self._take = _TAKE.replace("EARLIER", earlier or "")
        self._last_seq = await self._value("SELECT max(seq) FROM frontier WHERE crawl_id = ?", [crawl]) or 0
        self._last_facts = await self._value("SELECT max(id) FROM facts") or 0
        self._last_linkset = await self._value("SELECT max(id) FROM linksets") or 0
        self._used.extend(bytes(await self._value("SELECT max(id) FROM urls") or 0))
        self.seen = bytearray(len(self._used))
        async for (url_id,) in self._rows("SELECT id FROM urls"):
            self._used[url_id] = 1
        sql = f"SELECT url_id, role, reason, status IS NOT NULL FROM visits WHERE crawl_id = {crawl}"
        async for url_id, role, reason, fetched in self._rows(sql):
            provisional = role == Role.RESOURCE or reason in PROVISIONAL
            self.seen[url_id] = NOTED if reason in UNFOLLOWED else CHECKED if provisional else SETTLED
            self.pages += fetched and role == Role.PAGE
        async for url_id, lane, role in self._rows(f"SELECT url_id, lane, role FROM frontier WHERE crawl_id = {crawl}"):
            self.pages += role == Role.PAGE and self.seen[url_id] != SETTLED
            self.seen[url_id] = max(self.seen[url_id], CHECKED if lane == Lane.CHECK else SETTLED)
            self.waiting[Lane(lane)] += 1

    def drop_caches(self) -> None:
        """Make room for the audit. The engine's callbacks would keep them until a full garbage collection."""
        self._cache, self._menus = UrlCache(), {}

    async def take(self, lane: Lane, count: int) -> list[Task]:
        """The next tasks, breadth first. Call it only after `commit`."""
        values = {"crawl": self._crawl.id, "shape": self._crawl.facts_digest, "after": self._taken[lane]}
        rows = from_json(await self._value(self._take, {**values, "lane": int(lane), "count": count}))
        tasks = []
        for row in sorted(rows):
            if before := row[8]:
                row[8] = Previous(Visit(*before[0]), Facts(*before[1]), *before[2:])
            tasks.append(Task(lane, *row))
        if tasks:
            self._taken[lane] = tasks[-1].seq
        self.waiting[lane] = self.waiting[lane] - count if len(tasks) == count else 0
        return tasks

    async def ids_of(self, urls: Sequence[str]) -> list[int]:
        """Each URL's id. A new URL gets one."""
        hashes = hashes_of(urls)
        ids = self._cache.get(hashes)
        if places := np.flatnonzero(ids == 0).tolist():
            missing = [urls[place] for place in places]
            sql = "SELECT json_group_object(url, id) FROM urls WHERE url IN (SELECT value FROM json_each(?))"
            found = from_json(await self._value(sql, [to_json(missing)]))
            for url in missing:
                if url not in found:
                    found[url] = url_id = self._new_id()
                    self._batch.urls.append((url_id, url))
            ids[places] = list(map(found.__getitem__, missing))
            self._cache.put(hashes[places], ids[places])
        return cast(list[int], ids.tolist())

    async def urls_of(self, url_ids: Iterable[int]) -> dict[int, str]:
        urls = dict(self._batch.urls)
        if missing := [url_id for url_id in url_ids if url_id not in urls]:
            sql = """SELECT json_group_array(json_array(id, url)) FROM urls
                     WHERE id IN (SELECT value FROM json_each(?))"""
            urls.update(from_json(await self._value(sql, [to_json(missing)])))
        return urls

    async def menu_ids(self, digests: Iterable[int]) -> dict[int, int]:
        """The ids of those of these menus that are stored."""
        if len(self._menus) > _CACHED_MENUS:
            self._menus.clear()
        if missing := [digest for digest in digests if digest not in self._menus]:
            sql = """SELECT json_group_array(json_array(digest, id)) FROM linksets
                     WHERE digest IS NOT NULL AND digest IN (SELECT value FROM json_each(?))"""
            self._menus.update(from_json(await self._value(sql, [to_json(missing)])))
        return self._menus

    async def linksets(self, ids: Iterable[int]) -> dict[int, tuple[list[int], str]]:
        """The targets and kinds of stored link sets."""
        sql = """SELECT json_group_array(json_array(id, json(targets), kinds)) FROM linksets
                 WHERE id IN (SELECT value FROM json_each(?))"""
        rows = from_json(await self._value(sql, [to_json(wanted)])) if (wanted := list(ids)) else []
        return {set_id: (targets, kinds) for set_id, targets, kinds in rows}

    def add_linkset(self, digest: int | None, targets: list[int], kinds: str, anchors: str, extras: str | None) -> int:
        self._last_linkset += 1
        self._batch.linksets.append((self._last_linkset, digest, to_json(targets), kinds, anchors, extras))
        if digest is not None:
            self._menus[digest] = self._last_linkset
        return self._last_linkset

    def add_facts(self, facts: Facts, menu_id: int | None, links_id: int | None) -> int:
        self._last_facts += 1
        self._batch.facts.append((self._last_facts, menu_id, links_id, *facts))
        return self._last_facts

    def add_visit(self, visit: Visit) -> None:
        self._batch.visits.append(visit)

    def queue(self, lane: Lane, url_id: int, role: str, depth: int | None, hops: int, via_id: int | None) -> None:
        self._last_seq += 1
        self._batch.queued.append((int(lane), self._last_seq, url_id, role, depth, hops, via_id))
        self.waiting[lane] += 1
        self.pages += role == Role.PAGE

    def finish(self, task: Task) -> None:
        self._batch.done.setdefault(task.lane, []).append(task.seq)

    async def commit(self) -> None:
        batch, self._batch = self._batch, _Batch()
        crawl = self._crawl.id
        for head, rows, fixed in (
            ("INSERT INTO urls", batch.urls, ""),
            ("INSERT INTO linksets", batch.linksets, ""),
            ("INSERT INTO facts", batch.facts, ""),
            ("INSERT OR REPLACE INTO visits", batch.visits, f"{crawl},"),
            ("INSERT INTO frontier", batch.queued, f"{crawl},"),
        ):
            for sql, values in inserts(head, rows, fixed):
                await self._db.execute_fetchall(sql, values)
        for lane, seqs in batch.done.items():
            sql = "DELETE FROM frontier WHERE crawl_id = ? AND lane = ? AND seq IN (SELECT value FROM json_each(?))"
            await self._db.execute_fetchall(sql, (crawl, int(lane), to_json(seqs)))
        await self._db.execute_fetchall("UPDATE crawls SET progress_at = ? WHERE id = ?", (time.time(), crawl))
        await self._db.commit()

    def _new_id(self) -> int:
        self._free = self._used.find(0, self._free)
        if self._free < 0:
            self._free = len(self._used)
            self._used.append(0)
            self.seen.append(UNSEEN)
        self._used[self._free] = 1
        return self._free

    async def _value(self, sql: str, values: Sequence[object] | dict[str, object] = ()) -> Any:
        return next(iter(await self._db.execute_fetchall(sql, values)))[0]

    async def _rows(self, sql: str) -> AsyncIterator[Any]:
        async with self._db.execute(sql) as cursor:
            while rows := await cursor.fetchmany(20_000):
                for row in rows:
                    yield row
