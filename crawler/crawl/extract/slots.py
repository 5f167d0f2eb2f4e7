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
    tag: str  # of its own element


@lru_cache(maxsize=4_096)
def _slot_of(outer_name: str, tag: str, step: str) -> Slot:
    steps = [*outer_name.split(" > "), step] if outer_name else [step]
    name = " > ".join(steps[-_LEVELS:])
    return Slot(crc32(name.encode()) % 0xFFFF + 1, name, tag)


ROOT_SLOT = _slot_of("", "main", "main")


@lru_cache(maxsize=8_192)
def slot_within(outer_name: str, start_tag: str) -> Slot:
    """`start_tag` is as the parser writes it out, without its angle brackets."""
    tag = start_tag.partition(" ")[0]
    return _slot_of(outer_name, tag, tag + _qualifier(tag, start_tag))


def _qualifier(tag: str, start_tag: str) -> str:
    written = _CLASS.search(start_tag)
    if written and (classes := _steady_classes(written[1])):
        return classes
    named = _ID.search(start_tag) if tag in _NAMED_BY_ID else None
    return f"#{named[1]}" if named and not _VARYING.fullmatch(named[1]) else ""


@lru_cache(maxsize=4_096)
def _steady_classes(classes: str) -> str:
    steady = [name for name in classes.split() if not _VARYING.fullmatch(name)]
    return "".join(f".{name}" for name in steady[:_CLASSES_KEPT])
