"""Secrets in the query of a URL in the settings. They reach the site, and nothing else.

They are taken out of the settings as those are read, put into a request as it leaves, and taken out of its answer as
that arrives. So no other part of nightmap ever holds one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from urllib.parse import quote, unquote, unquote_plus

from crawler.core.urls import target_of

# For a URL that a shell or one variable gave whole, only its name shows that a parameter is a secret.
_SECRET_NAME = re.compile(
    r"(.*[-_])?(token|secret|password|passwd|pwd|pass|auth|bypass|signature)|(api|access|auth|secret|preview)[-_]?key"
    r"|(access|auth|preview|api)token",
    re.IGNORECASE,
)
_SHORTEST_HIDDEN = 6  # a shorter value, away from its name, is more likely an ordinary word
_HIDDEN = b"hidden"
_SEPARATOR = rb"&amp;|&#0?38;|\\u0026|&|%(?:25)?26"
_QUESTION_MARK = rb"\?|%(?:25)?3[Ff]"


def split_query(url: str, holds_variable: re.Pattern[str]) -> tuple[str, list[str]]:
    """A URL without its secret parameters, and those as `name=value`. It may still hold variables."""
    address, _, query = url.partition("#")[0].partition("?")
    kept, secret = [], []
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if holds_variable.search(pair) or (value and _SECRET_NAME.fullmatch(name)):
            secret.append(pair)
        else:
            kept.append(pair)
    if not secret:
        return url, []
    return f"{address}?{'&'.join(kept)}" if kept else address, secret


@dataclass(frozen=True)
class UrlSecrets:
    """Each secret is `name=value`, escaped as in a query."""

    of_site: tuple[str, ...] = field(default=(), repr=False)
    of_starts: dict[str, tuple[str, ...]] = field(default_factory=dict, repr=False)  # by the start URL's path and query

    def __bool__(self) -> bool:
        return bool(self.of_site or self.of_starts)

    def addresses(self, url: str) -> list[str]:
        """What to ask for one of the site's URLs; and what to ask next, if the site refuses that.

        The site's secrets go with every request, though a signed URL may refuse them. A start URL's go with that URL,
        though the pages that it leads to may need them too.
        """
        if own := self.of_starts.get(target_of(url)):
            return [_with_pairs(url, [*own, *self.of_site]), url]
        others = [pair for pairs in self.of_starts.values() for pair in pairs]
        choices = (self.of_site, [*others, *self.of_site], ())
        return list(dict.fromkeys(_with_pairs(url, pairs) for pairs in choices))

    def removed_from(self, data: bytes) -> bytes:
        """For a site that repeats a secret: in its links, in a redirect, inside another URL or in its text."""
        as_parameter, as_text = self._patterns
        count = 1
        while count:  # two secrets side by side share a separator
            data, count = as_parameter.subn(_joint, data)
        return as_text.sub(_HIDDEN, data) if as_text else data

    def removed_from_text(self, text: str) -> str:
        return self.removed_from(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[bytes], re.Pattern[bytes] | None]:
        pairs = {*self.of_site, *(pair for pairs in self.of_starts.values() for pair in pairs)}
        as_parameter = rb"(?P<before>%b|%b)(?:%b)(?:(?P<after>%b)|(?![\w.~-]))" % (
            _QUESTION_MARK,
            _SEPARATOR,
            _any_spelling(pairs),
            _SEPARATOR,
        )
        values = [pair.partition("=")[2] or pair for pair in pairs]
        long_values = [value for value in values if len(value) >= _SHORTEST_HIDDEN]
        return re.compile(as_parameter), re.compile(_any_spelling(long_values)) if long_values else None


def _joint(match: re.Match[bytes]) -> bytes:
    """What is left of `?secret&`: the `?` if more parameters follow, else nothing."""
    return match["before"] if match["after"] else b""


def _with_pairs(url: str, pairs: Iterable[str]) -> str:
    """Of several secrets with one name, the first is sent."""
    by_name: dict[str, str] = {}
    for pair in pairs:
        by_name.setdefault(pair.partition("=")[0], pair)
    if not by_name:
        return url
    return url + ("&" if "?" in url else "?") + "&".join(by_name.values())


def _any_spelling(texts: Iterable[str]) -> bytes:
    """A pattern for these parts of a query as a page may write them: decoded, encoded anew, or inside another URL."""
    spellings = set()
    for text in texts:
        name, equals, value = text.partition("=")
        for decoded in (unquote(value or name), unquote_plus(value or name)):
            prefix = name + equals if value else ""
            once = {text, prefix + decoded, prefix + escape(decoded), prefix + quote(decoded, safe="")}
            twice = {quote(spelling, safe="") for spelling in once}
            spellings |= once | twice | {quote(spelling, safe="") for spelling in twice}
    return b"|".join(re.escape(spelling.encode()) for spelling in sorted(spellings, key=len, reverse=True))
