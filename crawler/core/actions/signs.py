"""What in a URL's parameters or path shows that it acts."""

import re
from enum import StrEnum

from crawler.core.actions.words import (
    OBJECTS,
    STRONG_VERBS,
    VERBS,
    VIEW_VERBS,
    WEAK_VERBS,
    names_log_out,
    word_set,
    words_of,
)


class Sign(StrEnum):
    """The most telling first. The text is stored as the evidence."""

    LOG_OUT = "it logs out"
    COMMAND = "it names a command"
    TOKEN = "it carries a nonce or a CSRF token"
    ADMIN_AREA = "it is in an admin area"
    MARKED = "its markup says so"
    WRITE = "it is a request to change data"


_COMMAND_PARAMETER = re.compile(r"(.*[-_\[])?action2?\]?|act|do|op|operation|task|cmd|command|_?method|mode|func")
_SUBJECT_PARAMETERS = word_set("s q query search keyword keywords term tag title name topic category")
CSRF_NAME = re.compile(
    r"(?!.*(an|pro|e|é)nonce).*(nonce|csrf|xsrf).*"  # but not the French `annonce`
    r"|_token|.*(authenticity|verification|security|edit|logout|form|request|xf|ccm|atl)[-_]?token"
    r"|sesskey|sectok|form_?key|my_post_key|logout_?(hash|key)|sesc|securityid|_authenticator"
)
# Letters with digits, or of both cases. A hexadecimal address, as of a coin, is the name of something.
_RANDOM = re.compile(r"(?!0x)(?=.*[a-zA-Z])(?=.*[0-9]|(.*[a-z][A-Z]){3})[\w+/=\\.:-]{16,}")
_JOOMLA_TOKEN_NAME = re.compile(r"[0-9a-f]{32}")
_PHPBB_HASH = re.compile(r"[0-9a-f]{8}")

_ADMIN_ANYWHERE = word_set("wp-admin wp-login.php admin.php")
_ADMIN_FOLDERS = word_set("admin administrator adm admincp backend typo3 ghost umbraco contao sitecore processwire")
_WIKI_ADMIN = re.compile(
    r"special:(block|unblock|userrights|preferences|movepage|undelete|import|nuke|revisiondelete|mergehistory|"
    r"resettokens|botpasswords|editwatchlist|change\w+|removecredentials|lockdb|unlockdb)\b"
)
_LANGUAGE_OR_SCRIPT = re.compile(r"[a-z]{2}([-_][a-z]{2})?|index\.php")
# What follows one of these is a subject, as in /tag/trash/.
_SUBJECT_FOLDERS = word_set("tag tags category categories topic topics wiki blog docs help glossary reference")
_SCRIPT_ENDING = re.compile(r"\.(php\d?|aspx?|ashx|jsp|cgi|pl|do|action|cfm|json)$")
_DOCUMENT_ENDING = re.compile(r"\.\w{2,5}$")
_RECORD_ID = re.compile(r"(?!(19|20)\d\d$)\d+|[0-9a-f-]{24,36}")


def sign_of_parameter(name: str, value: str, is_loaded: bool) -> Sign | None:
    """For anyone. Where a page loads something by itself, a parameter that is just called `token` is a key to read."""
    lowered = name.lower()
    if _COMMAND_PARAMETER.fullmatch(lowered):
        return _sign_of_command(value)
    if names_log_out(name):
        return Sign.LOG_OUT
    is_token = lowered == "token" and not is_loaded and _RANDOM.fullmatch(value)
    if is_token or CSRF_NAME.fullmatch(lowered) or (value == "1" and _JOOMLA_TOKEN_NAME.fullmatch(name)):
        return Sign.TOKEN
    words = words_of(name)
    if _is_bare_command(words) or words[:2] == ["add", "to"]:
        return Sign.COMMAND
    return None


def sign_of_members_parameter(name: str, value: str, has_others: bool) -> Sign | None:
    """With credentials, any parameter may be a route or a command: `?route=account/logout`, `?a=delete&id=5`."""
    if name == "hash" and _PHPBB_HASH.fullmatch(value):
        return Sign.TOKEN
    segments = segments_of(value)
    if len(segments) > 1 or ":" in value:
        return sign_of_segments(segments, has_query=has_others) or sign_of_area(segments)
    if name.lower() in _SUBJECT_PARAMETERS:
        return None
    if names_log_out(value):
        return Sign.LOG_OUT
    return Sign.COMMAND if has_others and _is_bare_command(words_of(value)) else None


def _sign_of_command(value: str) -> Sign | None:
    """For the value of a parameter such as `action`, which may be `delete`, `deletecomment` or `user.logout`."""
    for part in re.split("[./]", value):
        if names_log_out(part):
            return Sign.LOG_OUT
        words = words_of(part)
        if not STRONG_VERBS.isdisjoint(words) or not WEAK_VERBS.isdisjoint(words[:1]):
            return Sign.COMMAND
    return None


def segments_of(path: str) -> list[str]:
    return [segment.partition(";")[0] for segment in path.split("/") if segment]


def is_titled(url: str) -> bool:
    """Whether a URL ends in a title, as an article's does."""
    last = url.partition("?")[0].rstrip("/").rpartition("/")[2]
    words = words_of(_DOCUMENT_ENDING.sub("", last))
    return len([word for word in words if word not in OBJECTS]) > 2


def sign_of_segments(segments: list[str], has_query: bool) -> Sign | None:
    for place, segment in enumerate(segments):
        before, after = segments[:place], segments[place + 1 :]
        has_argument = _starts_with_id(after) or (has_query and not after)
        _, colon, name = _SCRIPT_ENDING.sub("", segment).rpartition(":")  # a wiki's Special: is in its language
        parent = before[-1].lower() if before else ""
        if parent in _SUBJECT_FOLDERS and not has_argument and not colon:
            continue
        stem = _DOCUMENT_ENDING.sub("", name)
        if names_log_out(stem):
            return Sign.LOG_OUT
        if name == "form_key":  # Magento puts its parameters in the path
            return Sign.TOKEN
        is_document = stem != name and not has_query
        if not is_document and _is_command(words_of(stem), parent, _follows_id(before), has_argument):
            return Sign.COMMAND
    return None


def _is_command(words: list[str], parent: str, follows_id: bool, has_argument: bool) -> bool:
    """Whether a path segment is a command and not a title. `has_argument` is for /delete/5 and /delete?id=5."""
    if _is_bare_command(words):
        return True
    rest = [word for word in words if word not in OBJECTS]
    if len(rest) == 1 and rest[0] in WEAK_VERBS:
        return follows_id or has_argument or parent in ("cart", "basket") or "cart" in words
    if len(rest) == 1 and rest[0] in VIEW_VERBS:
        return follows_id
    is_short = len(rest) <= 2
    return is_short and not STRONG_VERBS.isdisjoint(rest) and (follows_id or has_argument)


def _is_bare_command(words: list[str]) -> bool:
    """A strong verb, with nothing beside it but what it acts on."""
    return not STRONG_VERBS.isdisjoint(words) and all(word in VERBS or word in OBJECTS for word in words)


def _starts_with_id(segments: list[str]) -> bool:
    return bool(segments and _RECORD_ID.fullmatch(segments[0]))


def _follows_id(before: list[str]) -> bool:
    """As in /posts/5/delete. The end of a date, as in /2024/05/, is no id."""
    return _starts_with_id(before[-1:]) and not any(segment.isdigit() for segment in before[-2:-1])


def sign_of_area(segments: list[str]) -> Sign | None:
    names = [segment.lower() for segment in segments]
    if any(name in _ADMIN_ANYWHERE or _WIKI_ADMIN.match(name) for name in names):
        return Sign.ADMIN_AREA
    if names and _LANGUAGE_OR_SCRIPT.fullmatch(names[0]):
        del names[0]
    return Sign.ADMIN_AREA if names and names[0] in _ADMIN_FOLDERS else None
