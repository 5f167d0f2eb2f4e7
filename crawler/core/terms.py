"""The words that a text is about, as hashes. They outlast a rewrite, which its blocks and its sketch do not."""

import re
import unicodedata
from array import array
from base64 import b64decode, b64encode
from collections import Counter
from heapq import nlargest
from zlib import crc32

MAX_TERMS = 128

_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Khmer, kana and ideographs
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # Indic scripts, whose vowel signs `\w` does not take for letters
# Where no space marks the words, each pair of letters stands for one.
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{1,2}})).|((?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+)")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_LONG_WORD_BYTES = 8


def words_of(text: str) -> list[str]:
    """In lower case, and without punctuation."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [pair or word for pair, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold())]


def pack_terms(text: str) -> str:
    """Its weightiest words. How rare a word is on the site is not known yet, so a long one is taken to be rarer."""
    counts = Counter(map(str.encode, words_of(text)))
    weighed = [(count * min(len(word), _LONG_WORD_BYTES) ** 2, crc32(word)) for word, count in counts.items()]
    return b64encode(array("I", [term for _, term in nlargest(MAX_TERMS, weighed)])).decode()


def unpack_terms(packed: str | None) -> "array[int]":
    return array("I", b64decode(packed or ""))
