"""The temporary views that audit rules may query, through `Snapshot.query`. A rule's SQL names nothing else.

`audited_urls` has a row for each URL that the crawl met:

    id, url
    role        page, resource or external
    reason      why it is not indexable, whatever audit.ignore_noindex says; NULL if it is
    status      NULL if it was not fetched, and 0 for no answer
    depth       fewest clicks from a start URL; NULL for an orphan
    has_facts   whether a body of it was read
    by_traffic  whether only clicks or an access log led to it
    variant_of  a number that the variants of one path share; NULL for a page in its own right

`compared_content` has a row for each content page that was indexable in the previous complete crawl too:

    id
    has_changed whether its content differs between the two, by more than the site's noise
"""

import sqlite3
from collections.abc import Iterator, Sequence

from crawler.core.records import Flag
from crawler.store.db import Store

RuleRow = sqlite3.Row  # read by column name

VIEWS = {
    "audited_urls": """
        SELECT url_id AS id, (SELECT url FROM urls WHERE id = url_id) AS url, role, reason, status, depth,
               facts_id IS NOT NULL AS has_facts, flags & {traffic:d} != 0 AS by_traffic,
               (SELECT path FROM temp.variants x WHERE x.url_id = visits.url_id) AS variant_of
        FROM visits WHERE crawl_id = {crawl:d}""",
    "compared_content": """
        SELECT c.url_id AS id,
               CASE WHEN o.facts_id != c.facts_id AND NOT v.flags & {noise:d}
                    THEN (SELECT fingerprint FROM facts WHERE id = o.facts_id)
                      != (SELECT fingerprint FROM facts WHERE id = c.facts_id)
                    ELSE 0 END AS has_changed
        FROM temp.content c CROSS JOIN visits o ON o.crawl_id = {previous:d} AND o.url_id = c.url_id
        CROSS JOIN visits v ON v.crawl_id = {crawl:d} AND v.url_id = c.url_id
        WHERE o.reason IS NULL""",
}


def define(db: Store, crawl_id: int, previous_id: int | None) -> None:
    """Point the views at one crawl. Call it after `audited.set_content` and `set_variants`."""
    for name, select in VIEWS.items():
        db.execute(f"DROP VIEW IF EXISTS temp.{name}")
        filled = select.format(crawl=crawl_id, previous=previous_id or 0, noise=Flag.NOISE, traffic=Flag.FROM_TRAFFIC)
        db.execute(f"CREATE TEMP VIEW {name} AS {filled}")


def query(db: Store, sql: str, values: Sequence[object]) -> Iterator[RuleRow]:
    return db.execute(sql, values)
