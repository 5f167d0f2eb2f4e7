"""What a page marks up for machines, read from the whole tree before it is taken apart."""

from crawler.core.records import Detail
from crawler.core.urls import resolve
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.microdata import read_microdata
from crawler.crawl.extract.records import Body
from crawler.structured.graph import DataGraph, Node, TooLargeError
from crawler.structured.judge import judge


def read_markup(document: HtmlDocument, json_ld: list[Node], body: Body, base: str | None) -> Detail:
    """`base` is the href of the page's <base>. A page without structured data gets nothing."""
    base_url = (resolve(body.url, base) if base else None) or body.url
    try:
        tops = json_ld + read_microdata(document, base_url)
        found = judge(DataGraph(tops)) if tops else {}
    except TooLargeError:
        found = {"is_too_large": True}
    return {"structured": found} if found else {}
