"""Tell a link that acts, such as one that logs out or deletes, from a link to a page. None is ever requested."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from crawler.core.actions import signs
from crawler.core.actions.signs import Sign
from crawler.core.actions.words import says_log_out, word_set
from crawler.core.urls import Patterns, target_of

__all__ = ["MARKS", "Actions", "Sign", "says_log_out"]

_METHOD_MARKS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_OTHER_MARKS = word_set("""
    data-confirm data-turbo-confirm data-ajax-confirm data-confirm-message up-confirm wire:confirm
    hx-confirm hx-post hx-put hx-patch hx-delete data-hx-confirm data-hx-post data-hx-put data-hx-patch data-hx-delete
""")
MARKS = frozenset({*_METHOD_MARKS, *_OTHER_MARKS, "onclick"})  # the attributes that `Actions.is_marked` reads

_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')
_GRAPHQL_MUTATION = re.compile(r'"query"\s*:\s*"(\s|\\n)*mutation\b')
_JSON_FIELD = re.compile(r'"([\w-]{1,50})"\s*:\s*"([^"]{0,200})"')
_MULTIPART_FIELD = re.compile(r'; name="([^"]{1,50})"\r\n\r\n([^\r]{0,200})')
_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override", "_method")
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

        Only the site's own URLs get its credentials. `is_loaded` is for what a page loads by itself, such as an image.
        """
        with_credentials = self.has_credentials and is_own
        if not with_credentials and "?" not in url:
            return None
        path, _, query = target_of(url).partition("?")
        pairs = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
        found = {signs.sign_of_parameter(name, value, is_loaded) for name, value in pairs}
        if with_credentials:
            segments = signs.segments_of(unquote(path))
            found.add(signs.sign_of_segments(segments, has_query=bool(query)))
            found.add(signs.sign_of_area(segments))
            found.add(signs.sign_of_area(signs.segments_of(path.removeprefix(self.root_path))))
            found.update(signs.sign_of_members_parameter(name, value, len(pairs) > 1) for name, value in pairs)
        return self._unless_allowed(url, found)

    def sign_of_post(self, url: str, headers: Mapping[str, str], body: bytes, *, is_own: bool) -> Sign | None:
        """What shows that a script's POST changes data. Many only fetch it, as a search or a GraphQL query does."""
        text = body[:_MAX_BODY_READ].decode(errors="replace")
        if _GRAPHQL_MUTATION.search(text):
            return self._unless_allowed(url, {Sign.WRITE})
        if _GRAPHQL_QUERY.search(text):
            return None
        fields = _fields_of(text)
        found = {signs.sign_of_parameter(name, value, is_loaded=True) for name, value in fields}
        methods = {value.upper() for name, value in (*headers.items(), *fields) if name.lower() in _METHOD_OVERRIDES}
        if methods - {"GET", "POST"}:
            found.add(Sign.WRITE)
        if not (self.has_credentials and is_own):
            found.discard(Sign.TOKEN)  # frameworks sign every POST, and a visitor's can change little
        elif any(signs.CSRF_NAME.fullmatch(name.lower()) for name in headers):
            found.add(Sign.TOKEN)
        return self._unless_allowed(url, found)

    def is_marked(self, url: str, attributes: Mapping[str, str | None], text: str) -> bool:
        """Whether a link's own element says that it acts. Its URL may still be a page, as Rails' /posts/5 is."""
        methods = (attributes[name] or "" for name in _METHOD_MARKS if name in attributes)
        is_marked = (
            any(method.strip().lower() != "get" for method in methods)
            or not _OTHER_MARKS.isdisjoint(attributes)
            or "confirm(" in (attributes.get("onclick") or "")
            or (self.has_credentials and says_log_out(text) and not signs.is_titled(url))
        )
        return is_marked and not self._allowed.match(url)

    def _unless_allowed(self, url: str, found: set[Sign | None]) -> Sign | None:
        sign = next((sign for sign in Sign if sign in found), None)
        return None if sign is None or self._allowed.match(url) else sign


def _fields_of(body: str) -> list[tuple[str, str]]:
    if body.lstrip().startswith(("{", "[")):
        return _JSON_FIELD.findall(body)
    return _MULTIPART_FIELD.findall(body) if body.startswith("--") else parse_qsl(body)
