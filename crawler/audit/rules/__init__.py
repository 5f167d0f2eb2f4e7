"""Every rule, by topic, and as the settings adjust them."""

import difflib
from dataclasses import replace
from importlib import import_module

from crawler.audit.field_rules import field_rules
from crawler.audit.rule import DECLARED, Rule
from crawler.config import Settings
from crawler.config.model import AuditSettings
from crawler.errors import UsageError

TOPICS = {
    "regressions": "Regressions",
    "responses": "Responses",
    "redirects": "Redirects",
    "indexing": "Indexing",
    "canonicals": "Canonicals",
    "titles": "Titles and descriptions",
    "headings": "Headings",
    "content": "Content",
    "structured_data": "Structured data",
    "images": "Images",
    "links": "Links",
    "addresses": "URLs",
    "languages": "Languages",
    "security": "Security",
    "rendering": "Rendering",
    "sitemaps": "Sitemaps and sources",
    "search_console": "Search Console",
    "crawlers": "Crawlers in the access logs",
}
for _topic in TOPICS:
    import_module(f"{__name__}.{_topic}")

RULES = DECLARED


def known_rules(settings: Settings) -> dict[str, Rule]:
    """The built-in ones, and those of the owner's fields."""
    return RULES | field_rules(settings.field)


def nearest_rule(name: str, known: dict[str, Rule]) -> str:
    return difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)[0]


def active_rules(settings: Settings) -> dict[str, Rule]:
    """The rules that are on, with their settings applied. Raises UsageError for settings that fit no rule."""
    known = known_rules(settings)
    _check_acceptances(settings.audit, known)
    active = dict(known)
    for name, chosen in settings.audit.rules.items():
        if name not in known:
            raise UsageError(f"audit.rules.{name} is not a rule.", f"Did you mean {nearest_rule(name, known)}?")
        rule = known[name]
        if chosen.limit is not None and not rule.unit:
            raise UsageError(f"audit.rules.{name}.limit: this rule has no limit.", "It takes severity and ignore.")
        if chosen.severity == "off":
            del active[name]
        else:
            limit = rule.limit if chosen.limit is None else chosen.limit
            severity = chosen.severity or rule.severity
            active[name] = replace(rule, severity=severity, limit=limit, ignore=tuple(chosen.ignore))
    asked_for = {name for name, chosen in settings.audit.rules.items() if chosen.severity}
    return {name: rule for name, rule in active.items() if name in asked_for or not rule.is_optional}


def _check_acceptances(settings: AuditSettings, known: dict[str, Rule]) -> None:
    for block in settings.accept:
        if block.rule != "all" and block.rule not in known:
            nearest = nearest_rule(block.rule, known)
            raise UsageError(f"audit.accept: {block.rule} is not a rule.", f"Did you mean {nearest}?")
