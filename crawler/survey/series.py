"""What a URL and a title suggest: that a page is a date archive, or a later page of another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.core.urls import origin_of, target_of

_PAGE_WORD = r"(?:pages?|paged|pg|p|seite|pagina|página|strona|sida|side|sivu|sayfa|stranica|oldal)"
_NUMBER_IN_PATH = re.compile(rf"(.*?)(?:[/_-]({_PAGE_WORD})[/_:,-]?|[/_-]|(?<=index))(\d{{1,6}})(/|\.\w{{2,5}}|)", re.I)
_MAY_BE_CALLED_A_PAGE = re.compile(rf"\?|[/_-]{_PAGE_WORD}[/_:,-]?\d", re.I)  # most URLs are spared the rest
_NUMBER_JOINED = re.compile(r"(.*[^/\d])(\d{1,6})(/|\.\w{2,5}|)")
_PAGE_PARAMETER = re.compile(r".*(page|offset|start|skip|seite|pagina).*|p|pg|pn|from", re.IGNORECASE)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:[0-2]?\d|3[01])"
_HAS_YEAR = re.compile(_YEAR)
_DATE_PATH = re.compile(
    rf"(.*?[/_-]){_YEAR}((?:[/_-]{_MONTH}(?:[/_-]{_DAY})?|[01]\d(?:[0-3]\d)?)?)(?:/|/index\.\w+|\.\w{{2,5}})?"
)
_DATE_PARAMETER = re.compile(
    rf"(?:m|date|archive|month|ym)={_YEAR}(?:-?[01]\d(?:-?[0-3]\d)?)?|(?:year|y|jahr)={_YEAR}", re.I
)
_WORD = re.compile(r"[^\W\d]+")
_NUMBERING_WORDS = 3  # as in "Page 2 of 9"


class Earlier(NamedTuple):
    """A URL of which another may be a later page."""

    url: str
    is_called_a_page: bool  # the number follows a word such as `page`
    is_joined: bool = False  # nothing parts the number from the name, so it may belong to that


class DateShape(NamedTuple):
    series: str  # what the archives of one blog share
    is_year_alone: bool  # which an id may be as well


def is_page_number(pair: str) -> bool:
    """Of a query's `name=value`."""
    name, _, value = pair.partition("=")
    return value.isdigit() and bool(_PAGE_PARAMETER.fullmatch(name))


def is_called_a_page(url: str) -> bool:
    if not _MAY_BE_CALLED_A_PAGE.search(url):
        return False
    return any(earlier.is_called_a_page for earlier in earlier_pages(url))


def earlier_pages(url: str) -> Iterator[Earlier]:
    origin = origin_of(url)
    path, mark, query = target_of(url).partition("?")
    pairs = query.split("&")
    for pair in pairs:
        if pair.partition("=")[2].isdigit():
            rest = "&".join(other for other in pairs if other is not pair)
            yield Earlier(origin + path + (f"?{rest}" if rest else ""), is_page_number(pair))
    if numbered := _NUMBER_IN_PATH.fullmatch(path):
        stem, word, _, ending = numbered.groups()
        for first in dict.fromkeys(
            (f"{stem}/", stem or "/", stem + ending, f"{stem}/index.html", stem.removesuffix("index"))
        ):
            if first:
                yield Earlier(origin + first + mark + query, word is not None)
    if joined := _NUMBER_JOINED.fullmatch(path):
        stem, digits, ending = joined.groups()
        for kept in reversed(range(len(digits))):  # the name may end in digits of its own
            yield Earlier(origin + stem + digits[:kept] + ending + mark + query, False, is_joined=True)


def date_shape(url: str) -> DateShape | None:
    target = target_of(url)
    if not _HAS_YEAR.search(target):  # most URLs are spared the rest
        return None
    path, _, query = target.partition("?")
    if any(map(_DATE_PARAMETER.fullmatch, query.split("&"))):
        return DateShape(f"{path}?", is_year_alone=False)
    dated = None if query else _DATE_PATH.fullmatch(path)
    return DateShape(dated[1], is_year_alone=not dated[2]) if dated else None


def extends_name(first: str | None, later: str | None) -> bool:
    """As "Red shoes, size 9" does "Red shoes"."""
    return set(_WORD.findall((first or "").lower())) <= set(_WORD.findall((later or "").lower()))


def is_same_name(first: str | None, later: str | None) -> bool:
    """Whether two titles, or two headings, differ by no more than a page's number."""
    words, later_words = (set(_WORD.findall((name or "").lower())) for name in (first, later))
    if words == later_words:
        return True
    is_numbered = any(map(str.isdigit, later or ""))
    return is_numbered and words <= later_words and len(later_words - words) <= _NUMBERING_WORDS
