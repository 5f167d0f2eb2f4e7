"""How the HTML report says the codes that the store and the exports use. A column sorts in the order given here."""

from http import HTTPStatus

from crawler.audit.access import Reach
from crawler.audit.changes import ChangeKind
from crawler.audit.fate import Fate
from crawler.audit.job import FindingState
from crawler.core.crawlers import Purpose
from crawler.core.own_fields import FieldState
from crawler.core.records import LinkKind, Reason, Role

Words = dict[str, str]

_SHORT_REASONS = {
    Reason.CLIENT_ERROR: "Broken",
    Reason.SERVER_ERROR: "Server error",
    Reason.NO_RESPONSE: "No answer",
    Reason.CHALLENGE: "Behind a bot challenge",
    Reason.NOT_HTML: "Not a web page",
    Reason.TOO_LARGE: "Too large to read",
    Reason.SOFT_404: "Shows “not found”",
    Reason.ERROR_PAGE: "Shows an error",
    Reason.NOINDEX: "Marked noindex",
    Reason.META_REFRESH: "Refreshes to another page",
    Reason.SCRIPT_REDIRECT: "Redirected by a script",
    Reason.CANONICALISED: "Canonical is another page",
    Reason.DUPLICATE_INDEX: "Second name of a page",
    Reason.GOOGLEBOT: "Blocked for Googlebot",
    Reason.ROBOTS: "Blocked by robots.txt",
    Reason.CRAWL_EXCLUDED: "Excluded from the crawl",
    Reason.ACTION: "Action link, not requested",
    Reason.SITEMAP_EXCLUDED: "Excluded from the sitemap",
    Reason.ORPHAN: "No link leads to it",
    Reason.PAGINATION: "Later page of a list",
    Reason.DATE_ARCHIVE: "Archive by date",
    Reason.ATTACHMENT: "Attachment page",
    Reason.COMMENT_PAGE: "Page of comments",
    Reason.SEARCH_RESULTS: "Search or filter results",
    Reason.UTILITY_VIEW: "Form, basket or other view",
    Reason.SAMPLED_OUT: "Like others that cannot be listed",
    Reason.NOFOLLOW: "Linked only with nofollow",
    Reason.RANDOM_TARGET: "Reached only through a random redirect",
    Reason.LIMIT: "Beyond the page limit",
    Reason.OVER_BUDGET: "Waits for a later night",
    Reason.NOT_CHECKED: "Not checked",
}

REASONS: Words = {reason: _SHORT_REASONS.get(reason, reason.text[0].upper() + reason.text[1:]) for reason in Reason}
REASON_SENTENCES: Words = {reason: f"It {reason.text}." for reason in Reason}
LISTINGS = REASONS | {"listed": "Listed"}
LEAVINGS = REASONS | {"not-found": "No longer found", "failing": "Fails, but stays listed for now"}
STATUSES = {"0": "No answer"} | {str(status.value): f"{status.value} {status.phrase}" for status in HTTPStatus}
STATUSES |= {"none": "Not fetched"}
SEVERITIES = {"error": "Error", "warning": "Warning", "notice": "Notice"}
STATES: Words = {FindingState.NEW: "New", FindingState.ONGOING: "Ongoing", FindingState.ACCEPTED: "Accepted"}
ROLES: Words = {Role.RESOURCE: "File", Role.EXTERNAL: "Outside the site", Role.PAGE: "Page"}
PURPOSES: Words = {Purpose.SEARCH: "Search", Purpose.TRAINING: "AI training"}
LOGGED_PURPOSES: Words = {**PURPOSES, Purpose.USER: "Fetches for a user", Purpose.OTHER: "Other"}
FAMILIES: Words = {"search": "Search engine", "ai": "AI", "other": "Other"}
REACHES: Words = {Reach.NONE: "Nothing", Reach.PART: "Part of the site", Reach.ALL: "Everything"}
FATES: Words = {
    Fate.FIXED: "Fixed",
    Fate.VANISHED: "Gone, but not fixed",
    Fate.NOT_REACHED: "Not reached by this crawl",
}
CHANGES: Words = {
    ChangeKind.INDEXABILITY: "Indexability changed",
    ChangeKind.STATUS: "Answer changed",
    ChangeKind.CANONICAL: "Canonical changed",
    ChangeKind.REMOVED: "No longer linked",
    ChangeKind.TITLE: "Title changed",
    ChangeKind.FIELD: "Field changed",
    ChangeKind.ADDED: "Newly found",
}
REWRITTEN = {"title": "Title", "description": "Description", "h1": "Main heading", "hreflang": "Language links"}
FIELD_STATES: Words = {FieldState.MISSING: "Missing", FieldState.UNREAD: "Not read", FieldState.FOUND: "Found"}
LINK_KINDS: Words = {
    LinkKind.LINK: "Link",
    LinkKind.NOFOLLOW: "Nofollow link",
    "redirect": "Redirect",
    LinkKind.FRAME: "Frame",
    LinkKind.FORM: "Form",
    LinkKind.CANONICAL: "Canonical",
    LinkKind.HREFLANG: "Language version",
    LinkKind.PAGINATION: "Next or previous",
    LinkKind.REFRESH: "Refresh",
    LinkKind.IN_SCRIPT: "Named in a script",
    LinkKind.IMAGE: "Image",
    LinkKind.SCRIPT: "Script",
    LinkKind.STYLE: "Style sheet",
    LinkKind.MEDIA: "Media",
    LinkKind.MALFORMED: "Malformed link",
    LinkKind.ACTION: "Action link",
}
# By the most milliseconds of each step.
SPEEDS = {"100": "Up to 100 ms", "250": "Up to 250 ms", "500": "Up to 500 ms", "1000": "Up to 1 s"}
SPEEDS |= {"2500": "Up to 2.5 s", "Infinity": "Over 2.5 s"}


def of_change(change: ChangeKind, value: str | int | None) -> str:
    """What a page was before a change, or is after it."""
    if value is None:
        return ""
    if isinstance(value, int):
        return STATUSES.get(str(value), str(value))
    return REASONS.get(value, "Indexable") if change is ChangeKind.INDEXABILITY else value
