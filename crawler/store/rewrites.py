"""Titles, descriptions, h1 and hreflang that differ between two crawls. `audited.set_content` comes first."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from crawler.core.records import from_json
from crawler.store.db import Store, tuples


class Rewritten(Enum):
    """The SQL that reads each from a page's facts."""

    TITLE = "{0}.title"
    DESCRIPTION = "{0}.description"
    H1 = "{0}.h1"
    HREFLANG = "json_extract({0}.detail, '$.hreflang')"


class Rewrite(NamedTuple):
    pages: int  # that had one, and now have another or none
    lost: int  # of them have none
    url: str  # of the first
    before: str
    after: str


def since(db: Store, earlier_id: int) -> dict[Rewritten, Rewrite]:
    """Over the content pages that were indexable in the earlier crawl too."""
    rewrites: dict[Rewritten, Rewrite] = {}
    for what, url, before, after in differences(db, earlier_id):
        so_far = rewrites.get(what) or Rewrite(0, 0, url, before, after)
        lost = so_far.lost if after else so_far.lost + 1
        rewrites[what] = so_far._replace(pages=so_far.pages + 1, lost=lost)
    return rewrites


def differences(db: Store, earlier_id: int) -> Iterator[tuple[Rewritten, str, str, str]]:
    """What changed, on which URL, from what and to what."""
    pairs = [(what.value.format("old"), what.value.format("new")) for what in Rewritten]
    sql = f"""SELECT (SELECT url FROM urls WHERE id = c.url_id), {", ".join(", ".join(pair) for pair in pairs)}
              FROM temp.content c CROSS JOIN visits o ON o.crawl_id = ? AND o.url_id = c.url_id
              CROSS JOIN facts old ON old.id = o.facts_id CROSS JOIN facts new ON new.id = c.facts_id
              WHERE o.reason IS NULL AND o.facts_id != c.facts_id
              AND ({" OR ".join(" IS NOT ".join(pair) for pair in pairs)})"""
    for url, *values in tuples(db, sql, [earlier_id]):
        for what, old, new in zip(Rewritten, values[::2], values[1::2], strict=True):
            before, after = _in_words(what, old), _in_words(what, new)
            if before and before != after:
                yield what, url, before, after


def _in_words(what: Rewritten, value: str | None) -> str:
    if value and what is Rewritten.HREFLANG:  # in which the order means nothing
        return ", ".join(sorted(f"{language} {url}" for language, url in from_json(value)))
    return value or ""
