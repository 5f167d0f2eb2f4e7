"""Propose patterns for crawl.exclude: those that stop a trap, or whatever else ate a crawl's budget."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from crawler.core.urls import Patterns, target_of
from crawler.survey.series import earlier_pages
from crawler.survey.variants import narrowing_pairs

_MOST_NAMED = 5
_SHARE_STOPPED = 0.8
_STEM = re.compile(r"[^/\d_:=-]+(?:[-_:=/]|(?=\d))|[^/]+")  # "colour-" of colour-red/, "f" of f12/


class Remedy(NamedTuple):
    parameters: list[str]  # that make the variants, the commonest few
    patterns: list[str]  # none, if each would cost a real page


def remedy_for(prefix: str, refused: Sequence[str], titles: Mapping[str, str | None]) -> Remedy:
    """`prefix` is what a trap's variants start with. `titles` are those of the indexable pages that start so too."""
    start = target_of(prefix)
    if prefix.endswith("?"):
        names = _varying_parameters(refused)
        choices = [_with_parameters(start, names)] if len(names) <= _MOST_NAMED else [[f"{start}*&"]]
        choices.append([f"{start}*{name}=*&{name}=" for name in _repeated_in(refused)[:_MOST_NAMED]])
    else:
        names = []
        stems = {stem[0] for url in refused if (stem := _STEM.match(url.removeprefix(prefix)))}
        choices = [[start + stem for stem in sorted(stems)]] if len(stems) <= _MOST_NAMED else []
        choices += [[f"{start}*/*/"], [f"{start}*/*/*/"]]
    working = [patterns for patterns in choices if _stops_most(Patterns(patterns), refused)]
    harmless = (patterns for patterns in working if not _costs_pages(Patterns(patterns), prefix, titles))
    return Remedy(names[:_MOST_NAMED], next(harmless, []))


def remedy_for_all(prefixes: Sequence[str], parameters: list[str]) -> Remedy:
    """For the same filters on many lists."""
    folder = commonprefix([target_of(prefix) for prefix in prefixes]).rpartition("/")[0]
    return Remedy(parameters, _with_parameters(f"{folder}/*?", parameters))


def names_parameters(prefix: str, remedy: Remedy) -> bool:
    return bool(remedy.patterns) and remedy.patterns == _with_parameters(target_of(prefix), remedy.parameters)


def commonest_patterns(urls: Sequence[str]) -> list[str]:
    """Those that cover most of these URLs, short of the whole site."""
    starts: Counter[str] = Counter()
    for url in urls:
        path, mark, _ = target_of(url).partition("?")
        before_digits = re.split(r"[0-9]", path)[0]
        folder = before_digits.rpartition("/")[0] + "/"
        if mark and (folder == "/" or before_digits == path):
            starts[path + "?"] += 1
        elif folder != "/":
            starts[folder] += 1
        elif stem := re.match(r"/[^0-9/]+(?=[0-9])", path):
            starts[stem[0]] += 1
    if not starts:
        return []
    [(start, _)] = starts.most_common(1)
    names = _parameters_of(url for url in urls if target_of(url).startswith(start)) if start.endswith("?") else []
    return _with_parameters(start, names[:_MOST_NAMED]) or [start]


def _varying_parameters(urls: Sequence[str]) -> list[str]:
    """A pair that stands once in every URL, as `mod=news` may, names a part of the site and makes no variant."""
    queries = [url.partition("?")[2].split("&") for url in urls]
    fixed = {pair for pair in queries[0] if all(query.count(pair) == 1 for query in queries)} if queries[1:] else set()
    return _parameters_of(_without(url, fixed) for url in urls)


def _without(url: str, pairs: set[str]) -> str:
    path, _, query = url.partition("?")
    return f"{path}?" + "&".join(pair for pair in query.split("&") if pair not in pairs)


def _parameters_of(urls: Iterable[str]) -> list[str]:
    """Those that may filter or sort, the commonest first. Only if there are none, those that choose a page."""
    narrowing: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for url in urls:
        narrowing.update(pair.partition("=")[0] for pair in narrowing_pairs(url))
        others.update(pair.partition("=")[0] for pair in url.partition("?")[2].split("&"))
    return [name for name, _ in (narrowing or others).most_common() if name]


def _repeated_in(urls: Iterable[str]) -> list[str]:
    repeated: set[str] = set()
    for url in urls:
        names = Counter(pair.partition("=")[0] for pair in url.partition("?")[2].split("&"))
        repeated.update(name for name, times in names.items() if times > 1)
    return sorted(repeated)


def _stops_most(patterns: Patterns, refused: Sequence[str]) -> bool:
    return sum(1 for url in refused if patterns.match(url)) > _SHARE_STOPPED * len(refused)


def _with_parameters(start: str, names: Iterable[str]) -> list[str]:
    return [pattern for name in names for pattern in (f"{start}{name}=", f"{start}*&{name}=")]


def _costs_pages(patterns: Patterns, prefix: str, titles: Mapping[str, str | None]) -> bool:
    """Whether they match pages with names of their own, or the later pages of the list itself."""
    names = set()
    for url in filter(patterns.match, titles):
        earlier = [page.url for page in earlier_pages(url) if page.is_called_a_page]
        follows_a_kept_page = any(first.startswith(prefix[:-1]) and not patterns.match(first) for first in earlier)
        if follows_a_kept_page and not _repeated_in([url]):
            return True
        if not earlier:
            names.add(titles[url])
    return len(names) > 1
