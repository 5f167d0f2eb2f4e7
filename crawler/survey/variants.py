"""Pages that are another page over again: a list that is filtered or sorted, or a page with a form added."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.core.blocks import PROSE_WORDS, Block, Mark, weight_of
from crawler.core.records import Trait
from crawler.core.urls import origin_of, target_of
from crawler.core.views import is_for_logging_in
from crawler.survey.series import is_page_number

MOST_LABEL_WORDS = 2 * PROSE_WORDS  # "Showing 11 to 20 of 90 results, sorted by price"
MOST_WORDS_OF_A_FORM = 200
_MOST_FOLDERS_UP = 6
_MOST_PAIRS_TRIED = 8
# These choose a page, a category or a language, even on a site that gives them all one title.
_CHOOSES_A_PAGE = re.compile(
    r"(?:id|page(?:_?id|name)?|title|slug|route|c|cpath|[ck]at(?:_?id|egor\w*)?|tags?|topic|auth?or|l|hl|lang\w*|locale)=.*"
    r"|.*=(?:en|de|fr|es|it|pt|nl|pl|ru|ja|zh|ko|sv|da|fi|cs|tr)(?:[-_][a-z]{2})?",
    re.IGNORECASE,
)
_SORTS_OR_FILTERS = re.compile(r"(?:\w*sort|order(?:_?by)?=|\w*filter|\w*facet|(?:min|max)_?price)", re.IGNORECASE)


class Wider(NamedTuple):
    """A URL of which another may be a view."""

    url: str
    is_said_to_filter: bool = False  # what it lacks is called a filter or an order


def narrowing_pairs(url: str) -> list[str]:
    """The parts of a query that may filter or sort a list."""
    pairs = url.partition("?")[2].split("&")
    return [pair for pair in pairs if pair and not _CHOOSES_A_PAGE.fullmatch(pair) and not is_page_number(pair)]


def chooses_a_page(url: str, shorter: str) -> bool:
    """Whether what a URL's query has beyond the other's is an id, a category or a language."""
    added = set(url.partition("?")[2].split("&")) - set(shorter.partition("?")[2].split("&"))
    return any(map(_CHOOSES_A_PAGE.fullmatch, added))


def with_fewer_pairs(url: str) -> Iterator[Wider]:
    """Without all of its narrowing pairs, and then without each."""
    path, _, query = url.partition("?")
    narrowing = narrowing_pairs(url)
    choices = [narrowing, *([pair] for pair in narrowing[:_MOST_PAIRS_TRIED])] if len(narrowing) > 1 else [narrowing]
    for dropped in filter(None, choices):
        rest = "&".join(pair for pair in query.split("&") if pair not in dropped)
        yield Wider(f"{path}?{rest}" if rest else path, all(map(_SORTS_OR_FILTERS.match, dropped)))


def pages_above(url: str) -> Iterator[str]:
    """The nearest first. The home page is none of them, since its translations are below it."""
    origin, path = origin_of(url), target_of(url).partition("?")[0].rstrip("/")
    for _ in range(_MOST_FOLDERS_UP):
        path = path.rpartition("/")[0]
        if not path:
            return
        yield f"{origin}{path}/"
        yield origin + path


def adds_only_entries(blocks: list[Block], base: list[Block]) -> bool:
    """Whether a page says nothing that the other does not, but for its entries and a few labels."""
    entry_slots = {block.slot for block in base if block.marks & Mark.TEASER}
    added = [block for block in _added(blocks, base) if not (block.marks & Mark.IMAGE and block.slot in entry_slots)]
    return all(block.weight < PROSE_WORDS for block in added) and weight_of(added) <= MOST_LABEL_WORDS


def shares_an_entry(blocks: list[Block], base: list[Block]) -> bool:
    def entries(page: list[Block]) -> set[tuple[int, int]]:
        return {(block.text, block.form) for block in page if block.marks & Mark.TEASER and block.marks & Mark.LINK}

    return not entries(blocks).isdisjoint(entries(base))


def repeats_with_a_form(blocks: list[Block], base: list[Block]) -> bool:
    """Whether a page has most of the other's text, and no more besides than a form needs."""
    texts = {block.text for block in blocks}
    own = [block for block in base if block.is_own]
    is_repeated = 2 * weight_of(block for block in own if block.text in texts) > weight_of(own)
    return is_repeated and weight_of(_added(blocks, base)) <= MOST_WORDS_OF_A_FORM


def _added(blocks: list[Block], base: list[Block]) -> list[Block]:
    forms = {block.form for block in base}
    return [block for block in blocks if block.is_own and block.form not in forms]


def is_log_in_form(url: str, traits: int, words: int) -> bool:
    return words <= MOST_WORDS_OF_A_FORM and is_for_logging_in(url, has_password_field=bool(traits & Trait.LOGIN))
