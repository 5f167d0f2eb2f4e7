"""Entries from a sitemap of any format. Lenient: what can be understood is kept."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any

from crawler.core.dates import parse_date, w3c
from crawler.core.urls import is_web, resolve
from crawler.sitemap.entry import Alternate, Entry, Image, News, Video
from crawler.sitemap.stream import Element, Kind, Stream

OnSkip = Callable[[int | None, str], None]  # line, why an item gave no entry

_IMAGE_FIELDS = {field.name for field in fields(Image)}
_VIDEO_FIELDS = {field.name for field in fields(Video)} - {"tags"}
_NEWS_FIELDS = {field.name for field in fields(News)}
_WEB = ("https://", "http://")
_FULL_URL = re.compile(r"https?://[^\s/?#,;]+([/?#][^\t]*)?(?<![,;])")
_PLAIN_FIELDS = ("loc", "lastmod", "changefreq", "priority")


def entries(
    stream: Stream, source: str = "", on_skip: OnSkip | None = None, base: str | None = None
) -> Iterator[Entry]:
    """The pages of a sitemap, or the children of an index. Raises SitemapError where the file breaks off.

    A page's URL is kept as written if it is a full one, and else is resolved against `base`.
    """
    on_skip = on_skip or (lambda *_: None)
    if stream.kind is Kind.TEXT:
        return _text_entries(stream, source, on_skip, base)
    return _xml_entries(stream, source, on_skip, base)


def _text_entries(stream: Stream, source: str, on_skip: OnSkip, base: str | None) -> Iterator[Entry]:
    for line, text in stream.lines():
        url = text
        if not _FULL_URL.fullmatch(text):
            is_path = text.startswith("/")  # any other words would resolve too, and are no URL
            url = _mended(_first_cell(text), base if is_path else None)
        if url:
            yield Entry(url, sitemap=source)
        elif text.strip("\"',;") and not text.startswith("#"):
            on_skip(line, f'"{text[:80]}" is not a full http or https URL')


def _xml_entries(stream: Stream, source: str, on_skip: OnSkip, base: str | None) -> Iterator[Entry]:
    is_feed = stream.kind in (Kind.RSS, Kind.ATOM)
    convert = feed_entry if is_feed else _UrlReader().entry
    has_items = False
    for urls in stream.plain_urls():
        for loc, lastmod, changefreq, priority in urls:
            has_items = True
            yield Entry(loc, lastmod or None, changefreq or None, float(priority) if priority else None, sitemap=source)
    for item in stream.items():
        has_items = True
        entry = convert(item)
        entry.sitemap = source
        written = entry.loc
        if not written.startswith(_WEB) and written and stream.kind is not Kind.INDEX:
            xml_base = item.base or ""
            entry.loc = _mended(written, resolve(base or xml_base, xml_base) or base)
        if entry.loc:
            yield entry
        elif written:
            on_skip(line_of(item, stream), f'"{written[:80]}" is not an http or https URL')
        elif not is_feed:  # a feed's item need not have a page
            on_skip(line_of(item, stream), f"a <{name_of(item)}> names no URL")
    root = stream.root
    if not has_items and not is_feed and root is not None and len(root):
        on_skip(line_of(root[0], stream), f"<{name_of(root[0])}> does not belong in a <{name_of(root)}>")


def _first_cell(line: str) -> str:
    """A list saved from a spreadsheet may be quoted, or have further columns after a tab."""
    return line.partition("\t")[0].strip("\"',; ")


def _mended(text: str, base: str | None) -> str:
    url = resolve(base or text, text)
    return url if url and is_web(url) else ""


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_of(element: Element) -> str:
    return (element.text or "").strip()


def line_of(element: Element, stream: Stream) -> int:
    line: Any = element.sourceline
    return int(line or 1) + stream.skipped_lines


def number(text: str) -> float | None:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _url(text: str) -> str:
    """As in a browser, tabs and line breaks are not part of a URL. Nor is the indentation after a break."""
    if text.isprintable():
        return text
    return "".join(line.strip() for line in text.splitlines()).replace("\t", "")


def namespace_of(element: Element) -> str:
    """As a tag begins with it: in braces, or empty."""
    return element.tag[: element.tag.find("}") + 1]


class _UrlReader:
    def __init__(self) -> None:
        self._parent_tag = ""
        self._plain: dict[object, str] = {}

    def entry(self, item: Element) -> Entry:
        if item.tag != self._parent_tag:
            # Only children in the item's own namespace count: an image:loc is not a page.
            self._parent_tag = item.tag
            self._plain = {namespace_of(item) + name: name for name in _PLAIN_FIELDS}
        entry = Entry("")
        plain = self._plain
        for child in item:
            name = plain.get(child.tag)
            if name is None:
                _read_extension(entry, child)
            elif text := (child.text or "").strip():
                if name == "loc":
                    if not entry.loc and not len(child):  # markup inside it would cut it short
                        entry.loc = _url(text)
                elif name == "lastmod":
                    entry.lastmod = text
                elif name == "changefreq":
                    entry.changefreq = text.lower()
                else:
                    entry.priority = number(text)
        if not entry.loc and not len(item):
            entry.loc = _url(text_of(item))  # some indexes put the URL straight into <sitemap>
        return entry


def _read_extension(entry: Entry, element: Element) -> None:
    match name_of(element):
        case "image":
            values = {name_of(child): text_of(child) for child in element if name_of(child) in _IMAGE_FIELDS}
            if values.get("loc"):
                values["loc"] = _url(values["loc"])
                entry.images += (Image(**values),)
        case "video":
            entry.videos += (read_video(element),)
        case "news":
            entry.news = read_news(element)
        case "link" if element.get("hreflang") and element.get("href"):
            entry.alternates += (Alternate(element.get("hreflang", ""), _url(element.get("href", "").strip())),)
        case "mobile":
            entry.mobile = True


def read_news(element: Element) -> News:
    return News(**{name_of(inner): text_of(inner) for inner in element.iter() if name_of(inner) in _NEWS_FIELDS})


def read_video(element: Element) -> Video:
    values: dict[str, Any] = {"tags": tuple(text_of(child) for child in element if name_of(child) == "tag")}
    for child in element:
        name, text = name_of(child), text_of(child)
        if name == "rating":
            values[name] = number(text)
        elif name in ("duration", "view_count"):
            value = number(text)
            values[name] = None if value is None else int(value)
        elif name in ("family_friendly", "requires_subscription", "live"):
            values[name] = text.lower() in ("yes", "true")
        elif name in ("restriction", "platform"):
            values[name] = f"{child.get('relationship', 'allow')} {text}"
        elif name in _VIDEO_FIELDS:
            values[name] = text
    return Video(**values)


def feed_entry(item: Element) -> Entry:
    entry = Entry("")
    dates = {}
    permalink = ""
    for child in item:
        name, text = name_of(child), text_of(child)
        if name == "link" and child.get("rel", "alternate") == "alternate":
            entry.loc = entry.loc or _url(child.get("href", text).strip())
        elif name == "guid" and text.startswith(_WEB):
            permalink = text
        elif name in ("updated", "modified", "date", "pubDate", "published", "issued") and (day := parse_date(text)):
            dates[name] = w3c(day)
    entry.loc = entry.loc or permalink
    entry.lastmod = dates.get("updated") or dates.get("modified") or next(iter(dates.values()), None)
    return entry
