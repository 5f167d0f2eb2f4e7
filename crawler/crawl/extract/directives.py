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
    """The rules that apply to us or to Googlebot. A robot's name holds until the next name or the end of its line."""
    found = Directive.PRESENT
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
                for word in piece.split():
                    found |= _MEANINGS.get(word, 0)
            elif named[1] == "unavailable_after":
                found |= _expiry(named[2], pieces[place + 1 : place + 1 + _MAX_COMMAS_IN_A_DATE])
    return found


def _expiry(date: str, next_pieces: list[str]) -> int:
    """A date may have commas of its own, as after the day of the week, and so may go on in the next pieces."""
    for piece in next_pieces:
        if _NAMED.match(piece) or not re.search(r"\d", piece):
            break
        date += f",{piece}"
    until = expiry_seconds(date)
    if until is None:
        return 0
    return Directive.NOINDEX if until < time.time() else Directive.EXPIRES


def header_links(lines: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each target of a Link header, with its parameters."""
    for target, parameters in _LINK.findall(lines):
        href = target.encode("latin-1", "replace").decode("utf-8", "replace")
        yield href, {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(parameters)}
