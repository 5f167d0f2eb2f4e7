"""Robots meta tags, X-Robots-Tag and Link headers."""

import re
import time
from collections.abc import Iterator

from crawler.core.dates import epoch
from crawler.core.records import Directive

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
                if _has_passed(named[2], next_piece=pieces[place + 1 : place + 2]):
                    found |= Directive.NOINDEX
    return found


def _has_passed(date: str, next_piece: list[str]) -> bool:
    """An HTTP date has a comma of its own, after the day of the week, and so may go on in the next piece."""
    until = epoch(date) or epoch(",".join([date, *next_piece]))
    if not until:
        return False
    return until < time.time()


def header_links(lines: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each target of a Link header, with its parameters."""
    for target, parameters in _LINK.findall(lines):
        href = target.encode("latin-1", "replace").decode("utf-8", "replace")
        yield href, {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(parameters)}
