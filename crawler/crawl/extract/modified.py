"""The date on which a page says that it last changed."""

from collections.abc import Iterable

from crawler.core.dates import FIRST_WEB_YEAR, parse_date, w3c
from crawler.crawl.extract.document import HtmlDocument
from crawler.crawl.extract.json_ld import JsonLd, is_about_page

DATE_META_NAMES = ("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified", "datemodified")

_NEVER_YEAR = 9000  # some systems write 9999 for "no date"


def dates_in_json_ld(data: JsonLd) -> list[str]:
    dated = [thing for thing in data.things if isinstance(thing.get("dateModified"), str)]
    return [thing["dateModified"] for thing in dated if is_about_page(thing)]


def own_date(claims: Iterable[str], document: HtmlDocument) -> str | None:
    """`claims` are the dates in the page's meta tags and JSON-LD, in its order. The first believable one counts."""
    for claim in claims:
        if date := _believable(claim):
            return date
    return _believable(_date_in_microdata(document))


def _date_in_microdata(document: HtmlDocument) -> str | None:
    if "dateModified" not in document.html:  # far quicker than the selector
        return None
    node = document.tree.css_first("[itemprop=dateModified]")
    if node is None:
        return None
    return node.attributes.get("datetime") or node.attributes.get("content")


def _believable(text: str | None) -> str | None:
    moment = parse_date(text[:100]) if text else None
    if moment and FIRST_WEB_YEAR <= moment.year < _NEVER_YEAR:
        return w3c(moment)
    return None
