"""Entries as XML. Equal content gives equal bytes."""

import gzip
import re
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from itertools import islice

from crawler.core.moves import is_or_was_at
from crawler.core.urls import Site
from crawler.sitemap.entry import EXTENSIONS, MAX_IMAGES, NAMESPACE, Entry, Image, News, Video

# In an entry whose hreflang the page does not state, so that a run with no store knows to keep it.
ADOPTED_MARK = "<!--adopted-->"

_JOIN_AT_ONCE = 500  # entries; a whole file's text would be held beside its bytes
_MARK = "Written by nightmap for "
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXTENSION_TAG = re.compile(f"<({'|'.join(EXTENSIONS)}):")
_DECLARATIONS = {prefix: f' xmlns:{prefix}="{uri}"' for prefix, uri in EXTENSIONS.items()}


def escape_url(url: str) -> str:
    """An RFC 3986 URL can hold only two of XML's special characters."""
    return url.replace("&", "&amp;").replace("'", "&apos;")


def escape(text: str) -> str:
    text = escape_url(_FORBIDDEN_IN_XML.sub("", text))
    return text.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def mark(site_root: str) -> str:
    """The text of the comment by which nightmap knows its own files. A comment may not hold `--`."""
    return _MARK + site_root.replace("--", "-%2D")


def marked_root(comments: Iterable[str]) -> str | None:
    """The site for which nightmap wrote a file, if it did."""
    roots = (comment.removeprefix(_MARK) for comment in comments if comment.startswith(_MARK))
    return next((root.replace("-%2D", "--") for root in roots), None)


def is_marked_for(comments: Iterable[str], site: Site) -> bool:
    """Whether nightmap wrote a file for this site, before or after a move."""
    root = marked_root(comments)
    return root is not None and is_or_was_at(site, root)


def url_xml(loc: str, lastmod: str | None, rest: str) -> str:
    if lastmod:
        return f"<url><loc>{escape_url(loc)}</loc><lastmod>{lastmod}</lastmod>{rest}</url>\n"
    return f"<url><loc>{escape_url(loc)}</loc>{rest}</url>\n"


def entry_xml(entry: Entry) -> str:
    return url_xml(entry.loc, entry.lastmod, rest_xml(entry))


def rest_xml(entry: Entry) -> str:
    """Everything in a `<url>` after its `<lastmod>`."""
    xml = hints_xml(entry.changefreq, entry.priority)
    for alternate in entry.alternates:
        xml += f'<xhtml:link rel="alternate" hreflang="{escape(alternate.hreflang)}" href="{escape(alternate.href)}"/>'
    for image in entry.images[:MAX_IMAGES]:
        xml += _extension_xml("image", image)
    for video in entry.videos:
        xml += _extension_xml("video", video)
    if entry.news:
        xml += _news_xml(entry.news)
    if entry.mobile:
        xml += "<mobile:mobile/>"
    return xml


@lru_cache(maxsize=1024)
def hints_xml(changefreq: str | None, priority: float | None) -> str:
    xml = f"<changefreq>{changefreq}</changefreq>" if changefreq else ""
    if priority is not None:
        xml += f"<priority>{round(priority + 0.0, 4)}</priority>"  # the sum writes 1 as 1.0, and -0.0 as 0.0
    return xml


def _extension_xml(prefix: str, item: Image | Video) -> str:
    xml = []
    for field in fields(item):
        name = field.name
        value = getattr(item, name)
        if name == "tags":
            xml += [f"<video:tag>{escape(tag)}</video:tag>" for tag in value]
        elif value is not None:
            text = str(value)
            if isinstance(value, bool):
                text = "yes" if value else "no"
            attribute = ""
            if name in ("restriction", "platform"):
                relationship, _, text = text.partition(" ")
                attribute = f' relationship="{escape(relationship)}"'
            xml.append(f"<{prefix}:{name}{attribute}>{escape(text)}</{prefix}:{name}>")
    return f"<{prefix}:{prefix}>{''.join(xml)}</{prefix}:{prefix}>"


def _news_xml(news: News) -> str:
    return (
        f"<news:news><news:publication><news:name>{escape(news.name)}</news:name>"
        f"<news:language>{escape(news.language)}</news:language></news:publication>"
        f"<news:publication_date>{news.publication_date}</news:publication_date>"
        f"<news:title>{escape(news.title)}</news:title></news:news>"
    )


def _document(root: str, declarations: str, body: Iterable[bytes], site_root: str) -> bytes:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {mark(site_root)} -->\n'
    head += f'<{root} xmlns="{NAMESPACE}"{declarations}>\n'
    return b"".join([head.encode(), *body, f"</{root}>\n".encode()])


def uses_extension(xml: str, prefix: str) -> bool:
    """For XML that this module wrote, where any `<` starts a tag."""
    return f"<{prefix}:" in xml


def urlset(urls: Iterable[str], site_root: str) -> bytes:
    """A whole file from rendered `<url>` elements. It declares only the extensions that it uses."""
    remaining, body, used = iter(urls), [], set[str]()
    while xml := "".join(islice(remaining, _JOIN_AT_ONCE)):
        body.append(xml.encode())
        used.update(_EXTENSION_TAG.findall(xml))
    declarations = "".join(text for prefix, text in _DECLARATIONS.items() if prefix in used)
    return _document("urlset", declarations, body, site_root)


def frame_bytes(site_root: str) -> int:
    """The most that a file takes beyond its `<url>` elements."""
    return len(_document("urlset", "".join(_DECLARATIONS.values()), [], site_root))


def index(parts: Iterable[tuple[str, str | None]], site_root: str) -> bytes:
    """An index from each part's URL and lastmod."""
    body = ""
    for url, lastmod in parts:
        lastmod_xml = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
        body += f"<sitemap><loc>{escape_url(url)}</loc>{lastmod_xml}</sitemap>\n"
    return _document("sitemapindex", "", [body.encode()], site_root)


def packed(name: str, xml: bytes) -> bytes:
    """The bytes of a file of this name."""
    return gzip.compress(xml, compresslevel=5, mtime=0) if name.endswith(".gz") else xml
