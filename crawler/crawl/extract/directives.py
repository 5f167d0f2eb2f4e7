"""Robots meta tags, X-Robots-Tag and Link headers."""

import re
import time
from collections.abc import Iterator

from crawler.core.records import Directive
from crawler.crawl.extract.expiry import expiry_seconds

AGENTS = ("robots", "googlebot", "nightmap")

_MEANINGS = {
    "noindex": Directive.NOINDEX,
    "nofollow": Directive.NOFOLLOW,
    "none": Directive.NOINDEX | Directive.NOFOLLOW,
    "noimageindex": Directive.NOIMAGEINDEX,
    "index": Directive.INDEX,
    "follow": Directive.FOLLOW,
}
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_MAX_COMMAS_IN_A_DATE = 3
_NAMED = re.compile(r"\s*([a-z][a-z0-9_-]*)\s*:\s*(.*)", re.DOTALL)
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*)')
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


def directives(lines: str) -> int:
    found = Directive.PRESENT
    for rule in _rules(lines):
        if isinstance(rule, str):
            found |= _MEANINGS.get(rule, 0)
        elif rule < time.time():
            found |= Directive.EXPIRED | Directive.NOINDEX
        else:
            found |= Directive.EXPIRES
    return found


def expiry_times(lines: str) -> list[float]:
    return [rule for rule in _rules(lines) if not isinstance(rule, str)]


def _rules(lines: str) -> Iterator[str | float]:
    """Those that apply to us or to Googlebot: words, and the times that `unavailable_after` names.

    A robot's name holds until the next name or the end of its line.
    """
    for line in lines.lower().split("\n"):
        applies = True
        pieces = re.split("[,;]", line)
        for place, piece in enumerate(pieces):
            named = _NAMED.match(piece)
            if named and named[1] not in _RULES_WITH_VALUES:
                applies = named[1] in AGENTS
                piece = named[2]
                named = _NAMED.match(piece)
            if not applies:
                continue
            if not named:
                yield from piece.split()
            elif named[1] == "unavailable_after":
                until = _expiry_time(named[2], pieces[place + 1 : place + 1 + _MAX_COMMAS_IN_A_DATE])
                if until is not None:
                    yield until


def _expiry_time(date: str, next_pieces: list[str]) -> float | None:
    """A date may have commas of its own, as after the day of the week, and so may go on in the next pieces."""
    for piece in next_pieces:
        if _NAMED.match(piece) or not re.search(r"\d", piece):
            break
        date += f",{piece}"
    return expiry_seconds(date)


def header_links(lines: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each target of a Link header, with its parameters."""
    for target, parameters in _LINK.findall(lines):
        href = target.encode("latin-1", "replace").decode("utf-8", "replace")
        yield href, {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(parameters)}
