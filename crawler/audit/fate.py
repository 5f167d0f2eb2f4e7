"""What became of a finding that is no longer found. It is fixed only if this crawl could have seen it."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from crawler.audit.rule import Rule, RuleScope
from crawler.core.records import Reason


class Fate(StrEnum):
    FIXED = "fixed"
    VANISHED = "vanished"
    NOT_REACHED = "not-reached"


class Sighting(Enum):
    """What this crawl made of the finding's URL."""

    ABSENT = auto()  # it did not meet it
    UNREAD = auto()  # it was not fetched, fails for now, or turned a check away
    BLOCKED = auto()  # robots.txt kept the crawl from fetching it
    CLIENT_ERROR = auto()
    NOINDEX = auto()
    NOT_INDEXABLE = auto()  # for any other reason
    SIDE_PAGE = auto()  # indexable, but of a kind that is not meant to rank
    INDEXABLE = auto()


class Others(Enum):
    """What this crawl made of the other pages that a finding rested on."""

    READ = auto()  # all of them
    GONE = auto()  # one is gone or is no longer judged, and the rest were read
    UNREAD = auto()  # one was not read


class Coverage(NamedTuple):
    """How much of the site this crawl saw."""

    is_partial: bool = False  # it was cut short, or the site has shrunk to a page
    sitemaps_are_whole: bool = True  # the site's sitemaps were all read
    orphans_are_whole: bool = True  # and every URL in them was judged


class FateEvidence(NamedTuple):
    sighting: Sighting
    coverage: Coverage = Coverage()
    # These two are read only where `rests_on_links`, and the last two only where not.
    linkers: Others = Others.READ
    was_orphan: bool = False  # in the earlier crawl
    partners: Others = Others.READ  # the pages that this one is judged by, or was a duplicate of
    has_subject: bool = True  # it still has what the rule measures
    has_aged_out: bool = False  # it rested on clicks or on an access log, which no longer tell of it


_FATE_BY_OTHERS = {Others.READ: Fate.FIXED, Others.GONE: Fate.VANISHED, Others.UNREAD: Fate.NOT_REACHED}


def judge_fate(rule: Rule, evidence: FateEvidence) -> Fate:
    sighting = evidence.sighting
    if is_beyond_coverage(rule, sighting, evidence.coverage):
        return Fate.NOT_REACHED
    if evidence.has_aged_out:
        return Fate.VANISHED
    if rule.names_text or rule.mended_in_logs:  # no one page's state bears on it
        return Fate.FIXED
    if sighting is Sighting.UNREAD and rule.needs_answer:
        return Fate.NOT_REACHED
    if _is_hidden_by_robots(rule, sighting):
        return Fate.VANISHED
    if _has_a_sound_target(rule, sighting):
        return Fate.FIXED
    if rests_on_links(rule, sighting):
        return _fate_of_links(evidence)
    if _has_left_the_rule(rule, sighting) or not evidence.has_subject:
        return Fate.VANISHED
    return _FATE_BY_OTHERS[evidence.partners]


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
    return sighting is Sighting.ABSENT and bool(rule.via) and not (rule.judges_indexable_only or rule.is_regression)


def _fate_of_links(evidence: FateEvidence) -> Fate:
    # No link led to an orphan, so its absence tells only that the sitemap which names it was not followed.
    if evidence.sighting is Sighting.ABSENT and evidence.was_orphan and not evidence.coverage.orphans_are_whole:
        return Fate.NOT_REACHED
    return _FATE_BY_OTHERS[evidence.linkers]


def _is_hidden_by_robots(rule: Rule, sighting: Sighting) -> bool:
    """To block a URL mends nothing in its answer. Only a rule that judges blocked URLs can still tell."""
    judges_blocked = rule.when is not None and Reason.ROBOTS in rule.when
    return sighting is Sighting.BLOCKED and rule.needs_answer and not judges_blocked


def _has_a_sound_target(rule: Rule, sighting: Sighting) -> bool:
    """Whether a URL that links were faulted for is now a page, whatever became of those links."""
    return rule.needs_link and sighting is Sighting.INDEXABLE and rule.when is not None and None not in rule.when


def _has_left_the_rule(rule: Rule, sighting: Sighting) -> bool:
    """Whether the URL is gone, or no longer of the kind that the rule judges."""
    if rule.judges_indexable_only or rule.is_regression:
        return sighting is not Sighting.INDEXABLE
    if sighting is Sighting.NOINDEX:
        return rule.is_silenced_by_noindex
    return sighting in (Sighting.ABSENT, Sighting.CLIENT_ERROR)
