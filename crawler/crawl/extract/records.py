"""What the extractor is given, and what it gives back."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crawler.core.actions import Actions
from crawler.core.own_fields import OwnField
from crawler.core.records import Facts
from crawler.core.urls import Site
from crawler.crawl.extract.linksets import Links


@dataclass(frozen=True)
class Recipe:
    """The settings that shape extraction."""

    site: Site
    ignore_selectors: tuple[str, ...] = ()
    actions: Actions = field(default_factory=Actions)
    fields: tuple[OwnField, ...] = ()
    records_terms: bool = False


class BodyForm(StrEnum):
    HTML = "html"
    PDF = "pdf"
    SCRIPT = "script"
    STYLE = "style"


class Body(NamedTuple):
    url: str
    form: BodyForm
    data: bytes
    content_type: str = "text/html"
    link_header: str = ""
    base_url: str | None = None  # for a script: a page that loads it
    cookies: str = ""  # for a render: the Set-Cookie lines
    refresh_header: str = ""
    field_headers: tuple[tuple[str, str], ...] = ()  # those that the owner's fields read


class Parsed(NamedTuple):
    facts: Facts
    links: Links | None = None
    menu: Links | None = None
    slot_names: dict[int, str] | None = None  # of its blocks
