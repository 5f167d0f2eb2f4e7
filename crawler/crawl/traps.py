"""Notice endless variants of a page, such as its filters in every combination, and stop fetching them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from crawler.core.records import Facts, Reason, Trait
from crawler.core.stand_ins import FEW_WORDS
from crawler.core.urls import MAX_URL_LENGTH, rfc3986, target_of
from crawler.crawl.sampling import is_a_tool
from crawler.survey.series import is_called_a_page
from crawler.survey.variants import narrowing_pairs

BARREN_IN_A_ROW = 900  # of one shape; a chain of them must end before the limit on depth holds the run
PATIENCE = 200  # barren variants of a page, after which a shape must have earned its requests
_PATIENCE_AMONG_TRAPS = 50  # with combined filters, on a site where other lists have no end of them
_SEVERAL_TRAPS = 3
_EARNED = 20  # barren variants, for each that was worth fetching
_MAX_PAGES = 5_000
_MAX_TEXTS = 200  # remembered for each page
_MAX_SHAPES = 1_000  # likewise, and as many names
_MAX_PAIR_REPEATS = 3
_BETWEEN_FILTERS = re.compile(r"[/,+;~|]")
_NUMBER = re.compile(r"\d+")

Shape = tuple[str, ...]  # the names in a query, sorted
Key = TypeVar("Key")
Value = TypeVar("Value")


class Fetched(NamedTuple):
    url: str
    facts: Facts | None
    reason: str | None
    new_urls: list[str]  # the pages that it was the first to lead to

    @property
    def is_indexable(self) -> bool:
        return self.reason is None


@dataclass(slots=True)
class _Yield:
    fruitful: int = 0
    barren: int = 0  # in a row


@dataclass(slots=True)
class _Variants:
    """Of one page."""

    barren: int = 0  # less what the fruitful ones have earned
    copies: int = 0  # in a row, that would be listed, but repeat another's text
    is_list: bool = False
    texts: dict[int, None] = field(default_factory=dict)
    shapes: dict[Shape, _Yield] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # of parameters, or of filters in the path

    def add_text(self, text_hash: int) -> bool:
        """Whether it is new."""
        if text_hash in self.texts:
            return False
        _remember(self.texts, text_hash, None, _MAX_TEXTS)
        return True

    def count(self, names: Shape, is_fruitful: bool) -> None:
        self.barren = max(0, self.barren - _EARNED) if is_fruitful else self.barren + 1
        if len(self.names) < _MAX_SHAPES:
            self.names.update(names)

    def combines_filters(self, url: str) -> bool:
        """Whether it has several parameters that also stand alone."""
        return sum((_name_of(pair),) in self.shapes for pair in narrowing_pairs(url)) > 1

    def allowance(self, url: str) -> int:
        """How many barren ones in a row a URL's shape may have, once the page has used up its patience."""
        shape = _shape_of(url)
        if len(shape) == 1 or not self.names.issuperset(shape):
            return BARREN_IN_A_ROW if shape in self.shapes or len(self.names) < _MAX_SHAPES else 0
        fruitful = self.shapes[shape].fruitful if shape in self.shapes else 0
        if self.combines_filters(url):
            return min(_EARNED, fruitful)
        return min(BARREN_IN_A_ROW, _EARNED * (fruitful + 1))


class Traps:
    """A variant is barren if it gives nothing to list, and leads only to more of its like."""

    def __init__(self, known: Mapping[str, bool]) -> None:
        self._by_query: dict[str, _Variants] = {}
        self._by_path: dict[str, _Variants] = {}  # by the folder that their filters follow
        self._endless_folders: tuple[str, ...] = ()
        self._lists: dict[tuple[str | None, str | None], str] = {}  # by title and h1, the first that was seen
        self.found = dict(known)  # as in Notes

    def observe(self, page: Fetched) -> bool:
        """Return whether the page would be listed, as far as the crawl can tell."""
        if "?" in page.url:
            return self._observe_query(page)
        if folder := self._folder_filtered_by(page):
            self._observe_path(page, folder)
        return page.is_indexable and not folder

    def refuses(self, url: str) -> bool:
        path, mark, _ = url.partition("?")
        if path.startswith(self._endless_folders):
            for folder in self._endless_folders:
                if self._is_known_filtering(path, folder):
                    self._note(f"{folder}*", lists_copies=False)
                    return True
        variants = self._by_query.get(path) if mark else None
        if not variants or variants.barren < _PATIENCE_AMONG_TRAPS:
            return False
        is_foreseen = len(self.found) >= _SEVERAL_TRAPS and variants.combines_filters(url)
        tally = variants.shapes.get(_shape_of(url), _Yield())
        if (variants.barren < PATIENCE and not is_foreseen) or tally.barren < variants.allowance(url):
            return False
        self._note(path, lists_copies=variants.copies > BARREN_IN_A_ROW // 10)
        return True

    def is_echo(self, page_url: str, url: str, page_would_be_listed: bool) -> bool:
        """Whether a link is its own page's query once more, as from a page that echoes its query into its links."""
        path, _, query = url.partition("?")
        if not page_url.startswith(path + "?") or len(url) <= len(page_url):
            return False
        pairs = Counter(pair for pair in re.split("[&;?]", query) if pair)
        most_repeats = _MAX_PAIR_REPEATS if page_would_be_listed else 1
        if len(rfc3986(url)) <= MAX_URL_LENGTH and max(pairs.values(), default=0) <= most_repeats:
            return False
        self._note(path, lists_copies=page_would_be_listed)
        return True

    def _observe_query(self, page: Fetched) -> bool:
        path, shape, facts = page.url.partition("?")[0], _shape_of(page.url), page.facts
        variants = self._by_query.pop(path, None) or _Variants()
        _remember(self._by_query, path, variants, _MAX_PAGES)
        is_new = would_be_listed = False
        if facts and page.is_indexable:
            has_entries = bool(facts.traits & Trait.TEASERS)
            if has_entries or self._lists.get((facts.title, facts.h1)) == path:
                variants.is_list = True
            is_list = variants.is_list and (has_entries or facts.words <= FEW_WORDS)
            if is_list and narrowing_pairs(page.url):
                # Each choice of entries is another text. Only a name of its own makes a list a page of its own.
                is_new = not variants.combines_filters(page.url) and variants.add_text(hash((facts.title, facts.h1)))
                would_be_listed = is_new and not self._has_name_of_list(facts)
            else:
                is_new = variants.add_text(hash((facts.title, facts.text_hash)))
                would_be_listed = True
                variants.copies = 0 if is_new else variants.copies + 1
        is_fruitful = is_new or any(self._is_news(url, path, shape) for url in page.new_urls)
        if not is_fruitful and _is_unlisted_page(page, variants):
            return False
        variants.count(shape, is_fruitful)
        if shape in variants.shapes or len(variants.shapes) < _MAX_SHAPES:
            tally = variants.shapes.setdefault(shape, _Yield())
            tally.fruitful += int(is_fruitful)
            tally.barren = 0 if is_fruitful else tally.barren + 1
        return would_be_listed

    def _has_name_of_list(self, facts: Facts) -> bool:
        return (facts.title, facts.h1) in self._lists

    def _is_news(self, url: str, from_path: str, from_shape: Shape) -> bool:
        """Whether a link leads to another page, and not just to another variant."""
        path, mark, _ = url.partition("?")
        variants = self._by_query.get(path) if mark else None
        if variants is None:
            return path != from_path
        shape = _shape_of(url)
        tally = variants.shapes.get(shape)
        is_refinement = path == from_path and set(shape).issuperset(from_shape)
        has_pages = tally is not None and tally.fruitful > 1 and not tally.barren
        return has_pages and not is_refinement

    def _folder_filtered_by(self, page: Fetched) -> str | None:
        """The page above this one that it names as its canonical, or whose entries it shows under the same name."""
        facts = page.facts
        if not facts:
            return None
        above = facts.canonical
        if not above and facts.traits & Trait.TEASERS:
            above = self._lists.get((facts.title, facts.h1))
            if not above:
                _remember(self._lists, (facts.title, facts.h1), page.url, _MAX_PAGES)
        if not above or target_of(above) == "/":  # any page may name the home page by mistake
            return None
        folder = above.rstrip("/") + "/"
        return folder if page.url.startswith(folder) and page.url != folder else None

    def _observe_path(self, page: Fetched, folder: str) -> None:
        variants = self._by_path.pop(folder, None) or _Variants()
        _remember(self._by_path, folder, variants, _MAX_PAGES)
        is_fruitful = any("?" not in url and not self._is_known_filtering(url, folder) for url in page.new_urls)
        variants.count(_filters_in(page.url, folder), is_fruitful)
        if variants.barren >= PATIENCE and folder not in self._endless_folders:
            self._endless_folders += (folder,)

    def _is_known_filtering(self, url: str, folder: str) -> bool:
        """Whether it only combines what the folder's variants are made of. A product has a name of its own."""
        variants = self._by_path.get(folder)
        filters = _filters_in(url, folder) if url.startswith(folder) else ()
        is_later_page = len(filters) == 2 and is_called_a_page(url)  # as page/2 is
        return variants is not None and len(filters) > 1 and not is_later_page and variants.names.issuperset(filters)

    def _note(self, url: str, lists_copies: bool) -> None:
        self.found[url] = self.found.get(url, False) or lists_copies


def _is_unlisted_page(page: Fetched, variants: _Variants) -> bool:
    """Whether it is a noindex page that is no list and leads to no more variants. It then says nothing of a trap."""
    if page.reason != Reason.NOINDEX or page.new_urls or not page.facts or page.facts.traits & Trait.TEASERS:
        return False
    if variants.combines_filters(page.url) or is_a_tool(page.url):
        return False
    return variants.add_text(hash((page.facts.title, page.facts.text_hash)))


def leads_to_new_content(url: str, new_urls: list[str]) -> bool:
    """Whether a link in a long chain leads to pages besides the next. A calendar's days only extend its own numbers."""
    numbers = set(map(int, _numbers_in(url)))

    def is_content(other: str) -> bool:
        is_derived = other.startswith(url) or (len(numbers) > 1 and numbers <= set(map(int, _numbers_in(other))))
        return not is_derived and _series_of(other) != _series_of(url)

    return len(set(new_urls)) > 1 and any(map(is_content, new_urls))


def _numbers_in(url: str) -> list[str]:
    return _NUMBER.findall(url, url.find("/", 8))


def _series_of(url: str) -> tuple[str, Shape]:
    return _NUMBER.sub("", url.partition("?")[0]), _shape_of(url)


def _shape_of(url: str) -> Shape:
    return tuple(sorted(map(_name_of, url.partition("?")[2].split("&"))))


def _name_of(pair: str) -> str:
    return pair.partition("=")[0]


def _filters_in(url: str, folder: str) -> Shape:
    return tuple(filter(None, _BETWEEN_FILTERS.split(url.removeprefix(folder))))


def _remember(recent: dict[Key, Value], key: Key, value: Value, most: int) -> None:
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
