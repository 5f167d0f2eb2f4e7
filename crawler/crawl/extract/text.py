"""Measure a page's text: its words, its sketch and its fingerprint."""

import re
from collections.abc import Iterable

import numpy as np

from crawler.core.records import SKETCH_BINS, digest64
from crawler.core.terms import pack_terms
from crawler.core.urls import upper_escapes

# Raise it when a change to the extractor would give the same page another fingerprint. Pages then keep their dates.
FINGERPRINT_VERSION = 1
MAX_TEXT_LENGTH = 2_000

_SPACE = bytes(range(33))
# Parameters that change on every request or deploy while the thing they name stays the same.
_TOKENS = re.compile(
    r"[?&](?:[^=&\n]*(?:nonce|csrf|token|signature)[^=&\n]*|x-amz-[^=&\n]*|expires|sig|sid)=[^&\n]*", re.I
)
_CACHE_BUSTERS = re.compile(r"[?&](?:(?:v|ver|version|t|ts|cb|dpl|_)=[^&\n]*|[0-9]{9,}$)", re.I | re.M)
_BIN_STARTS = (np.arange(SKETCH_BINS, dtype=np.uint64) * (2**32 // SKETCH_BINS)).astype(np.uint32)
_FIRST_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SECOND_MULTIPLIER = np.uint64(0xC2B2AE3D27D4EB4F)
_SHIFT = np.uint64(29)
# As numpy's own numbers, which it need not convert for each page.
_THREE = np.uint8(3)
_LOW_THREE_BITS = np.uint8(7)
_SHINGLE_BYTES = 16

# The alphabets that put no space between words, by the first two bytes of a letter in UTF-8.
_UNSPACED_LETTERS = np.zeros((256, 256), bool)
_UNSPACED_LETTERS[0xE0, 0xB8:0xC0] = True  # Thai, Lao and Tibetan
_UNSPACED_LETTERS[0xE1, 0x80:0x82] = True  # Burmese
_UNSPACED_LETTERS[0xE1, 0x9E:0xA0] = True  # Khmer
_LETTERS_IN_A_WORD = 5


def clean(text: str | None) -> str:
    """On one line, and short enough to store."""
    return " ".join(text.split())[:MAX_TEXT_LENGTH] if text else ""


class Text:
    """A page's main text. Space is left out of every hash, so that reformatting a template changes nothing."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self.squeezed = self._bytes.translate(None, _SPACE)

    def terms(self) -> str:
        return pack_terms(self._bytes.decode())

    def words(self) -> int:
        data = np.frombuffer(b" " + self._bytes, np.uint8)
        is_space = data <= ord(" ")
        starts_word = is_space[:-1] > is_space[1:]  # a space, and then none
        count = np.count_nonzero(starts_word)
        if not self._bytes.isascii():  # Chinese and Japanese put no space between words of about two characters
            starts_ideograph = (data >= 0xE3) & (data <= 0xE9)
            count += np.count_nonzero(starts_ideograph) // 2
        if b"\xe0" in self._bytes or b"\xe1" in self._bytes:
            count += _UNSPACED_LETTERS[data[:-1], data[1:]].sum() // _LETTERS_IN_A_WORD
        return int(count)

    def sketch(self) -> bytes | None:
        """A one-permutation MinHash: the share of equal bins in two sketches estimates how alike two texts are.

        Shingles start where the bytes themselves say so, which works in any script and survives insertions.
        """
        count = len(self.squeezed) - _SHINGLE_BYTES
        if count < 64:
            return None
        data = np.frombuffer(self.squeezed, np.uint8)
        pairs = data[:count] + data[1 : count + 1] * _THREE
        starts = ((pairs & _LOW_THREE_BITS) == 0).nonzero()[0]  # about one place in eight
        if len(starts) < 8:
            return None
        shingles = np.ndarray((count,), "V16", self.squeezed, strides=(1,))[starts]
        halves = shingles.view("<u8")
        mixed = halves[::2] * _FIRST_MULTIPLIER + halves[1::2]
        mixed ^= mixed >> _SHIFT
        mixed *= _SECOND_MULTIPLIER
        hashes = mixed.view("<u4")[1::2].copy()  # the upper half, which is the better mixed
        hashes.sort()
        least = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap").astype(np.uint8)
        two_to_a_byte = (least[::2] << 4) | (least[1::2] & 15)
        return bytes(two_to_a_byte.data)


def fingerprint(title: str | None, text_hash: int, links: Iterable[str], images: Iterable[str]) -> int:
    urls = without_tokens("\n".join([*links, without_cache_busters("\n".join(images))]))
    return digest64(f"{text_hash} {title}".encode(), upper_escapes(urls).encode())


def without_tokens(urls: str) -> str:
    """`urls` stand one to a line."""
    return _TOKENS.sub("", urls) if "=" in urls else urls  # the pattern is slow, and most URLs have no parameter


def without_cache_busters(urls: str) -> str:
    return _CACHE_BUSTERS.sub("", urls)
