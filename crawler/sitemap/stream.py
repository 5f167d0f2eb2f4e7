"""Turn a sitemap's bytes into a stream of XML items or text lines, in bounded memory.

The content decides the format, never the file's name or its Content-Type.
"""

import codecs
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import chain
from typing import IO, cast

from lxml import etree

from crawler.sitemap import plain
from crawler.sitemap.entry import MAX_BYTES
from crawler.sitemap.gunzip import is_bomb, unpacked

# Twice the protocol's limit: a file that is merely too large is still read, and a bomb is not.
MAX_READ_BYTES = 2 * MAX_BYTES
MAX_ITEM_BYTES = 8 * 1024 * 1024  # of one entry or line, which has to fit in memory
TOO_LARGE = f"it is over {MAX_READ_BYTES:,} bytes, twice the protocol's limit"
_CHUNK_BYTES = 1 << 16
_HEAD_LENGTH = 4096  # enough to tell a file's encoding and its kind

Element = etree._Element
OnRepair = Callable[[int, str, str], None]  # line, the fault's id, what was wrong

_NEEDS_REPAIR = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_VERBATIM = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FIRST_TAG = re.compile(r"<\?.*?\?>|<!--(.*?)-->|<(?:[\w.-]+:)?([\w.-]+)[\s/>]", re.DOTALL)
_START_OF_A_DOCUMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|(?P<declaration><\?xml\s)|(?P<root><(?:urlset|sitemapindex|rss|feed)[\s>])"
    r"|(?P<other><(?:html|!doctype)[\s>])",
    re.DOTALL | re.IGNORECASE,
)
_STARTS_AS_A_MESSAGE = re.compile(r"\s*(?:[^<\s]|<br\b|<b>)")  # as PHP's warnings do, in text or in HTML
_URL_OR_PATH_LINE = re.compile(r"(?im)^\W*https?://|^/[\w%-]*[/.\w%-]*$")
_DECLARED_ENCODING = re.compile(rb"<\?xml\s[^>]{0,200}?encoding\s*=\s*[\"']([\w.-]+)")


class Kind(StrEnum):
    URLSET = "urlset"
    INDEX = "index"
    TEXT = "text"
    RSS = "rss"
    ATOM = "atom"


_ROOTS = {
    "urlset": (Kind.URLSET, "url"),
    "sitemapindex": (Kind.INDEX, "sitemap"),
    "rss": (Kind.RSS, "item"),
    "RDF": (Kind.RSS, "item"),
    "feed": (Kind.ATOM, "entry"),
}


class SitemapError(Exception):
    """A file cannot be read, or read any further."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class NotASitemapError(SitemapError):
    pass


class EncodingError(SitemapError):
    pass


def _raising(error: SitemapError) -> Iterator[str]:
    """Put an error off until the text before it has been used."""
    yield from ()
    raise error


class Stream:
    """One file, read once. What a strict parser would refuse is mended where its meaning is plain, and reported."""

    def __init__(self, file: IO[bytes], on_repair: OnRepair | None = None) -> None:
        self.has_trailing_bytes = False  # after its gzip data; known once it has been read
        self.size = 0  # bytes so far, after gunzip
        self.encoding = "utf-8"
        self.declared_encoding: str | None = None
        self.comments: list[str] = []  # those before the root element
        self.root: Element | None = None
        self._on_repair = on_repair or (lambda *_: None)
        self._line = 1
        self._text = self._decoded(file)
        self._head = ""
        try:
            for text in self._text:
                self._head += text
                if len(_COMMENT.sub("", self._head).strip()) >= _HEAD_LENGTH or len(self._head) > MAX_ITEM_BYTES:
                    break
        except SitemapError as error:
            if not self._head.strip():
                raise
            self._text = _raising(error)
        start = _start_of_content(self._head)
        self._preamble, self._head = self._head[:start], self._head[start:]
        self.kind, self._item_tag = self._sniff()
        self.has_news = "<news:news" in self._head
        self.skipped_lines = self._preamble.count("\n")  # which the parser never sees

    def _on_trailing_bytes(self) -> None:
        self.has_trailing_bytes = True

    def _decoded(self, file: IO[bytes]) -> Iterator[str]:
        lines = 1
        try:
            if is_bomb(file, MAX_READ_BYTES):
                raise SitemapError(TOO_LARGE)
            content = unpacked(file, self._on_trailing_bytes)
            data = b""
            with suppress(EOFError):  # a cut file still gives what it has, and fails at the next read
                while len(data) < _HEAD_LENGTH and (more := content.read1(_CHUNK_BYTES)):
                    data += more
            self.encoding = json.detect_encoding(data)
            declared = _DECLARED_ENCODING.search(data, 0, _HEAD_LENGTH) if self.encoding == "utf-8" else None
            self.declared_encoding = declared[1].decode() if declared else None
            if declared and not declared[1].lower().startswith(b"utf"):
                self.encoding = declared[1].decode()
                "<".encode(self.encoding)  # refuses codecs that are not text encodings
            decoder = codecs.getincrementaldecoder(self.encoding)()
            while data:
                self.size += len(data)
                if self.size > MAX_READ_BYTES:
                    raise SitemapError(TOO_LARGE)
                text = decoder.decode(data)
                lines += text.count("\n")
                yield text
                data = content.read1(_CHUNK_BYTES)
            decoder.decode(b"", final=True)
        except (EOFError, zlib.error):
            raise SitemapError("its gzip data is damaged or cut short") from None
        except LookupError:
            raise SitemapError(f"it declares the unknown encoding {self.encoding}") from None
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                text = error.object[: error.start].decode(self.encoding, "ignore")
                lines += text.count("\n")
                yield text
            raise EncodingError(f"it is not valid {self.encoding.upper()} text; save it as UTF-8", lines) from None

    def _sniff(self) -> tuple[Kind, str]:
        head = self._head
        if not head.startswith("<"):
            if _URL_OR_PATH_LINE.search(head.replace("\r", "\n")):
                return Kind.TEXT, ""
            what = "it is neither XML nor a list of URLs" if head else "it is empty"
            raise NotASitemapError(f"not a sitemap: {what}")
        if "<!ENTITY" in _COMMENT.sub("", head):
            raise SitemapError("it declares XML entities, which are never expanded")
        for match in _FIRST_TAG.finditer(head):
            comment, tag = match.groups()
            if comment:
                self.comments.append(comment.strip())
            elif tag in _ROOTS:
                return _ROOTS[tag]
            elif tag:
                is_html = tag.lower() == "html" or head[:14].lower() == "<!doctype html"
                what = "it is an HTML page" if is_html else f"its root element is <{tag[:40]}>"
                raise NotASitemapError(f"not a sitemap: {what}")
        raise NotASitemapError("not a sitemap: it has no root element")

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines of a text sitemap that are not blank, with their numbers."""
        number = self.skipped_lines
        rest = ""
        for text in chain([self._head], self._text, ["\n"]):
            *lines, rest = re.split(r"\r\n|\n|\r(?!\Z)", rest + text)
            if len(rest) > MAX_ITEM_BYTES:
                raise SitemapError(f"a line is over {MAX_ITEM_BYTES:,} bytes long", number + 1)
            for line in lines:
                number += 1
                if line := line.strip():
                    yield number, line

    def plain_urls(self) -> Iterator[list[plain.PlainUrl]]:
        """The plain entries with which a urlset begins, in batches. Once they have all been taken, `items` goes on."""
        opening = plain.opening_of(self._head)
        if opening is None:
            return
        rest = ""
        for text in chain([self._head.removeprefix(opening)], self._text):
            text = rest + text
            urls, rest = plain.split_off(text)
            self.skipped_lines += text.count("\n") - rest.count("\n")
            yield urls
            if "</url>" in rest or len(rest) > _HEAD_LENGTH:  # more text will not make it plain
                break
        self._head = opening + rest

    def items(self) -> Iterator[Element]:
        """Each `<url>`, `<sitemap>`, `<item>` or `<entry>`. An element is dropped soon after it is yielded."""
        head = self._head
        self._line += self.skipped_lines
        if self._preamble and head.startswith("<?xml"):
            self._on_repair(1, "xml", "the XML declaration must be the very first thing in the file")
        elif self._preamble.strip():
            self._on_repair(1, "xml", "no text may stand before the XML")
        parser = etree.XMLPullParser(
            events=("end",),
            tag="{*}" + self._item_tag,
            encoding="utf-8",
            resolve_entities=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
        length_since_item = 0
        for text in chain(self._repaired(chain([head], self._text)), [None]):
            failure = None
            try:
                if text is None:
                    self.root = parser.close()
                else:
                    parser.feed(text.encode())
                    length_since_item += len(text)
            except etree.XMLSyntaxError as error:
                why = re.sub(r",? line \d+.*", "", error.msg, flags=re.DOTALL).strip()
                failure = SitemapError(f"its XML is broken: {why}", (error.lineno or 1) + self.skipped_lines)
                if text is None:  # the parser closes what a cut file left open, and half a URL is a wrong URL
                    raise failure from None
            element = None
            for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                yield element
            if element is not None and (parent := element.getparent()) is not None:
                length_since_item = 0
                del parent[: parent.index(element)]
            if failure:
                raise failure
            if length_since_item > MAX_ITEM_BYTES:
                raise SitemapError(f"it runs on for over {MAX_ITEM_BYTES:,} bytes without an entry", self._line)

    def _repaired(self, texts: Iterator[str]) -> Iterator[str]:
        """Escape each bare `&`, which also leaves no entity to expand, and drop characters that XML forbids."""
        rest = ""
        for text in texts:
            text = rest + text
            # Hold back whatever the next chunk may complete: a reference, a CDATA section or a comment.
            end = text.rfind(">") + 1
            if "<!" in text:
                end -= _unclosed_length(text[:end])
            text, rest = text[:end], text[end:]
            if len(rest) > MAX_ITEM_BYTES:
                raise SitemapError(f"one value is over {MAX_ITEM_BYTES:,} bytes long", self._line)
            yield self._repair(text)
        yield rest

    def _repair(self, text: str) -> str:
        # Most text needs no repair, and `isprintable` sees that several times faster than a pattern does.
        if not text.replace("\n", "").isprintable() and _CONTROLS.search(text):
            for line, piece in enumerate(text.split("\n"), self._line):
                if control := _CONTROLS.search(piece):
                    self._on_repair(line, "escaping", f"XML forbids the character U+{ord(control[0]):04X}")
            text = _CONTROLS.sub("", text)
        if "&" not in text or not _NEEDS_REPAIR.search(text):
            self._line += text.count("\n")
            return text
        pieces = _VERBATIM.split(text)
        for number, piece in enumerate(pieces):
            counted = 0
            if number % 2 == 0:  # the odd ones are comments and CDATA sections
                for match in _NEEDS_REPAIR.finditer(piece):
                    self._line += piece.count("\n", counted, match.start())
                    counted = match.start()
                    self._on_repair(self._line, "escaping", "a bare & must be written &amp;")
                pieces[number] = _NEEDS_REPAIR.sub("&amp;", piece)
            self._line += piece.count("\n", counted)
        return "".join(pieces)


def _start_of_content(head: str) -> int:
    """Past what a program printed before its sitemap: blank lines, a second BOM, a comment or a warning."""
    first = next((match for match in _START_OF_A_DOCUMENT.finditer(head) if match.lastgroup), None)
    if first and first["declaration"]:
        return first.start()
    if first and first["root"] and _STARTS_AS_A_MESSAGE.match(head):
        return first.start()
    return len(head) - len(head.lstrip().lstrip("\ufeff").lstrip())


def _unclosed_length(text: str) -> int:
    """The length of a CDATA section or a comment that is still open at the end of the text."""
    pieces = _VERBATIM.split(text)
    if len(pieces) == 1 or pieces[-1]:
        return 0
    last = pieces[-2]
    closing = "]]>" if last.startswith("<![") else "-->"
    return 0 if last.endswith(closing) else len(last)
