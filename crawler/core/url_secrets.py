"""Secrets in the query of a URL in the settings. They reach the site, and nothing else.

They are taken out of the settings as those are read, put into a request as it leaves, and taken out of its answer as
that arrives. So no other part of nightmap ever holds one.
"""

import base64
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from urllib.parse import quote, unquote

from crawler.core.urls import target_of

_SECRET_NAME = re.compile(
    r"(.*[-_])?(token|secret|password|passwd|pwd|pass|auth|bypass|signature|key)|(api|access|auth|preview)(key|token)",
    re.IGNORECASE,
)
_ORDINARY_WORD = re.compile(r"[A-Za-z]{1,8}|.{0,5}")
_RANDOM = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[^-_]{8,}|.{24,}")
_HIDDEN = b"hidden"
_SHORTEST_BASE64 = 8


def is_named_secret(name: str, value: str) -> bool:
    """For a URL that was written out, or that a shell filled in."""
    return bool(value and _SECRET_NAME.fullmatch(name))


def is_unlike_a_page(name: str, value: str) -> bool:
    """The same, for a list of pages: `?token=bitcoin` and `?pass=annual` may well choose one."""
    return is_named_secret(name, value) and not _ORDINARY_WORD.fullmatch(value)


def may_be_secret(name: str, value: str) -> bool:
    """For a query that came out of a variable with the rest of its URL."""
    return is_named_secret(name, value) or bool(_RANDOM.fullmatch(value))


def split_query(url: str, is_secret: Callable[[str, str], bool]) -> tuple[str, list[str]]:
    """A URL without its secret parameters, and those as `name=value`."""
    address, _, query = url.partition("#")[0].partition("?")
    kept, secret = [], []
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if is_secret(name, value):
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
        choices = (self.of_site, self._pairs, ())
        return list(dict.fromkeys(_with_pairs(url, pairs) for pairs in choices))

    def removed_from(self, data: bytes) -> bytes:
        """For a site that repeats a secret: in its links, in a redirect, inside another URL or in its text."""
        count = 1
        while count:  # two secrets side by side share a separator
            data, count = self._as_parameter.subn(_joint, data)
        return self._as_text.sub(_HIDDEN, data) if self._as_text else data

    def removed_from_text(self, text: str) -> str:
        return self.removed_from(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    @cached_property
    def _pairs(self) -> list[str]:
        return [*(pair for pairs in self.of_starts.values() for pair in pairs), *self.of_site]

    @cached_property
    def _as_parameter(self) -> re.Pattern[bytes]:
        pairs = "|".join(_any_spelling(unquote(pair)) for pair in self._pairs)
        start, separator = _any_spelling("?"), _any_spelling("&")
        return re.compile(rf"(?P<before>{start}|{separator})(?:{pairs})(?:(?P<after>{separator})|(?![\w.~-]))".encode())

    @cached_property
    def _as_text(self) -> re.Pattern[bytes] | None:
        """Away from its name, a value such as `german` is more likely an ordinary word, and stays."""
        values = {unquote(pair.split("=", 1)[-1]) for pair in self._pairs}
        values = {value for value in values if not _ORDINARY_WORD.fullmatch(value)}
        texts = values.union(*map(_in_base64, values))
        longest_first = sorted(texts, key=len, reverse=True)
        return re.compile("|".join(map(_any_spelling, longest_first)).encode()) if texts else None


def _joint(match: re.Match[bytes]) -> bytes:
    """What is left of `?secret&`: the `?` if more parameters follow, else nothing."""
    return match["before"] if match["after"] else b""


def _with_pairs(url: str, pairs: Iterable[str]) -> str:
    """Of several secrets with one name, the first is sent; and none, if the URL has that parameter itself."""
    taken = {pair.partition("=")[0] for pair in url.partition("?")[2].split("&")}
    for pair in pairs:
        name = pair.partition("=")[0]
        if name not in taken:
            taken.add(name)
            url += ("&" if "?" in url else "?") + pair
    return url


def _any_spelling(text: str) -> str:
    """A pattern for a text as a page may write it. Each sign may be escaped in a way of its own."""
    return "".join(
        character if re.fullmatch("[A-Za-z0-9]", character) else _any_escape(character) for character in text
    )


def _any_escape(character: str) -> str:
    spellings = []
    for one in "+ " if character in "+ " else character:  # in a query, each may stand for the other
        code = ord(one)
        percent = "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in one.encode())  # also inside one or two other URLs
        spellings += [percent, f"&#0*{code};", f"&#x0*{code:x};", rf"\\u{code:04x}", re.escape(escape(one))]
        spellings.append(rf"\\?{re.escape(one)}")
    return f"(?i:{'|'.join(spellings)})"


def _in_base64(value: str) -> set[str]:
    """What a value becomes inside an encoded URL, such as one to return to, at each of its three alignments."""
    cores = set()
    for spelling in {value, quote(value, safe="")}:
        for skipped in range(3):
            data = spelling.encode()[skipped:]
            whole_groups = data[: len(data) - len(data) % 3]
            cores |= {base64.b64encode(whole_groups).decode(), base64.urlsafe_b64encode(whole_groups).decode()}
    return {core for core in cores if len(core) >= _SHORTEST_BASE64}
