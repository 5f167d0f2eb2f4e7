"""A crawl's view of the store: work to take, what is known of it from before, and batches to commit."""

import time
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import aiosqlite
import numpy as np

from crawler.core.records import Facts, Lane, Reason, Role, Visit, from_json, to_json
from crawler.core.urls import normal_form
from crawler.store.db import FILE_NAME, PRAGMAS, inserts
from crawler.store.link_graph import LinkTargets
from crawler.store.pieces import BlockPieces, LinkPieces
from crawler.store.runs import Crawl
from crawler.store.spellings import id_sql
from crawler.store.tasks import Task, take_sql, task_of
from crawler.store.url_cache import UrlCache, hashes_of

# How far a URL has come in this crawl. A stronger kind of link can still raise it.
UNSEEN = 0
NOTED = 1  # only links that are not followed lead to it
CHECKED = 2  # it got a status check, or was passed over for now
SETTLED = 3

# Reasons that depend on the way by which a URL was reached, so that another way may still lead to it.
_PROVISIONAL = (Reason.TOO_DEEP, Reason.TOO_MANY_REDIRECTS, Reason.TRAP, Reason.LIMIT)

# Reasons that may lie in the link alone, so that any plain link to the same URL is judged anew.
_UNFOLLOWED = (Reason.NOFOLLOW, Reason.RANDOM_TARGET, Reason.ACTION)

_CACHED_MENUS = 20_000
_VISIT_COLUMNS = ", ".join(Visit._fields)
_STORED_SPELLINGS = f"""SELECT json_group_object(j.value, json_array(u.id, u.url))
    FROM json_each(?) j CROSS JOIN urls u ON u.id = {id_sql("j.key", "j.value")}"""

_Values = Sequence[object] | Mapping[str, object]


def level_of(reason: str | None) -> int:
    """How far a URL has come whose visit has this reason."""
    if reason in _UNFOLLOWED:
        return NOTED
    return CHECKED if reason in _PROVISIONAL else SETTLED


@dataclass
class _Batch:
    urls: list[tuple[int, str]] = field(default_factory=list)
    spellings: list[tuple[int, str, str | None]] = field(default_factory=list)
    linksets: list[tuple[object, ...]] = field(default_factory=list)
    facts: list[tuple[object, ...]] = field(default_factory=list)
    slots: list[tuple[int, str]] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    queued: list[tuple[object, ...]] = field(default_factory=list)
    done: dict[Lane, list[int]] = field(default_factory=dict)


@asynccontextmanager
async def open_frontier(state_dir: Path, crawl: Crawl, carries_from: int | None = None) -> AsyncIterator["Frontier"]:
    """`carries_from` is the one crawl that a rolling crawl builds on."""
    async with aiosqlite.connect(state_dir / FILE_NAME, timeout=30, cached_statements=256) as db:
        await db.executescript(PRAGMAS + "PRAGMA wal_autocheckpoint = 4000;")
        frontier = Frontier(db, crawl)
        await frontier.load(carries_from)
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
        self._menus: dict[int, int] = {}  # ids by digest
        self._named_slots: set[int] = set()
        self._last_taken = dict.fromkeys(Lane, 0)
        self._used = bytearray(b"\1")  # by URL id; 0 is no id
        self._lowest_free_id = 0
        self._last_seq = 0
        self._last_facts = 0
        self._last_linkset = 0
        self._link_pieces = LinkPieces(0)
        self._block_pieces = BlockPieces(0)
        self._last_cut_linkset = 0
        self._take_sql = ""
        self.seen = bytearray(1)  # by URL id
        self.waiting = dict.fromkeys(Lane, 0)  # queued and not yet taken
        self.pages = 0  # fetched or queued

    async def load(self, carries_from: int | None) -> None:
        crawl = self._crawl.id
        earlier = await self._json("SELECT json_group_array(id) FROM crawls WHERE id != ?", [crawl])
        self._take_sql = take_sql([carries_from] if carries_from else earlier, is_rolling=bool(carries_from))
        self._last_seq = await self._value("SELECT max(seq) FROM frontier WHERE crawl_id = ?", [crawl]) or 0
        self._last_facts = await self._value("SELECT max(id) FROM facts") or 0
        self._last_linkset = await self._value("SELECT max(id) FROM link_rows") or 0
        self._link_pieces = LinkPieces(await self._value("SELECT max(id) FROM link_pieces") or 0)
        self._block_pieces = BlockPieces(await self._value("SELECT max(id) FROM block_pieces") or 0)
        highest_url_id = await self._value("SELECT max(id) FROM urls") or 0
        self._used.extend(bytes(highest_url_id))
        self.seen = bytearray(len(self._used))
        async for (url_id,) in self._rows("SELECT id FROM urls"):
            self._used[url_id] = 1
        await self._load_visits()
        await self._load_queue()

    async def _load_visits(self) -> None:
        sql = "SELECT url_id, role, reason, status IS NOT NULL FROM visits WHERE crawl_id = ?"
        async for url_id, role, reason, was_fetched in self._rows(sql, [self._crawl.id]):
            level = level_of(reason)
            if level == SETTLED and role == Role.RESOURCE:
                level = CHECKED  # a link may yet make it a page
            self.seen[url_id] = level
            if was_fetched and role == Role.PAGE:
                self.pages += 1

    async def _load_queue(self) -> None:
        sql = "SELECT url_id, lane, role FROM frontier WHERE crawl_id = ?"
        async for url_id, lane, role in self._rows(sql, [self._crawl.id]):
            if role == Role.PAGE and self.seen[url_id] != SETTLED:  # a failure that is queued again was counted
                self.pages += 1
            level = CHECKED if lane == Lane.CHECK else SETTLED
            self.seen[url_id] = max(self.seen[url_id], level)
            self.waiting[Lane(lane)] += 1

    def drop_caches(self) -> None:
        """Make room for the audit. The engine's callbacks would keep them until a full garbage collection."""
        self._cache = UrlCache()
        self._menus = {}
        self._link_pieces.forget()
        self._block_pieces.forget()

    async def take(self, lane: Lane, count: int) -> list[Task]:
        """The next tasks, breadth first. Call it only after `commit`."""
        values = {
            "crawl": self._crawl.id,
            "facts_digest": self._crawl.facts_digest,
            "lane": int(lane),
            "after": self._last_taken[lane],
            "count": count,
        }
        rows = await self._json(self._take_sql, values)
        tasks = [task_of(lane, row) for row in sorted(rows)]  # by seq, since an aggregate promises no order
        if tasks:
            self._last_taken[lane] = tasks[-1].seq
        if len(tasks) == count:
            self.waiting[lane] -= count
        else:
            self.waiting[lane] = 0
        return tasks

    async def ids_of(self, urls: Sequence[str]) -> list[int]:
        """Each URL's id. A new URL gets one. Call it at most once between two commits."""
        hashes = hashes_of(urls)
        ids = self._cache.get(hashes)
        if places := np.flatnonzero(ids == 0).tolist():
            missing = [urls[place] for place in places]
            found = await self._find_or_add(missing)
            ids[places] = list(map(found.__getitem__, missing))
            self._cache.put(hashes[places], ids[places])
        return cast(list[int], ids.tolist())

    async def _find_or_add(self, urls: list[str]) -> dict[str, int]:
        """Equal spellings get one id, and a new URL is stored in the first of them."""
        normals = {url: normal_form(url) for url in urls}
        stored: dict[str, tuple[int, str]] = await self._json(_STORED_SPELLINGS, [to_json(normals)])
        batch = self._batch
        ids = {}
        for url, normal in normals.items():
            if normal not in stored:
                stored[normal] = (self._new_id(), url)
                batch.urls.append(stored[normal])
                if url != normal:
                    batch.spellings.append((stored[normal][0], normal, None))
            ids[url], spelling = stored[normal]
            if url != spelling:
                batch.spellings.append((ids[url], normal, url))
        return ids

    async def urls_of(self, url_ids: Iterable[int]) -> dict[int, str]:
        urls = dict(self._batch.urls)
        if missing := [url_id for url_id in url_ids if url_id not in urls]:
            sql = """SELECT json_group_array(json_array(id, url)) FROM urls
                     WHERE id IN (SELECT value FROM json_each(?))"""
            urls.update(await self._json(sql, [to_json(missing)]))
        return urls

    async def menu_ids(self, digests: Iterable[int]) -> dict[int, int]:
        """The ids of those of these menus that are stored."""
        if len(self._menus) > _CACHED_MENUS:
            self._menus.clear()
        if missing := [digest for digest in digests if digest not in self._menus]:
            sql = """SELECT json_group_array(json_array(digest, id)) FROM link_rows
                     WHERE digest IS NOT NULL AND digest IN (SELECT value FROM json_each(?))"""
            self._menus.update(await self._json(sql, [to_json(missing)]))
        return self._menus

    async def linksets(self, ids: Collection[int]) -> dict[int, LinkTargets]:
        if not ids:
            return {}
        sql = """SELECT json_group_array(json_array(id, json(targets), kinds)) FROM linksets
                 WHERE id IN (SELECT value FROM json_each(?))"""
        rows = await self._json(sql, [to_json(list(ids))])
        return {set_id: LinkTargets(targets, kinds) for set_id, targets, kinds in rows}

    def add_linkset(self, digest: int | None, targets: list[int], kinds: str, anchors: str, extras: str | None) -> int:
        self._last_linkset += 1
        columns = self._link_pieces.columns(targets, kinds, anchors, extras)
        self._batch.linksets.append((self._last_linkset, digest, *columns))
        if columns.pieces:
            self._last_cut_linkset = self._last_linkset
        if digest is not None:
            self._menus[digest] = self._last_linkset
        return self._last_linkset

    def add_facts(self, facts: Facts, menu_id: int | None, links_id: int | None) -> int:
        self._last_facts += 1
        blocks: object
        entries: object
        *others, blocks, entries = facts._replace(detail=self._block_pieces.detail(facts.detail))
        if links_id == self._last_cut_linkset:  # the links that repeat may stand in its content
            blocks, entries = self._block_pieces.columns(facts)
        self._batch.facts.append((self._last_facts, menu_id, links_id, *others, blocks, entries))
        return self._last_facts

    def name_slots(self, names: Mapping[int, str]) -> None:
        for slot in names.keys() - self._named_slots:
            self._named_slots.add(slot)
            self._batch.slots.append((slot, names[slot]))

    def add_visit(self, visit: Visit) -> None:
        self._batch.visits.append(visit)

    def queue(self, lane: Lane, url_id: int, role: str, depth: int | None, hops: int, via_id: int | None) -> None:
        self._last_seq += 1
        self._batch.queued.append((int(lane), self._last_seq, url_id, role, depth, hops, via_id))
        self.waiting[lane] += 1
        if role == Role.PAGE:
            self.pages += 1

    def finish(self, task: Task) -> None:
        self._batch.done.setdefault(task.lane, []).append(task.seq)

    async def commit(self) -> None:
        batch = self._batch
        self._batch = _Batch()
        crawl = self._crawl.id
        for head, rows, fixed in (
            ("INSERT INTO urls", batch.urls, ""),
            ("INSERT OR REPLACE INTO spellings", batch.spellings, ""),
            ("INSERT INTO link_rows", batch.linksets, ""),
            ("INSERT INTO link_pieces", self._link_pieces.take_new_rows(), ""),
            ("INSERT INTO block_pieces", self._block_pieces.take_new_rows(), ""),
            ("INSERT INTO facts", batch.facts, ""),
            ("INSERT OR REPLACE INTO slots", batch.slots, ""),
            (f"INSERT OR REPLACE INTO visits (crawl_id, {_VISIT_COLUMNS})", batch.visits, f"{crawl},"),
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
        """Ids that pruning freed are used first, so that `seen` stays small."""
        url_id = self._used.find(0, self._lowest_free_id)
        if url_id < 0:
            url_id = len(self._used)
            self._used.append(0)
            self.seen.append(UNSEEN)
        self._used[url_id] = 1
        self._lowest_free_id = url_id + 1
        return url_id

    async def _value(self, sql: str, values: _Values = ()) -> Any:
        [(value,)] = await self._db.execute_fetchall(sql, values)
        return value

    async def _json(self, sql: str, values: _Values) -> Any:
        return from_json(await self._value(sql, values))

    async def _rows(self, sql: str, values: _Values = ()) -> AsyncIterator[Any]:
        async with self._db.execute(sql, values) as cursor:
            while rows := await cursor.fetchmany(20_000):
                for row in rows:
                    yield row
