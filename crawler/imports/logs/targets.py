"""What is kept of the URL that a crawler asked for."""

import re
from functools import lru_cache

from crawler.core.crawlers import KnownCrawler, Purpose, Verification
from crawler.core.sessions import SESSION_SEGMENT, is_session_name, looks_random, names_a_visitor
from crawler.core.url_secrets import is_unlike_a_page
from crawler.core.urls import MAX_URL_LENGTH, PLAIN_PATH, is_web, normal_form, resolve, target_of
from crawler.store.hits import OTHER_TARGETS

_ANY_ORIGIN = "http://localhost"
_ESCAPED_BYTE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_PARAMETER = re.compile(r"(?<=[?&;])([^=?&;/]++)=([^&;?]*+)")
_SECRET_NAME = re.compile(r"sig|hmac|jwt|otp|.*(nonce|credential|sesskey)", re.IGNORECASE)
_SECRET_IF_RANDOM = re.compile(r"code|state|hash|ticket|t|k", re.IGNORECASE)
_PERSONAL_VALUE = re.compile(r"eyJ[\w-]{8}|(@|%40)[\w.-]+\.[a-z]{2,}$|(token|key|secret)%3D")


@lru_cache(maxsize=1024)
def clean_target(logged: str) -> str | None:
    """The path and query in their normal form, less the values of tokens and sessions. None if it is no URL."""
    if len(logged) > MAX_URL_LENGTH:
        return OTHER_TARGETS
    if PLAIN_PATH.fullmatch(logged):
        return logged
    escaped = _ESCAPED_BYTE.sub(r"%\1", logged)
    url = resolve(_ANY_ORIGIN, _ANY_ORIGIN + escaped if escaped.startswith("/") else escaped)
    if not url or not (escaped.startswith("/") or is_web(escaped)):
        return None
    target = target_of(normal_form(url.partition("#")[0]))
    return _PARAMETER.sub(_without_secret, SESSION_SEGMENT.sub("", target))


def kept_target(target: str, crawler: KnownCrawler, verification: Verification) -> str:
    """An impostor is a visitor, and an assistant asks for what a person gave it. Their URLs may be private."""
    if verification is not Verification.NOT_IN_LIST and crawler.purpose is not Purpose.USER:
        return target
    path = target.partition("?")[0]
    return OTHER_TARGETS if looks_random(path) else path


def _without_secret(parameter: re.Match[str]) -> str:
    name, value = parameter.groups()
    is_secret = is_unlike_a_page(name, value) or names_a_visitor(name) or _SECRET_NAME.fullmatch(name)
    is_suspect = is_session_name(name) or _SECRET_IF_RANDOM.fullmatch(name)
    if is_secret or (is_suspect and looks_random(value)) or _PERSONAL_VALUE.search(value):
        return f"{name}="
    return parameter[0]
