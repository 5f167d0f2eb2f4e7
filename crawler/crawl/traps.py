"""Notice endless variants of a page, and name the pattern that ate a crawl's budget."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from crawler.core.urls import MAX_URL_LENGTH, rfc3986, target_of

BARREN_IN_A_ROW = 1_000
_MAX_PATHS = 5_000
_MAX_TEXTS = 200  # remembered for each path
_MAX_PAIR_REPEATS = 3


@dataclass(slots=True)
class _Variants:
    barren: int = 0
    copies: int = 0  # of the barren ones, those that could be listed, but repeat another's text
    texts: dict[int, None] = field(default_factory=dict)

    def add_text(self, text_hash: int) -> bool:
        """Whether it is new."""
        if text_hash in self.texts:
            return False
        self.texts[text_hash] = None
        if len(self.texts) > _MAX_TEXTS:
            del self.texts[next(iter(self.texts))]
        return True


class Traps:
    """Counts, for each path, the query variants in a row that gave nothing to list and no new path."""

    def __init__(self, known: Mapping[str, bool]) -> None:
        self._paths: dict[str, _Variants] = {}
        self.found = dict(known)  # by URL without its query: would the variants be listed?

    def is_new_path(self, url: str) -> bool:
        return url.partition("?")[0] not in self._paths or "?" not in url

    def observe(self, url: str, text_hash: int | None, found_new_path: bool) -> bool:
        """Whether a page was worth fetching. `text_hash` is None if it cannot be listed."""
        path, mark, _ = url.partition("?")
        if not mark:
            return True
        variants = self._paths.pop(path, _Variants())
        self._paths[path] = variants  # last, as the most recently used
        if len(self._paths) > _MAX_PATHS:
            del self._paths[next(iter(self._paths))]
        is_new_text = text_hash is not None and variants.add_text(text_hash)
        if is_new_text or found_new_path:
            variants.barren = 0
            variants.copies = 0
            return True
        variants.barren += 1
        if text_hash is not None:
            variants.copies += 1
        return False

    def is_echo(self, page_url: str, url: str, page_is_listed: bool) -> bool:
        """Whether a link is its own page's query once more, as from a page that echoes its query into its links."""
        path, _, query = url.partition("?")
        if not page_url.startswith(path + "?") or len(url) <= len(page_url):
            return False
        pairs = Counter(pair for pair in re.split("[&;?]", query) if pair)
        if len(rfc3986(url)) <= MAX_URL_LENGTH and max(pairs.values(), default=0) <= _MAX_PAIR_REPEATS:
            return False
        self._note(path, lists_copies=page_is_listed)
        return True

    def refuses(self, url: str) -> bool:
        path, mark, _ = url.partition("?")
        variants = self._paths.get(path) if mark else None
        if not variants or variants.barren < BARREN_IN_A_ROW:
            return False
        self._note(path, lists_copies=variants.copies > BARREN_IN_A_ROW // 10)
        return True

    def _note(self, path: str, lists_copies: bool) -> None:
        self.found[path] = self.found.get(path, False) or lists_copies


def commonest_pattern(urls: Iterable[str]) -> str | None:
    """The crawl.exclude pattern that covers most of these URLs, short of the whole site."""
    patterns: Counter[str] = Counter()
    for url in urls:
        path, mark, _ = target_of(url).partition("?")
        before_digits = re.split(r"[0-9]", path)[0]
        folder = before_digits.rpartition("/")[0] + "/"
        if mark and (folder == "/" or before_digits == path):
            patterns[path + "?"] += 1
        elif folder != "/":
            patterns[folder] += 1
        elif stem := re.match(r"/[^0-9/]+(?=[0-9])", path):
            patterns[stem[0]] += 1
    return patterns.most_common(1)[0][0] if patterns else None
