"""The HTML report's lists and their columns. The page's script filters, sorts, shows and downloads any of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from crawler.report import words
from crawler.report.words import Words

# How a value is shown, sorted and downloaded: see page/cells.js.
Kind = Literal[
    "text",
    "number",
    "day",
    "words",
    "url",
    "severity",
    "health",
    "rule",
    "cause",
    "linkers",
    "folder",
    "sources",
    "advice",
]


@dataclass(frozen=True)
class Column:
    key: str  # the field of a row that it shows
    label: str
    kind: Kind = "text"
    words: Words | None = None  # for the kind "words": how each value is said
    below: str = ""  # a field to show in small type beneath it
    is_shown: bool = True  # before the reader chooses; a download has every column
    is_on_phone: bool = False
    is_filter: bool = False  # the reader can pick one of its values


@dataclass(frozen=True)
class View:
    name: str  # in the address. Its rows come from page/rows.js or else from the table of this name in tables.py
    title: str
    about: str
    columns: tuple[Column, ...]
    order: tuple[str, ...] = ()  # the fields that put the worst first; one that starts with "-" descends
    is_tab: bool = True
    is_optional: bool = False  # it has no tab while its table is empty
    is_about_urls: bool = True  # and so is filtered by section, folder, severity and newness


def _hidden(column: Column) -> Column:
    return replace(column, is_shown=False)


_URL = Column("url", "URL", "url", is_on_phone=True)
_SECTION = Column("section", "Section", is_shown=False)
_SEVERITY = Column("severity", "Severity", "severity", words.SEVERITIES, is_on_phone=True)
_RULE = Column("rule", "Problem", "rule", below="detail", is_on_phone=True, is_filter=True)
_EVIDENCE = Column("detail", "Evidence", is_shown=False)
_STATE = Column("state", "State", "words", words.STATES, is_filter=True)
_HEALTH = Column("gravity", "Health", "health", is_on_phone=True)
_STATUS = Column("answer", "Answer", "words", words.STATUSES, is_filter=True)
_ANCHOR = Column("anchor", "Anchor text", is_on_phone=True)
_LINK_KIND = Column("kind", "Kind", "words", words.LINK_KINDS, is_filter=True)
_PLACE = Column("place", "Place", "words", {"content": "Content", "menu": "Menu or footer"}, is_filter=True)
_KILOBYTES = Column("kilobytes", "KB", "number", is_shown=False)

VIEWS = (
    View(
        "leaving",
        "Would leave",
        "The URLs of the live sitemap that this run would take out.",
        (_URL, Column("why", "Why", "words", words.LEAVINGS, is_on_phone=True, is_filter=True), _STATUS, _SECTION),
        order=("why",),
        is_optional=True,
    ),
    View(
        "causes",
        "To fix",
        "Findings grouped by what would mend them. The gravest lead: new regressions, then the weightiest.",
        (
            _SEVERITY,
            Column("sentence", "Cause", "cause", below="fix", is_on_phone=True),
            Column("example", "For example", "url"),
            Column("count", "Findings", "number"),
            Column("fresh", "New", "number"),
            Column("pages", "Pages touched", "number", is_shown=False),
            Column("weight", "Share of the site (%)", "number", is_shown=False),
            Column("fix", "How to fix it", is_shown=False),
        ),
    ),
    View(
        "findings",
        "Findings",
        "One row for each problem of each URL. A broken link is listed once, under its target.",
        (
            _URL,
            _SEVERITY,
            _RULE,
            _EVIDENCE,
            Column("linked", "Linked from", "linkers", is_on_phone=True),
            _STATE,
            Column("first_seen", "Since", "day", is_shown=False),
            Column("sentence", "Cause", is_shown=False),
            Column("linkers", "Linking pages", "sources", is_shown=False),
            Column("fix", "How to fix it", "advice", is_shown=False),
            _SECTION,
        ),
        order=("-level", "-is_new", "place"),
    ),
    View(
        "faulty-links",
        "Links to fix",
        "Every page that holds a faulty link or reference, with the words to look for.",
        (
            replace(_URL, label="On the page"),
            _ANCHOR,
            Column("target", "Leads to", "url", is_on_phone=True),
            _SEVERITY,
            _RULE,
            _EVIDENCE,
            _hidden(_STATE),
            _SECTION,
        ),
        order=("-level", "-is_new", "place"),
    ),
    View(
        "pages",
        "Pages",
        "Every page that the crawl met. Health counts its findings, and its faulty links outside shared menus.",
        (
            replace(_URL, label="Page", below="title"),
            _HEALTH,
            _STATUS,
            Column("listing", "Sitemap", "words", words.LISTINGS, is_on_phone=True, is_filter=True),
            Column("depth", "Clicks deep", "number", is_filter=True),
            Column("inlinks", "Links in", "number"),
            Column("rank", "Link rank", "number"),
            Column("words", "Words", "number"),
            Column("title", "Title", is_shown=False),
            Column("description", "Description", is_shown=False),
            Column("h1", "Main heading", is_shown=False),
            Column("canonical", "Canonical", "url", is_shown=False),
            Column("redirect", "Redirects to", "url", is_shown=False),
            Column("lastmod", "Date in the sitemap", "day", is_shown=False),
            Column("content_type", "Type", is_shown=False),
            Column("schema_types", "Structured data", is_shown=False),
            _KILOBYTES,
            Column("millis", "Response (ms)", "number", is_shown=False),
            Column("speed", "Speed", "words", words.SPEEDS, is_shown=False, is_filter=True),
            _SECTION,
        ),
        order=("-gravity", "-rank"),
    ),
    View(
        "structure",
        "Structure",
        "The site's folders, sized by their pages and coloured by health. Each leads to its pages.",
        (
            Column("folder", "Folder", "folder", is_on_phone=True),
            Column("pages", "Pages", "number"),
            Column("error", "With errors", "number"),
            Column("warning", "With warnings", "number"),
            Column("shared", "Only site-wide warnings", "number"),
            Column("good", "Healthy", "number"),
            Column("muted", "Not listed, no fault", "number"),
            Column("verdict", "Health", is_on_phone=True),
        ),
        order=("-error", "-warning", "-pages"),
    ),
    View(
        "changes",
        "Changes",
        "How the pages differ from the crawl before.",
        (
            _URL,
            Column("change", "Change", "words", words.CHANGES, is_on_phone=True, is_filter=True),
            Column("before", "Before"),
            Column("after", "Now", is_on_phone=True),
            _HEALTH,
            _SECTION,
        ),
        order=("change", "-gravity"),
        is_optional=True,
    ),
    View(
        "fixed",
        "Fixed",
        "What the audit before found, and this one does not.",
        (
            _URL,
            _SEVERITY,
            _RULE,
            _EVIDENCE,
            Column("fate", "Outcome", "words", words.FATES, is_on_phone=True, is_filter=True),
            _SECTION,
        ),
        order=("-level",),
        is_optional=True,
    ),
    View(
        "rich",
        "Rich results",
        "The rich results whose requirements each page meets. Google decides whether to show one.",
        (
            _URL,
            Column("result", "Eligible for", is_on_phone=True, is_filter=True),
            Column("types", "Structured data"),
            _HEALTH,
            _SECTION,
        ),
        order=("result", "-gravity"),
        is_optional=True,
    ),
    View(
        "fields",
        "Fields",
        "What each of your own fields holds on each page that it covers.",
        (
            _URL,
            Column("field", "Field", is_on_phone=True, is_filter=True),
            Column("value", "Value", is_on_phone=True),
            Column("reading", "State", "words", words.FIELD_STATES, is_filter=True),
            _HEALTH,
            _SECTION,
        ),
        order=("field", "reading"),
        is_optional=True,
    ),
    View(
        "files",
        "Other URLs",
        "The images, scripts and other files that the pages use, and their links to other sites.",
        (
            _URL,
            _HEALTH,
            Column("role", "Kind", "words", words.ROLES, is_filter=True),
            _STATUS,
            Column("content_type", "Type"),
            replace(_KILOBYTES, is_shown=True),
        ),
        order=("-gravity",),
    ),
    View(
        "crawlers",
        "Crawlers",
        "What robots.txt lets each crawler read. Blocking search costs visitors; blocking training is a choice.",
        (
            Column("crawler", "Crawler", below="operator", is_on_phone=True),
            Column("operator", "Run by", is_shown=False),
            Column("purpose", "Purpose", "words", words.PURPOSES, is_filter=True),
            Column("may_crawl", "May crawl", "words", words.REACHES, is_on_phone=True, is_filter=True),
            Column("blocked", "Pages blocked", "number"),
            Column("checked", "Pages checked", "number"),
            Column("line", "Blocked by"),
        ),
        order=("may_crawl", "purpose"),
        is_about_urls=False,
    ),
    View(
        "visits",
        "Crawler visits",
        "What crawlers asked for, from the access logs. Hits from outside a crawler's list of addresses are set apart.",
        (
            Column("crawler", "Crawler", below="operator", is_on_phone=True),
            Column("operator", "Run by", is_shown=False),
            Column("family", "Kind", "words", words.FAMILIES, is_on_phone=True),
            Column("purpose", "Purpose", "words", words.LOGGED_PURPOSES),
            Column("hits", "Hits", "number", is_on_phone=True),
            Column("errors", "Errors", "number"),
            Column("verified", "Verified", "number"),
            Column("not_checked", "Not checked", "number"),
            Column("not_in_list", "Not in its list", "number"),
            Column("last_day", "Last seen", "day"),
        ),
        order=("-hits",),
        is_optional=True,
        is_about_urls=False,
    ),
    View(
        "rewritten",
        "Changed on many pages",
        "The pages whose title, description, main heading or language links changed in one night.",
        (
            _URL,
            Column("what", "What", "words", words.REWRITTEN, is_filter=True),
            Column("before", "Before"),
            Column("after", "Now", is_on_phone=True),
            _SECTION,
        ),
        order=("what",),
        is_tab=False,
    ),
    View(
        "links-in",
        "Links in",
        "Every link and redirect that leads to this URL.",
        (replace(_URL, label="From"), _ANCHOR, _LINK_KIND, _PLACE, _HEALTH, _SECTION),
        order=("place", "-gravity", "-rank"),
        is_tab=False,
    ),
    View(
        "links-out",
        "Links out",
        "Everything that this page links to or uses.",
        (replace(_URL, label="To"), _ANCHOR, _LINK_KIND, _PLACE, _STATUS, _HEALTH, _SECTION),
        order=("-own_level", "place"),
        is_tab=False,
    ),
)


_CLICKS = Column("clicks", "Search clicks", "number")
_TRAFFIC = (
    _CLICKS,
    Column("impressions", "Impressions", "number", is_shown=False),
    Column("position", "Position", "number", is_shown=False),
    Column("googlebot_hits", "Googlebot hits", "number"),
    Column("googlebot_last", "Googlebot last came", "day", is_shown=False),
)
_ORDERS_BY_CLICKS = {
    "findings": ("-level", "-is_new", "-clicks", "place"),
    "pages": ("-level", "-clicks", "-gravity", "-rank"),
}


def views_with(field_names: Iterable[str], traffic_columns: Collection[str] = ()) -> list[View]:
    """The views, with a column among the pages for each of the owner's fields, and with those that imports fill."""
    of_pages = [column for column in _TRAFFIC if column.key in traffic_columns]
    of_pages += [Column(f"field:{name}", name) for name in field_names]
    views = {view.name: view for view in VIEWS}
    added = {"pages": of_pages}
    if _CLICKS.key in traffic_columns:
        added |= {"causes": [_CLICKS], "findings": [_CLICKS]}
        views |= {name: replace(views[name], order=order) for name, order in _ORDERS_BY_CLICKS.items()}
    return [replace(view, columns=(*view.columns, *added.get(view.name, ()))) for view in views.values()]
