"""Run rules over one crawl: one pass over its URLs, one over its links, then the rules for the whole site."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, groupby, islice
from operator import itemgetter

from crawler.audit.facts import Link, Page, Snapshot
from crawler.audit.rule import ANY_LINK, CLICKS, Rule
from crawler.core.records import Flag, LinkKind, Reason, Role, from_json, to_json
from crawler.core.urls import Patterns
from crawler.store.db import insert, tuples

MAX_SOURCES = 10
MAX_DETAIL_LENGTH = 500

# A finding's URL is that of url_id followed by `part`: a fragment or, where url_id is 0, a whole URL.
COLUMNS = "url_id INTEGER, rule TEXT, part TEXT, detail TEXT"
KEY = "PRIMARY KEY (url_id, rule, part)"

Key = tuple[int, str, str]
Hits = dict[Key, tuple[str, str]]  # the evidence, and the link's anchor text


@dataclass(slots=True)
class _Tally:
    detail: str
    count: int = 0
    sources: list[tuple[int, str]] = field(default_factory=list)


@dataclass(slots=True)
class _LinkSet:
    followed: set[int]  # the internal pages that it links to
    unfollowed: set[int]
    count: int
    hits: Hits  # faults in what it links to
    content_hits: Hits  # those and the faults in the links themselves, which count on indexable pages only


class Evaluation:
    """Fills a temporary table with findings. A rule that crashes is dropped, and `crashed` says why."""

    def __init__(self, site: Snapshot, rules: list[Rule], table: str) -> None:
        self._site, self._db, self._rules, self._table = site, site.db, rules, table
        self._link_rules = {kind: [r for r in rules if r.scope == "link" and kind in r.via] for kind in ANY_LINK}
        self._wanted: dict[int, tuple[tuple[Rule, str], ...]] = {}  # URLs whose findings need their links
        self._tallies: dict[Key, _Tally] = {}
        self._is_content = bytearray(site.graph.size)
        self._redirects: list[tuple[int, int]] = []
        self._twins: set[int] = set()  # second names of a page, whose links are counted under the first
        self.crashed: dict[str, str] = {}

    def run(self) -> None:
        db, table = self._db, self._table
        for name in (table, "content"):
            db.execute(f"DROP TABLE IF EXISTS temp.{name}")
        db.execute(f"CREATE TEMP TABLE {table} ({COLUMNS}, count INTEGER, sources TEXT, {KEY}) WITHOUT ROWID")
        head = f"INSERT OR IGNORE INTO temp.{table} (url_id, rule, part, detail)"
        insert(db, head, self._judge_pages())
        db.execute("CREATE TEMP TABLE content (url_id INTEGER PRIMARY KEY, facts_id INTEGER)")
        content = compress(range(len(self._is_content)), self._is_content)
        while ids := list(islice(content, 50_000)):
            db.execute(
                """INSERT INTO temp.content SELECT url_id, facts_id
                   FROM json_each(?) CROSS JOIN visits ON crawl_id = ? AND url_id = value""",
                (to_json(ids), self._site.crawl.id),
            )
        self._judge_links()
        self._site.graph.settle(self._redirects)
        for rule in self._rules:
            if rule.scope == "site":
                insert(db, head, self._judge_site(rule))
            if rule.ignore:
                db.create_function("is_ignored", 1, Patterns(rule.ignore).match)
                url = "coalesce((SELECT url FROM urls WHERE id = url_id), part)"
                db.execute(f"DELETE FROM temp.{table} WHERE rule = ? AND is_ignored({url}) IS NOT NULL", [rule.id])
        for name in self.crashed:
            db.execute(f"DELETE FROM temp.{table} WHERE rule = ?", [name])

    def _crash(self, rule: Rule, error: Exception, url: str) -> None:
        if rule.id not in self.crashed:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self.crashed[rule.id] = f"{error!r} in {frame.name}, line {frame.lineno}, on {url}"

    def _judge_pages(self) -> Iterator[tuple[int, str, str, str]]:
        url_rules = [rule for rule in self._rules if rule.scope == "url"]
        by_reason = {
            reason: [(r.check, r.limit, r) for r in url_rules if r.when is None or reason in r.when]
            for reason in (None, *map(str, Reason))
        }
        for_content = by_reason[None] + [(r.check, r.limit, r) for r in self._rules if r.scope == "content"]
        for page in self._site.pages():
            self._note(page)
            for check, limit, rule in for_content if page.is_content else by_reason[page.reason]:
                try:
                    detail = check(page, limit)
                except Exception as error:
                    self._crash(rule, error, page.url)
                    continue
                if detail is None:
                    continue
                if rule.via:
                    self._wanted[page.id] = (*self._wanted.get(page.id, ()), (rule, detail))
                # A URL that the owner named needs no link to it, except for a rule that is about the links alone.
                if not rule.needs_link or (page.status and page.depth == 0 and rule.id == "broken-link"):
                    yield page.id, rule.id, "", detail[:MAX_DETAIL_LENGTH]

    def _note(self, page: Page) -> None:
        if page.role != Role.PAGE:
            return
        self._site.graph.is_page[page.id] = True
        self._is_content[page.id] = page.is_content
        if page.redirect_id and (hops := page.chain()) and not hops[-1].redirect_id:
            self._redirects.append((page.id, hops[-1].id))
        if page.reason == Reason.DUPLICATE_INDEX and (kept := self._site.page(page.note or "")):
            self._redirects.append((page.id, kept.id))
            self._twins.add(page.id)
        for action in page.detail.get("insecure_forms", ()):
            pages = self._site.forms.setdefault(action, [])
            pages[:] = sorted([*pages, page.url])[:3]

    def _judge_links(self) -> None:
        graph, is_content = self._site.graph, self._is_content
        rows = tuples(
            self._db,
            """SELECT p.menu_id, p.url_id, p.flags, l.targets, l.kinds, l.anchors, l.extras FROM (
                   SELECT menu_id, url_id, flags, links_id FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
                   WHERE crawl_id = ? ORDER BY menu_id, url_id LIMIT -1) p
               LEFT JOIN linksets l ON l.id = p.links_id""",
            [self._site.crawl.id],
        )
        for menu_id, pages in groupby(rows, itemgetter(0)):
            sql = "SELECT targets, kinds, anchors, extras FROM linksets WHERE id = ?"
            menu = self._read(*(self._db.execute(sql, [menu_id]).fetchone() or (None, "", "", None)))
            node = graph.add_menu(menu.followed)
            in_menu = menu.followed | menu.unfollowed
            users: tuple[list[int], list[int]] = [], []  # the pages that have it: other ones, and indexable ones
            for _, page, flags, *packed in pages:
                if page in self._twins:
                    continue
                links = self._read(*packed)
                users[is_content[page]].append(page)
                own = links.followed - in_menu
                own.discard(page)
                unfollowed = links.unfollowed - in_menu - {page} if links.unfollowed else links.unfollowed
                if flags & Flag.NOFOLLOW:
                    graph.count_only((own | menu.followed) - {page})
                else:
                    graph.add_page(page, own, node, menu.followed)
                graph.count_only(unfollowed)
                graph.outlinks[page] = len(own) + len(unfollowed) + len(in_menu) - (page in in_menu)
                graph.link_counts[page] = links.count + menu.count
                hits, shared = (links.content_hits, menu.content_hits) if is_content[page] else (links.hits, menu.hits)
                if hits:
                    self._tally({key: hit for key, hit in hits.items() if key not in shared}, [page])
            graph.count_only(menu.unfollowed, len(users[0]) + len(users[1]))
            self._tally(menu.content_hits, users[1])
            self._tally(menu.hits, users[0])
        self._flush()

    def _read(self, targets_json: str | None, kinds: str, anchors_json: str, extras_json: str | None) -> _LinkSet:
        if not targets_json:
            return _LinkSet(set(), set(), 0, {}, {})
        targets, is_page = from_json(targets_json), self._site.graph.is_page.__getitem__
        count = kinds.count(LinkKind.LINK)
        plain = targets if count == len(kinds) else [t for t, k in zip(targets, kinds, strict=True) if k in "af"]
        links = _LinkSet(set(filter(is_page, plain)), set(), count, {}, {})
        if has_nofollow := LinkKind.NOFOLLOW in kinds:
            links.count += kinds.count(LinkKind.NOFOLLOW)
            links.unfollowed = {t for t, k in zip(targets, kinds, strict=True) if k in CLICKS and is_page(t)}
            links.unfollowed -= links.followed
        may_be_faulty = has_nofollow or extras_json or LinkKind.IMAGE in kinds or '""' in anchors_json
        if may_be_faulty or not self._wanted.keys().isdisjoint(targets):
            extras = from_json(extras_json) if extras_json else [""] * len(kinds)
            self._judge_each(links, list(zip(targets, kinds, from_json(anchors_json), extras, strict=True)))
        return links

    def _judge_each(self, links: _LinkSet, each: list[tuple[int, str, str, str]]) -> None:
        wanted = self._wanted
        for target, kind, anchor, extra in each:
            for rule, evidence in wanted.get(target, ()):
                if kind in rule.via:
                    links.hits.setdefault((target, rule.id, ""), (evidence, anchor))
            if kind == LinkKind.LINK and anchor and not extra:
                continue
            link = Link(self._site, target, kind, anchor, extra)
            for rule in self._link_rules[kind]:
                try:
                    detail = rule.check(link, rule.limit)
                except Exception as error:
                    self._crash(rule, error, link.target.url if link.target else "a link")
                    continue
                if detail is not None:
                    part = extra[extra.find("#") :] if rule.id == "broken-fragment" else ""
                    links.content_hits.setdefault((target, rule.id, part), (detail, anchor))
        links.content_hits |= links.hits

    def _tally(self, hits: Hits, pages: list[int]) -> None:
        for key, (detail, anchor) in hits.items() if pages else ():
            tally = self._tallies.get(key) or self._tallies.setdefault(key, _Tally(detail[:MAX_DETAIL_LENGTH]))
            tally.count += len(pages)
            tally.sources += [(page, anchor) for page in pages[: MAX_SOURCES - len(tally.sources)]]
        if len(self._tallies) > 100_000:
            self._flush()

    def _flush(self) -> None:
        self._db.executemany(
            f"""INSERT INTO temp.{self._table} VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (url_id, rule, part) DO UPDATE SET
                sources = iif(coalesce(count, 0) < min(excluded.count, {MAX_SOURCES}), excluded.sources, sources),
                count = coalesce(count, 0) + excluded.count""",
            ((*key, tally.detail, tally.count, to_json(tally.sources)) for key, tally in self._tallies.items()),
        )
        self._tallies.clear()

    def _judge_site(self, rule: Rule) -> Iterator[tuple[int, str, str, str]]:
        try:
            for where, detail in rule.check(self._site, rule.limit):
                url_id, part = (where, "") if isinstance(where, int) else (0, where)
                yield url_id, rule.id, part, detail[:MAX_DETAIL_LENGTH]
        except Exception as error:
            self._crash(rule, error, self._site.urls.root)
