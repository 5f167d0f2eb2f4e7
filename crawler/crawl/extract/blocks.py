"""Cut a page's main content into blocks.

The content is read as the parser writes it out, where every tag is closed and no attribute holds a `>`. Patterns over
that text are several times faster than a walk through the tree.
"""

import re
from collections.abc import Set
from functools import lru_cache
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.core.blocks import MAX_WORDS, TITLE_SLOT, Mark, entry_key, pack, pack_entries
from crawler.core.moves import without_origin
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR
from crawler.core.urls import PLAIN_PATH, target_of
from crawler.crawl.extract.links import Resolver
from crawler.crawl.extract.media import media_name
from crawler.crawl.extract.slots import ROOT_SLOT, Slot, slot_within
from crawler.crawl.extract.stamps import date_in_stamp, is_stamp
from crawler.crawl.extract.teasers import mark_repeated_entries
from crawler.crawl.extract.text import without_tokens
from crawler.crawl.extract.ticking import without_stock, without_ticking

MAX_BLOCKS = 20_000  # any further ones count as one

_BOXES = "p|div|li|h[1-6]|td|th|tr|ul|ol|dl|dt|dd|pre|table|section|article|header|footer|aside|figure|figcaption|blockquote|form|details"  # noqa: E501
_MEDIA = ("img", "iframe", "video", "audio", "source")
_READ = f"a|{_BOXES}|{'|'.join(_MEDIA)}"
_TAG = re.compile(rf"<(/?)({_READ})(?=[ >])([^>]*)>")
_COMMON_OTHERS = "span|code|em|strong|b|i"  # named first, which spares them the long list
_OTHER_TAG = re.compile(rf"</?+(?:(?:{_COMMON_OTHERS})(?=[ >])|(?!(?:{_READ})[ >]))[^>]*+>")
_UNSEEN = re.compile(r"<!--.*?-->|<(template|svg)[ >].*?</\1>", re.DOTALL)
# What a <time> shows is a rendering of its attribute. Only an event's time is content.
_TIME = re.compile(
    r'<time (?![^>]*(?:startDate|endDate|dt-?start|dt-?end|event))[^>]*datetime="[^>]*>.{0,500}?</time>', re.S
)
_HREF = re.compile(r' href="([^"]*)"')
_TO_COMMENTS = re.compile(r"#(comments?|respond|disqus_thread|comment-\d+)$")
_TITLE_SEPARATOR = re.compile(r"(?:^| )[|\-–—·»/](?: |$)|: ")
_PRICE = re.compile(
    r"[$£€¥₹₽₩₺₴] ?\d|\d ?(?:[$£€¥₹₽₩₺₴円元]|zł|kr\b|kč|,-)|\b(?:USD|EUR|GBP|CHF|CAD|AUD|SEK|PLN)\b", re.I
)
_PART_OF_A_PRICE = re.compile("[$£€¥₹₽₩₺₴円元łč]|kr|,-|usd|eur|gbp|chf|cad|aud|sek|pln")  # far quicker, in lower case
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_ENTRIES = ("article", "li")
_SHORT_WORDS = 25  # a longer block is prose, whatever phrases it holds
_LONGEST_STOCK_WORDS = 10
_LONG_TEXT_LENGTH = 300
_LONGEST_LINE_REMEMBERED = 120
_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_SPACE_OR_X = b"".join(b" " if code in _SPACES else b"x" for code in range(256))
_DIGITS = b"0123456789"
_DIGITS_AND_SEPARATORS = _DIGITS + b".,"
_ID = re.compile(r"(?<![\w-])(?=[\w-]{0,63}\d)[\w-]{6,64}(?![\w-])", re.ASCII)  # of a request, a build or a server
_DIGIT_BESIDE_LETTER = re.compile(r"[0-9](?:[A-Za-z]|(?<=[A-Za-z].))")  # far quicker, and rules out most text
_SHORTEST_ECHO = 4
_MOST_BEFORE_A_HEADING = 3


class PageBlocks(NamedTuple):
    packed: bytes
    slot_names: dict[int, str]
    has_teasers: bool
    stamp: str | None  # the date in its one line such as "Last modified: …"
    entries: bytes | None


def read_blocks(content: LexborNode, title: str | None, resolver: Resolver) -> PageBlocks:
    html = _UNSEEN.sub("", content.inner_html or "").replace("&nbsp;", " ").replace("<br>", " ")
    if "<time" in html:
        html = _TIME.sub("", html)
    html = _OTHER_TAG.sub("", html)
    reader = _BlockReader(resolver)
    reader.read(title, html)
    # A heading may link to its own page. Among links to other pages, such a link is an entry like the rest.
    if entry_slots := reader.slots_with_own_link & reader.slots_with_links:
        reader = _BlockReader(resolver, entry_slots)
        reader.read(title, html)
    blocks = reader.blocks
    mark_repeated_entries(blocks, reader.led_by_link)
    stamps = {date_in_stamp(line) for place, line in reader.stamps.items() if not blocks[place][-1] & Mark.TEASER}
    if len(blocks) > MAX_BLOCKS:
        rest = crc32(pack(blocks[MAX_BLOCKS:]))
        blocks[MAX_BLOCKS:] = [[ROOT_SLOT.id, rest, rest & 0xFFFF, MAX_WORDS, 0]]
    has_teasers = any(block[-1] & Mark.TEASER for block in blocks)
    stamp = stamps.pop() if len(stamps) == 1 else None
    entries = pack_entries(_entries(blocks, reader.first_targets)) if has_teasers else None
    return PageBlocks(pack(blocks), reader.slot_names, has_teasers, stamp, entries)


def _entries(blocks: list[list[int]], first_targets: dict[int, str]) -> list[tuple[int, int]]:
    return [
        (place, entry_key(target))
        for place, target in first_targets.items()
        if place < len(blocks) and blocks[place][-1] & Mark.TEASER
    ]


class _BlockReader:
    """Blocks are lists here, with the fields of a Block: there are many, and their marks may still change."""

    def __init__(self, resolver: Resolver, entry_slots: Set[int] = frozenset()) -> None:
        self._resolver = resolver
        self._entry_slots = entry_slots
        self.slots_with_own_link: set[int] = set()
        self.slots_with_links: set[int] = set()
        self._own_target = target_of(resolver.page_url)
        self._echoes = _echoes_of(self._own_target)
        self.blocks: list[list[int]] = []
        self.led_by_link: list[int] = []  # the places of the blocks that start with a link
        self.first_targets: dict[int, str] = {}  # by the place of their blocks
        self.slot_names: dict[int, str] = {}
        self.stamps: dict[int, str] = {}  # by the place of their blocks
        self._stock_lines: dict[str, str] = {}  # a table may repeat one, with nothing there to tell what it is
        self._open: list[tuple[str, Slot]] = [("main", ROOT_SLOT)]
        self._entry_start = 0  # the place of the first block of the article or item that began last
        self._teaser_depth = 0  # while this many boxes or more are open, blocks belong to a teaser; 0 for none

    def _without_echo(self, text: str) -> str:
        """An error page may repeat the address that was asked for. With a sign in its place, all of them read alike."""
        for echo in self._echoes:
            text = text.replace(echo, "\x01")
        return text

    def _add_title(self, part: str) -> None:
        if words := part.split():
            text = crc32("".join(words).encode())
            self.blocks.append([TITLE_SLOT, text, text & 0xFFFF, min(len(words), MAX_WORDS), Mark.NAME])

    def read(self, title: str | None, html: str) -> None:
        for part in _TITLE_SEPARATOR.split(self._without_echo(title or "")):
            self._add_title(part)
        pieces = iter(_TAG.split(html))
        text = next(pieces)
        linked_length = 0  # of the part of `text` that is in links
        targets = ""
        starts_with_link = False
        link: str | None = None  # the target of the link that is open; empty if its text does not count
        for is_end, tag, attributes, following in zip(pieces, pieces, pieces, pieces, strict=True):
            if tag == "a":
                link = None if is_end else self._target(attributes)
            else:
                if text and not text.isspace():
                    self._add_text(text, targets, linked_length, starts_with_link)
                text = targets = ""
                linked_length = 0
                starts_with_link = False
                if tag in _MEDIA:
                    self._add_media(tag, attributes)
                elif not is_end:
                    if tag in _ENTRIES:
                        self._entry_start = len(self.blocks)
                    self._open.append((tag, slot_within(self._open[-1][1].steps, tag, attributes)))
                elif len(self._open) > 1:
                    self._open.pop()
                    if len(self._open) < self._teaser_depth:
                        self._teaser_depth = 0
            if link is None:
                text += following
            elif link and following:
                starts_with_link = starts_with_link or not text.strip()
                if not targets:
                    self.first_targets[len(self.blocks)] = link
                text += following
                linked_length += len(following.strip())
                targets += link
        if text and not text.isspace():
            self._add_text(text, targets, linked_length, starts_with_link)

    def _target(self, attributes: str) -> str | None:
        """None for a link that stays on the page. A link to another page's comments only counts those, so is empty."""
        written = _HREF.search(attributes)
        if not written:
            return None
        href = written[1]
        if PLAIN_PATH.fullmatch(href):
            return self._own_link() if href == self._own_target else href
        if href.startswith("#"):
            return None
        url = self._resolver.url(unescape(href))
        if url is None:
            return None
        if url == self._resolver.page_url:
            return None if "#" in href else self._own_link()
        if _TO_COMMENTS.search(href):
            return ""
        return without_tokens(without_origin(self._resolver.site, url))

    def _own_link(self) -> str | None:
        slot = self._open[-1][1]
        self.slots_with_own_link.add(slot.id)
        return self._own_target if slot.id in self._entry_slots else None

    def _add_text(self, text: str, targets: str, linked_length: int, starts_with_link: bool) -> None:
        tag, slot = self._open[-1]
        shown = self._without_echo(text)
        spaced, said, word_count = _wording(shown)
        marks = 0
        if not said.isascii():  # as in Text.words
            word_count = max(word_count, (len(said) - len(said.decode())) // 4)
        digitless = said.translate(None, _DIGITS)
        if len(digitless) != len(said):
            has_ids = word_count <= MOST_WORDS_OF_AN_ERROR and _DIGIT_BESIDE_LETTER.search(text)
            steady = _ID.sub("", spaced or " ".join(shown.split())).replace(" ", "").encode() if has_ids else said
            digitless = steady.translate(None, _DIGITS_AND_SEPARATORS)
            marks |= Mark.DIGITS
            if spaced and (_has_price(spaced) or "price" in slot.name):
                marks |= Mark.PRICE
            elif spaced and is_stamp(spaced, slot.name) and "comment" not in slot.name:
                marks |= Mark.STAMP
                self.stamps[len(self.blocks)] = spaced
            elif word_count <= _LONGEST_STOCK_WORDS:
                said = self._without_stock(spaced, slot).replace(" ", "").encode()
        if linked_length and 2 * linked_length > len(said.decode()):
            marks |= Mark.LINK
            self.slots_with_links.add(slot.id)
            if tag in _HEADINGS and not self._teaser_depth:
                self._begin_teaser()
        elif tag == "h1":
            marks |= Mark.NAME
            self._teaser_depth = 0
        elif tag == "td":
            marks |= Mark.CELL
        if starts_with_link:
            self.led_by_link.append(len(self.blocks))
        self._add(slot, crc32(said), crc32(digitless + targets.encode()), word_count, marks)

    def _without_stock(self, line: str, slot: Slot) -> str:
        steady = self._stock_lines.get(line) or without_stock(line, slot.name)
        if steady != line and not line.isdigit():
            self._stock_lines[line] = steady
        return steady

    def _begin_teaser(self) -> None:
        """A heading that leads to another page starts an entry. That ends with its article or item, if it has one."""
        depths = [depth for depth, (tag, _) in enumerate(self._open, 1) if tag in _ENTRIES]
        self._teaser_depth = depths[-1] if depths else 1
        if depths and len(self.blocks) - self._entry_start <= _MOST_BEFORE_A_HEADING:
            for block in self.blocks[self._entry_start :]:  # such as its picture and its category
                block[-1] |= Mark.TEASER

    def _add_media(self, tag: str, attributes: str) -> None:
        if name := media_name(attributes, self._resolver):
            text = crc32(name.encode())
            self._add(slot_within(self._open[-1][1].steps, tag, ""), text, text, 0, Mark.IMAGE)

    def _add(self, slot: Slot, text: int, form: int, words: int, marks: int) -> None:
        if self._teaser_depth:
            marks |= Mark.TEASER
        self.slot_names[slot.id] = slot.name
        self.blocks.append([slot.id, text, form & 0xFFFF, min(words, MAX_WORDS), marks])


def _wording(text: str) -> tuple[str, bytes, int]:
    """A block's text with single spaces, or "" if it is prose; the same without spaces; and its number of words."""
    if len(text) > _LONG_TEXT_LENGTH and text.isascii():  # quicker than to make a string of each word
        data = text.encode()
        word_count = (b" " + data).translate(_SPACE_OR_X).count(b" x")
        if word_count > _SHORT_WORDS:
            return "", data.translate(None, _SPACES), word_count
    return _wording_of_a_line(text) if len(text) <= _LONGEST_LINE_REMEMBERED else _wording_by_words(text)


def _wording_by_words(text: str) -> tuple[str, bytes, int]:
    words = text.split()
    if len(words) > _SHORT_WORDS:
        return "", "".join(words).encode(), len(words)
    spaced = without_ticking(" ".join(words))
    return spaced, spaced.replace(" ", "").encode(), len(words)


_wording_of_a_line = lru_cache(maxsize=4_096)(_wording_by_words)  # labels and cells recur from page to page


def _has_price(line: str) -> bool:
    return bool(_PART_OF_A_PRICE.search(line.lower()) and _PRICE.search(line))


def _echoes_of(target: str) -> list[str]:
    """The ways in which a page may repeat its own address, the longest first."""
    path = target.partition("?")[0]
    spellings = {target.replace("&", "&amp;"), path, unquote(path)}
    return sorted((text for text in spellings if len(text) >= _SHORTEST_ECHO), key=len, reverse=True)
