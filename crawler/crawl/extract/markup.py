"""A page's structured data and the owner's fields, read from the whole tree before it is taken apart."""

from crawler.core.records import Detail
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.microdata import read_microdata
from crawler.crawl.extract.outline import Outline
from crawler.crawl.extract.own_fields import read_fields
from crawler.crawl.extract.records import Body, Recipe
from crawler.structured.graph import DataGraph, Node, TooLargeError
from crawler.structured.judge import judge

_NO_DATA = DataGraph([], "")


def read_markup(document: HtmlDocument, outline: Outline, json_ld: list[Node], body: Body, recipe: Recipe) -> Detail:
    """A page without structured data or fields gets nothing."""
    detail: Detail = {}
    graph: DataGraph | None
    try:
        tops = json_ld + read_microdata(document, outline, body.url)
        graph = DataGraph(tops, body.url) if tops else _NO_DATA
    except TooLargeError:
        graph = None
        detail["structured"] = {"is_too_large": True}
    else:
        if tops and (judged := judge(graph)):
            detail["structured"] = judged
    if recipe.fields:
        detail |= read_fields(recipe.fields, body, document, graph)
    return detail
