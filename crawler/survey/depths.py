"""Give each page its fewest clicks from a start URL. Retries and slow pages put a crawl out of that order."""

from array import array
from collections.abc import Iterable, Sequence

from crawler.core.records import Flag, LinkKind
from crawler.store import link_graph
from crawler.store.db import Store
from crawler.store.link_graph import UNREACHED, Outgoing
from crawler.store.runs import Crawl


def settle_depths(db: Store, crawl: Crawl, starts: Iterable[str], follow_nofollow: bool) -> None:
    walk = _Walk(db, crawl.id, follow_nofollow)
    walk.spread_from(link_graph.ids_of(db, starts))
    link_graph.correct_depths(db, crawl.id, walk.depths, walk.via_ids)


class _Walk:
    """Breadth first. Arrays by URL id keep a million pages in a few megabytes."""

    def __init__(self, db: Store, crawl_id: int, follow_nofollow: bool) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._followed_kinds = {nofollow: LinkKind.followed(nofollow, follow_nofollow) for nofollow in (False, True)}
        self._walked_menus: set[tuple[int, bool]] = set()
        size = link_graph.highest_url_id(db) + 1
        self.depths = array("i", [UNREACHED]) * size
        self.via_ids = array("I", [0]) * size

    def spread_from(self, start_ids: Sequence[int]) -> None:
        for url_id in start_ids:
            self.depths[url_id] = 0
        level = array("I", start_ids)
        depth = 0
        while level:
            level = self._walk_level(level, depth)
            depth += 1

    def _walk_level(self, level: "array[int]", depth: int) -> "array[int]":
        """Follow the links of every URL at this depth, and return those that are one click deeper."""
        deeper = array("I")
        while level:
            no_deeper = array("I")  # reached by a redirect or a script, which is no click
            for source in link_graph.outgoing(self._db, self._crawl_id, level):
                if self.depths[source.url_id] != depth:
                    continue  # a redirect has since shown it to be nearer
                if source.is_page and not source.redirect_id:
                    deeper.extend(self._reach_from(source, depth + 1))
                else:
                    no_deeper.extend(self._reach_from(source, depth))
            level = no_deeper
        return deeper

    def _reach_from(self, source: Outgoing, depth: int) -> list[int]:
        """Give this depth to the targets that had no way as short, and return them."""
        if source.flags & Flag.UNSTEADY:
            return []
        is_nofollow = bool(source.flags & Flag.NOFOLLOW)
        targets, kinds = source.targets, source.kinds
        if source.redirect_id:
            targets, kinds = [source.redirect_id], LinkKind.LINK
        if source.menu_id and (source.menu_id, is_nofollow) not in self._walked_menus:
            self._walked_menus.add((source.menu_id, is_nofollow))
            menu = link_graph.link_set(self._db, source.menu_id)
            targets, kinds = targets + menu.targets, kinds + menu.kinds
        depths = self.depths
        followed_kinds = self._followed_kinds[is_nofollow]
        reached = []
        for target, kind in zip(targets, kinds, strict=True):
            if not 0 <= depths[target] <= depth and kind in followed_kinds:
                depths[target] = depth
                self.via_ids[target] = source.url_id
                reached.append(target)
        return reached
