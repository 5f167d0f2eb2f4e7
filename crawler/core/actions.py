"""Tell a link that acts, such as one that logs out or deletes, from a link to a page. None is ever requested."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from crawler.core.urls import Patterns, target_of


class Sign(StrEnum):
    """What shows that a link acts. The text is stored as the evidence."""

    LOG_OUT = "it logs out"
    COMMAND = "it names a command"
    TOKEN = "it carries a nonce or a CSRF token"
    ADMIN_AREA = "it is in an admin area"
    MARKED = "its markup says so"
    WRITE = "it is a request to change data"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_VERBS = _words("""
    delete del destroy remove erase purge trash untrash restore undelete approve unapprove disapprove reject spam unspam
    activate deactivate enable disable install uninstall subscribe unsubscribe unsub optout publish unpublish ban unban
    unblock suspend revoke cancel rollback revert unwatch unfollow upvote downvote vote unlike markread markpatrolled
    toggle impersonate loeschen löschen supprimer eliminar borrar verwijderen
""")
# These name pages as often as commands (/archive, /watch, /reset), so they count only with a record to act on.
_WEAK_VERBS = _words("""
    add archive unarchive watch follow like flag block lock unlock close reopen accept confirm reset clear empty flush
    duplicate clone mark hide pin unpin send resend promote demote
""")
# These three mostly choose what to show, as in /watch?v=5 and ?mode=archive.
_VIEWS = _words("archive watch block")
_OBJECTS = _words("account user customer profile post comment item product entry all cart session my do confirm")
_LOG_OUT = re.compile(
    r"(my|do|user|customer|account|wp)?"
    r"((log|sign)(out|off)|abmelden|ausloggen|(se)?d[eé]connecter|d[eé]connexion|uitloggen|afmelden|cerrarsesi[oó]n"
    r"|wyloguj|loggaut|logud|disconnetti|выйти|выход|ログアウト|退出登录|로그아웃)"
)

_COMMAND_PARAMETER = re.compile(r"(.*[-_\[])?(action2?|act|do|op|operation|task|cmd|command|mode|method|func)\]?")
_ROUTE_PARAMETERS = _words("route _route_ r q p page title controller view module dispatch main_page")
_TOKEN_PARAMETER = re.compile(
    r".*(nonce|csrf|xsrf).*|_token|.*(authenticity|verification|security|edit|logout|form|request|xf)[-_]?token"
    r"|sesskey|sectok|form_?key|my_post_key|logout_?(hash|key)|sesc"
)
# `annonce` is French for a classified advertisement.
_NOT_A_TOKEN = re.compile(r".*(an|pro|e|é)nonce.*")
_RANDOM = re.compile(r"(?!0x)(?=.*[0-9])(?=.*[A-Za-z])[\w+/=\\.:-]{16,}")
_JOOMLA_TOKEN = re.compile(r"[0-9a-f]{32}")

_ADMIN_ANYWHERE = _words("wp-admin wp-login.php admin.php")
_ADMIN_FOLDERS = _words("admin administrator adm admincp backend typo3 ghost umbraco contao sitecore processwire")
_WIKI_ADMIN = re.compile(
    r"special:(block|unblock|userrights|preferences|movepage|undelete|import|nuke|revisiondelete|mergehistory|"
    r"resettokens|botpasswords|editwatchlist|change\w+|removecredentials|lockdb|unlockdb)\b"
)
_LANGUAGE_OR_SCRIPT = re.compile(r"[a-z]{2}([-_][a-z]{2})?|index\.php")
# A last segment under one of these is a subject, as in /tag/trash/.
_SUBJECT_FOLDERS = _words("tag tags category categories topic topics wiki blog docs help glossary reference")
_SCRIPT_ENDING = re.compile(r"\.(php\d?|aspx?|ashx|jsp|cgi|pl|do|action|cfm|json)$")
_DOCUMENT_ENDING = re.compile(r"\.\w{2,5}$")
_RECORD_ID = re.compile(r"(?!(19|20)\d\d$)\d+|[0-9a-f-]{24,36}")
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")

_METHOD_MARKS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_OTHER_MARKS = _words("""
    data-confirm data-turbo-confirm data-ajax-confirm data-confirm-message up-confirm wire:confirm
    hx-confirm hx-post hx-put hx-patch hx-delete data-hx-confirm data-hx-post data-hx-put data-hx-patch data-hx-delete
""")
MARKS = frozenset({*_METHOD_MARKS, *_OTHER_MARKS, "onclick"})  # the attributes that `Actions.is_marked` reads

_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')
_GRAPHQL_MUTATION = re.compile(r'"query"\s*:\s*"(\s|\\n)*mutation\b')
_JSON_PAIR = re.compile(r'"([\w-]{1,50})"\s*:\s*"([^"]{0,200})"')
_MAX_BODY_READ = 65_536


@dataclass(frozen=True)
class Actions:
    """The links that act on one site. With credentials a mere GET can do more, so more of them count."""

    allowed: tuple[str, ...] = ()  # crawl.allow_actions
    has_credentials: bool = False
    root_path: str = "/"

    @cached_property
    def _allowed(self) -> Patterns:
        return Patterns(self.allowed)

    def sign(self, url: str, *, is_own: bool, is_loaded: bool = False) -> Sign | None:
        """What shows that asking for a URL would act.

        Only the site's own URLs get its credentials. `is_loaded` is for what a page loads by itself, such as an image
        or its data, where a parameter that is just called `token` is a key for reading.
        """
        with_credentials = self.has_credentials and is_own
        if not with_credentials and "?" not in url:
            return None
        path, _, query = target_of(url).partition("?")
        pairs = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
        signs = {_sign_of_parameter(name, value, is_loaded) for name, value in pairs}
        if with_credentials:
            signs.add(self._sign_of_path(unquote(path), has_query=bool(query)))
            signs.update(_sign_of_route(value) for name, value in pairs if name.lower() in _ROUTE_PARAMETERS)
        sign = next((sign for sign in Sign if sign in signs), None)
        return None if sign is None or self._allowed.match(url) else sign

    def sign_of_post(self, url: str, headers: Mapping[str, str], body: bytes, *, is_own: bool) -> Sign | None:
        """What shows that a script's POST changes data. Many only fetch it, as a search or a GraphQL query does."""
        text = body[:_MAX_BODY_READ].decode(errors="replace")
        if self._allowed.match(url):
            return None
        if _GRAPHQL_MUTATION.search(text):
            return Sign.WRITE
        if _GRAPHQL_QUERY.search(text):
            return None
        pairs = _JSON_PAIR.findall(text) if text.lstrip().startswith(("{", "[")) else parse_qsl(text)
        signs = {_sign_of_parameter(name, value, is_loaded=True) for name, value in pairs}
        if self.has_credentials and is_own:
            signs.update(Sign.TOKEN for name in headers if _TOKEN_PARAMETER.fullmatch(name.lower()))
        else:
            signs.discard(Sign.TOKEN)  # frameworks sign every POST, and a visitor's can change little
        return next((sign for sign in Sign if sign in signs), None)

    def is_marked(self, url: str, attributes: Mapping[str, str | None], text: str) -> bool:
        """Whether a link's own element says that it acts. Its URL may still be a page, as Rails' /posts/5 is."""
        methods = (attributes[name] or "" for name in _METHOD_MARKS if name in attributes)
        is_marked = (
            any(method.strip().lower() != "get" for method in methods)
            or not _OTHER_MARKS.isdisjoint(attributes)
            or "confirm(" in (attributes.get("onclick") or "")
            or (self.has_credentials and says_log_out(text) and not _is_titled(url))
        )
        return is_marked and not self._allowed.match(url)

    def _sign_of_path(self, path: str, has_query: bool) -> Sign | None:
        segments = _segments(path)
        under_root = _segments(path.removeprefix(self.root_path))
        sign = _sign_of_segments(segments, has_query)
        if not sign and (_is_admin_area(segments) or _is_admin_area(under_root)):
            return Sign.ADMIN_AREA
        return sign


def says_log_out(text: str) -> bool:
    """Whether a link's text, a path segment or a parameter is "Log out", in any of its usual spellings."""
    return len(text) < 30 and bool(_LOG_OUT.fullmatch(re.sub(r"[\W_]", "", text.lower())))


def _segments(path: str) -> list[str]:
    return [segment.partition(";")[0] for segment in path.split("/") if segment]


def _split_words(name: str) -> list[str]:
    """`deletePost` and `delete_post` alike."""
    return [word.lower() for word in _WORD.findall(name)]


def _is_titled(url: str) -> bool:
    """Whether a URL ends in a title, as an article's does."""
    last = url.partition("?")[0].rstrip("/").rpartition("/")[2]
    return len(_split_words(_DOCUMENT_ENDING.sub("", last))) > 2


def _sign_of_parameter(name: str, value: str, is_loaded: bool) -> Sign | None:
    lowered = name.lower()
    if _COMMAND_PARAMETER.fullmatch(lowered):
        return _sign_of_command(value)
    if says_log_out(name):
        return Sign.LOG_OUT
    if _TOKEN_PARAMETER.fullmatch(lowered) and not _NOT_A_TOKEN.fullmatch(lowered):
        return Sign.TOKEN
    if lowered == "token" and not is_loaded and _RANDOM.fullmatch(value):
        return Sign.TOKEN
    if value == "1" and _JOOMLA_TOKEN.fullmatch(name):
        return Sign.TOKEN
    words = _split_words(name)
    is_verb = words[:1] and words[0] in _VERBS and _OBJECTS.issuperset(set(words[1:]) - {"id"})
    return Sign.COMMAND if is_verb or words[:2] == ["add", "to"] else None


def _sign_of_command(value: str) -> Sign | None:
    """For the value of a parameter such as `action`, which may be `delete`, `deletecomment` or `user.logout`."""
    if any(map(says_log_out, re.split("[./]", value))):
        return Sign.LOG_OUT
    for word in _split_words(value):
        is_compound = any(word.removesuffix(thing) in _VERBS for thing in _OBJECTS)
        if is_compound or word in _VERBS or (word in _WEAK_VERBS and word not in _VIEWS):
            return Sign.COMMAND
    return None


def _sign_of_route(route: str) -> Sign | None:
    """For a path that is given as a parameter: `?route=account/logout`, `?title=Special:UserLogout`."""
    segments = _segments(route)
    if len(segments) > 1 or ":" in route or says_log_out(route):
        return _sign_of_segments(segments, has_query=True) or (Sign.ADMIN_AREA if _is_admin_area(segments) else None)
    return None  # a single word, as in ?q=delete or ?title=Trash, is a subject


def _sign_of_segments(segments: list[str], has_query: bool) -> Sign | None:
    for place, segment in enumerate(segments):
        before, after = segments[:place], segments[place + 1 :]
        is_subject = before and before[-1].lower() in _SUBJECT_FOLDERS and ":" not in segment
        if is_subject and not after and not has_query:
            return None
        name = _SCRIPT_ENDING.sub("", segment)
        if says_log_out(_DOCUMENT_ENDING.sub("", name).removeprefix("Special:")):
            return Sign.LOG_OUT
        if name == "form_key":  # Magento puts its parameters in the path
            return Sign.TOKEN
        if _DOCUMENT_ENDING.search(name) and not has_query:
            continue
        words = _split_words(_DOCUMENT_ENDING.sub("", name))
        if _is_command(words, _follows_id(before), has_argument=_starts_with_id(after) or (has_query and not after)):
            return Sign.COMMAND
    return None


def _starts_with_id(segments: list[str]) -> bool:
    return bool(segments and _RECORD_ID.fullmatch(segments[0]))


def _follows_id(before: list[str]) -> bool:
    """As in /posts/5/delete. The end of a date, as in /2024/05/, is no id."""
    return _starts_with_id(before[-1:]) and not any(segment.isdigit() for segment in before[-2:-1])


def _is_command(words: list[str], follows_id: bool, has_argument: bool) -> bool:
    """Whether a path segment is a command and not a title. `has_argument` is for /delete/5 and /delete?id=5."""
    if len(words) > 2:
        return len(words) == 3 and words[:2] == ["add", "to"]
    if not _VERBS.isdisjoint(words):
        return follows_id or has_argument or _OBJECTS.issuperset(set(words) - _VERBS)
    if not _WEAK_VERBS.isdisjoint(words):
        return follows_id or (has_argument and len(words) == 1 and words[0] not in _VIEWS)
    return False


def _is_admin_area(segments: Iterable[str]) -> bool:
    names = [segment.lower() for segment in segments]
    if any(name in _ADMIN_ANYWHERE or _WIKI_ADMIN.match(name) for name in names):
        return True
    if names and _LANGUAGE_OR_SCRIPT.fullmatch(names[0]):
        del names[0]
    return bool(names) and names[0] in _ADMIN_FOLDERS
