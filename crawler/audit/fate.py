"""What became of a finding that is no longer found. It is fixed only if this crawl could have seen it."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from crawler.audit.rule import Rule, RuleScope


class Fate(StrEnum):
    FIXED = "fixed"
    VANISHED = "vanished"
    NOT_REACHED = "not-reached"


class Sighting(Enum):
    """What this crawl made of the finding's URL."""

    ABSENT = auto()  # it did not meet it
    UNREAD = auto()  # it was not fetched, fails for now, or turned a check away
    CLIENT_ERROR = auto()
    NOT_INDEXABLE = auto()  # for any other reason
    INDEXABLE = auto()


class Linkers(Enum):
    """What this crawl made of the pages that used to link to the URL."""

    READ = auto()  # all of them
    GONE = auto()  # one is gone, and the rest were read
    UNREAD = auto()  # one was not read


class Coverage(NamedTuple):
    """How much of the site this crawl saw."""

    is_partial: bool = False  # it was cut short, or the site has shrunk to a page
    sitemaps_are_whole: bool = True  # the site's sitemaps were all read
    orphans_are_whole: bool = True  # and every URL in them was judged


class FateEvidence(NamedTuple):
    sighting: Sighting
    coverage: Coverage = Coverage()
    # These two are read only where `rests_on_links`, and the last only where not.
    linkers: Linkers = Linkers.READ
    was_orphan: bool = False  # in the earlier crawl
    has_unread_partner: bool = False  # a page that this one is judged by, or was a duplicate of, was not read


def judge_fate(rule: Rule, evidence: FateEvidence) -> Fate:
    sighting = evidence.sighting
    if is_beyond_coverage(rule, sighting, evidence.coverage):
        return Fate.NOT_REACHED
    if rule.names_text:  # it is about the site, so no one page's state bears on it
        return Fate.FIXED
    if sighting is Sighting.UNREAD and rule.needs_answer:
        return Fate.NOT_REACHED
    if rests_on_links(rule, sighting):
        return _fate_of_links(evidence)
    if _has_left_the_rule(rule, sighting):
        return Fate.VANISHED
    return Fate.NOT_REACHED if evidence.has_unread_partner else Fate.FIXED


def is_beyond_coverage(rule: Rule, sighting: Sighting, coverage: Coverage) -> bool:
    """Whether the fault may lie in what the crawl did not see."""
    is_absent = sighting is Sighting.ABSENT
    needs_whole_site = rule.is_about_links or rule.scope is RuleScope.SITE
    if coverage.is_partial and (is_absent or needs_whole_site):
        return True
    if rule.needs_sitemaps and not coverage.orphans_are_whole:
        return is_absent or coverage.is_partial or not coverage.sitemaps_are_whole
    return False


def rests_on_links(rule: Rule, sighting: Sighting) -> bool:
    """Whether the finding ended with the links to its URL. Unlinking a redirect or an error mends it too."""
    if rule.is_about_links:
        return True
    return sighting is Sighting.ABSENT and bool(rule.via) and not rule.judges_indexable_only


def _fate_of_links(evidence: FateEvidence) -> Fate:
    # No link led to an orphan, so its absence tells only that the sitemap which names it was not followed.
    if evidence.sighting is Sighting.ABSENT and evidence.was_orphan and not evidence.coverage.orphans_are_whole:
        return Fate.NOT_REACHED
    if evidence.linkers is Linkers.UNREAD:
        return Fate.NOT_REACHED
    return Fate.VANISHED if evidence.linkers is Linkers.GONE else Fate.FIXED


def _has_left_the_rule(rule: Rule, sighting: Sighting) -> bool:
    """Whether the URL is gone, or no longer of the kind that the rule judges."""
    if rule.judges_indexable_only:
        return sighting is not Sighting.INDEXABLE
    return sighting in (Sighting.ABSENT, Sighting.CLIENT_ERROR)
