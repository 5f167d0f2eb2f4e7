"""Pages that may be one page under several names, and what speaks for each name."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from itertools import groupby
from typing import NamedTuple

from crawler.core.records import FAILING_SQL, Flag, LinkKind, Reason, Trait, from_json
from crawler.store.db import Store, tuples

# A listed page that fails for now takes part as it last was, so that its twin does not step in for a night.
_PAGES = f"""
FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
WHERE v.crawl_id = :crawl AND v.role = 'page' AND (v.reason IS NULL OR v.reason IN {FAILING_SQL} AND EXISTS (
    SELECT 1 FROM urls CROSS JOIN published ON loc = as_loc(url) WHERE id = v.url_id))"""


class Twin(NamedTuple):
    url_id: int
    url: str
    is_failing: bool = False
    is_linked: bool = True
    is_start: bool = False
    is_own_canonical: bool = False
    is_from_source: bool = False
    is_published: bool = False
    was_second_name: bool = False  # in the earlier crawl


def alike(db: Store, crawl_id: int, earlier_id: int | None, stem: Callable[[str, bool], str]) -> Iterator[list[Twin]]:
    """Each group with one title, one text and one stem. `stem` is also told whether the page has text of its own."""
    db.create_function("stem", 2, stem, deterministic=True)
    rows = tuples(
        db,
        f"""WITH repeated AS (SELECT text_hash {_PAGES} GROUP BY text_hash HAVING count(*) > 1)
            SELECT text_hash, title, stem(url, has_text), url_id, url, reason IS NOT NULL, depth IS NOT NULL,
                   depth IS 0, canonical IS url, flags & {Flag.FROM_SOURCE} != 0,
                   EXISTS (SELECT 1 FROM published WHERE loc = as_loc(url)),
                   EXISTS (SELECT 1 FROM visits o WHERE crawl_id = :earlier AND o.url_id = p.url_id
                           AND o.reason = '{Reason.DUPLICATE_INDEX}')
            FROM (SELECT url_id, reason, depth, flags, text_hash, title,
                         words > 0 AND NOT traits & {Trait.SHELL} AS has_text,
                         json_extract(detail, '$.canonicals[0][1]') AS canonical
                  {_PAGES} AND text_hash IN repeated) p CROSS JOIN urls ON id = url_id
            ORDER BY 1, 2, 3""",
        {"crawl": crawl_id, "earlier": earlier_id},
    )
    for _, group in groupby(rows, key=lambda row: row[:3]):
        twins = [Twin._make(row[3:]) for row in group]
        if len(twins) > 1:
            yield twins


def inlinks(db: Store, crawl_id: int, url_ids: Set[int]) -> Counter[int]:
    """How many pages link to each of these. Links are stored by source, so this reads them all."""
    sql = """WITH pages AS (SELECT menu_id, links_id FROM visits CROSS JOIN facts ON id = facts_id WHERE crawl_id = ?)
             SELECT targets, kinds, uses FROM (
                 SELECT set_id, count(*) AS uses
                 FROM (SELECT menu_id AS set_id FROM pages UNION ALL SELECT links_id FROM pages) GROUP BY set_id)
             CROSS JOIN linksets ON id = set_id"""
    counts: Counter[int] = Counter()
    for targets_json, kinds, uses in tuples(db, sql, [crawl_id]):
        targets = from_json(targets_json)
        if url_ids.isdisjoint(targets):
            continue
        linked = {target for target, kind in zip(targets, kinds, strict=True) if kind == LinkKind.LINK}
        for url_id in linked & url_ids:
            counts[url_id] += uses
    return counts
