"""The pass over a crawl's links: it fills the site's graph, and counts the pages that link to each fault.

A menu is judged once, however many pages have it.
"""

from collections import Counter
from dataclasses import dataclass, field

from crawler.audit.crashes import Crashes
from crawler.audit.facts import Snapshot
from crawler.audit.graph import Graph
from crawler.audit.link_sets import Hits, JudgedLinks, LinkSetJudge
from crawler.audit.page_pass import JudgedPages
from crawler.audit.rule import ANY_LINK, ERROR, MAX_DETAIL_LENGTH, Rule
from crawler.core.records import Flag
from crawler.store import found, links
from crawler.store.db import Store
from crawler.store.found import MAX_SOURCES, FindingKey, LinkSource
from crawler.store.links import StoredPageLinks

_MAX_TALLIES_HELD = 100_000
_MAX_ANCHORS_COUNTED = 50  # of one finding


def judge_links(site: Snapshot, rules: list[Rule], pages: JudgedPages, crashes: Crashes) -> None:
    judge = LinkSetJudge(site, rules, pages, crashes)
    tallies = _Tallies(site.db)
    for group in links.by_menu(site.db, site.crawl.id):
        menu = judge.judge(group.menu)
        menu_in_graph = _MenuInGraph(site.graph, menu)
        content_ids: list[int] = []
        other_ids: list[int] = []
        for page in group.pages:
            if page.url_id in pages.second_names:
                continue
            own = judge.judge(page)
            menu_in_graph.add_page(page, own)
            if pages.is_content[page.url_id]:
                content_ids.append(page.url_id)
                hits, menu_hits = own.all_hits, menu.all_hits
            else:
                other_ids.append(page.url_id)
                hits, menu_hits = own.target_hits, menu.target_hits
            if hits:  # those that the menu has too are counted with the menu
                tallies.add({key: hit for key, hit in hits.items() if key not in menu_hits}, [page.url_id])
        site.graph.count_only(menu.unfollowed, len(content_ids) + len(other_ids))
        tallies.add(menu.all_hits, content_ids, is_menu=True)
        tallies.add(menu.target_hits, other_ids, is_menu=True)
    tallies.flush()
    guessed_ids = [url_id for url_id in judge.guessed_ids() if not _is_known_page(site, url_id)]
    found.drop_at(site.db, [rule.id for rule in rules if _blames_the_site(rule)], guessed_ids)


def _is_known_page(site: Snapshot, url_id: int) -> bool:
    page = site.page(url_id)
    if page is None:
        return False
    is_named = page.depth == 0 or bool(page.flags & (Flag.IN_SITEMAP | Flag.FROM_SOURCE))
    return is_named or page.left_out is None or page.was_listed


def _blames_the_site(rule: Rule) -> bool:
    """For how a URL answers, whatever led to it. That is no error if nightmap only guessed the URL."""
    return rule.severity == ERROR and rule.via == ANY_LINK and not rule.needs_link


class _MenuInGraph:
    """Adds a menu to the graph, and then each page that has it."""

    def __init__(self, graph: Graph, menu: JudgedLinks) -> None:
        self._graph = graph
        self._menu = menu
        self._node = graph.add_menu(menu.followed)
        self._targets = menu.followed | menu.unfollowed

    def add_page(self, page: StoredPageLinks, own: JudgedLinks) -> None:
        graph = self._graph
        page_id = page.url_id
        followed = own.followed - self._targets
        followed.discard(page_id)
        if page.flags & Flag.NOFOLLOW:
            graph.count_only((followed | self._menu.followed) - {page_id})
        else:
            graph.add_page(page_id, followed, self._node, self._menu.followed)

        outlinks = len(followed) + len(self._targets)
        if page_id in self._targets:
            outlinks -= 1
        if own.unfollowed:
            unfollowed = own.unfollowed - self._targets - {page_id}
            graph.count_only(unfollowed)
            outlinks += len(unfollowed)
        graph.outlinks[page_id] = outlinks
        graph.link_counts[page_id] = own.count + self._menu.count


@dataclass(slots=True)
class _Tally:
    detail: str
    count: int = 0
    sources: list[LinkSource] = field(default_factory=list)
    is_in_menu: bool = False
    anchors: Counter[str] | None = None  # of all its links, once there are more than the sources hold

    def add(self, page_ids: list[int], anchor: str) -> None:
        self.count += len(page_ids)
        if self.count > MAX_SOURCES:
            if self.anchors is None:
                self.anchors = Counter(text for _, text in self.sources)
            if anchor in self.anchors or len(self.anchors) < _MAX_ANCHORS_COUNTED:
                self.anchors[anchor] += len(page_ids)
        if room := MAX_SOURCES - len(self.sources):
            self.sources += [(page_id, anchor) for page_id in page_ids[:room]]

    def commonest_anchor(self) -> str:
        if self.anchors:
            return self.anchors.most_common(1)[0][0]
        texts = [text for _, text in self.sources]
        return max(texts, key=texts.count)


class _Tallies:
    """For each finding, how many pages link to it and a few of them. They go to the store when there are many."""

    def __init__(self, db: Store) -> None:
        self._db = db
        self._held: dict[FindingKey, _Tally] = {}

    def add(self, hits: Hits, page_ids: list[int], is_menu: bool = False) -> None:
        if not page_ids or not hits:
            return
        found.add_faulty_links(self._db, page_ids, [(*key, anchor) for key, (_, anchor) in hits.items()])
        for key, (detail, anchor) in hits.items():
            tally = self._held.get(key)
            if tally is None:
                tally = self._held[key] = _Tally(detail[:MAX_DETAIL_LENGTH])
            tally.add(page_ids, anchor)
            tally.is_in_menu |= is_menu
        if len(self._held) > _MAX_TALLIES_HELD:
            self.flush()

    def flush(self) -> None:
        tallied = (
            (key, tally.detail, tally.count, tally.sources, tally.commonest_anchor(), tally.is_in_menu)
            for key, tally in self._held.items()
        )
        found.add_linked(self._db, tallied)
        self._held.clear()
