"""Strict where the reader is lenient: every fault in one file, with its line."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS, epoch
from crawler.sitemap import fields
from crawler.sitemap.entry import EXTENSIONS, MAX_BYTES, MAX_ENTRIES, MAX_IMAGES, MAX_NEWS_ENTRIES, NAMESPACE
from crawler.sitemap.hreflang import is_valid_hreflang
from crawler.sitemap.parse import feed_entry, line_of, name_of, namespace_of, number, read_news, read_video, text_of
from crawler.sitemap.stream import Element, Kind, Stream

_ORDER = {"loc": 0, "lastmod": 1, "changefreq": 2, "priority": 3}
_EXTENSION_RANK = len(_ORDER)  # they come last
_INDEX_FIELDS = ("loc", "lastmod")
_VALUE_CHECKS = {"lastmod": fields.date_fault, "changefreq": fields.changefreq_fault, "priority": fields.priority_fault}
_EXTENSION_NAMESPACES = {name: EXTENSIONS[name] for name in ("image", "video", "news", "mobile")}
_EXTENSION_NAMESPACES["link"] = EXTENSIONS["xhtml"]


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
            message = f"characters outside ASCII should be percent-encoded in {url}"
            report(LineFault(line, "escaping", message, "warning"))
        yield line, url
    if stream.size > MAX_BYTES:
        report(LineFault(None, "limit", f"the file is {stream.size:,} bytes before gzip; the limit is {MAX_BYTES:,}"))
    encoding = (stream.declared_encoding or stream.encoding).upper()
    if encoding not in ("UTF-8", "UTF-8-SIG", "US-ASCII"):
        report(LineFault(1, "encoding", f"the file's encoding is {encoding}; it must be UTF-8"))


class _Checker:
    def __init__(self, stream: Stream, report: Callable[[LineFault], None]) -> None:
        self._stream = stream
        self._report = report
        self._news = 0
        self._now = time.time()

    def _fault(self, element: Element, rule: str, message: str, severity: str = "error") -> None:
        self._report(LineFault(line_of(element, self._stream), rule, message, severity))

    def urls(self) -> Iterator[tuple[int, str]]:
        stream = self._stream
        last = None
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
                self._fault(item, "structure", f"a <{name_of(item)}> needs a <loc>")
        if is_feed and last is None:
            self._report(LineFault(None, "empty", "the feed has no entries", "warning"))
        if not is_feed and stream.root is not None:
            self._check_root(stream.root, last)

    def _check_root(self, root: Element, last: Element | None) -> None:
        self._check_strays(root if last is None else last.itersiblings(), until=None)
        if root.tag != f"{{{NAMESPACE}}}{name_of(root)}":
            message = f"the namespace must be {NAMESPACE}"
            if found := root.nsmap.get(root.prefix):
                message += f", not {found}"
            self._fault(root, "namespace", message)
        if last is None:
            is_news = EXTENSIONS["news"] in root.nsmap.values()  # two quiet days leave a news sitemap empty
            self._fault(root, "empty", "the file has no entries", "warning" if is_news else "error")

    def _check_strays(self, elements: Iterable[Element], until: Element | None) -> None:
        for element in elements:
            if element is until:
                return
            self._fault(element, "structure", f"<{name_of(element)}> does not belong in this kind of sitemap")

    def _check_item(self, item: Element) -> tuple[str, Element]:
        """Its URL, and the element that holds that."""
        namespace = namespace_of(item)
        self._check_placing(item, namespace)
        is_index = self._stream.kind is Kind.INDEX
        url = ""
        place = item
        reached_rank = -1
        extensions = []
        for child in item:
            name = name_of(child)
            if child.tag != namespace + name:
                extensions.append(child)
                reached_rank = _EXTENSION_RANK
                continue
            if len(child):
                self._fault(child, "structure", f"<{name}> may hold only text")
            if name not in _ORDER or (is_index and name not in _INDEX_FIELDS):
                self._fault(child, "structure", f"<{name}> does not belong in a <{name_of(item)}>")
                continue
            rank = _ORDER[name]
            if rank == reached_rank or (url and name == "loc"):
                self._fault(child, "structure", f"<{name}> stands twice")
            elif rank < reached_rank:
                order = "loc, lastmod, changefreq, priority, then extensions"
                self._fault(child, "structure", f"<{name}> is out of order: the schema wants {order}")
            reached_rank = max(reached_rank, rank)
            if name != "loc":
                self._check_value(child, name)
            elif not url:
                url = text_of(child)
                place = child
        if extensions:
            self._check_extensions(extensions, url)
        return url, place

    def _check_placing(self, item: Element, namespace: str) -> None:
        parent = item.getparent()
        if parent is not None and (parent.getparent() is not None or namespace_of(parent) != namespace):
            message = f"a <{name_of(item)}> must stand right in the root element, and in its namespace"
            self._fault(item, "structure", message)
        loose_text = item.text or ""
        if (previous := item.getprevious()) is not None:
            loose_text += previous.tail or ""
        elif parent is not None:
            loose_text += parent.text or ""
        for child in item:
            loose_text += child.tail or ""
        if len(item) and loose_text.strip():
            self._fault(item, "structure", "there is text outside any field")

    def _check_value(self, element: Element, name: str) -> None:
        text = text_of(element)
        if fault := _VALUE_CHECKS[name](text):
            self._fault(element, name, fault)
        elif name == "lastmod" and (epoch(text) or 0) > self._now + DAY_SECONDS:
            self._fault(element, name, f"{text} is in the future", "warning")

    def _check_extensions(self, elements: list[Element], url: str) -> None:
        names = [name_of(element) for element in elements]
        for name, most in (("image", MAX_IMAGES), ("news", 1)):
            if names.count(name) > most:
                self._fault(elements[names.index(name)], name, f"a URL may have at most {most:,} of <{name}:{name}>")
        self._check_languages(elements, url)
        for name, element in zip(names, elements, strict=True):
            wanted = _EXTENSION_NAMESPACES.get(name)
            if wanted and namespace_of(element) != "{" + wanted + "}":
                self._fault(element, "namespace", f"<{name}> must be in {wanted}")
            if name == "image":
                self._check_image(element)
            elif name == "video":
                self._check_video(element, url)
            elif name == "news":
                self._check_news(element)
            elif name == "link":
                self._check_link(element)

    def _check_languages(self, elements: list[Element], url: str) -> None:
        links = [element for element in elements if name_of(element) == "link" and element.get("hreflang")]
        versions = {(link.get("hreflang", "").lower(), link.get("href")) for link in links}
        if versions and all(href != url for _, href in versions):
            self._fault(elements[0], "hreflang", "a URL must be among its own language versions", "warning")
        if len({language for language, _ in versions}) < len(versions):
            self._fault(elements[0], "hreflang", "one language has two URLs", "warning")

    def _check_image(self, element: Element) -> None:
        loc = next((text_of(child) for child in element if name_of(child) == "loc"), "")
        if not loc:
            self._fault(element, "image", "an image needs an <image:loc>")
        elif fault := fields.url_fault(loc):
            self._fault(element, "image", fault)

    def _check_video(self, element: Element, url: str) -> None:
        video = read_video(element)
        for fault in fields.video_faults(video, url):
            self._fault(element, "video", fault)
        for child in element:
            name, text = name_of(child), text_of(child)
            if name in ("duration", "rating", "view_count") and number(text) is None:
                self._fault(child, "video", f'a video\'s {name} must be a number, not "{text[:30]}"')
            elif name in ("family_friendly", "requires_subscription", "live") and text.lower() not in ("yes", "no"):
                self._fault(child, "video", f"a video's {name} must be yes or no")
        if len(video.title) > fields.MAX_VIDEO_TITLE:
            message = f"a title over {fields.MAX_VIDEO_TITLE} characters fails the schema"
            self._fault(element, "video", message, "warning")

    def _check_news(self, element: Element) -> None:
        news = read_news(element)
        for fault in fields.news_faults(news):
            self._fault(element, "news", fault)
        self._news += 1
        if self._news == MAX_NEWS_ENTRIES + 1:
            self._fault(element, "limit", f"a file may hold at most {MAX_NEWS_ENTRIES:,} news entries")
        if (epoch(news.publication_date) or self._now) < self._now - 2 * DAY_SECONDS:
            self._fault(element, "news", "Google wants only articles from the last two days", "warning")

    def _check_link(self, element: Element) -> None:
        code = element.get("hreflang")
        if fault := fields.url_fault(element.get("href", "")):
            self._fault(element, "hreflang", fault)
        if element.get("rel") != "alternate" or not (code or element.get("media")):
            self._fault(element, "hreflang", 'a link needs rel="alternate" and an hreflang')
        elif code and not is_valid_hreflang(code):
            message = f'"{code[:30]}" is not a language with an optional script and country, nor x-default'
            self._fault(element, "hreflang", message)
