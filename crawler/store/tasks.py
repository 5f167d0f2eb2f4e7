"""A URL that waits to be fetched, with what an earlier crawl knew of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.core.records import Facts, Flag, Lane, Trait, Visit


class Previous(NamedTuple):
    """A page's last visit, where that left facts behind."""

    visit: Visit
    facts: Facts  # only the fields that decide whether it is listed, and whether a render failed
    menu_id: int | None
    targets: list[int]
    kinds: str
    is_read_alike: bool  # extracted as this crawl would
    was_held: bool  # the gate held a run on that crawl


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
    last_check: Visit | None = None  # of an outside link, or of any URL in a rolling crawl
    attempts: int = 0


_VISIT = f"json_array({', '.join(f'v.{name}' for name in Visit._fields)})"
_PREVIOUS = f"""json_array(
    {_VISIT},
    json_array(f.digest, f.fingerprint, f.text_hash, f.robots, f.canonical, f.refresh, NULL, f.title,
               NULL, f.h1, f.words, NULL, iif(f.traits & {Trait.RENDERED}, f.detail, '{{}}'), f.traits),
    f.menu_id, json(coalesce((SELECT targets FROM linksets WHERE id = f.links_id), '[]')),
    coalesce((SELECT kinds FROM linksets WHERE id = f.links_id), ''),
    (SELECT facts_digest FROM crawls WHERE id = v.crawl_id) = :facts_digest AND NOT v.flags & {Flag.READ_OTHERWISE},
    v.crawl_id IN (SELECT crawl_id FROM runs WHERE outcome = 'held' AND crawl_id IS NOT NULL))"""


def take_sql(earlier_crawl_ids: Sequence[int], is_rolling: bool) -> str:
    """The query for a lane's next tasks. It gives one JSON array, each of whose items is for `task_of`."""
    return f"""
        SELECT json_group_array(json_array(
            q.seq, q.url_id, q.role, q.depth, q.hops, q.via_id, u.url,
            CASE WHEN q.role != 'page' THEN (SELECT url FROM urls WHERE id = q.via_id) END,
            CASE WHEN f.id IS NOT NULL THEN {_PREVIOUS} END,
            CASE WHEN (q.lane = {Lane.OUTSIDE} OR {is_rolling:d}) AND v.url_id IS NOT NULL THEN {_VISIT} END))
        FROM (SELECT * FROM frontier WHERE crawl_id = :crawl AND lane = :lane AND seq > :after
              ORDER BY seq LIMIT :count) q
        JOIN urls u ON u.id = q.url_id
        LEFT JOIN visits v ON v.url_id = q.url_id AND v.crawl_id = (
            SELECT crawl_id FROM visits
            WHERE crawl_id IN ({",".join(map(str, earlier_crawl_ids))}) AND url_id = q.url_id AND status IS NOT NULL
            ORDER BY crawl_id DESC LIMIT 1)
        LEFT JOIN facts f ON f.id = v.facts_id"""


def task_of(lane: Lane, row: Sequence[Any]) -> Task:
    seq, url_id, role, depth, hops, via_id, url, via_url, before, checked = row
    previous = None
    if before:
        visit, facts, menu_id, targets, kinds, is_read_alike, was_held = before
        previous = Previous(Visit(*visit), Facts(*facts), menu_id, targets, kinds, is_read_alike, was_held)
    last_check = Visit(*checked) if checked else None
    return Task(lane, seq, url_id, role, depth, hops, via_id, url, via_url, previous, last_check)
