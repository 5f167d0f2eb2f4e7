"""Read a file that nightmap wrote as a search engine would: strictly, and with no repair."""

import io
import re
import zlib
from typing import Any, cast

from lxml import etree

from crawler.sitemap.entry import MAX_BYTES
from crawler.sitemap.gunzip import unpacked
from crawler.sitemap.stream import SitemapError

_CHUNK_BYTES = 1 << 18
_END_OF_ENTRY = re.compile(rb"</(?:url|sitemap)>")


class _KeepsNothing:
    """A parser with this target builds no tree and never calls into Python, so it can have a core to itself."""

    def close(self) -> None:
        pass


def check_written(data: bytes, entry_count: int) -> None:
    """Raise SitemapError unless the file is well formed, is within the protocol's size and has that many entries."""
    parser: Any = etree.XMLParser(target=cast(Any, _KeepsNothing()), resolve_entities=False, no_network=True)
    content = unpacked(io.BytesIO(data), lambda: None)
    size = entries_found = 0
    try:
        while lines := content.read(_CHUNK_BYTES) + content.readline():
            parser.feed(lines)
            size += len(lines)
            entries_found += len(_END_OF_ENTRY.findall(lines))
        parser.close()
    except (EOFError, zlib.error):
        raise SitemapError("its gzip data is damaged or cut short") from None
    except etree.XMLSyntaxError as error:
        raise SitemapError(f"its XML is broken: {error.msg}") from None
    if faults := parser.feed_error_log.filter_from_errors():  # an undeclared prefix does not stop the parser
        raise SitemapError(f"its XML is broken: {faults[0].message}")
    if entries_found != entry_count or size > MAX_BYTES:
        raise SitemapError("it does not hold what was written")
