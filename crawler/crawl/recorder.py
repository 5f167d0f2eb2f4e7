"""Turn a batch of results into rows, and the links in them into new work."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.config import Settings
from crawler.core.records import KIND_NAMES, Facts, Flag, Lane, LinkKind, Reason, Role, Trait, Visit
from crawler.crawl.copies import Copies, base_of
from crawler.crawl.extract.linksets import Links
from crawler.crawl.extract.records import Parsed
from crawler.crawl.fetch import Result
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.sampling import foreseen_reason
from crawler.crawl.scope import Decision
from crawler.crawl.traps import Fetched, Traps, leads_to_new_content
from crawler.crawl.verdict import Judge
from crawler.store.frontier import CHECKED, NOTED, SETTLED, Frontier, level_of
from crawler.store.link_graph import LinkTargets
from crawler.store.tasks import Task

_SEEDS_AT_ONCE = 5_000
_MAX_ADMITTED_MENUS = 50_000

_PLAIN_LINKS = LinkKind.LINK + LinkKind.PAGINATION

_Link = tuple[int, str]  # the target's id, and the kind
_Decided = tuple[int, str, Decision]


class Seed(NamedTuple):
    url: str
    depth: int | None = 0
    via_id: int | None = None
    decision: Decision | None = None  # if it is already made


class _Page(NamedTuple):
    """A recorded result whose links are still to be admitted."""

    task: Task
    visit: Visit
    targets: Sequence[int] = ()
    kinds: str = ""
    menu_id: int | None = None
    facts: Facts | None = None


class _LinkPolicy(NamedTuple):
    """For the links of an ordinary page, or for those of a nofollow one."""

    followed_kinds: str
    levels: dict[str, int]  # how far each kind of link takes its target


def _link_policy(page_is_nofollow: bool, follow_nofollow: bool) -> _LinkPolicy:
    followed_kinds = LinkKind.followed(page_is_nofollow, follow_nofollow)
    levels = dict.fromkeys(KIND_NAMES, NOTED)
    levels.update(dict.fromkeys(LinkKind.RESOURCES, CHECKED))
    levels.update(dict.fromkeys(followed_kinds, SETTLED))
    return _LinkPolicy(followed_kinds, levels)


class Recorder:
    def __init__(self, frontier: Frontier, plan: CrawlPlan, settings: Settings, traps: Traps) -> None:
        self._frontier = frontier
        self._scope = plan.scope
        self._judge = Judge(plan.scope, settings, plan.stand_ins)
        self._sampler = plan.sampler
        self._budget = plan.budget
        self._traps = traps
        self._copies = Copies()
        self._max_pages = settings.crawl.max_pages
        self._orphans_left = settings.crawl.max_orphans + plan.more_orphans
        self._admitted_menus: set[tuple[int | None, int]] = set()
        self._ordinary_policy = _link_policy(False, settings.crawl.follow_nofollow)
        self._nofollow_policy = _link_policy(True, settings.crawl.follow_nofollow)

    async def seed(self, seeds: Sequence[Seed]) -> None:
        for start in range(0, len(seeds), _SEEDS_AT_ONCE):
            some = seeds[start : start + _SEEDS_AT_ONCE]
            ids = await self._frontier.ids_of([seed.url for seed in some])
            for url_id, seed in zip(ids, some, strict=True):
                if self._frontier.seen[url_id] < SETTLED:
                    decision = seed.decision or self._scope.decide(
                        seed.url, LinkKind.LINK, is_followed=True, depth=seed.depth, hops=0
                    )
                    self._admit(url_id, decision, seed.depth, hops=0, via_id=seed.via_id)
            await self._frontier.commit()

    async def record(self, results: list[Result]) -> list[Visit]:
        """Store the results and their new links in one transaction."""
        for result in results:
            self._unmask(result)
        pages, menus = await self._store(results)
        unadmitted = {page.menu_id for page in pages if page.menu_id and _menu_key(page) not in self._admitted_menus}
        menus |= await self._frontier.linksets(unadmitted - menus.keys())
        new_links = [self._new_links(page, menus) for page in pages]
        urls = await self._frontier.urls_of({target for links in new_links for target, _ in links})
        for page, links in zip(pages, new_links, strict=True):
            self._admit_links(page, links, urls)
        await self._frontier.commit()
        return [page.visit for page in pages]

    def why_skipped(self, task: Task) -> Reason | None:
        """For a task whose turn has come."""
        if reason := self._why_unwanted(task):
            return reason
        if not self._budget or self._budget.allows(task):
            return None
        if before := task.previous:
            self._sampler.expect(task.url, foreseen_reason(task.url, before.visit, before.facts))
        return Reason.OVER_BUDGET

    def _why_unwanted(self, task: Task) -> Reason | None:
        """By what its like have shown since it was queued."""
        if self._sampler.skips(task):
            return Reason.SAMPLED_OUT
        if task.role != Role.PAGE or not task.depth or task.url_id in self._sampler.wanted_ids:
            return None
        before = task.previous
        was_listed = before is not None and before.visit.reason is None and before.visit.left_out is None
        return Reason.TRAP if not was_listed and self._traps.refuses(task.url) else None

    def _unmask(self, result: Result) -> None:
        """The links of a page that only stands in for the one asked for lead nowhere that counts."""
        if not isinstance(result.parsed, Parsed):
            return
        facts = result.parsed.facts
        result.stand_in = self._judge.stand_in(result.task, facts)
        if result.stand_in:
            # The digest covers the links, so these facts must not pass for those that have them.
            result.parsed = Parsed(facts._replace(digest=~facts.digest))

    async def _store(self, results: list[Result]) -> tuple[list[_Page], dict[int, LinkTargets]]:
        """Add the results to the batch. Also return the menus that are new, by id."""
        changed = [parsed for parsed in map(_changed_body, results) if parsed]
        menus = {parsed.menu.digest: parsed.menu for parsed in changed if parsed.menu}
        menu_ids = await self._frontier.menu_ids(menus)
        new_menus = [menu for digest, menu in menus.items() if digest not in menu_ids]
        redirects = [self._judge.redirect_target(result) for result in results]

        # One look-up serves the whole batch, and its ids are then taken in the order in which they were asked for.
        linked = [url for url in redirects if url]
        for menu in new_menus:
            linked += menu.urls
        for parsed in changed:
            if parsed.links:
                linked += parsed.links.urls
        ids = iter(await self._frontier.ids_of(linked))

        redirect_ids = [next(ids) if url else None for url in redirects]
        stored_menus = {}
        for menu in new_menus:
            menu_id, targets = self._add_links(menu, ids, menu.digest)
            stored_menus[menu_id] = LinkTargets(targets, menu.kinds)
        pages = [
            self._add_result(result, ids, menu_ids, redirect_id)
            for result, redirect_id in zip(results, redirect_ids, strict=True)
        ]
        return pages, stored_menus

    def _add_links(self, links: Links, ids: Iterator[int], digest: int | None = None) -> tuple[int, list[int]]:
        """The link set's id, and its targets."""
        targets = list(islice(ids, len(links.urls)))
        set_id = self._frontier.add_linkset(digest, targets, links.kinds, links.anchors, links.extras)
        return set_id, targets

    def _add_result(
        self, result: Result, ids: Iterator[int], menu_ids: dict[int, int], redirect_id: int | None
    ) -> _Page:
        task = result.task
        before = task.previous
        facts_id = menu_id = links_id = None
        targets: Sequence[int] = ()
        kinds = ""
        if changed := _changed_body(result):
            if changed.menu:
                menu_id = menu_ids[changed.menu.digest]
            if changed.links:
                links_id, targets = self._add_links(changed.links, ids)
                kinds = changed.links.kinds
            facts_id = self._frontier.add_facts(changed.facts, menu_id, links_id)
            self._frontier.name_slots(changed.slot_names or {})
        if before and (not changed or result.stand_in is Reason.ERROR_PAGE):
            facts_id = facts_id or before.visit.facts_id
            menu_id, targets, kinds = before.menu_id, before.targets, before.kinds

        facts = result.parsed.facts if isinstance(result.parsed, Parsed) else None
        visit = self._judge.visit(result, facts, facts_id, redirect_id)
        # A resource that a link has since made a page is recorded as that.
        is_unasked = not result.answer and not result.skipped_as
        is_superseded = is_unasked and task.lane is Lane.CHECK and task.role == Role.RESOURCE
        if not is_superseded:
            self._frontier.add_visit(visit)
        self._frontier.finish(task)

        if visit.redirect_id:
            resource_kind = LinkKind.STYLE if task.lane is Lane.BODY else LinkKind.IMAGE  # what was to be read still is
            kind = resource_kind if task.role == Role.RESOURCE else LinkKind.LINK
            return _Page(task, visit, [visit.redirect_id], kind)
        if visit.facts_id is None:
            return _Page(task, visit)
        if not facts and before:
            facts = before.facts
        return _Page(task, visit, targets, kinds, menu_id, facts)

    def _policy(self, page: _Page) -> _LinkPolicy:
        return self._nofollow_policy if page.visit.flags & Flag.NOFOLLOW else self._ordinary_policy

    def _new_links(self, page: _Page, menus: dict[int, LinkTargets]) -> list[_Link]:
        """The links that would take their targets further than they have come. A menu's count only once."""
        seen = self._frontier.seen
        targets, kinds = page.targets, page.kinds
        if page.menu_id and _menu_key(page) not in self._admitted_menus:
            self._admitted_menus.add(_menu_key(page))
            menu = menus[page.menu_id]
            targets, kinds = [*menu.targets, *targets], menu.kinds + kinds
        # Most pages link nothing new, and this sees that without a loop in Python.
        if min(map(seen.__getitem__, targets), default=SETTLED) == SETTLED:
            return []
        levels = self._policy(page).levels
        return [(target, kind) for target, kind in zip(targets, kinds, strict=True) if seen[target] < levels[kind]]

    def _admit_links(self, page: _Page, links: list[_Link], urls: dict[int, str]) -> None:
        task = page.task
        facts = page.facts
        has_query = "?" in task.url
        may_be_a_variant = has_query or (facts is not None and bool(facts.canonical or facts.traits & Trait.TEASERS))
        if (not links and not may_be_a_variant) or page.visit.status is None:
            return
        seen = self._frontier.seen
        followed_kinds, levels = self._policy(page)
        is_sheet = page.visit.content_type == "text/css"  # a chain of @import must end, as one of redirects does
        hops = task.hops + 1 if page.visit.redirect_id or is_sheet else 0
        depth = task.depth
        is_click = task.role == Role.PAGE and not page.visit.redirect_id  # a redirect is none, and nor is a script
        if is_click and depth is not None:
            depth += 1
            if self._scope.is_near_depth_limit(depth):
                self._allow_depth(task.url, depth, [urls[target] for target, kind in links if kind in _PLAIN_LINKS])
        decided = [
            (target, kind, self._scope.decide(urls[target], kind, kind in followed_kinds, depth, hops))
            for target, kind in links
            if seen[target] < levels[kind]  # an earlier page of the batch may have admitted it
        ]

        if page.visit.flags & Flag.UNSTEADY:  # it was carried over, and is known to lead to a random page
            refusal = Decision(Role.PAGE, reason=Reason.RANDOM_TARGET)
            decided = [(target, kind, refusal) for target, kind, _ in decided]
        if decided and facts and task.role == Role.PAGE:
            decided = self._without_copies(page, facts, decided, urls)

        would_be_listed = False
        if may_be_a_variant and task.role == Role.PAGE:
            new_pages = [urls[target] for target, _, decision in decided if _fetches_page(decision)]
            self._sampler.observe(task.url, page.visit, facts, new_pages)
            fetched = Fetched(task.url, facts, foreseen_reason(task.url, page.visit, facts), new_pages)
            would_be_listed = self._traps.observe(fetched)

        for target, kind, decision in decided:
            if seen[target] >= levels[kind]:
                continue  # the page links it twice
            if has_query and self._is_echo(task.url, urls[target], decision, would_be_listed):
                decision = Decision(Role.PAGE, reason=Reason.TRAP)
                self._admitted_menus.discard(_menu_key(page))  # a better page may yet vouch for its menu
            self._admit(target, decision, depth, hops, task.url_id)
        if len(self._admitted_menus) > _MAX_ADMITTED_MENUS:
            self._admitted_menus.clear()

    def _without_copies(
        self, page: _Page, facts: Facts, decided: list[_Decided], urls: dict[int, str]
    ) -> list[_Decided]:
        """If the page only repeats one above it, leave it out, and the pages that it links below itself."""
        original = self._copies.original_of(page.task, facts, (urls[target] for target, _, _ in decided))
        if not original:
            return decided
        if page.visit.reason is None and not facts.traits & Trait.SHELL:  # all of an app's pages have one shell
            self._frontier.add_visit(page.visit._replace(reason=Reason.REPEATED_SEGMENT, note=original))
        folder = base_of(page.task.url)
        refusal = Decision(Role.PAGE, reason=Reason.REPEATED_SEGMENT)
        return [
            (target, kind, refusal if _fetches_page(decision) and urls[target].startswith(folder) else decision)
            for target, kind, decision in decided
        ]

    def _allow_depth(self, url: str, depth: int, new_urls: list[str]) -> None:
        if leads_to_new_content(url, list(filter(self._scope.site.contains, new_urls))):
            self._scope.allow_beyond(depth)

    def _is_echo(self, page_url: str, url: str, decision: Decision, would_be_listed: bool) -> bool:
        if decision.role is not Role.PAGE or decision.reason not in (None, Reason.URL_TOO_LONG):
            return False
        return self._traps.is_echo(page_url, url, would_be_listed)

    def _admit(self, url_id: int, decision: Decision, depth: int | None, hops: int, via_id: int | None) -> None:
        """Queue a URL, or record why it is passed over."""
        frontier = self._frontier
        if _fetches_page(decision) and not self._spend_budget(is_orphan=depth is None):
            decision = Decision(Role.PAGE, reason=Reason.LIMIT)
        role, lane, reason, note = decision
        if lane is not None:
            frontier.queue(lane, url_id, role.value, depth, hops, via_id)
            may_become_a_page = lane is Lane.CHECK and role is Role.RESOURCE
            frontier.seen[url_id] = CHECKED if may_become_a_page else SETTLED
            return
        level = level_of(reason)
        if level > frontier.seen[url_id]:
            frontier.seen[url_id] = level
            frontier.add_visit(Visit(url_id, role.value, depth, via_id, reason=reason, note=note))

    def _spend_budget(self, is_orphan: bool) -> bool:
        """Whether crawl.max_pages and crawl.max_orphans leave room for one more page."""
        if is_orphan:
            if not self._orphans_left:
                return False
            self._orphans_left -= 1
        return self._frontier.pages < self._max_pages


def _fetches_page(decision: Decision) -> bool:
    return decision.role is Role.PAGE and decision.lane is not None


def _changed_body(result: Result) -> Parsed | None:
    """What was read from the result's body, unless the store has the same from the page's last visit."""
    parsed = result.parsed
    if not isinstance(parsed, Parsed):
        return None
    before = result.task.previous
    return None if before and before.facts.digest == parsed.facts.digest else parsed


def _menu_key(page: _Page) -> tuple[int | None, int]:
    return page.menu_id, page.visit.flags & Flag.NOFOLLOW
