"""The shape of a site, for the HTML report: its pages as compact rows, and the counts that its charts show."""

import zlib
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from heapq import heappush, heappushpop

from crawler.audit.job import Audit
from crawler.core.records import to_json
from crawler.store.db import tuples

MAX_TABLE_ROWS = 100_000
MAX_TABLE_BYTES = 7_000_000  # packed; base64 adds a third
TIME_STEPS = (50, 100, 250, 500, 1_000, 2_500)  # milliseconds
MAX_DEPTH_SHOWN = 10
_MAX_FOLDERS = 5_000
_FOLDER_LEVELS = 3
_TOP_RANKED = 10


@dataclass(slots=True)
class FolderCount:
    path: str
    pages: int = 0
    listed: int = 0
    children: dict[str, "FolderCount"] = field(default_factory=dict)


class Overview:
    def __init__(self, audit: Audit, rule_numbers: dict[str, int]) -> None:
        self.statuses: Counter[int | None] = Counter()
        self.depths: Counter[int] = Counter()
        self.times: Counter[int] = Counter()  # by place in TIME_STEPS
        self.reasons: Counter[str] = Counter()
        self.root = FolderCount("/")
        self.ranked: list[tuple[int, int, str]] = []  # rank, inlinks, path
        self.table = bytearray()  # JSON rows, gzipped
        self.table_rows = 0
        self._folders: dict[str, list[FolderCount]] = {}
        self._read(audit, rule_numbers)
        self.ranked.sort(reverse=True)

    def _read(self, audit: Audit, rule_numbers: dict[str, int]) -> None:
        graph, skip = audit.site.graph, len(audit.site.urls.origin)
        inlinks, ranks = graph.inlinks.data, graph.rank.data
        packer, waiting = zlib.compressobj(3, wbits=31), list[object]()
        self.table += packer.compress(b"[null")
        masks: dict[str | None, list[int]] = {None: []}
        rows = tuples(
            audit.db,
            """SELECT u.id, url, status, substr(title, 1, 150), depth, size, millis, words, left_out,
                      (SELECT group_concat(rule) FROM found WHERE url_id = u.id)
               FROM visits v CROSS JOIN urls u ON u.id = v.url_id LEFT JOIN facts f ON f.id = facts_id AND status = 200
               WHERE crawl_id = ? AND role = 'page'""",
            [audit.crawl.id],
        )
        for url_id, url, status, title, depth, size, millis, words, reason, rules in rows:
            path, links, rank = url[skip:], inlinks[url_id], ranks[url_id]
            self.statuses[status] += 1
            if status:
                self.times[bisect_left(TIME_STEPS, millis)] += 1
                self._count_in_folders(path, reason is None)
            if reason:
                self.reasons[reason] += 1
            else:
                if depth is not None:
                    self.depths[min(depth, MAX_DEPTH_SHOWN)] += 1
                (heappush if len(self.ranked) < _TOP_RANKED else heappushpop)(self.ranked, (rank, links, path))
            if self.table_rows < MAX_TABLE_ROWS and len(self.table) < MAX_TABLE_BYTES:
                if (numbers := masks.get(rules)) is None:
                    numbers = masks[rules] = sorted({rule_numbers[name] for name in rules.split(",")})
                waiting.append((path, status, title, depth, size, millis, words, links, rank, reason, numbers))
                self.table_rows += 1
                if len(waiting) == 500:
                    self.table += packer.compress(f",{to_json(waiting)[1:-1]}".encode())
                    waiting.clear()
        self.table += packer.compress(f"{',' * bool(waiting)}{to_json(waiting)[1:]}".encode()) + packer.flush()

    def _count_in_folders(self, path: str, is_listed: bool) -> None:
        name = path[: path.partition("?")[0].rfind("/") + 1]
        if (folders := self._folders.get(name)) is None:
            folders, is_full = [self.root], len(self._folders) >= _MAX_FOLDERS
            for segment in name.split("/")[1:-1][:_FOLDER_LEVELS]:
                parent = folders[-1]
                if (
                    segment not in parent.children
                    and is_full
                    and (len(folders) > 1 or len(parent.children) > _MAX_FOLDERS)
                ):
                    break
                folders.append(parent.children.setdefault(segment, FolderCount(f"{parent.path}{segment}/")))
            if not is_full:
                self._folders[name] = folders
        for folder in folders:
            folder.pages += 1
            folder.listed += is_listed
