"""How many are left changes with each sale, so it becomes a sign. That none are left is news."""

import re
from functools import lru_cache

from crawler.crawl.extract.phrases import LANGUAGES, UNSPACED_LANGUAGES
from crawler.crawl.extract.prices import sums_of_money

_LONGEST_LINE = 300  # the search for a phrase would take the square of a long number's length
_NAMED_FOR_STOCK = re.compile("stock|availab|inventory", re.IGNORECASE)
_STOCK = re.compile("|".join(phrases.stock for phrases in (LANGUAGES | UNSPACED_LANGUAGES).values()))
_A_COUNT = re.compile(r"(?<![0-9A-Za-zА-я_.,/-])[1-9]\d{0,4}(?![.,/-]?\d)")
_BEFORE_THE_PHRASE = re.compile(r" ?(?:[^\W\d]+\.? )?")  # as in "3 items in stock"
_AFTER_THE_PHRASE = re.compile(r"[ :(]{0,3}")


def without_stock(line: str, slot_name: str) -> str:
    """For a short line without a price."""
    phrase = _phrase_in(line)
    if not phrase and not _is_named_for_stock(slot_name):
        return line
    counts = list(_A_COUNT.finditer(line))
    if not counts:
        return line
    if phrase and phrase.span() == (0, len(line)):
        return "\x02"  # it says nothing else, and its words may change with its number
    beside = [count for count in counts if phrase and _is_beside(count, phrase)]
    return _without((beside or counts)[0])


def without_stock_beside_price(line: str) -> str:
    """To take a price for a count would hide an edit, so this asks for more proof."""
    phrase = _phrase_in(line)
    if not phrase or not (sums := sums_of_money(line)):
        return line
    for count in _A_COUNT.finditer(line):
        if _is_beside(count, phrase) and not any(count.start() in places for places in sums):
            return _without(count)
    return line


def _phrase_in(line: str) -> re.Match[str] | None:
    if len(line) > _LONGEST_LINE:
        return None
    return _STOCK.search(line.replace("İ", "I").lower())  # that letter alone would become two


def _is_beside(count: re.Match[str], phrase: re.Match[str]) -> bool:
    if count.end() <= phrase.start():
        return bool(_BEFORE_THE_PHRASE.fullmatch(count.string, count.end(), phrase.start()))
    if count.start() >= phrase.end():
        return bool(_AFTER_THE_PHRASE.fullmatch(count.string, phrase.end(), count.start()))
    return True


def _without(count: re.Match[str]) -> str:
    return f"{count.string[: count.start()]}\x02{count.string[count.end() :]}"


@lru_cache(maxsize=4_096)
def _is_named_for_stock(slot_name: str) -> bool:
    return bool(_NAMED_FOR_STOCK.search(slot_name.rpartition(" ")[2]))
