"""Read the owner's fields from one page."""

from collections.abc import Sequence

from crawler.core.own_fields import MAX_VALUE_LENGTH, REGEX_SECONDS, Finder, OwnField, search
from crawler.core.records import Detail, FieldValue
from crawler.core.text import capped
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.microdata import text_of
from crawler.crawl.extract.records import Body
from crawler.structured.graph import DataGraph

# However many fields run away, together they stay well within the parser's own deadline for a page.
_ALL_REGEX_SECONDS = 2.0
_LENGTH_THAT_DOUBLES_THE_TIME = 4_000_000


def read_fields(fields: Sequence[OwnField], body: Body, document: HtmlDocument, graph: DataGraph | None) -> Detail:
    """`graph` is None if the page's structured data is too large."""
    values: dict[str, FieldValue] = {}
    for field in fields:
        if not field.covers(body.url):
            continue
        match field.finder:
            case Finder.CSS:
                values[field.key] = _select(document, field)
            case Finder.REGEX:
                values[field.key] = search(field.query, document.html, _regex_seconds(fields, document))
            case Finder.DATA:
                values[field.key] = graph.value_at(field.query) if graph else False
            case Finder.HEADER:
                values[field.key] = _header(body, field)
    return _as_detail(values)


def read_fields_of_file(fields: Sequence[OwnField], body: Body) -> Detail:
    """A PDF has only its headers."""
    of_headers = [field for field in fields if field.finder is Finder.HEADER and field.covers(body.url)]
    return _as_detail({field.key: _header(body, field) for field in of_headers})


def _as_detail(values: dict[str, FieldValue]) -> Detail:
    for key, value in values.items():
        if isinstance(value, str):
            values[key] = capped(" ".join(value.split()), MAX_VALUE_LENGTH)
    return {"fields": values} if values else {}


def _header(body: Body, field: OwnField) -> str | None:
    return dict(body.field_headers).get(field.query.lower())


def _select(document: HtmlDocument, field: OwnField) -> str | None:
    if field.attribute is None:
        element = document.tree.css_first(field.query)
        return None if element is None else text_of(element)
    for element in document.tree.css(field.query):
        attributes = element.attributes
        if field.attribute in attributes:
            return attributes[field.attribute] or ""
    return None


def _regex_seconds(fields: Sequence[OwnField], document: HtmlDocument) -> float:
    searches = sum(field.finder is Finder.REGEX for field in fields)
    return min(REGEX_SECONDS, _ALL_REGEX_SECONDS / searches) * (1 + len(document.html) / _LENGTH_THAT_DOUBLES_THE_TIME)
