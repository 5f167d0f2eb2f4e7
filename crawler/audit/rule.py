"""How a rule is declared.

A rule is one function. Its name is the id, and its docstring holds the title, why it matters and how to fix it. It
returns the evidence, which may be empty, or None where all is well. All else that the audit needs to know of a rule is
in its decorator.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from crawler.audit.facts import Link, Page, Snapshot
from crawler.core.records import KIND_NAMES, LinkKind, Reason
from crawler.store.audited import Likeness
from crawler.store.rewrites import Rewritten

MAX_DETAIL_LENGTH = 500  # evidence is cut to this many characters

Severity = Literal["error", "warning", "notice"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "notice")
ERROR, WARNING, NOTICE = SEVERITIES

LinkKinds = frozenset[str]
NO_LINK: LinkKinds = frozenset()
ANY_LINK = frozenset(KIND_NAMES)
CLICKS = frozenset({LinkKind.LINK, LinkKind.NOFOLLOW})
IMAGES = frozenset({LinkKind.IMAGE})
RESOURCES = frozenset(LinkKind.RESOURCES)
EMBEDDED = RESOURCES | {LinkKind.FRAME}

Reasons = tuple[Reason | None, ...]
INDEXABLE: Reasons = (None,)

Found = Iterable[tuple[int | str, str]]  # a URL's id, or any URL as text, and the evidence
PageCheck = Callable[[Page, float], str | None]
LinkCheck = Callable[[Link, float], str | None]
SiteCheck = Callable[[Snapshot, float], Found]
Partners = Callable[[Page], Iterable[Page]]
Subject = Callable[[Page], object]
Mended = Callable[[Snapshot, str], bool]  # of a finding's URL
C = TypeVar("C", bound=Callable[..., Any])


class RuleScope(Enum):
    """What a rule's function is given."""

    CONTENT = auto()  # each HTML page that is meant to rank
    URL = auto()  # each URL
    LINK = auto()  # each link
    SITE = auto()  # the snapshot, once


@dataclass(frozen=True)
class Rule:
    id: str
    topic: str  # where the manual lists it
    title: str
    why: str
    fix: str
    severity: Severity
    scope: RuleScope
    check: Callable[..., Any]
    limit: float = 0
    unit: str = ""  # of the limit; empty if the rule has none
    when: Reasons | None = None  # it judges only URLs with one of these reasons
    reads: str | None = None  # and only those that have this key in their `detail`
    via: LinkKinds = NO_LINK  # the links that are shown with a finding
    needs_link: bool = False  # without such a link there is no fault
    judges_start_urls: bool = False  # though a start URL that answered needs none, since the owner named it
    names_text: bool = False  # its findings give a URL as text, not by id
    names_fragment: bool = False  # it looks a link's fragment up in the target, and each fragment is its own finding
    needs_sitemaps: bool = False  # a finding may end only because the site's sitemaps were not all followed
    is_of_server: bool = False  # its findings have one cause, in how the server is set up
    partners: Partners | None = None  # the other pages that must have been read for a page's finding to be fixed
    subject: Subject | None = None  # what it measures: a page that has lost this is not mended
    likeness: Likeness | None = None  # what the pages that it faults have in common
    on_content_only: bool = False  # only links from pages that are meant to rank count
    is_regression: bool = False  # it finds what has changed for the worse, so even a new warning is notified
    is_event: bool = False  # it tells of one night's change, so each finding is new and none is ever fixed
    is_of_the_moment: bool = False  # it depends on how busy the server was, so two copies are not compared by it
    is_of_link_graph: bool = False  # links anywhere on the site bear on it, so a carried page gains no such finding
    quotes_site: bool = False  # its evidence says more than its title, so a cause and an alert give it too
    rewritten: Rewritten | None = None  # its one finding stands for all the pages on which this changed
    is_of_missing_pages: bool = False  # a site rule whose findings are at URLs that answer with an error
    reads_search_console: bool = False  # so a new export, like a new limit, is applied to the earlier crawl too
    mended_in_logs: Mended | None = None  # it needs access logs, and a finding that only ages out of them is not fixed
    is_optional: bool = False  # it is off unless the settings give it a severity
    ignore: tuple[str, ...] = ()
    field_key: str = ""  # these two are for a rule that a [[field]] makes
    expectation: str = ""

    @property
    def identity(self) -> str:
        """A field that is read in another way makes a new rule, since no earlier crawl has its values."""
        return f"{self.id} {self.field_key}".strip()

    @cached_property
    def is_about_links(self) -> bool:
        """Whether taking the links away mends it."""
        return self.needs_link or self.scope is RuleScope.LINK

    @property
    def judges_indexable_only(self) -> bool:
        if self.is_of_missing_pages:
            return False
        return self.scope in (RuleScope.CONTENT, RuleScope.SITE) or self.when == INDEXABLE

    @property
    def is_silenced_by_noindex(self) -> bool:
        """Whether it is about what a page says, and does not read one that is noindex."""
        if self.when is None or Reason.NOINDEX in self.when:
            return False
        return None in self.when or Reason.CANONICALISED in self.when

    @property
    def needs_answer(self) -> bool:
        """Whether the URL must have answered for it to be judged. A rule about how links are written needs none."""
        return not self.is_about_links or self.when is not None or self.names_fragment


class _Properties(TypedDict, total=False):
    """What any decorator takes by name. `Rule` describes each."""

    reads: str
    judges_start_urls: bool
    names_text: bool
    names_fragment: bool
    needs_sitemaps: bool
    is_of_server: bool
    partners: Partners
    subject: Subject
    likeness: Likeness
    on_content_only: bool
    is_regression: bool
    is_event: bool
    is_of_the_moment: bool
    is_of_link_graph: bool
    quotes_site: bool
    rewritten: Rewritten
    is_of_missing_pages: bool
    reads_search_console: bool
    mended_in_logs: Mended
    is_optional: bool


DECLARED: dict[str, Rule] = {}


def _declare(severity: Severity, scope: RuleScope, **fields: Any) -> Callable[[C], C]:
    def register(check: C) -> C:
        text = " ".join(inspect.cleandoc(check.__doc__ or "").split())
        title, _, rest = text.partition(". Why: ")
        why, _, fix = rest.partition(" Fix: ")
        name = check.__name__.replace("_", "-")
        topic = check.__module__.rpartition(".")[2]
        DECLARED[name] = Rule(name, topic, title, why, fix, severity, scope, check, **fields)
        return check

    return register


def content_rule(
    severity: Severity, limit: float = 0, unit: str = "", **properties: Unpack[_Properties]
) -> Callable[[PageCheck], PageCheck]:
    """Judges each HTML page that is meant to rank."""
    return _declare(severity, RuleScope.CONTENT, limit=limit, unit=unit, **properties)


def url_rule(
    severity: Severity,
    when: Reasons,
    limit: float = 0,
    unit: str = "",
    via: LinkKinds = NO_LINK,
    **properties: Unpack[_Properties],
) -> Callable[[PageCheck], PageCheck]:
    """Judges each URL that has one of the reasons `when`. Links of the kinds `via` are shown with a finding."""
    return _declare(severity, RuleScope.URL, when=when, limit=limit, unit=unit, via=via, **properties)


def target_rule(
    severity: Severity,
    via: LinkKinds,
    when: Reasons | None = None,
    limit: float = 0,
    unit: str = "",
    **properties: Unpack[_Properties],
) -> Callable[[PageCheck], PageCheck]:
    """Like `url_rule`, but there is a fault only if a link of the kinds `via` points to the URL."""
    return _declare(severity, RuleScope.URL, when=when, limit=limit, unit=unit, via=via, needs_link=True, **properties)


def link_rule(
    severity: Severity, via: LinkKinds, limit: float = 0, unit: str = "", **properties: Unpack[_Properties]
) -> Callable[[LinkCheck], LinkCheck]:
    """Judges each link of the kinds `via` on a content page, except a plain one that has text and no extra."""
    return _declare(severity, RuleScope.LINK, via=via, limit=limit, unit=unit, **properties)


def site_rule(
    severity: Severity, limit: float = 0, unit: str = "", **properties: Unpack[_Properties]
) -> Callable[[SiteCheck], SiteCheck]:
    """Judges the whole crawl, once the other rules have run."""
    return _declare(severity, RuleScope.SITE, limit=limit, unit=unit, **properties)
