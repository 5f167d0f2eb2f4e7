"""A crawl's links: set by set for the audit, and one by one for an export."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, starmap
from operator import attrgetter
from typing import NamedTuple

from crawler.core.records import KIND_NAMES, from_json
from crawler.store.db import Store, tuples


@dataclass(slots=True)
class StoredLinks:
    """The links of a menu, or a page's other links. They stay packed until asked for, as most are never looked at."""

    kinds: str  # one records.LinkKind letter for each link
    _targets_json: str
    _anchors_json: str
    _extras_json: str | None

    def target_ids(self) -> list[int]:
        ids: list[int] = from_json(self._targets_json)
        return ids

    def all_have_text_and_no_extra(self) -> bool:
        """It errs toward False, for a text that ends in a quotation mark."""
        return not self._extras_json and '""' not in self._anchors_json

    def anchors(self) -> list[str]:
        texts: list[str] = from_json(self._anchors_json)
        return texts

    def extras(self) -> list[str]:
        """As in records.Link."""
        return from_json(self._extras_json) if self._extras_json else [""] * len(self.kinds)


@dataclass(slots=True)
class StoredPageLinks(StoredLinks):
    url_id: int
    flags: int
    menu_id: int | None


class MenuUsers(NamedTuple):
    menu: StoredLinks
    pages: Iterable[StoredPageLinks]  # to be read before the next menu is asked for


class LinkRow(NamedTuple):
    source: str
    target: str
    kind: str  # in words
    anchor: str
    status: int | None  # of the target


_NO_LINKS = StoredLinks("", "[]", "[]", None)


def by_menu(db: Store, crawl_id: int) -> Iterator[MenuUsers]:
    """Every page that has facts, with those that share a menu together."""
    # `LIMIT -1` keeps the inner query apart, so that only ids are sorted and not the links too.
    rows = tuples(
        db,
        """SELECT coalesce(l.kinds, ''), coalesce(l.targets, '[]'), coalesce(l.anchors, '[]'), l.extras,
                  p.url_id, p.flags, p.menu_id
           FROM (SELECT menu_id, url_id, flags, links_id FROM visits v CROSS JOIN facts f ON f.id = v.facts_id
                 WHERE crawl_id = ? ORDER BY menu_id, url_id LIMIT -1) p
           LEFT JOIN linksets l ON l.id = p.links_id""",
        [crawl_id],
    )
    for menu_id, pages in groupby(starmap(StoredPageLinks, rows), attrgetter("menu_id")):
        yield MenuUsers(_link_set(db, menu_id), pages)


def _link_set(db: Store, set_id: int | None) -> StoredLinks:
    row = db.execute("SELECT kinds, targets, anchors, extras FROM linksets WHERE id = ?", [set_id]).fetchone()
    return StoredLinks(*row) if row else _NO_LINKS


def links_of(db: Store, crawl_id: int) -> Iterator[LinkRow]:
    """Every link, in order of its source's URL."""

    @lru_cache(maxsize=16)  # a menu comes back with every page
    def unpacked(set_id: int) -> list[tuple[str, str, str, int | None]]:
        links = _link_set(db, set_id)
        anchors = links.anchors()
        targets = tuples(
            db,
            """SELECT j.key, url, status FROM json_each(?) j CROSS JOIN urls u ON u.id = j.value
               LEFT JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id""",
            (links._targets_json, crawl_id),
        )
        return [(url, KIND_NAMES[links.kinds[place]], anchors[place], status) for place, url, status in targets]

    sql = """SELECT url, menu_id, links_id FROM urls u CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id
             JOIN facts f ON f.id = v.facts_id ORDER BY url"""
    for source, menu_id, links_id in tuples(db, sql, [crawl_id]):
        for set_id in (menu_id, links_id):
            if set_id:
                for target, kind, anchor, status in unpacked(set_id):
                    yield LinkRow(source, target, kind, anchor, status)
