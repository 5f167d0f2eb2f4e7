"""Pages that share a value, or nearly share their text. Neither compares all pairs."""

from array import array
from collections.abc import Iterator

import numpy as np

from crawler.audit.facts import Snapshot
from crawler.core.records import from_json
from crawler.store.db import tuples

MIN_WORDS = 50  # below this, a sketch has too few shingles to go by
_PAIRS = 8_000  # compared at once
_CONTENT = "FROM temp.content c CROSS JOIN facts f ON f.id = c.facts_id"


def sharing(site: Snapshot, value: str, where: str, by_url: bool = False) -> Iterator[tuple[int, str]]:
    """Each page whose SQL `value` another has too, with words that name the others."""
    urls = "CROSS JOIN urls u ON u.id = c.url_id" * by_url
    groups = f"SELECT json_group_array(c.url_id) {_CONTENT} {urls} WHERE {where} GROUP BY {value} HAVING count(*) > 1"
    for (members,) in tuples(site.db, groups):
        ids = from_json(members)
        sql = "SELECT id, url FROM urls WHERE id IN (SELECT value FROM json_each(?)) ORDER BY url LIMIT 2"
        (first_id, first), (_, second) = tuples(site.db, sql, [members])
        if not _are_translations(site, ids):
            more = f" and {len(ids) - 2:,} more" * (len(ids) > 2)
            yield from ((url_id, (second if url_id == first_id else first) + more) for url_id in ids)


def _are_translations(site: Snapshot, ids: list[int]) -> bool:
    """Regional versions that name each other with hreflang may well be alike."""
    first = site.page(ids[0])
    named = {url for _, url in first.detail.get("hreflang", ())} if first else set()
    return len(named) >= len(ids) and all((page := site.page(url_id)) and page.url in named for url_id in ids)


def nearly_same(site: Snapshot, least: float) -> Iterator[tuple[int, str, float]]:
    """Each page that shares at least this much of its text with another: its id, the other's URL, and the share.

    Sketches are sorted by one band after another, and only neighbours with an equal band are compared.
    """
    ids, copy_of, firsts, data, last = array("I"), array("I"), array("I"), bytearray(), None
    # One page stands for its exact copies. Going by the text's hash also makes the result the same in any crawl order.
    sql = f"SELECT text_hash, url_id, sketch {_CONTENT} WHERE sketch IS NOT NULL AND words >= {MIN_WORDS} ORDER BY 1, 2"
    for text_hash, url_id, sketch in tuples(site.db, sql):
        if text_hash != last:
            last = text_hash
            firsts.append(url_id)
            data += sketch
        ids.append(url_id)
        copy_of.append(len(firsts) - 1)
    if len(firsts) < 2:
        return
    sketches = np.frombuffer(data, np.uint8).reshape(len(firsts), -1)
    best, partner = np.zeros(len(firsts), np.float32), np.zeros(len(firsts), np.uint32)
    for band in sketches.view(np.uint32).T:
        order = np.argsort(band, kind="stable")
        keys = band[order]
        equal = np.flatnonzero(keys[1:] == keys[:-1])
        for start in range(0, len(equal), _PAIRS):
            left, right = order[equal[start : start + _PAIRS]], order[equal[start : start + _PAIRS] + 1]
            differences = sketches[left] ^ sketches[right]
            equal_bins = ((differences < 16).mean(axis=1) + (differences & 15 == 0).mean(axis=1)) / 2
            jaccard = np.maximum(0, (16 * equal_bins - 1) / 15)  # one bin in sixteen is equal by chance
            share = (2 * jaccard / (1 + jaccard)).astype(np.float32)
            for one, other in ((left, right), (right, left)):
                better = share > best[one]
                best[one[better]], partner[one[better]] = share[better], other[better]
    for place in np.flatnonzero((best >= max(least, 0.01))[np.frombuffer(copy_of, np.uint32)]):
        pair = [ids[place], firsts[partner[copy_of[place]]]]
        if (other_page := site.page(pair[1])) and not _are_translations(site, pair):
            yield pair[0], other_page.url, min(0.99, float(best[copy_of[place]]))
