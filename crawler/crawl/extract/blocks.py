"""Cut a page's main content into blocks.

The content is read as the parser writes it out, where every tag is closed and no attribute holds a `>`. Patterns over
that text are several times faster than a walk through the tree.
"""

import re
from collections.abc import Set
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.core.blocks import MAX_WORDS, TITLE_SLOT, Mark, entry_key, has_mark, pack, pack_entries
from crawler.core.moves import without_origin
from crawler.core.urls import PLAIN_PATH, target_of
from crawler.crawl.extract.links import Resolver
from crawler.crawl.extract.media import media_name
from crawler.crawl.extract.slots import ROOT_SLOT, slot_within
from crawler.crawl.extract.stamps import date_in_stamp
from crawler.crawl.extract.steps import Steps
from crawler.crawl.extract.teasers import mark_repeated_entries
from crawler.crawl.extract.text import without_tokens
from crawler.crawl.extract.wording import read_figures, wording_of

MAX_BLOCKS = 20_000  # any further ones count as one

_BOXES = "p|div|li|h[1-6]|td|th|tr|ul|ol|dl|dt|dd|pre|table|section|article|header|footer|aside|figure|figcaption|blockquote|form|details"  # noqa: E501
_MEDIA = frozenset({"img", "iframe", "video", "audio", "source"})
_MEDIA_ENDS = frozenset(f"/{tag}" for tag in _MEDIA)
_READ = f"a|{_BOXES}|{'|'.join(sorted(_MEDIA))}"
_COMMON_OTHERS = "span|code|em|strong|b|i"  # named first, which spares them the long list
_OTHER_TAG = re.compile(rf"</?+(?:(?:{_COMMON_OTHERS})(?=[ >])|(?!(?:{_READ})[ >]))[^>]*+>")
_UNSEEN = re.compile(r"<(?:!--.*?-->|(template|svg)[ >](?:[^<]++|<(?!/\1>))*+</\1>)", re.DOTALL)
# What a <time> shows is a rendering of its attribute. Only an event's time is content.
_TIME = re.compile(
    r'<time (?![^>]*(?:startDate|endDate|dt-?start|dt-?end|event))[^>]*datetime="[^>]*>.{0,500}?</time>', re.S
)
_HREF = re.compile(r' href="([^"]*)"')
_TO_COMMENTS = re.compile(r"#(comments?|respond|disqus_thread|comment-\d+)$")
_TITLE_SEPARATOR = re.compile(r"(?:^| )[|\-–—·»/](?: |$)|: ")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_ENTRIES = ("article", "li")
_LONGEST_STOCK_WORDS = 10
# An error page may repeat the address that was asked for. With this sign in its place, all of them read alike.
_ECHO = "\x01"
_SHORTEST_ECHO = 4
_MOST_BEFORE_A_HEADING = 3


class PageBlocks(NamedTuple):
    packed: bytes
    slot_names: dict[int, str]
    has_teasers: bool
    stamp: str | None  # the date in its one line such as "Last modified: …"
    entries: bytes | None


def read_blocks(content: LexborNode, title: str | None, resolver: Resolver) -> Steps[PageBlocks]:
    html = _only_read_tags(content.inner_html or "")
    yield
    reader = _BlockReader(resolver)
    reader.read(title, html)
    # A heading may link to its own page. Among links to other pages, such a link is an entry like the rest.
    if entry_slots := reader.slots_with_own_link & reader.slots_with_links:
        reader = _BlockReader(resolver, entry_slots)
        reader.read(title, html)
    yield
    blocks = reader.blocks
    mark_repeated_entries(blocks, reader.led_by_link)
    stamps = {date_in_stamp(line) for place, line in reader.stamps.items() if not blocks[place][-1] & Mark.TEASER}
    if len(blocks) > MAX_BLOCKS:
        rest = crc32(pack(blocks[MAX_BLOCKS:]))
        blocks[MAX_BLOCKS:] = [[ROOT_SLOT.id, rest, rest & 0xFFFF, MAX_WORDS, 0]]
    packed = pack(blocks)
    has_teasers = has_mark(packed, Mark.TEASER)
    stamp = stamps.pop() if len(stamps) == 1 else None
    entries = pack_entries(_entries(blocks, reader.first_targets)) if has_teasers else None
    return PageBlocks(packed, reader.slot_names, has_teasers, stamp, entries)


def _only_read_tags(html: str) -> str:
    html = _UNSEEN.sub("", html).replace("<br>", " ")
    if "&" in html:
        html = html.replace("&nbsp;", " ")
    if "<time" in html:
        html = _TIME.sub("", html)
    return _OTHER_TAG.sub("", html)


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
        self.blocks: list[list[int]] = []
        self.led_by_link: list[int] = []  # the places of the blocks that start with a link
        self.first_targets: dict[int, str] = {}  # by the place of their blocks
        self.slot_names: dict[int, str] = {}
        self.stamps: dict[int, str] = {}  # by the place of their blocks
        self._stock_lines: dict[str, int] = {}
        self._echoes: list[str] = []
        self._open = [ROOT_SLOT]
        self._entry_start = 0  # the place of the first block of the article or item that began last
        self._teaser_depth = 0  # while this many boxes or more are open, blocks belong to a teaser; 0 for none

    def _add_title(self, part: str) -> None:
        if words := part.split():
            text = crc32("".join(words).encode())
            self.blocks.append([TITLE_SLOT, text, text & 0xFFFF, min(len(words), MAX_WORDS), Mark.NAME])

    def read(self, title: str | None, html: str) -> None:
        """`html` has no tags but those of boxes, links and media."""
        for echo in _echoes_of(self._own_target):
            title = title and title.replace(echo, _ECHO)
            if echo in html:
                self._echoes.append(echo)
        for part in _TITLE_SEPARATOR.split(title or ""):
            self._add_title(part)
        text, *pieces = html.split("<")
        slots = self._open
        linked_length = 0  # of the part of `text` that is in links
        targets = ""
        starts_with_link = False
        link: str | None = None  # the target of the link that is open; empty if its text does not count
        for piece in pieces:
            tag, _, following = piece.partition(">")
            if tag == "/a" or tag == "a":
                link = None
            elif tag[:2] == "a ":
                link = self._target(tag)
            else:
                if text and not text.isspace():
                    self._add_text(text, targets, linked_length, starts_with_link)
                text = targets = ""
                linked_length = 0
                starts_with_link = False
                if tag[0] != "/":
                    slot = slot_within(slots[-1].name, tag)
                    if slot.tag in _MEDIA:
                        self._add_media(slot.tag, tag)
                    else:
                        slots.append(slot)
                        if slot.tag in _ENTRIES:
                            self._entry_start = len(self.blocks)
                elif tag not in _MEDIA_ENDS and len(slots) > 1:
                    slots.pop()
                    if len(slots) < self._teaser_depth:
                        self._teaser_depth = 0
            if link is None:
                text += following
            elif link and following:
                if not text or text.isspace():
                    starts_with_link = True
                if not targets:
                    self.first_targets[len(self.blocks)] = link
                text += following
                linked_length += len(following.strip())
                targets += link
        if text and not text.isspace():
            self._add_text(text, targets, linked_length, starts_with_link)

    def _target(self, start_tag: str) -> str | None:
        """None for a link that stays on the page. A link to another page's comments only counts those, so is empty."""
        written = _HREF.search(start_tag)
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
        if "#" in href and _TO_COMMENTS.search(href):
            return ""
        return without_tokens(without_origin(self._resolver.site, url))

    def _own_link(self) -> str | None:
        slot = self._open[-1]
        self.slots_with_own_link.add(slot.id)
        return self._own_target if slot.id in self._entry_slots else None

    def _add_text(self, text: str, targets: str, linked_length: int, starts_with_link: bool) -> None:
        slot_id, slot_name, tag = self._open[-1]
        for echo in self._echoes:
            text = text.replace(echo, _ECHO)
        said, form, words, length, marks, line = wording_of(text)
        if line:
            mark, steady = read_figures(line, slot_name)
            marks |= mark
            if mark == Mark.STAMP:
                self.stamps[len(self.blocks)] = line
            elif mark == Mark.PRICE and steady != line:
                said = crc32(steady.replace(" ", "").encode())
            elif not mark and words <= _LONGEST_STOCK_WORDS and (stock := self._stock_hash(line, steady)):
                said = form = stock
        if 2 * linked_length > length:
            marks |= Mark.LINK
            self.slots_with_links.add(slot_id)
            if tag in _HEADINGS and not self._teaser_depth:
                self._begin_teaser()
        elif tag == "td":
            marks |= Mark.CELL
        elif tag == "h1":
            marks |= Mark.NAME
            self._teaser_depth = 0
        if targets:
            form = crc32(targets.encode(), form)
            if starts_with_link:
                self.led_by_link.append(len(self.blocks))
        if self._teaser_depth:
            marks |= Mark.TEASER
        self.slot_names[slot_id] = slot_name
        self.blocks.append([slot_id, said, form & 0xFFFF, words, marks])

    def _stock_hash(self, line: str, steady: str) -> int | None:
        """Of a line that counts stock, less the count. A table may repeat one, with nothing to tell what it is."""
        if steady == line or line in self._stock_lines:
            return self._stock_lines.get(line)
        said = crc32(steady.replace(" ", "").encode())
        if not line.isdigit():
            self._stock_lines[line] = said
        return said

    def _begin_teaser(self) -> None:
        """A heading that leads to another page starts an entry. That ends with its article or item, if it has one."""
        depths = [depth for depth, slot in enumerate(self._open, 1) if slot.tag in _ENTRIES]
        self._teaser_depth = depths[-1] if depths else 1
        if depths and len(self.blocks) - self._entry_start <= _MOST_BEFORE_A_HEADING:
            for block in self.blocks[self._entry_start :]:  # such as its picture and its category
                block[-1] |= Mark.TEASER

    def _add_media(self, tag: str, start_tag: str) -> None:
        if name := media_name(start_tag, self._resolver):
            text = crc32(name.encode())
            slot = slot_within(self._open[-1].name, tag)
            self.slot_names[slot.id] = slot.name
            marks = Mark.IMAGE | Mark.TEASER if self._teaser_depth else Mark.IMAGE
            self.blocks.append([slot.id, text, text & 0xFFFF, 0, marks])


def _echoes_of(target: str) -> list[str]:
    """The ways in which a page may repeat its own address, the longest first."""
    path = target.partition("?")[0]
    spellings = {target.replace("&", "&amp;"), path, unquote(path)}
    return sorted((text for text in spellings if len(text) >= _SHORTEST_ECHO), key=len, reverse=True)
