"""What one block's text says, as a few hashes that pass over its spaces and whatever changes by itself."""

import re
from functools import lru_cache
from zlib import crc32

from crawler.core.blocks import MAX_WORDS, Mark
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR
from crawler.crawl.extract.prices import has_price
from crawler.crawl.extract.stamps import is_stamp
from crawler.crawl.extract.stock import without_stock, without_stock_beside_price
from crawler.crawl.extract.ticking import without_ticking

_SHORT_WORDS = 25  # a longer block is prose, whatever phrases it holds
_LONG_TEXT_LENGTH = 300
_LONGEST_TEXT_REMEMBERED = 120
_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_SPACE_OR_X = b"".join(b" " if code in _SPACES else b"x" for code in range(256))
_DIGITS = b"0123456789"
_DIGITS_AND_SEPARATORS = _DIGITS + b".,"
_ID = re.compile(r"(?<![\w-])(?=[\w-]{0,63}\d)[\w-]{6,64}(?![\w-])", re.ASCII)  # of a request, a build or a server
_DIGIT_BESIDE_LETTER = re.compile(r"[0-9](?:[A-Za-z]|(?<=[A-Za-z].))")  # far quicker, and rules out most text
_ZEROS = "٠۰०๐０"  # of Arabic, Persian, Hindi and Thai, and the wide one of Japanese
_OTHER_DIGITS = {ord(zero) + digit: str(digit) for zero in _ZEROS for digit in range(10)} | {0x66B: ".", 0x66C: ","}
_OTHER_DIGIT = re.compile(f"[{''.join(map(chr, _OTHER_DIGITS))}]")

# A plain tuple, since a named one would cost as much as the hashes in it:
# - the hash of the text less its spaces;
# - the hash of that less its digits and ids;
# - its number of words, and of characters other than spaces;
# - Mark.DIGITS, or 0;
# - the text with single spaces if it is a short line with digits, and else "".
Wording = tuple[int, int, int, int, int, str]


def wording_of(text: str) -> Wording:
    return _remembered_wording(text) if len(text) <= _LONGEST_TEXT_REMEMBERED else _wording(text)


def _wording(text: str) -> Wording:
    if not text.isascii() and _OTHER_DIGIT.search(text):
        text = text.translate(_OTHER_DIGITS)
    line = ""
    word_count = 0
    if len(text) > _LONG_TEXT_LENGTH and text.isascii():  # quicker than to make a string of each word
        data = text.encode()
        word_count = (b" " + data).translate(_SPACE_OR_X).count(b" x")
        said = data.translate(None, _SPACES)
        length = len(said)
    if word_count <= _SHORT_WORDS:
        words = text.split()
        word_count = len(words)
        if word_count <= _SHORT_WORDS:
            line = without_ticking(" ".join(words))
            squeezed = line.replace(" ", "")
        else:
            squeezed = "".join(words)
        said = squeezed.encode()
        length = len(squeezed)
        if length != len(said):  # as in Text.words
            word_count = max(word_count, (len(said) - length) // 4)
    said_hash = crc32(said)
    counted_words = word_count if word_count < MAX_WORDS else MAX_WORDS
    if len(said.translate(None, _DIGITS)) == len(said):
        return said_hash, said_hash, counted_words, length, 0, ""
    if word_count <= MOST_WORDS_OF_AN_ERROR and _DIGIT_BESIDE_LETTER.search(text):
        said = _ID.sub("", line or " ".join(text.split())).replace(" ", "").encode()
    return said_hash, crc32(said.translate(None, _DIGITS_AND_SEPARATORS)), counted_words, length, Mark.DIGITS, line


_remembered_wording = lru_cache(maxsize=4_096)(_wording)  # labels and cells recur from page to page


@lru_cache(maxsize=4_096)
def read_figures(line: str, slot_name: str) -> tuple[int, str]:
    """For a short line with digits: Mark.PRICE, Mark.STAMP or 0, and the line without any count of stock."""
    if has_price(line):
        return Mark.PRICE, without_stock_beside_price(line)
    if "price" in slot_name:
        return Mark.PRICE, line
    if is_stamp(line, slot_name) and "comment" not in slot_name:
        return Mark.STAMP, line
    return 0, without_stock(line, slot_name)
