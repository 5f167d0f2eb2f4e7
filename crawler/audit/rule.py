"""How a rule is declared.

A rule is one function. Its name is the id, and its docstring holds the title, why it matters and how to fix it. It
returns the evidence, which may be empty, or None where all is well.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from crawler.audit.facts import Link, Page, Snapshot
from crawler.core.records import KIND_NAMES, LinkKind, Reason

Severity = Literal["error", "warning", "notice"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "notice")
ERROR, WARNING, NOTICE = SEVERITIES

CLICKS = LinkKind.LINK + LinkKind.NOFOLLOW
ANY_LINK = "".join(KIND_NAMES)
INDEXABLE = (None,)

Found = Iterable[tuple[int | str, str]]  # a URL's id, or any URL as text, and the evidence
PageCheck = Callable[[Page, float], str | None]
LinkCheck = Callable[[Link, float], str | None]
SiteCheck = Callable[[Snapshot, float], Found]
C = TypeVar("C", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule:
    id: str
    topic: str
    title: str
    why: str
    fix: str
    severity: Severity
    scope: Literal["content", "url", "link", "site"]
    check: Callable[..., Any]
    limit: float = 0
    unit: str = ""  # of the limit; empty if the rule has none
    when: tuple[Reason | None, ...] | None = None
    via: str = ""
    needs_link: bool = False
    names_text: bool = False  # its findings give a URL as text, not by id
    ignore: tuple[str, ...] = ()

    @property
    def is_about_links(self) -> bool:
        """Whether taking the links away mends it."""
        return self.needs_link or self.scope == "link"


DECLARED: dict[str, Rule] = {}


def _declare(severity: Severity, **fields: Any) -> Callable[[C], C]:
    def register(check: C) -> C:
        title, _, rest = " ".join(inspect.cleandoc(check.__doc__ or "").split()).partition(". Why: ")
        why, _, fix = rest.partition(" Fix: ")
        name, topic = check.__name__.replace("_", "-"), check.__module__.rpartition(".")[2]
        DECLARED[name] = Rule(name, topic, title, why, fix, severity, check=check, **fields)
        return check

    return register


def content_rule(severity: Severity, limit: float = 0, unit: str = "") -> Callable[[PageCheck], PageCheck]:
    """Judges each indexable HTML page."""
    return _declare(severity, scope="content", limit=limit, unit=unit)


def url_rule(
    severity: Severity, when: tuple[Reason | None, ...], limit: float = 0, unit: str = "", via: str = ""
) -> Callable[[PageCheck], PageCheck]:
    """Judges each URL that has one of the reasons `when`. Links of the kinds `via` are shown with a finding."""
    return _declare(severity, scope="url", when=when, limit=limit, unit=unit, via=via)


def target_rule(
    severity: Severity, via: str, when: tuple[Reason | None, ...] | None = None, limit: float = 0, unit: str = ""
) -> Callable[[PageCheck], PageCheck]:
    """Like `url_rule`, but there is a fault only if a link of the kinds `via` points to the URL."""
    return _declare(severity, scope="url", when=when, limit=limit, unit=unit, via=via, needs_link=True)


def link_rule(severity: Severity, via: str, limit: float = 0, unit: str = "") -> Callable[[LinkCheck], LinkCheck]:
    """Judges each link of the kinds `via` on an indexable page, except a plain one that has text and no extra."""
    return _declare(severity, scope="link", via=via, limit=limit, unit=unit)


def site_rule(
    severity: Severity, limit: float = 0, unit: str = "", names_text: bool = False
) -> Callable[[SiteCheck], SiteCheck]:
    """Judges the whole crawl, once the other rules have run."""
    return _declare(severity, scope="site", limit=limit, unit=unit, names_text=names_text)
