"""Runs of links that repeat from page to page are stored once, whatever markup they stand in.

A long list is cut into pieces, and its row names those. Readers get it back whole and in order, from the view
`linksets` or through `blocks_sql`, so where it was cut changes no result.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple
from zlib import crc32

from crawler.core.blocks import BLOCK_BYTES, ENTRY_BYTES
from crawler.core.records import Detail, Facts, digest64, from_json, to_json
from crawler.store.db import Store

_FEWEST_TO_CUT = 48  # a shorter list has too little to share
_PIECE_LENGTH = 16  # on average
_REPEATED_RUN = re.compile(b"\1{15,}")
_MAX_REMEMBERED = 100_000


class LinkColumns(NamedTuple):
    """Of a row of `link_rows`."""

    targets: str
    kinds: str
    anchors: str
    extras: str | None
    pieces: str | None = None


def blocks_sql(facts: str, column: Literal["blocks", "entries"] = "blocks") -> str:
    """An SQL expression for the blocks of a row of `facts`, or for the entries among them."""
    stored = f"{facts}.{column}"
    return f"""iif(typeof({stored}) = 'text', (
        SELECT from_hex(group_concat(hex(piece.blocks), ''))
        FROM json_each({stored}) named CROSS JOIN block_pieces piece ON piece.id = named.value), {stored})"""


def have_id(db: Store, piece_ids: list[int], wanted: int) -> bool:
    """Whether a page's `id_pieces` hold one of its ids."""
    sql = "SELECT 1 FROM json_each(?) named CROSS JOIN block_pieces p ON p.id = named.value WHERE instr(blocks, ?)"
    return db.execute(sql, (to_json(piece_ids), _between_commas([wanted]))).fetchone() is not None


def _between_commas(ids: list[int]) -> bytes:
    return f",{to_json(ids)[1:-1]},".encode()


def _round_places(numbers: Sequence[int], places: range) -> list[int]:
    return [place for place in places if numbers[place] % _PIECE_LENGTH == 0]


class _Pieces:
    """One table's pieces, for one crawl."""

    def __init__(self, last_id: int) -> None:
        self._last_id = last_id
        self._ids: dict[int, int] = {}  # by digest
        self._neighbours: set[int] = set()  # a hash of each two items that stood side by side
        self._new_rows: list[tuple[object, ...]] = []

    def take_new_rows(self) -> list[tuple[object, ...]]:
        rows, self._new_rows = self._new_rows, []
        return rows

    def forget(self) -> None:
        self._ids.clear()
        self._neighbours.clear()

    def _cut(self, items: Iterable[Hashable], numbers: Sequence[int]) -> list[slice]:
        """Nothing, unless an earlier list had a run of these items.

        A run is cut further at the items whose `numbers` are round. If each page lacks another item, as a menu may lack
        the page itself, then the pieces before and after that one are still alike.
        """
        neighbours = list(map(hash, pairwise(items)))
        are_known = bytes(map(self._neighbours.__contains__, neighbours))
        if len(self._neighbours) > _MAX_REMEMBERED:
            self._neighbours.clear()
        self._neighbours.update(neighbours)
        edges: set[int] = set()
        for run in _REPEATED_RUN.finditer(are_known):
            edges.update((run.start(), run.end() + 1))
            edges.update(_round_places(numbers, range(*run.span())))
        if not edges:
            return []
        return [slice(start, end) for start, end in pairwise(sorted({0, *edges, len(numbers)}))]

    def _id_of(self, digest: int, columns: tuple[object, ...]) -> int:
        if digest not in self._ids:
            if len(self._ids) > _MAX_REMEMBERED:
                self._ids.clear()
            self._last_id += 1
            self._ids[digest] = self._last_id
            self._new_rows.append((self._last_id, *columns))
        return self._ids[digest]


class LinkPieces(_Pieces):
    def columns(self, targets: list[int], kinds: str, anchors_json: str, extras_json: str | None) -> LinkColumns:
        if len(targets) >= _FEWEST_TO_CUT:
            anchors = from_json(anchors_json)
            if parts := self._cut(zip(targets, anchors, strict=True), targets):
                extras = from_json(extras_json) if extras_json else []
                ids = [self._add(targets[part], kinds[part], anchors[part], extras[part]) for part in parts]
                return LinkColumns("[]", "", "[]", None, to_json(ids))
        return LinkColumns(to_json(targets), kinds, anchors_json, extras_json)

    def _add(self, targets: list[int], kinds: str, anchors: list[str], extras: list[str]) -> int:
        columns = to_json(targets), kinds, to_json(anchors), to_json(extras) if extras else None
        return self._id_of(digest64(to_json(columns).encode()), columns)


class BlockPieces(_Pieces):
    """A menu also fills a page's facts: with its items' ids and, inside the main content, with blocks and entries."""

    def __init__(self, last_id: int) -> None:
        super().__init__(last_id)
        self._last_pages_ids: set[int] = set()

    def columns(self, facts: Facts) -> tuple[bytes | str | None, bytes | str | None]:
        return self._column(facts.blocks, BLOCK_BYTES), self._column(facts.entries, ENTRY_BYTES)

    def detail(self, detail_json: str) -> str:
        """With the ids that the page before had too moved to pieces, if they are many."""
        if detail_json.count(",") < _FEWEST_TO_CUT:
            return detail_json
        detail: Detail = from_json(detail_json)
        ids = set(detail.get("ids", ()))
        if len(ids) < _FEWEST_TO_CUT:
            return detail_json
        shared = sorted(ids & self._last_pages_ids)
        self._last_pages_ids = ids
        if len(shared) < _FEWEST_TO_CUT:
            return detail_json
        edges = {0, *_round_places(shared, range(len(shared))), len(shared)}
        pieces = [_between_commas(shared[start:end]) for start, end in pairwise(sorted(edges))]
        detail["ids"] = sorted(ids.difference(shared))
        detail["id_pieces"] = [self._id_of(digest64(piece), (piece,)) for piece in pieces]
        return to_json(detail)

    def _column(self, packed: bytes | None, item_bytes: int) -> bytes | str | None:
        if not packed:
            return packed
        items = [packed[start : start + item_bytes] for start in range(0, len(packed), item_bytes)]
        pieces = [b"".join(items[part]) for part in self._cut(items, list(map(crc32, items)))]
        return to_json([self._id_of(digest64(piece), (piece,)) for piece in pieces]) if pieces else packed
