"""Two build folders: a site, and its relaunch with other URLs, titles and markup, and with edited text."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.sites.prose import CONTENT_WORDS, WORDS

REPLACED_ONE_IN = 10  # of the old pages has no successor, and a new page stands in its place

_VOCABULARY = [*WORDS, *map("".join, itertools.permutations(CONTENT_WORDS, 2))]
_CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))
_FAMILY = 5  # siblings, which share half of their paragraphs
_PARAGRAPHS = 12
_PARAGRAPH_WORDS = 35
_CELLS = 20
_PAGES_PER_HUB = 500


def old_path(number: int) -> str:
    return f"articles/{number // _PAGES_PER_HUB}/note-{number}.html"


def new_path(number: int) -> str:
    name = number * 0x9E3779B1 % 2**32
    return f"p/{name % 256:02x}/{name:08x}.html"


def successor_of(path: str) -> str | None:
    number = int(path.removesuffix(".html").rpartition("-")[2])
    return new_path(number) if number % REPLACED_ONE_IN else None


def write(old: Path, new: Path, pages: int) -> None:
    rng = random.Random(0)
    for number, paragraphs in enumerate(itertools.islice(_texts(rng), pages)):
        cells = "".join(f"<td>{_words(rng, 2)}</td>" for _ in range(_CELLS))
        table = f"<table><tr>{cells}</tr></table>"
        _write_page(old / old_path(number), _words(rng, 6), f"<p>{'</p><p>'.join(paragraphs)}</p>{table}")
        for place in range(_PARAGRAPHS):
            if number % REPLACED_ONE_IN == 0 or rng.random() < 0.1:
                paragraphs[place] = _words(rng, _PARAGRAPH_WORDS)
        table = table if number % REPLACED_ONE_IN else ""
        _write_page(new / new_path(number), _words(rng, 6), f"<div>{'</div><div>'.join(paragraphs)}</div>{table}")
    _write_hubs(old, list(map(old_path, range(pages))))
    _write_hubs(new, list(map(new_path, range(pages))))


def _texts(rng: random.Random) -> Iterator[list[str]]:
    while True:
        shared = [_words(rng, _PARAGRAPH_WORDS) for _ in range(_PARAGRAPHS // 2)]
        for _ in range(_FAMILY):
            yield shared + [_words(rng, _PARAGRAPH_WORDS) for _ in range(_PARAGRAPHS // 2)]


def _words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(_VOCABULARY, cum_weights=_CUMULATIVE_WEIGHTS, k=count))


def _write_hubs(folder: Path, paths: list[str]) -> None:
    hubs = []
    for start in range(0, len(paths), _PAGES_PER_HUB):
        hubs.append(f"contents-{start:x}x.html")
        _write_page(folder / hubs[-1], f"Contents from {start}", _links(paths[start : start + _PAGES_PER_HUB]))
    _write_page(folder / "index.html", "Home", _links(hubs))


def _links(paths: list[str]) -> str:
    return "".join(f'<a href="/{path}">Read</a> ' for path in paths)


def _write_page(path: Path, title: str, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{content}</main>")
