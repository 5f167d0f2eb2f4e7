"""The site's internal links as numbers: how many point to each page, and its link rank.

Edges are spooled to a temporary file and read in chunks, so memory follows the number of pages and not of links.
"""

import os
import tempfile
from array import array
from collections.abc import Collection, Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85
_TOLERANCE = 1e-3
_FEWEST_PAGES_OF_A_TEMPLATE_LINK = 3
_MAX_ROUNDS = 30
_CHUNK_EDGES = 1 << 17

Ints = NDArray[np.uint32]


class Graph:
    """A menu is one node beyond the URL ids, so that its links are held once however many pages have it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.inlinks = np.zeros(size, np.int32)  # distinct pages that link to each URL
        self.outlinks = array("I", [0]) * size  # distinct internal pages that each page links to
        self.link_counts = array("I", [0]) * size  # all links on each page
        self.rank = np.zeros(size, np.uint8)  # 0 to 100, on a logarithmic scale
        self.is_page = bytearray(size)
        self._degree = array("I", [0]) * size
        self._menu_of = array("I", [0]) * size
        self._menus = 0
        self._extra_inlinks = array("i", [0]) * size  # what the edges alone would miscount
        self._edges = _Edges()

    @property
    def pages_of_a_template_link(self) -> int:
        """A link that stands on this many pages is the template's, wherever the markup puts it."""
        pages_with_links = int(np.count_nonzero(np.frombuffer(self.link_counts, np.uint32)))
        return max(pages_with_links // 2 + 1, _FEWEST_PAGES_OF_A_TEMPLATE_LINK)

    def add_menu(self, targets: Collection[int]) -> int:
        self._menus += 1
        self._edges.add(self.size + self._menus, targets)
        return self._menus

    def add_page(self, page: int, own: Collection[int], menu: int, menu_targets: Collection[int]) -> None:
        """`own` holds neither the page itself nor anything in its menu."""
        self._edges.add(page, own)
        self._menu_of[page] = menu
        self._degree[page] = len(own) + len(menu_targets)
        if page in menu_targets:  # a link to itself does not count
            self._extra_inlinks[page] -= 1

    def count_only(self, targets: Collection[int], pages: int = 1) -> None:
        """Links that pass no rank."""
        for target in targets:
            self._extra_inlinks[target] += pages

    def settle(self, redirects: Collection[tuple[int, int]]) -> None:
        """`redirects` pairs each redirecting URL with its final target, which inherits its links."""
        menu_of = np.frombuffer(self._menu_of, np.uint32)
        self.inlinks = self._flow(np.ones(self.size), menu_of).astype(np.int32)
        self.inlinks += np.frombuffer(self._extra_inlinks, np.int32)
        for source, target in redirects:
            self.inlinks[target] += self.inlinks[source]
            self.add_page(source, [target], 0, ())
        is_page = np.frombuffer(self.is_page, np.uint8).astype(bool)
        if is_page.any():
            self._settle_rank(is_page, menu_of)
        self._edges.close()

    def _settle_rank(self, is_page: NDArray[np.bool_], menu_of: Ints) -> None:
        pages = is_page.sum()
        degree = np.maximum(np.frombuffer(self._degree, np.uint32), 1)
        rank = is_page / pages
        for _ in range(_MAX_ROUNDS):  # in place: at a million pages, each array is 8 MB
            flow = self._flow(rank / degree, menu_of)
            flow *= DAMPING
            flow *= is_page
            np.add(flow, (1 - flow.sum()) / pages, out=flow, where=is_page)
            rank -= flow
            moved = np.abs(rank, out=rank).sum()
            rank = flow
            if moved < _TOLERANCE:
                break
        logs = np.log(rank[is_page] / rank[is_page].min())
        self.rank[is_page] = np.rint(100 * logs / logs.max()) if logs.max() > 1e-9 else 100

    def _flow(self, share: NDArray[np.float64], menu_of: Ints) -> NDArray[np.float64]:
        """What each URL receives when every page sends its share along each of its links."""
        sent = np.concatenate([share, np.bincount(menu_of, share, self._menus + 1)])
        del share
        received = np.zeros(self.size)
        for sources, lengths, targets in self._edges.chunks():
            np.add.at(received, targets.astype(np.intp), np.repeat(sent[sources], lengths))
        return received


class _Edges:
    """For each source, how many targets it has and which."""

    def __init__(self) -> None:
        self._spool: IO[bytes] | None = None
        self._spooled: list[tuple[int, int]] = []  # for each chunk, how many sources and how many targets
        self._begin_chunk()

    def add(self, source: int, targets: Collection[int]) -> None:
        self._sources.append(source)
        self._lengths.append(len(targets))
        self._targets.extend(targets)
        if len(self._targets) >= _CHUNK_EDGES:
            self._spool_chunk()

    def chunks(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """The sources, lengths and targets of each."""
        if self._spool:
            self._spool.seek(0)
            for sources, targets in self._spooled:
                data = np.frombuffer(self._spool.read(4 * (2 * sources + targets)), np.uint32)
                yield data[:sources], data[sources : 2 * sources], data[2 * sources :]
        yield np.array(self._sources, np.uint32), np.array(self._lengths, np.uint32), np.array(self._targets, np.uint32)

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    def _begin_chunk(self) -> None:
        self._sources = array("I")
        self._lengths = array("I")
        self._targets = array("I")

    def _spool_chunk(self) -> None:
        if self._spool is None:
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `close`)
        self._spool.seek(0, os.SEEK_END)
        self._spool.writelines([self._sources, self._lengths, self._targets])
        self._spooled.append((len(self._sources), len(self._targets)))
        self._begin_chunk()
