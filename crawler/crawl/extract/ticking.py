"""Phrases that change by themselves as time passes: relative dates, and counts of views, of stock and the like."""

import re
from collections.abc import Iterable
from functools import lru_cache

from crawler.crawl.extract.phrases import LANGUAGES, UNSPACED_LANGUAGES, Phrases


def _joined(languages: Iterable[Phrases]) -> Phrases:
    """The alternatives of them all, in each field."""
    return Phrases._make("|".join(filter(None, field)) for field in zip(*languages, strict=True))


_ALL = _joined(LANGUAGES.values())
_WITH_LONE_UNITS = _joined(phrases for phrases in LANGUAGES.values() if phrases.numbers)
_WITH_ARTICLES = _joined(phrases for phrases in LANGUAGES.values() if not phrases.numbers)
_UNSPACED = _joined(UNSPACED_LANGUAGES.values())

_NUMBER = r"\d[\d.,]{0,12}\s?[km]?"
_ENDING = r"[^\W\d]{0,5}"
_ROUGHLY = "(?:(?:about|over|almost|less than|more than|etwa|environ|plus de) )?"
_SPAN = (  # "3 days", "a few weeks" or "2h"
    rf"{_ROUGHLY}(?:\d{{1,4}} ?|[^\W\d]{{1,8}} (?:few )?)(?:(?:{_WITH_ARTICLES.units}){_ENDING}|[smhdwy]|mo)\b"
)
_LONE_SPAN = rf"(?:\d{{1,4}} ?|(?:{_WITH_LONE_UNITS.numbers}) )?(?:{_WITH_LONE_UNITS.units}){_ENDING}\b"
_CLOCK = r"\d\d?:\d\d(?: ?[ap]m)?"
_SPACED_PHRASES = (
    rf"(?:{_WITH_ARTICLES.ago_before}) {_SPAN}",
    rf"(?:{_WITH_LONE_UNITS.ago_before}) {_LONE_SPAN}",
    rf"(?:{_SPAN},? ){{1,3}}(?:{_WITH_ARTICLES.ago_after})\b",
    rf"(?:{_LONE_SPAN}[.,]? ){{1,3}}(?:{_WITH_LONE_UNITS.ago_after})\b",
    rf"(?:{_ALL.days})\b(?:,? (?:at )?{_CLOCK})?",
    rf"(?:{_NUMBER}|no|one) ?(?:{_ALL.counted})\b",
    rf"(?:{_ALL.counted}) ?[:(] ?{_NUMBER}\)?",
    rf"viewed {_NUMBER} ?times?\b",
)
_UNSPACED_PHRASES = (
    rf"\d{{1,4}} ?(?:{_UNSPACED.units}) ?(?:{_UNSPACED.ago_after})",
    rf"(?:{_UNSPACED.days})(?: ?{_CLOCK})?",
    rf"(?:{_UNSPACED.counted}) ?[:：]? ?{_NUMBER}",
    rf"{_NUMBER} ?(?:{_UNSPACED.counted})",
)
_TICKING = re.compile(rf"\b(?:{'|'.join(_SPACED_PHRASES)})|{'|'.join(_UNSPACED_PHRASES)}", re.IGNORECASE)

# Each phrase holds a key word. To look for those is far quicker than the pattern.
_WORD = re.compile(r"[^\W\d_]+")
_TIME_WORDS = frozenset(
    max(_WORD.findall(phrase), key=len) for phrase in f"{_ALL.ago_before}|{_ALL.ago_after}|{_ALL.days}".split("|")
)
_JOINED_TO_COUNTED = ("", "k", "m", "no", "one")  # as in "12kviews"
_COUNT_WORDS = {start + counted for start in _JOINED_TO_COUNTED for counted in _ALL.counted.split("|")} | {"viewed"}
_KEY_WORDS = _TIME_WORDS | _COUNT_WORDS
_ASCII_KEY_WORDS = frozenset(word.encode() for word in _KEY_WORDS)
_UNSPACED_KEY_WORD = re.compile(f"{_UNSPACED.ago_after}|{_UNSPACED.days}|{_UNSPACED.counted}")
_LOWER_CASE_OR_SPACE = b"".join(bytes([code]).lower() if bytes([code]).isalpha() else b" " for code in range(256))
_A_NUMBER = re.compile(r"\d|\b(?:no|one)")

_NAMED_FOR_STOCK = re.compile("stock|availab|inventory", re.IGNORECASE)
_STOCK = re.compile(f"{_ALL.stock}|{_UNSPACED.stock}")
_A_COUNT = re.compile(r"(?<![0-9A-Za-zА-я_.,/-])[1-9]\d{0,4}(?![.,/-]?\d)")


def without_ticking(text: str) -> str:
    """`text` has single spaces. Each such phrase becomes the same sign, so "yesterday" equals "2 days ago"."""
    return _TICKING.sub("\x02", text) if _may_tick(text) else text


def _may_tick(text: str) -> bool:
    if text.isascii():
        if _ASCII_KEY_WORDS.isdisjoint(text.encode().translate(_LOWER_CASE_OR_SPACE).split()):
            return False
    elif _UNSPACED_KEY_WORD.search(text):
        return True
    lowered = text.lower()
    key_words = _KEY_WORDS.intersection(_WORD.findall(lowered))
    return bool(key_words and (key_words & _TIME_WORDS or _A_NUMBER.search(lowered)))


def without_stock(text: str, slot_name: str) -> str:
    """For a short block. How many are left becomes a sign, but that none are left is news."""
    lowered = text.lower()
    if not _STOCK.search(lowered) and not _is_named_for_stock(slot_name):
        return text
    steady = _A_COUNT.sub("\x02", text, count=1)
    if steady != text and _STOCK.fullmatch(lowered):
        return "\x02"  # it says nothing else, and its words may change with its number
    return steady


@lru_cache(maxsize=4_096)
def _is_named_for_stock(slot_name: str) -> bool:
    return bool(_NAMED_FOR_STOCK.search(slot_name.rpartition(" ")[2]))
