"""Strict where the reader is lenient: every fault in one file, with its line."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS, epoch
from crawler.sitemap import fields
from crawler.sitemap.entry import EXTENSIONS, MAX_BYTES, MAX_ENTRIES, MAX_IMAGES, MAX_NEWS_ENTRIES, NAMESPACE
from crawler.sitemap.hreflang import is_valid_hreflang
from crawler.sitemap.parse import feed_entry, line_of, name_of, number, read_news, read_video, text_of
from crawler.sitemap.stream import Element, Kind, Stream

_ORDER = {"loc": 0, "lastmod": 1, "changefreq": 2, "priority": 3}
_VALUE_CHECKS = {"lastmod": fields.date_fault, "changefreq": fields.changefreq_fault, "priority": fields.priority_fault}
_EXTENSION_TAGS = {name: f"{{{EXTENSIONS[name]}}}{name}" for name in ("image", "video", "news", "mobile")}
_EXTENSION_TAGS["link"] = f"{{{EXTENSIONS['xhtml']}}}link"


class LineFault(NamedTuple):
    line: int | None
    rule: str
    message: str
    severity: str = "error"


def located(stream: Stream, report: Callable[[LineFault], None]) -> Iterator[tuple[int, str]]:
    """Report a file's faults, and yield each URL that it names with its line, for checks that span files."""
    for count, (line, url) in enumerate(_Checker(stream, report).urls(), 1):
        if count == MAX_ENTRIES + 1:
            report(LineFault(line, "limit", f"a file may hold at most {MAX_ENTRIES:,} entries"))
        if fault := fields.url_fault(url):
            report(LineFault(line, "url", fault))
        elif not url.isascii():
            report(
                LineFault(line, "escaping", f"characters outside ASCII should be percent-encoded in {url}", "warning")
            )
        yield line, url
    if stream.size > MAX_BYTES:
        report(LineFault(None, "limit", f"the file is {stream.size:,} bytes before gzip; the limit is {MAX_BYTES:,}"))
    if (encoding := (stream.declared_encoding or stream.encoding).upper()) not in ("UTF-8", "UTF-8-SIG", "US-ASCII"):
        report(LineFault(1, "encoding", f"the file's encoding is {encoding}; it must be UTF-8"))


class _Checker:
    def __init__(self, stream: Stream, report: Callable[[LineFault], None]) -> None:
        self._stream, self._report = stream, report
        self._news = 0
        self._now = time.time()

    def _fault(self, element: Element, rule: str, messages: Iterable[str | None], severity: str = "error") -> None:
        for message in filter(None, messages):
            self._report(LineFault(line_of(element, self._stream), rule, message, severity))

    def urls(self) -> Iterator[tuple[int, str]]:
        stream, last = self._stream, None
        if stream.kind is Kind.TEXT:
            yield from stream.lines()
            return
        is_feed = stream.kind in (Kind.RSS, Kind.ATOM)
        for item in stream.items():
            if is_feed:
                url, place = feed_entry(item).loc, item
            else:
                self._check_strays(item.itersiblings(preceding=True), until=last)
                url, place = self._check_item(item)
            last = item
            if url:
                yield line_of(place, stream), url
            elif not is_feed:
                self._fault(item, "structure", [f"a <{name_of(item)}> needs a <loc>"])
        if is_feed and last is None:
            self._report(LineFault(None, "empty", "the feed has no entries", "warning"))
        if not is_feed and stream.root is not None:
            self._check_root(stream.root, last)

    def _check_root(self, root: Element, last: Element | None) -> None:
        self._check_strays(root if last is None else last.itersiblings(), until=None)
        if root.tag != f"{{{NAMESPACE}}}{name_of(root)}":
            found = root.nsmap.get(root.prefix)
            self._fault(root, "namespace", [f"the namespace must be {NAMESPACE}" + f", not {found}" * bool(found)])
        if last is None:
            is_news = EXTENSIONS["news"] in root.nsmap.values()  # two quiet days leave a news sitemap empty
            self._fault(root, "empty", ["the file has no entries"], "warning" if is_news else "error")

    def _check_strays(self, elements: Iterable[Element], until: Element | None) -> None:
        for element in elements:
            if element is until:
                return
            self._fault(element, "structure", [f"<{name_of(element)}> does not belong in this kind of sitemap"])

    def _check_item(self, item: Element) -> tuple[str, Element]:
        own = item.tag[: item.tag.find("}") + 1]
        is_index = self._stream.kind is Kind.INDEX
        url, place, reached, extensions = "", item, -1, []
        parent = item.getparent()
        if parent is not None and (
            parent.getparent() is not None or not parent.tag.startswith(own) or (parent.tag[0] == "{") != bool(own)
        ):
            self._fault(
                item, "structure", [f"a <{name_of(item)}> must stand right in the root element, and in its namespace"]
            )
        previous = item.getprevious()
        before = previous.tail if previous is not None else parent.text if parent is not None else None
        if len(item) and "".join([before or "", item.text or "", *(child.tail or "" for child in item)]).strip():
            self._fault(item, "structure", ["there is text outside any field"])
        for child in item:
            name = name_of(child)
            if len(child) and child.tag == own + name:
                self._fault(child, "structure", [f"<{name}> may hold only text"])
            rank = _ORDER.get(name) if child.tag == own + name else len(_ORDER)
            if rank is None or (is_index and 1 < rank < len(_ORDER)):
                self._fault(child, "structure", [f"<{name}> does not belong in a <{name_of(item)}>"])
                continue
            if rank == len(_ORDER):
                extensions.append(child)
            elif rank == reached or (url and name == "loc"):
                self._fault(child, "structure", [f"<{name}> stands twice"])
            elif rank < reached:
                order = "loc, lastmod, changefreq, priority, then extensions"
                self._fault(child, "structure", [f"<{name}> is out of order: the schema wants {order}"])
            reached = max(reached, rank)
            if rank == 0 and not url:
                url, place = text_of(child), child
            elif name in _VALUE_CHECKS and rank < len(_ORDER):
                self._check_value(child, name)
        if extensions:
            self._check_extensions(extensions, url)
        return url, place

    def _check_value(self, element: Element, name: str) -> None:
        text = text_of(element)
        if fault := _VALUE_CHECKS[name](text):
            self._fault(element, name, [fault])
        elif name == "lastmod" and (epoch(text) or 0) > self._now + DAY_SECONDS:
            self._fault(element, name, [f"{text} is in the future"], "warning")

    def _check_extensions(self, elements: list[Element], url: str) -> None:
        names = [name_of(element) for element in elements]
        for name, most in (("image", MAX_IMAGES), ("news", 1)):
            if names.count(name) > most:
                self._fault(elements[names.index(name)], name, [f"a URL may have at most {most:,} of <{name}:{name}>"])
        links = [
            (e.get("hreflang", "").lower(), e.get("href"))
            for e in elements
            if name_of(e) == "link" and e.get("hreflang")
        ]
        if links and all(href != url for _, href in links):
            self._fault(elements[0], "hreflang", ["a URL must be among its own language versions"], "warning")
        if len(dict(links)) < len(set(links)):
            self._fault(elements[0], "hreflang", ["one language has two URLs"], "warning")
        for name, element in zip(names, elements, strict=True):
            if _EXTENSION_TAGS.get(name, element.tag) != element.tag:
                self._fault(
                    element, "namespace", [f"<{name}> must be in {_EXTENSION_TAGS[name][1:].partition('}')[0]}"]
                )
            if name == "image":
                loc = next((text_of(child) for child in element if name_of(child) == "loc"), "")
                self._fault(element, name, [fields.url_fault(loc) if loc else "an image needs an <image:loc>"])
            elif name == "video":
                self._check_video(element, url)
            elif name == "news":
                self._check_news(element)
            elif name == "link":
                self._check_link(element)

    def _check_video(self, element: Element, url: str) -> None:
        video = read_video(element)
        self._fault(element, "video", fields.video_faults(video, url))
        for child in element:
            name, text = name_of(child), text_of(child)
            if name in ("duration", "rating", "view_count") and number(text) is None:
                self._fault(child, "video", [f'a video\'s {name} must be a number, not "{text[:30]}"'])
            elif name in ("family_friendly", "requires_subscription", "live") and text.lower() not in ("yes", "no"):
                self._fault(child, "video", [f"a video's {name} must be yes or no"])
        if len(video.title) > fields.MAX_VIDEO_TITLE:
            self._fault(
                element, "video", [f"a title over {fields.MAX_VIDEO_TITLE} characters fails the schema"], "warning"
            )

    def _check_news(self, element: Element) -> None:
        news = read_news(element)
        self._fault(element, "news", fields.news_faults(news))
        self._news += 1
        if self._news == MAX_NEWS_ENTRIES + 1:
            self._fault(element, "limit", [f"a file may hold at most {MAX_NEWS_ENTRIES:,} news entries"])
        if (epoch(news.publication_date) or self._now) < self._now - 2 * DAY_SECONDS:
            self._fault(element, "news", ["Google wants only articles from the last two days"], "warning")

    def _check_link(self, element: Element) -> None:
        code = element.get("hreflang")
        faults = [fields.url_fault(element.get("href", ""))]
        if element.get("rel") != "alternate" or not (code or element.get("media")):
            faults.append('a link needs rel="alternate" and an hreflang')
        elif code and not is_valid_hreflang(code):
            faults.append(f'"{code[:30]}" is not a language with an optional script and country, nor x-default')
        self._fault(element, "hreflang", faults)
