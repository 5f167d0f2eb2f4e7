"""An audit's working tables: `found` holds what it finds, and `before` what that is compared with.

Both are temporary, so an audit needs no lock and little memory. A connection has one pair: a new audit replaces the
last. In both, a finding's URL is that of `url_id` followed by `part`: a fragment or, where `url_id` is 0, a whole URL.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from crawler.core.records import Flag, from_json, to_json
from crawler.store.db import Store, insert, tuples

MAX_SOURCES = 10  # of the pages that link to one finding, this many are kept
SAME_FINDING = "f.url_id = b.url_id AND f.rule = b.rule AND f.part = b.part"

ACCEPTED_LINKS = "accepted"  # the name of a group of `other_links`

_COLUMNS = "url_id INTEGER, rule TEXT, part TEXT, detail TEXT"
_KEY = "PRIMARY KEY (url_id, rule, part)"
_PAIRED = f"temp.found f LEFT JOIN temp.before b ON {SAME_FINDING}"
_IS_NEW = "(b.rule IS NULL AND NOT f.is_accepted)"
_URL = "coalesce((SELECT url FROM urls WHERE id = {0}.url_id), '') || {0}.part"

# What is written comes in plain tuples, since there are several for each page.
FindingKey = tuple[int, str, str]  # url_id, rule and part
NewFinding = tuple[int, str, str, str]  # the key, and the evidence
EarlierFinding = tuple[int, str, str, str, float]  # the key, the evidence, and when it was first seen
LinkSource = tuple[int, str]  # the id of a page, and the anchor text of its link
# The key, the evidence, how many pages link to it, a few of them, their commonest anchor, and whether a menu does.
LinkedFinding = tuple[FindingKey, str, int, list[LinkSource], str, bool]
# url_id, part, the URL if it is linked to, the evidence, the state, when first seen, its links in, and its clicks.
BriefRow = tuple[int, str, str, str, str, float | None, int | None, int | None]


class RuleCount(NamedTuple):
    total: int
    new: int
    accepted: int


class FoundRow(NamedTuple):
    url_id: int
    url: str
    detail: str
    is_new: bool
    is_accepted: bool
    first_seen: float | None  # None if it was not found before
    linked_from: list[tuple[str, str]]  # URL and anchor text
    linked_from_count: int | None  # None unless links are part of the finding


class RepeatedLink(NamedTuple):
    url: str
    anchor: str
    pages: int
    is_in_menu: bool
    is_new: bool
    is_accepted: bool
    page_ids: list[int]  # of the linking pages that were kept


class OtherLinks(NamedTuple):
    tally: RuleCount
    page_ids: list[int]  # of the linking pages that were kept
    most_pages: int  # that link to any one of them


class EndedRow(NamedTuple):
    url_id: int
    rule: str
    url: str
    detail: str
    first_seen: float
    last_crawl: int | None  # that had it; None for a baseline's


@contextmanager
def one_view(db: Store) -> Iterator[None]:
    """Read one state of the store throughout, whether or not a transaction is open already."""
    db.execute("SAVEPOINT audit")
    try:
        yield
    finally:
        if db.in_transaction:  # a full disk ends the transaction by itself
            db.execute("RELEASE audit")


def begin(db: Store) -> None:
    db.execute("DROP TABLE IF EXISTS temp.found")
    db.execute(
        f"""CREATE TEMP TABLE found ({_COLUMNS}, count INTEGER, sources TEXT, anchor TEXT,
            is_in_menu INTEGER DEFAULT 0, is_accepted INTEGER DEFAULT 0, clicks INTEGER,
            {_KEY}) WITHOUT ROWID"""
    )
    db.execute("DROP TABLE IF EXISTS temp.faulty_links")
    db.execute("CREATE TEMP TABLE faulty_links (page_ids TEXT, links TEXT)")


def add(db: Store, findings: Iterable[NewFinding]) -> None:
    insert(db, "INSERT OR IGNORE INTO temp.found (url_id, rule, part, detail)", findings)


def add_linked(db: Store, findings: Iterable[LinkedFinding]) -> None:
    """Where a finding is there already, the counts are added up and the longer list of sources is kept."""
    db.executemany(
        f"""INSERT INTO temp.found VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)
            ON CONFLICT (url_id, rule, part) DO UPDATE SET
            sources = iif(coalesce(count, 0) < min(excluded.count, {MAX_SOURCES}), excluded.sources, sources),
            anchor = iif(coalesce(count, 0) < excluded.count, excluded.anchor, anchor),
            count = coalesce(count, 0) + excluded.count, is_in_menu = is_in_menu OR excluded.is_in_menu""",
        (
            (*key, detail, count, to_json(sources), anchor, in_menu)
            for key, detail, count, sources, anchor, in_menu in findings
        ),
    )


def add_faulty_links(db: Store, page_ids: list[int], links: list[tuple[int, str, str, str]]) -> None:
    """Each of these pages has each of these links, given as a finding's key and the anchor text."""
    db.execute("INSERT INTO temp.faulty_links VALUES (?, ?)", (to_json(page_ids), to_json(links)))


def drop_rule(db: Store, rule: str) -> None:
    db.execute("DELETE FROM temp.found WHERE rule = ?", [rule])


def drop_at(db: Store, rules: list[str], url_ids: list[int]) -> None:
    sql = """DELETE FROM temp.found
             WHERE url_id IN (SELECT value FROM json_each(?)) AND rule IN (SELECT value FROM json_each(?))"""
    db.execute(sql, (to_json(url_ids), to_json(rules)))


def drop_new_on_carried(db: Store, crawl_id: int, rules: list[str]) -> None:
    sql = f"""DELETE FROM temp.found AS f WHERE rule IN (SELECT value FROM json_each(?))
              AND NOT EXISTS (SELECT 1 FROM temp.before b WHERE {SAME_FINDING})
              AND (SELECT flags FROM visits WHERE crawl_id = ? AND url_id = f.url_id) & {Flag.CARRIED}"""
    db.execute(sql, (to_json(rules), crawl_id))


def drop_new_by_carried_links(db: Store, crawl_id: int, earlier_id: int, rules: list[str]) -> None:
    """At the site's own URLs that the earlier crawl had an answer from, where only carried pages have the link."""
    sql = f"""WITH linkers AS (
                  SELECT links, EXISTS (
                      SELECT 1 FROM json_each(page_ids) j CROSS JOIN visits ON crawl_id = :crawl AND url_id = j.value
                      WHERE NOT flags & {Flag.CARRIED}) AS any_was_read
                  FROM temp.faulty_links LIMIT -1)
              DELETE FROM temp.found AS f WHERE (url_id, rule, part) IN (
                  SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
                  FROM linkers, json_each(links) GROUP BY 1, 2, 3 HAVING NOT max(any_was_read))
              AND rule IN (SELECT value FROM json_each(:rules))
              AND NOT EXISTS (SELECT 1 FROM temp.before b WHERE {SAME_FINDING})
              AND EXISTS (SELECT 1 FROM visits WHERE crawl_id = :earlier AND url_id = f.url_id
                          AND role != 'external' AND status IS NOT NULL)"""
    db.execute(sql, {"crawl": crawl_id, "earlier": earlier_id, "rules": to_json(rules)})


def drop_matching(db: Store, rule: str, match: Callable[[str], str | None]) -> None:
    """Drop a rule's findings on the URLs for which `match` gives a pattern."""
    db.create_function("ignored_by", 1, match)
    url = "coalesce((SELECT url FROM urls WHERE id = url_id), part)"
    db.execute(f"DELETE FROM temp.found WHERE rule = ? AND ignored_by({url}) IS NOT NULL", [rule])


def accept_matching(db: Store, rule: str, match: Callable[[str], str | None]) -> None:
    """Mark a rule's findings on the URLs for which `match` gives a pattern."""
    db.create_function("accepted_by", 1, match)
    url = "coalesce((SELECT url FROM urls WHERE id = url_id), part)"
    db.execute(f"UPDATE temp.found SET is_accepted = 1 WHERE rule = ? AND accepted_by({url}) IS NOT NULL", [rule])


def fold_variants(db: Store) -> None:
    """Of each rule's findings on the variants of one path, keep the first. `audited.set_variants` comes first."""
    db.execute(
        """CREATE TEMP TABLE folded AS
           SELECT url_id, rule, part, min(url_id) OVER alike AS first_id, count(*) OVER alike - 1 AS others
           FROM temp.variants CROSS JOIN temp.found USING (url_id)
           WINDOW alike AS (PARTITION BY path, rule, part)"""
    )
    for table in ("found", "before"):  # or one that was folded would seem to have ended
        db.execute(
            f"""DELETE FROM temp.{table} WHERE (url_id, rule, part) IN (
                SELECT url_id, rule, part FROM temp.folded WHERE url_id != first_id)"""
        )
    db.execute(
        f"""UPDATE temp.found AS f
            SET detail = ltrim(printf('%s (one of %,d variants of its path)', detail, others + 1))
            FROM temp.folded b WHERE {SAME_FINDING} AND others"""
    )
    db.execute("DROP TABLE temp.folded")


def weigh(db: Store, clicks: Mapping[int, int]) -> None:
    """Give each finding the clicks of its URL, and of those pages that link to it that were kept."""
    if not clicks:
        return
    db.execute("CREATE TEMP TABLE clicked (id INTEGER PRIMARY KEY, clicks INTEGER)")
    insert(db, "INSERT INTO temp.clicked", clicks.items())
    db.execute(
        """UPDATE temp.found SET clicks = (
               SELECT sum(c.clicks) FROM temp.clicked c
               WHERE c.id IN (SELECT url_id UNION ALL SELECT json_extract(value, '$[0]') FROM json_each(sources)))
           WHERE sources IS NOT NULL OR url_id IN (SELECT id FROM temp.clicked)"""
    )
    db.execute("DROP TABLE temp.clicked")


def clicks_by_rule(db: Store) -> dict[str, int]:
    return dict(tuples(db, "SELECT rule, sum(clicks) FROM temp.found WHERE clicks AND NOT is_accepted GROUP BY rule"))


def finish(db: Store) -> None:
    """Make it ready for reading. The index comes last, since keeping it up costs more than building it."""
    db.execute("CREATE INDEX temp.found_by_rule ON found (rule)")


def begin_before(db: Store) -> None:
    db.execute("DROP TABLE IF EXISTS temp.before")
    db.execute(
        f"""CREATE TEMP TABLE before ({_COLUMNS}, first_seen REAL, last_crawl INTEGER, may_end INTEGER DEFAULT 1,
                                      {_KEY}) WITHOUT ROWID"""
    )


def add_before(db: Store, findings: Iterable[EarlierFinding]) -> None:
    insert(db, "INSERT OR IGNORE INTO temp.before (url_id, rule, part, detail, first_seen)", findings)


def add_stored_to_before(db: Store, crawl_id: int) -> None:
    db.execute(
        """INSERT OR IGNORE INTO temp.before
           SELECT url_id, rule, part, detail, first_seen, min(coalesce(last_crawl, :id), :id), 1 FROM findings
           WHERE since_crawl <= :id AND (until_crawl IS NULL OR until_crawl > :id)""",
        {"id": crawl_id},
    )


def replace_before(db: Store, rules: Sequence[str], crawl_id: int, first_seen: float) -> None:
    """For these rules, let what was just found in an earlier crawl be the earlier findings.

    One that was there keeps its date. If it was not found again, it can be neither new nor fixed.
    """
    db.execute(
        f"""UPDATE temp.before AS b SET may_end = 0 WHERE rule IN (SELECT value FROM json_each(?))
            AND NOT EXISTS (SELECT 1 FROM temp.found f WHERE {SAME_FINDING})""",
        [to_json(rules)],
    )
    add_found_to_before(db, rules, crawl_id, first_seen)


def add_found_to_before(db: Store, rules: Sequence[str], crawl_id: int, first_seen: float) -> None:
    db.execute(
        """INSERT OR IGNORE INTO temp.before SELECT url_id, rule, part, detail, ?, ?, 1 FROM temp.found
           WHERE rule IN (SELECT value FROM json_each(?))""",
        (first_seen, crawl_id, to_json(rules)),
    )


def drop_from_before(db: Store, rules: Sequence[str]) -> None:
    db.execute("DELETE FROM temp.before WHERE rule IN (SELECT value FROM json_each(?))", [to_json(rules)])


def keep_from_ending(db: Store, rules: Sequence[str]) -> None:
    db.execute("UPDATE temp.before SET may_end = 0 WHERE rule IN (SELECT value FROM json_each(?))", [to_json(rules)])


def add_unnoticed_to_before(db: Store, crawl_id: int, rules: Sequence[str], first_seen: float) -> None:
    """If version 0.1.0 made that crawl, it overlooked many files, such as those in CSS. Their faults are not new."""
    sql = f"""SELECT blocks IS NULL FROM visits JOIN facts ON id = facts_id
              WHERE crawl_id = ? AND role = 'page' AND flags & {Flag.HTML} AND reason IS NULL LIMIT 1"""
    if any(is_old for (is_old,) in tuples(db, sql, [crawl_id])):
        db.execute(
            """INSERT OR IGNORE INTO temp.before (url_id, rule, part, detail, first_seen)
               SELECT url_id, rule, part, detail, ? FROM temp.found f
               WHERE rule IN (SELECT value FROM json_each(?))
               AND NOT EXISTS (SELECT 1 FROM visits v WHERE v.crawl_id = ? AND v.url_id = f.url_id)""",
            [first_seen, to_json(rules), crawl_id],
        )


def add_first_met_to_before(db: Store, crawl_id: int, earlier_id: int, rules: Sequence[str], first_seen: float) -> None:
    """The findings at URLs that only clicks or a log led to, and that the earlier crawl did not request."""
    db.execute(
        f"""INSERT OR IGNORE INTO temp.before (url_id, rule, part, detail, first_seen)
            SELECT url_id, rule, part, detail, ? FROM temp.found f CROSS JOIN visits v USING (url_id)
            WHERE rule IN (SELECT value FROM json_each(?)) AND v.crawl_id = ? AND v.flags & {Flag.FROM_TRAFFIC}
            AND NOT EXISTS (SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = f.url_id AND status IS NOT NULL)""",
        [first_seen, to_json(rules), crawl_id, earlier_id],
    )


def counts(db: Store) -> dict[str, RuleCount]:
    sql = f"""SELECT f.rule, count(*), sum({_IS_NEW}), sum(f.is_accepted) FROM {_PAIRED} GROUP BY f.rule"""
    return {rule: RuleCount(*tally) for rule, *tally in tuples(db, sql)}


def states_of_rule(db: Store, rule: str) -> Iterator[tuple[int, bool, bool]]:
    """Each finding's url_id, and whether it is new or accepted."""
    return tuples(db, f"SELECT f.url_id, {_IS_NEW}, f.is_accepted FROM {_PAIRED} WHERE f.rule = ?", [rule])


def repeated_links(db: Store, rule: str, fewest_pages: int, limit: int) -> list[RepeatedLink]:
    """Those of a rule's findings that most pages link to."""
    sql = f"""SELECT {_URL.format("f")} AS url, f.anchor, f.count, f.is_in_menu,
                     {_IS_NEW}, f.is_accepted, f.sources
              FROM {_PAIRED} WHERE f.rule = ? AND f.count >= ? ORDER BY f.count DESC, url LIMIT ?"""
    return [
        RepeatedLink._make([*link, [page_id for page_id, _ in from_json(sources)]])
        for *link, sources in tuples(db, sql, (rule, fewest_pages, limit))
    ]


def unaccepted_urls(db: Store, rule: str) -> Iterator[str]:
    sql = f"SELECT {_URL.format('f')} FROM temp.found f WHERE rule = ? AND NOT is_accepted"
    return (url for (url,) in tuples(db, sql, [rule]))


def other_links(
    db: Store, rule: str, repeated: Sequence[RepeatedLink], group_of: Callable[[str], str] | None
) -> dict[str, OtherLinks]:
    """The rest of a rule's findings, summed up by group: ACCEPTED_LINKS, or what `group_of` says of the URL, or ""."""
    by_url = "''"
    if group_of:
        db.create_function("group_of", 1, group_of)
        by_url = f"group_of({_URL.format('f')})"
    group = f"iif(f.is_accepted, :accepted, {by_url})"
    others = f"""f.rule = :rule AND (coalesce(f.count, 0) < :fewest
                 OR {_URL.format("f")} NOT IN (SELECT value FROM json_each(:urls)))"""
    fewest = min((link.pages for link in repeated), default=1 << 62)
    urls = to_json([link.url for link in repeated])
    values = {"rule": rule, "fewest": fewest, "urls": urls, "accepted": ACCEPTED_LINKS}

    sql = f"""SELECT {group}, count(*), sum({_IS_NEW}), sum(f.is_accepted), coalesce(max(f.count), 0)
              FROM {_PAIRED} WHERE {others} GROUP BY 1"""
    groups = {name: OtherLinks(RuleCount(*tally), [], most) for name, *tally, most in tuples(db, sql, values)}
    sql = f"""SELECT DISTINCT {group}, json_extract(s.value, '$[0]')
              FROM temp.found f, json_each(f.sources) s WHERE {others}"""
    for name, page_id in tuples(db, sql, values):
        groups[name].page_ids.append(page_id)
    return groups


def of_rule(db: Store, rule: str, limit: int | None, url_id: int | None) -> Iterator[FoundRow]:
    """New ones first, then by clicks and by links, and then by URL or, with a limit, in the order they were met."""
    order = "url" if limit is None else "f.url_id"
    rows = tuples(
        db,
        f"""SELECT f.url_id, {_URL.format("f")} AS url, f.detail, {_IS_NEW} AS is_new, f.is_accepted,
                   b.first_seen, f.sources, f.count
            FROM {_PAIRED}
            WHERE f.rule = :rule AND (:url IS NULL OR f.url_id = :url)
            ORDER BY is_new DESC, f.is_accepted, f.clicks DESC, f.count DESC, {order} LIMIT :limit""",
        {"rule": rule, "url": url_id, "limit": limit or -1},
    )
    for target, url, detail, is_new, is_accepted, first_seen, sources, count in rows:
        linked_from = _linked_from(db, sources) if sources else []
        yield FoundRow(target, url, detail, is_new, is_accepted, first_seen, linked_from, count)


def _linked_from(db: Store, sources_json: str) -> list[tuple[str, str]]:
    links = []
    for page_id, anchor in from_json(sources_json):
        (url,) = db.execute("SELECT url FROM urls WHERE id = ?", [page_id]).fetchone()
        links.append((url, anchor))
    return sorted(links)


def ended(db: Store, rule_order: Sequence[str]) -> Iterator[EndedRow]:
    """What was found before and is not now, by rule and then by URL."""
    sql = f"""SELECT url_id, rule, {_URL.format("b")} AS url, detail, first_seen, last_crawl FROM temp.before b
              WHERE may_end AND NOT EXISTS (SELECT 1 FROM temp.found f WHERE {SAME_FINDING})
              ORDER BY instr(?, ' ' || rule || ' '), url"""
    order = "".join(f" {rule} " for rule in rule_order)
    return map(EndedRow._make, tuples(db, sql, [order]))


def briefly_of_rule(db: Store, rule: str, limit: int | None) -> Iterator[BriefRow]:
    """Plain tuples without the linking pages, for long lists. Sorting doubles the cost, so it needs a limit."""
    order = f"ORDER BY {_IS_NEW} DESC, f.is_accepted, f.clicks DESC, f.count DESC, f.url_id" if limit else ""
    sql = f"""SELECT f.url_id, f.part, iif(f.count IS NULL, '', {_URL.format("f")}), f.detail,
                     CASE WHEN f.is_accepted THEN 'accepted' WHEN {_IS_NEW} THEN 'new' ELSE 'ongoing' END,
                     b.first_seen, f.count, f.clicks
              FROM {_PAIRED} WHERE f.rule = ? {order} LIMIT ?"""
    return tuples(db, sql, (rule, limit or -1))
