"""Draw the listed pages from which the gate judges those that were not requested."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Set

import numpy as np
from numpy.typing import NDArray

_FEWEST = 30
_MOST = 1_000
_FOLDER_LEVELS = 2
_OLDEST_SHARE = 1 / 5
_ONE_NIGHT_SECONDS = 12 * 3_600
PAGES_OF_A_FOLDER = 8
CHECKED_PAGE = np.dtype([("url_id", np.uint32), ("checked_at", np.float64)])


def sample_size(budget: int) -> int:
    return min(max(budget // 20, _FEWEST), budget // 3, _MOST)


def draw(pages: NDArray[np.void], size: int, seed: float) -> list[int]:
    """The id of one CHECKED_PAGE from each of `size` equal stretches. In order of URL, every folder gets its share.

    It is taken from the part of its stretch that has waited longest, so that its request does two jobs. The pages of
    one night have waited alike, or those that a crawl meets first would be drawn too often.
    """
    if not len(pages):
        return []
    chance = random.Random(seed)
    drawn = []
    for stretch in np.array_split(pages, min(size, len(pages)) or 1):
        checked_at = stretch["checked_at"]
        latest = np.sort(checked_at)[math.ceil(len(stretch) * _OLDEST_SHARE) - 1] + _ONE_NIGHT_SECONDS
        drawn.append(int(chance.choice(stretch["url_id"][checked_at <= latest].tolist())))
    return drawn


def suspect_folders(sample: Mapping[int, str], bad_ids: Set[int], root: str) -> list[tuple[str, int]]:
    """The URL of each folder in which most of the sample turned bad, and how many pages did. The most come first."""
    drawn, bad = Counter[str](), Counter[str]()
    for url_id, url in sample.items():
        folders = _folders_of(url, root)
        drawn.update(folders)
        if url_id in bad_ids:
            bad.update(folders)
    return [(folder, pages) for folder, pages in bad.most_common() if 2 * pages > drawn[folder]]


def _folders_of(url: str, root: str) -> list[str]:
    names = url.partition("?")[0].removeprefix(root).rstrip("/").split("/")[:-1][:_FOLDER_LEVELS]
    return [f"{root}{'/'.join(names[:level])}/" for level in range(1, len(names) + 1)]
