"""Turn a batch of results into rows, and the links in them into new work."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from crawler.config import Settings
from crawler.core.records import KIND_NAMES, Flag, Lane, LinkKind, Reason, Role, Visit
from crawler.crawl.extract.linksets import Links
from crawler.crawl.extract.page import Parsed
from crawler.crawl.fetch import Result
from crawler.crawl.scope import Decision, Scope
from crawler.crawl.traps import Traps
from crawler.crawl.verdict import Judge
from crawler.store.frontier import CHECKED, NOTED, PROVISIONAL, SETTLED, UNFOLLOWED, Frontier, Task


class Seed(NamedTuple):
    url: str
    depth: int | None = 0
    via_id: int | None = None
    decision: Decision | None = None  # if it is already made


class _Page(NamedTuple):
    """A recorded result whose links are still to be admitted."""

    task: Task
    visit: Visit
    text_hash: int | None
    menu_id: int | None
    targets: Sequence[int]
    kinds: str


class Recorder:
    def __init__(self, frontier: Frontier, scope: Scope, settings: Settings, traps: Traps) -> None:
        self._frontier = frontier
        self._scope = scope
        self._judge = Judge(scope, settings)
        self._traps = traps
        self._max_pages = settings.crawl.max_pages
        self._orphans_left = settings.crawl.max_orphans
        self._admitted_menus: set[tuple[int | None, int]] = set()
        # For an ordinary page and a nofollow one: the kinds followed, and how far each kind takes its target.
        self._followed = [LinkKind.followed(nofollow, settings.crawl.follow_nofollow) for nofollow in (False, True)]
        self._levels = [
            {k: SETTLED if k in followed else CHECKED if k in LinkKind.RESOURCES else NOTED for k in KIND_NAMES}
            for followed in self._followed
        ]

    async def seed(self, seeds: Sequence[Seed]) -> None:
        for start in range(0, len(seeds), 5_000):
            some = seeds[start : start + 5_000]
            ids = await self._frontier.ids_of([seed.url for seed in some])
            for url_id, (url, depth, via_id, decided) in zip(ids, some, strict=True):
                if self._frontier.seen[url_id] < SETTLED:
                    decision = decided or self._scope.decide(url, LinkKind.LINK, True, depth, 0)
                    self._admit(url_id, decision, depth, 0, via_id)
            await self._frontier.commit()

    async def record(self, results: list[Result]) -> list[Visit]:
        """Store the results and their new links in one transaction."""
        frontier = self._frontier
        fresh = [result.parsed for result in results if isinstance(result.parsed, Parsed) and _has_changed(result)]
        menus = {parsed.menu.digest: parsed.menu for parsed in fresh if parsed.menu}
        menu_ids = await frontier.menu_ids(menus)
        new_menus = [menu for digest, menu in menus.items() if digest not in menu_ids]
        redirects = [self._judge.redirect_target(result) for result in results]
        # One look-up serves the whole batch, and its ids are then taken in the order in which they were asked for.
        linked = [url for url in redirects if url]
        for unstored in filter(None, chain(new_menus, (parsed.links for parsed in fresh))):
            linked += unstored.urls
        ids = iter(await frontier.ids_of(linked))
        redirect_ids = [next(ids) if url else None for url in redirects]
        menu_links = {}
        for menu in new_menus:
            menu_id, targets = self._add_links(menu, ids, menu.digest)
            menu_links[menu_id] = (targets, menu.kinds)

        pages = [self._page(result, ids, menu_ids, to) for result, to in zip(results, redirect_ids, strict=True)]
        unadmitted = {p.menu_id for p in pages if p.menu_id and _menu_key(p) not in self._admitted_menus}
        menu_links |= await frontier.linksets(unadmitted - menu_links.keys())
        news = [self._new_links(page, menu_links) for page in pages]
        urls = await frontier.urls_of({target for links in news for target, _ in links})
        for page, links in zip(pages, news, strict=True):
            self._admit_links(page, links, urls)
        await frontier.commit()
        return [page.visit for page in pages]

    def _add_links(self, links: Links, ids: Iterator[int], digest: int | None = None) -> tuple[int, list[int]]:
        targets = list(islice(ids, len(links.urls)))
        return self._frontier.add_linkset(digest, targets, links.kinds, links.anchors, links.extras), targets

    def _page(self, result: Result, ids: Iterator[int], menu_ids: dict[int, int], redirect_id: int | None) -> _Page:
        task, before = result.task, result.task.previous
        facts = result.parsed.facts if isinstance(result.parsed, Parsed) else None
        facts_id, menu_id, targets, kinds = None, None, list[int](), ""
        if before:
            facts_id, menu_id, targets, kinds = before.visit.facts_id, before.menu_id, before.targets, before.kinds
        if isinstance(result.parsed, Parsed) and _has_changed(result):
            facts, links, menu = result.parsed
            menu_id, kinds = menu_ids[menu.digest] if menu else None, links.kinds if links else ""
            links_id, targets = self._add_links(links, ids) if links else (None, [])
            facts_id = self._frontier.add_facts(facts, menu_id, links_id)
        visit = self._judge.visit(result, facts, facts_id, redirect_id)
        # A resource that a link has since made a page is recorded as that.
        if task.lane is not Lane.CHECK or task.role != Role.RESOURCE or result.answer:
            self._frontier.add_visit(visit)
        self._frontier.finish(task)
        if visit.redirect_id:
            kind = LinkKind.LINK if task.role != Role.RESOURCE else LinkKind.IMAGE
            return _Page(task, visit, None, None, [visit.redirect_id], kind)
        if visit.facts_id is None:
            return _Page(task, visit, None, None, [], "")
        known = facts or (before.facts if before else None)
        text_hash = hash((known.title, known.text_hash)) if known and not visit.reason else None
        return _Page(task, visit, text_hash, menu_id, targets, kinds)

    def _new_links(self, page: _Page, menu_links: dict[int, tuple[list[int], str]]) -> list[tuple[int, str]]:
        links: Iterable[tuple[int, str]] = zip(page.targets, page.kinds, strict=True)
        if page.menu_id and _menu_key(page) not in self._admitted_menus:
            links = chain(zip(*menu_links[page.menu_id], strict=True), links)
            self._admitted_menus.add(_menu_key(page))
        seen, levels = self._frontier.seen, self._levels[bool(page.visit.flags & Flag.NOFOLLOW)]
        if isinstance(links, zip) and min(map(seen.__getitem__, page.targets), default=SETTLED) == SETTLED:
            return []
        return [link for link in links if seen[link[0]] < levels[link[1]]]

    def _admit_links(self, page: _Page, links: list[tuple[int, str]], urls: dict[int, str]) -> None:
        task, seen = page.task, self._frontier.seen
        if not links and "?" not in task.url:
            return
        is_nofollow = bool(page.visit.flags & Flag.NOFOLLOW)
        hops = task.hops + 1 if page.visit.redirect_id else 0
        # Neither a redirect nor a script is a click of its own.
        depth = task.depth if task.depth is None or hops or task.role != Role.PAGE else task.depth + 1
        decided = [
            (target, kind, self._scope.decide(urls[target], kind, kind in self._followed[is_nofollow], depth, hops))
            for target, kind in links
            if seen[target] < self._levels[is_nofollow][kind]
        ]
        new_pages = (
            urls[target] for target, _, decision in decided if decision.role is Role.PAGE and decision.lane is not None
        )
        found_new_path = "?" in task.url and any(map(self._traps.is_new_path, new_pages))
        was_fruitful = task.role != Role.PAGE or self._traps.observe(task.url, page.text_hash, found_new_path)
        for target, kind, decision in decided:
            if seen[target] >= self._levels[is_nofollow][kind]:
                continue  # the page links it twice
            if decision.role is Role.PAGE and decision.reason in (None, Reason.URL_TOO_LONG) and "?" in urls[target]:
                is_echo = self._traps.is_echo(task.url, urls[target], page.text_hash is not None)
                if is_echo or (not was_fruitful and self._traps.refuses(urls[target])):
                    decision = Decision(Role.PAGE, reason=Reason.TRAP)
                    self._admitted_menus.discard(_menu_key(page))  # a better page may yet vouch for its menu
            self._admit(target, decision, depth, hops, task.url_id)
        if len(self._admitted_menus) > 50_000:
            self._admitted_menus.clear()

    def _admit(self, url_id: int, decision: Decision, depth: int | None, hops: int, via_id: int | None) -> None:
        frontier = self._frontier
        role, lane, reason, note = decision
        if role is Role.PAGE and lane is not None:
            self._orphans_left -= depth is None
            if frontier.pages >= self._max_pages or (depth is None and self._orphans_left < 0):
                lane, reason = None, Reason.LIMIT
        if lane is not None:
            frontier.queue(lane, url_id, role.value, depth, hops, via_id)
            frontier.seen[url_id] = CHECKED if lane is Lane.CHECK and role is Role.RESOURCE else SETTLED
            return
        level = NOTED if reason in UNFOLLOWED else CHECKED if reason in PROVISIONAL else SETTLED
        if level > frontier.seen[url_id]:
            frontier.seen[url_id] = level
            frontier.add_visit(Visit(url_id, role.value, depth, via_id, reason, note))


def _has_changed(result: Result) -> bool:
    before = result.task.previous
    return not (before and isinstance(result.parsed, Parsed) and before.facts.digest == result.parsed.facts.digest)


def _menu_key(page: _Page) -> tuple[int | None, int]:
    return page.menu_id, page.visit.flags & Flag.NOFOLLOW
