"""Phrases that change by themselves as time passes: relative dates, and counts of views and the like."""

import re
from collections import defaultdict
from functools import cache

from crawler.crawl.extract.phrases import LANGUAGES, THOUSANDS, UNSPACED_LANGUAGES, Phrases
from crawler.crawl.extract.prices import sums_of_money

_NUMBER = rf"(?:(?<![\d:.,/-])\d{{1,3}}(?: \d{{3}}){{1,3}}(?!\d)|\d[\d.,'’]{{0,12}})(?: ?(?:{THOUSANDS})\.?)?"
_ENDING = r"(?:[^\W\d]|[\u064b-\u0655]){0,5}"  # Arabic's vowel signs are no letters
_CLOCK = r"\d\d?:\d\d(?: ?[ap]m)?"
_LONGEST_CURRENCY = 12  # characters, with room to see where its name ends
_WORD = re.compile(r"[^\W\d_]+")
_JOINED_TO_COUNTED = ("", "k", "m", "no", "one")  # as in "12kviews"


def _key_word(phrase: str) -> str:
    words: list[str] = _WORD.findall(phrase)
    return max(words, key=len)


def _languages_by_key_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language, phrases in LANGUAGES.items():
        counted = [start + phrase for start in _JOINED_TO_COUNTED for phrase in phrases.counted.split("|")]
        for word in set(map(_key_word, phrases.templates.split("|") + counted)):
            languages[word].append(language)
    return dict(languages)


# Each phrase holds a key word. To look for those is far quicker than a pattern, and tells which languages to try.
_LANGUAGES_OF = _languages_by_key_word()
_ASCII_KEY_WORDS = frozenset(word.encode() for word in _LANGUAGES_OF if word.isascii())
_UNSPACED_KEY_WORD = re.compile(
    "|".join(f"{phrases.templates}|{phrases.counted}" for phrases in UNSPACED_LANGUAGES.values()).replace("{}", "")
)
_LOWER_CASE_OR_SPACE = b"".join(bytes([code]).lower() if bytes([code]).isalpha() else b" " for code in range(256))


def without_ticking(text: str) -> str:
    """`text` has single spaces. Each such phrase becomes the same sign, so "yesterday" equals "2 days ago"."""
    for language in _likely_languages(text):
        text = _pattern(language).sub(_sign_unless_price, text)
    return text


def _sign_unless_price(phrase: re.Match[str]) -> str:
    """What is counted may also be sold, as in "Download: 5 €"."""
    start = max(0, phrase.start() - _LONGEST_CURRENCY)
    sums = sums_of_money(phrase.string[start : phrase.end() + _LONGEST_CURRENCY])
    is_price = any(phrase.start() < start + places.stop and start + places.start < phrase.end() for places in sums)
    return phrase[0] if is_price else "\x02"


def _likely_languages(text: str) -> list[str]:
    is_ascii = text.isascii()
    if is_ascii and _ASCII_KEY_WORDS.isdisjoint(text.encode().translate(_LOWER_CASE_OR_SPACE).split()):
        return []
    key_words = _LANGUAGES_OF.keys() & _WORD.findall(text.lower())
    languages = sorted({language for word in key_words for language in _LANGUAGES_OF[word]})
    if not is_ascii and _UNSPACED_KEY_WORD.search(text):
        languages += UNSPACED_LANGUAGES
    return languages


@cache
def _pattern(language: str) -> re.Pattern[str]:
    if language in UNSPACED_LANGUAGES:
        return re.compile(_unspaced_pattern(UNSPACED_LANGUAGES[language]), re.IGNORECASE)
    return re.compile(_spaced_pattern(LANGUAGES[language]), re.IGNORECASE)


def _spaced_pattern(phrases: Phrases) -> str:
    unit = f"(?:{phrases.units}){_ENDING}"
    cut_short = "|".join(sorted({stem[:end] for stem in phrases.units.split("|") for end in range(1, 5)}, reverse=True))
    in_digits = rf"\d{{1,4}} ?(?:{unit}|{cut_short}|[smhdwy])"  # "3 days", "3 Mo" or "2h"
    in_words = f"(?:(?:{phrases.numbers}) ?)??{unit}"  # "неделю", or else "a week"
    span = rf"(?:{in_digits}(?:[.,]? {in_digits}){{0,2}}|{in_words})(?:[.,](?= ))??"
    number = f"(?:{_NUMBER}|{phrases.numbers})"
    whole = _longest_first(phrases.templates).replace("#", number).replace("{}", span)
    alternatives = (
        rf"(?:{whole})(?:,? (?:at )?{_CLOCK})?(?!\w)\.?",  # the stop may end a word that is cut short
        rf"(?:{_NUMBER}(?: de)?|no|one) ?(?:{phrases.counted})(?!\w)",
        rf"(?:{phrases.counted}) ?[:(] ?{_NUMBER}(?!\w)\)?",
    )
    return rf"(?<!\w)(?:{'|'.join(alternatives)})"


def _unspaced_pattern(phrases: Phrases) -> str:
    span = rf"(?:\d{{1,4}}|{phrases.numbers}) ?(?:{phrases.units}) ?"
    alternatives = (
        rf"(?:{_longest_first(phrases.templates).replace('{}', span)})(?: ?{_CLOCK})?",
        rf"(?:{phrases.counted}) ?[:：]? ?{_NUMBER}",
        rf"{_NUMBER} ?(?:{phrases.counted})",
    )
    return "|".join(alternatives)


def _longest_first(alternatives: str) -> str:
    return "|".join(sorted(alternatives.split("|"), key=len, reverse=True))
