"""The shape of a site, for the HTML report: its pages as compact rows, and the counts that its charts show."""

import zlib
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from heapq import heappush, heapreplace

from crawler.audit.job import Audit
from crawler.core.records import to_json
from crawler.store import report_rows
from crawler.store.report_rows import BriefPage

MAX_TABLE_ROWS = 100_000
MAX_TABLE_BYTES = 7_000_000  # packed; base64 adds a third
TIME_STEPS_MILLIS = (50, 100, 250, 500, 1_000, 2_500)
MAX_DEPTH_SHOWN = 10
_MAX_FOLDERS = 5_000
_FOLDER_LEVELS = 3
_TOP_RANKED = 10
_ROWS_PACKED_AT_ONCE = 500

Ranked = tuple[int, int, str]  # a page's rank, inlinks and path


@dataclass(slots=True)
class FolderCount:
    path: str
    pages: int = 0
    listed: int = 0
    children: dict[str, "FolderCount"] = field(default_factory=dict)


@dataclass(frozen=True)
class Overview:
    statuses: Counter[int | None]
    times: Counter[int]  # of fetched pages, by place in TIME_STEPS_MILLIS
    root: FolderCount  # of fetched pages
    depths: Counter[int]  # of listed pages
    ranked: list[Ranked]  # the highest of the listed pages, from the top
    reasons: Counter[str]  # of the others
    table: bytearray  # JSON rows, gzipped
    table_rows: int


def overview_of(audit: Audit) -> Overview:
    """One pass over the pages. Whether one is listed is the stored decision, and nothing else."""
    statuses: Counter[int | None] = Counter()
    times: Counter[int] = Counter()
    depths: Counter[int] = Counter()
    reasons: Counter[str] = Counter()
    ranked: list[Ranked] = []  # a heap
    folders = _FolderTree()
    table = _PageTable(audit)
    origin_length = len(audit.site.urls.origin)
    inlinks, ranks = audit.site.graph.inlinks.data, audit.site.graph.rank.data

    for page in report_rows.brief_pages(audit.db, audit.crawl.id):
        path = page.url[origin_length:]
        links, rank = inlinks[page.url_id], ranks[page.url_id]
        statuses[page.status] += 1
        if page.status:
            times[bisect_left(TIME_STEPS_MILLIS, page.millis or 0)] += 1
            folders.count(path, page.left_out is None)
        if page.left_out is None:
            if page.depth is not None:
                depths[min(page.depth, MAX_DEPTH_SHOWN)] += 1
            candidate = (rank, links, path)
            if len(ranked) < _TOP_RANKED:
                heappush(ranked, candidate)
            elif candidate > ranked[0]:
                heapreplace(ranked, candidate)
        else:
            reasons[page.left_out] += 1
        if not table.is_full:
            table.add(page, path, links, rank)

    ranked.sort(reverse=True)
    return Overview(statuses, times, folders.root, depths, ranked, reasons, table.finish(), table.rows)


class _PageTable:
    """The rows that report.js reads. Pages must come in order of id, as the audit's findings do."""

    def __init__(self, audit: Audit) -> None:
        self.rows = 0
        self.is_full = False
        self._rule_numbers = {rule.id: number for number, rule in enumerate(audit.rules_found())}
        self._numbers_of_rules: dict[frozenset[str], list[int]] = {}
        self._faulty_urls = audit.rules_by_url()
        self._next_faulty = next(self._faulty_urls, None)
        self._waiting: list[object] = []
        self._packer = zlib.compressobj(3, wbits=31)
        self._packed = bytearray(self._packer.compress(b"[null"))  # so that every row can follow a comma

    def add(self, page: BriefPage, path: str, links: int, rank: int) -> None:
        rules = self._rules_of(page.url_id)
        self._waiting.append(
            (
                path,
                page.status,
                page.title,
                page.depth,
                page.size,
                page.millis,
                page.words,
                links,
                rank,
                page.left_out,
                rules,
            )
        )
        self.rows += 1
        if len(self._waiting) == _ROWS_PACKED_AT_ONCE:
            self._pack_waiting()
        self.is_full = self.rows >= MAX_TABLE_ROWS or len(self._packed) >= MAX_TABLE_BYTES

    def finish(self) -> bytearray:
        if self._waiting:
            self._pack_waiting()
        self._packed += self._packer.compress(b"]") + self._packer.flush()
        return self._packed

    def _pack_waiting(self) -> None:
        without_brackets = to_json(self._waiting)[1:-1]
        self._packed += self._packer.compress(f",{without_brackets}".encode())
        self._waiting.clear()

    def _rules_of(self, url_id: int) -> list[int]:
        """The places, in `Audit.rules_found`, of the rules that a page breaks."""
        faulty = self._next_faulty
        while faulty and faulty.url_id < url_id:
            faulty = next(self._faulty_urls, None)
        self._next_faulty = faulty
        if not faulty or faulty.url_id != url_id:
            return []
        numbers = self._numbers_of_rules.get(faulty.rules)
        if numbers is None:
            numbers = sorted(self._rule_numbers[name] for name in faulty.rules)
            self._numbers_of_rules[faulty.rules] = numbers
        return numbers


class _FolderTree:
    def __init__(self) -> None:
        self.root = FolderCount("/")
        self._lines: dict[str, list[FolderCount]] = {}  # for a folder's path, the folders from the root down to it

    def count(self, path: str, is_listed: bool) -> None:
        without_query = path.partition("?")[0]
        name = path[: without_query.rfind("/") + 1]
        for folder in self._lines.get(name) or self._line_to(name):
            folder.pages += 1
            if is_listed:
                folder.listed += 1

    def _line_to(self, name: str) -> list[FolderCount]:
        """Once there are too many folders, only the root gains any, and only up to a limit of its own."""
        is_full = len(self._lines) >= _MAX_FOLDERS
        line = [self.root]
        segments = name.split("/")[1:-1]
        for segment in segments[:_FOLDER_LEVELS]:
            parent = line[-1]
            if segment not in parent.children:
                if is_full and (parent is not self.root or len(parent.children) > _MAX_FOLDERS):
                    break
                parent.children[segment] = FolderCount(f"{parent.path}{segment}/")
            line.append(parent.children[segment])
        if not is_full:
            self._lines[name] = line
        return line
