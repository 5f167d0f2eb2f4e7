"""The date on which a page says that it last changed or, failing that, appeared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.core.dates import FIRST_WEB_YEAR, parse_date, w3c
from crawler.crawl.extract.images import Attributes
from crawler.crawl.extract.json_ld import JsonLd, is_about_page
from crawler.crawl.extract.links import Resolver

MODIFIED_META_NAMES = frozenset(
    {
        "article:modified_time",
        "og:updated_time",
        "dcterms.modified",
        "last-modified",
        "datemodified",
        "dc.date.modified",
    }
)
PUBLISHED_META_NAMES = frozenset(
    {
        "article:published_time",
        "datepublished",
        "dcterms.issued",
        "dcterms.created",
        "dc.date.issued",
        "dc.date",
        "date",
    }
)

DATED_TAGS = ("time", "abbr")

_NEVER_YEAR = 9000  # some systems write 9999 for "no date"
_DATED_CLASSES = frozenset({"dt-published", "dt-updated"})  # microformats 2
_DATED_ABBR_CLASSES = _DATED_CLASSES | {"published", "updated", "modified"}  # hAtom
_SAYS_MODIFIED = re.compile("updated|modified|lastmod", re.IGNORECASE)
_SAYS_PUBLISHED = re.compile("publish|pubdate|posted|entry-date|post-date", re.IGNORECASE)
_OF_ANOTHER = re.compile(r"(^|[\s/_-])(comments?|commentlist|reviews?|related|replies|widget)($|[\s_-])", re.IGNORECASE)
_OF_THE_PAGE = re.compile(r"(has|no|with|category|tag|type|allow)-\S*")  # as in an article's class "has-comments"
_MAIN_HEADINGS = ("h1", "h2", "h3", "h4")
_FRAMES = ("nav", "aside")
_LONGEST_BYLINE_WORDS = 20
_MAX_ELEMENTS = 60


@dataclass
class DateClaims:
    """What a page's meta tags and JSON-LD say, in its order."""

    modified: list[str] = field(default_factory=list)
    published: list[str] = field(default_factory=list)

    def add_json_ld(self, data: JsonLd) -> None:
        for thing in filter(is_about_page, data.things):
            for key, claims in (("dateModified", self.modified), ("datePublished", self.published)):
                if isinstance(thing.get(key), str):
                    claims.append(thing[key])


def is_dated(tag: str, attributes: Attributes) -> bool:
    """Whether an element may give a date of its page."""
    if tag == "time" and "datetime" in attributes:
        return True
    if name := attributes.get("itemprop"):
        if "dateModified" in name or "datePublished" in name:
            return True
    classes = attributes.get("class") or ""
    if tag == "abbr":
        return not _DATED_ABBR_CLASSES.isdisjoint(classes.split())
    return "dt-" in classes and not _DATED_CLASSES.isdisjoint(classes.split())


def own_date(claims: DateClaims, dated: list[LexborNode], headings: list[LexborNode], resolver: Resolver) -> str | None:
    """The first believable date, by how plainly it says that it is the page's last change."""
    if date := _first_believable(claims.modified):
        return date
    own = _pages_own(dated[:_MAX_ELEMENTS], headings, resolver) if dated else []
    marked_modified = [_value(node) for node in own if _SAYS_MODIFIED.search(_marks(node))]
    marked_published = [_value(node) for node in own if _SAYS_PUBLISHED.search(_marks(node))]
    bylines = [_value(node) for node in own if _is_byline(node)]
    if len(set(bylines)) > 2:  # a calendar or a log, not a page's one or two dates
        bylines = []
    return _first_believable([*marked_modified, *claims.published, *marked_published, *bylines])


def _value(node: LexborNode) -> str:
    attributes = node.attributes
    return attributes.get("datetime") or attributes.get("content") or attributes.get("title") or node.text()


def _marks(node: LexborNode) -> str:
    """A theme may name the element itself, or the one around it."""
    attributes = node.attributes
    around = node.parent.attributes.get("class") if node.parent else ""
    pubdate = "pubdate" if "pubdate" in attributes else ""
    return f"{attributes.get('class')} {attributes.get('itemprop')} {pubdate} {around}"


def _is_byline(node: LexborNode) -> bool:
    """A <time> with no marks: not one in a sentence, an event's, or one in the site's own header or footer."""
    parent = node.parent
    if node.tag != "time" or node.attributes.get("itemprop") or parent is None:
        return False
    tags = [ancestor.tag for ancestor in _ancestors(node)]
    is_in_content = "main" in tags or "article" in tags or not {"header", "footer"} & set(tags)
    is_in_sentence = parent.tag == "p" and len(parent.text().split()) > _LONGEST_BYLINE_WORDS
    return is_in_content and not is_in_sentence and "table" not in tags


def _pages_own(dated: list[LexborNode], headings: list[LexborNode], resolver: Resolver) -> list[LexborNode]:
    """Those that date no comment, and no teaser of another page."""
    first_headings = _first_headings(headings)
    verdicts: dict[int, bool | None] = {}  # by element, since dates share those around them

    def speaks_of_another(node: LexborNode) -> bool:
        for ancestor in _ancestors(node):
            key = ancestor.mem_id
            if key not in verdicts:
                verdicts[key] = _is_anothers(ancestor, first_headings.get(key), resolver)
            if (verdict := verdicts[key]) is not None:
                return verdict
        return False

    return [node for node in dated if not speaks_of_another(node)]


def _first_headings(headings: list[LexborNode]) -> dict[int, LexborNode]:
    """The first of h1 to h4 in each element that is or holds one, by the element's `mem_id`."""
    firsts: dict[int, LexborNode] = {}
    for heading in headings:
        element = heading if heading.tag in _MAIN_HEADINGS else None
        while element is not None and element.mem_id not in firsts:
            firsts[element.mem_id] = heading
            element = element.parent
    return firsts


def _is_anothers(element: LexborNode, heading: LexborNode | None, resolver: Resolver) -> bool | None:
    """`heading` is its first. None if only the elements around it can tell."""
    if element.tag in ("body", "main"):
        return False
    has_linked_heading = heading is not None and _leads_away(heading, resolver)
    if heading is not None and heading.tag == "h1" and not has_linked_heading:
        return False  # the box that holds the page's name is the page's own
    attributes = element.attributes
    names = f"{attributes.get('id')} {attributes.get('class')} {attributes.get('itemtype')}"
    if has_linked_heading or element.tag in _FRAMES or _is_named_as_anothers(names):
        return True
    if element.tag in ("li", "a") and _leads_away(element, resolver):
        return True
    return None


@lru_cache(maxsize=1_024)
def _is_named_as_anothers(names: str) -> bool:
    return _OF_ANOTHER.search(_OF_THE_PAGE.sub("", names)) is not None


def _leads_away(node: LexborNode, resolver: Resolver) -> bool:
    link = node if node.tag == "a" else node.css_first("a[href]")
    url = resolver.url(link.attributes.get("href")) if link else None
    return url is not None and url != resolver.page_url


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def _first_believable(texts: list[str]) -> str | None:
    for text in texts:
        moment = parse_date(text[:100])
        if moment and FIRST_WEB_YEAR <= moment.year < _NEVER_YEAR:
            return w3c(moment)
    return None
