"""Name the place in a template where a block sits, so that it is the same on every page made from that template."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

_LEVELS = 3  # a wrapper further out says little more, and changes more often
_CLASSES_KEPT = 2
_CLASS = re.compile(r' class="([^"]*)"')
_ID = re.compile(r' id="([^"]*)"')
_NAMED_BY_ID = ("div", "ul", "ol", "aside", "p")  # a section's or a heading's id is an anchor
# Classes that tell of the page or of an item's place, and those that a build makes up.
_VARYING = re.compile(
    r".*\d.*|(category|tag|author|format|status|type|has|is|product[-_]cat|product[-_]tag|thread|css|sc)-.*"
    r"|odd|even|alt|first|last|active|current|sticky|featured|instock|outofstock|sale|.{41,}"
)


class Slot(NamedTuple):
    id: int  # never blocks.TITLE_SLOT
    name: str  # as a CSS selector: "article.post > div.entry-content > p"
    steps: tuple[str, ...]


def _slot_of(steps: tuple[str, ...]) -> Slot:
    name = " > ".join(steps)
    return Slot(crc32(name.encode()) % 0xFFFF + 1, name, steps)


ROOT_SLOT = _slot_of(("main",))


@lru_cache(maxsize=8_192)
def slot_within(outer_steps: tuple[str, ...], tag: str, attributes: str) -> Slot:
    """`attributes` are as the parser writes them out."""
    return _slot_of((*outer_steps, _step(tag, attributes))[-_LEVELS:])


def _step(tag: str, attributes: str) -> str:
    written = _CLASS.search(attributes)
    classes = [name for name in written[1].split() if not _VARYING.fullmatch(name)] if written else []
    if classes:
        return ".".join([tag, *classes[:_CLASSES_KEPT]])
    named = _ID.search(attributes) if tag in _NAMED_BY_ID else None
    return f"{tag}#{named[1]}" if named and not _VARYING.fullmatch(named[1]) else tag
