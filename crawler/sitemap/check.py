"""Read a file that nightmap wrote as a search engine would: strictly, and with no repair."""

import gzip
import io
import zlib

from lxml import etree

from crawler.sitemap.entry import MAX_BYTES
from crawler.sitemap.stream import Kind, SitemapError, Stream


class _KeepsNothing:
    """A parser with this target builds no tree and never calls into Python, so it can have a core to itself."""

    def close(self) -> None:
        pass


def check_written(name: str, data: bytes, entry_count: int) -> None:
    """Raise SitemapError unless the file is well formed, is within the protocol's size and has that many entries."""
    end_of_entry = b"</sitemap>" if Stream(io.BytesIO(data)).kind is Kind.INDEX else b"</url>"
    parser = etree.XMLParser(target=_KeepsNothing(), resolve_entities=False, no_network=True)
    try:
        xml = gzip.decompress(data) if name.endswith(".gz") else data
        etree.fromstring(xml, parser)
    except (OSError, EOFError, zlib.error):
        raise SitemapError("its gzip data is damaged or cut short") from None
    except etree.XMLSyntaxError as error:
        raise SitemapError(f"its XML is broken: {error.msg}") from None
    if faults := parser.error_log.filter_from_errors():  # such as an undeclared prefix, which does not stop the parser
        raise SitemapError(f"its XML is broken: {faults[0].message}")
    if xml.count(end_of_entry) != entry_count or len(xml) > MAX_BYTES:
        raise SitemapError("it does not hold what was written")
