"""What became of a finding, judged from the evidence alone."""

import pytest

from crawler.audit.fate import Coverage, Fate, FateEvidence, Others, Sighting, judge_fate
from crawler.audit.rules import RULES

ABSENT, UNREAD, CLIENT_ERROR = Sighting.ABSENT, Sighting.UNREAD, Sighting.CLIENT_ERROR
NOT_INDEXABLE, INDEXABLE = Sighting.NOT_INDEXABLE, Sighting.INDEXABLE
FIXED, VANISHED, NOT_REACHED = Fate.FIXED, Fate.VANISHED, Fate.NOT_REACHED

CUT_SHORT = Coverage(is_partial=True)
ORPHANS_SKIPPED = Coverage(orphans_are_whole=False)
SITEMAP_UNREAD = Coverage(sitemaps_are_whole=False, orphans_are_whole=False)

CASES = [
    # A rule about a page's content.
    ("title-missing", FateEvidence(INDEXABLE), FIXED),
    ("title-missing", FateEvidence(ABSENT), VANISHED),
    ("title-missing", FateEvidence(CLIENT_ERROR), VANISHED),
    ("title-missing", FateEvidence(NOT_INDEXABLE), VANISHED),
    ("title-missing", FateEvidence(UNREAD), NOT_REACHED),
    ("title-missing", FateEvidence(INDEXABLE, CUT_SHORT), FIXED),
    ("title-missing", FateEvidence(ABSENT, CUT_SHORT), NOT_REACHED),
    ("title-missing", FateEvidence(INDEXABLE, SITEMAP_UNREAD), FIXED),
    ("title-long", FateEvidence(INDEXABLE, has_subject=False), VANISHED),
    ("thin-content", FateEvidence(Sighting.SIDE_PAGE), VANISHED),
    ("canonical-conflict", FateEvidence(Sighting.NOINDEX), VANISHED),
    ("conflicting-directives", FateEvidence(Sighting.NOINDEX), FIXED),
    ("became-unindexable", FateEvidence(Sighting.NOINDEX), VANISHED),
    ("became-unindexable", FateEvidence(ABSENT), VANISHED),
    ("became-unindexable", FateEvidence(INDEXABLE), FIXED),
    ("server-error", FateEvidence(Sighting.NOINDEX), FIXED),
    # One about an answer, which a page that is not indexable can mend too.
    ("server-error", FateEvidence(NOT_INDEXABLE), FIXED),
    ("server-error", FateEvidence(CLIENT_ERROR), VANISHED),
    ("server-error", FateEvidence(UNREAD), NOT_REACHED),
    ("flaky-page", FateEvidence(ABSENT), VANISHED),
    # A URL that is no longer linked is mended, unless the rule is about indexable pages.
    ("redirect-chain", FateEvidence(ABSENT), FIXED),
    ("redirect-chain", FateEvidence(ABSENT, linkers=Others.UNREAD), NOT_REACHED),
    ("url-spaces", FateEvidence(ABSENT), VANISHED),
    # One about links.
    ("broken-link", FateEvidence(INDEXABLE), FIXED),
    ("broken-link", FateEvidence(ABSENT), FIXED),
    ("broken-link", FateEvidence(INDEXABLE, linkers=Others.GONE), FIXED),
    ("broken-link", FateEvidence(ABSENT, linkers=Others.GONE), VANISHED),
    ("broken-link", FateEvidence(ABSENT, linkers=Others.UNREAD), NOT_REACHED),
    ("broken-link", FateEvidence(INDEXABLE, CUT_SHORT), NOT_REACHED),
    # Whether the target must have answered.
    ("broken-link", FateEvidence(Sighting.BLOCKED), VANISHED),
    ("server-error", FateEvidence(Sighting.BLOCKED), VANISHED),
    ("image-alt-missing", FateEvidence(Sighting.BLOCKED), FIXED),
    ("broken-link", FateEvidence(UNREAD), NOT_REACHED),
    ("broken-fragment", FateEvidence(UNREAD), NOT_REACHED),
    ("image-alt-missing", FateEvidence(UNREAD), FIXED),
    ("mixed-content", FateEvidence(UNREAD), FIXED),
    # An orphan is met only through the sitemaps.
    ("server-error", FateEvidence(ABSENT, ORPHANS_SKIPPED, was_orphan=True), NOT_REACHED),
    ("server-error", FateEvidence(ABSENT, ORPHANS_SKIPPED), FIXED),
    ("server-error", FateEvidence(ABSENT, was_orphan=True), FIXED),
    # A rule about sitemaps.
    ("orphan-page", FateEvidence(ABSENT), VANISHED),
    ("orphan-page", FateEvidence(ABSENT, ORPHANS_SKIPPED), NOT_REACHED),
    ("orphan-page", FateEvidence(INDEXABLE, ORPHANS_SKIPPED), FIXED),
    ("page-not-in-sitemap", FateEvidence(INDEXABLE, SITEMAP_UNREAD), NOT_REACHED),
    ("page-not-in-sitemap", FateEvidence(INDEXABLE, Coverage(is_partial=True, orphans_are_whole=False)), NOT_REACHED),
    # One that looks at other pages.
    ("hreflang-no-return", FateEvidence(INDEXABLE, partners=Others.UNREAD), NOT_REACHED),
    ("hreflang-no-return", FateEvidence(NOT_INDEXABLE, partners=Others.UNREAD), VANISHED),
    ("title-duplicate", FateEvidence(INDEXABLE), FIXED),
    ("title-duplicate", FateEvidence(INDEXABLE, partners=Others.GONE), VANISHED),
    ("title-duplicate", FateEvidence(INDEXABLE, partners=Others.UNREAD), NOT_REACHED),
    ("title-duplicate", FateEvidence(INDEXABLE, CUT_SHORT), NOT_REACHED),
    # One about the site itself.
    ("robots-txt-problem", FateEvidence(ABSENT), FIXED),
    ("hsts-missing", FateEvidence(UNREAD), FIXED),
    ("robots-txt-problem", FateEvidence(ABSENT, CUT_SHORT), NOT_REACHED),
]


@pytest.mark.parametrize(("rule", "evidence", "fate"), CASES)
def test_fate(rule, evidence, fate):
    assert judge_fate(RULES[rule], evidence) is fate
