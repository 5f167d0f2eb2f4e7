"""The settings of a [[source]]."""

import difflib
from datetime import date, datetime
from string import Formatter
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from crawler.config.fields import Changefreq, MaxEntries, Name, Priority, Seconds, Table

IMAGE_FIELDS = ("loc", "caption", "geo_location", "title", "license")
VIDEO_FIELDS = (
    "thumbnail_loc", "title", "description", "content_loc", "player_loc", "duration", "expiration_date", "rating",
    "view_count", "publication_date", "tags", "family_friendly", "restriction", "requires_subscription", "uploader",
    "platform", "live",
)  # fmt: skip
NEWS_FIELDS = ("name", "language", "publication_date", "title")
EXTENSION_COLUMNS = (
    *(f"image_{name}" for name in IMAGE_FIELDS),
    *(f"video_{name}" for name in VIDEO_FIELDS),
    *(f"news_{name}" for name in NEWS_FIELDS),
    "mobile",
)
COLUMNS = ("loc", "lastmod", "changefreq", "priority", *EXTENSION_COLUMNS)


class StaticUrl(Table):
    loc: str
    lastmod: str | datetime | date | None = None
    changefreq: Changefreq | None = None
    priority: Priority | None = None


class SourceSettings(Table):
    """Any of EXTENSION_COLUMNS may be a key too, holding a template or a fixed value."""

    model_config = ConfigDict(extra="allow")

    name: Name
    section: Name | Literal[""] | None = None
    database: str | None = Field(default=None, repr=False)
    query: str | None = None
    key: str | None = None
    urls: list[StaticUrl] | None = None
    loc: str | None = None
    lastmod: str | None = None
    changefreq: Changefreq | None = None
    priority: Priority | None = None
    slice_width: Annotated[int, Field(ge=1, le=1_000_000)] = 10_000
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 600.0
    page_size: MaxEntries | None = None
    cache_seconds: Seconds = 3_600.0

    @model_validator(mode="before")
    @classmethod
    def _strings_are_urls(cls, table: object) -> object:
        if not isinstance(table, dict) or not isinstance(table.get("urls"), list):
            return table
        given = [url for url in table["urls"] if url != ""]
        return table | {"urls": [{"loc": url} if isinstance(url, str) else url for url in given]}

    @model_validator(mode="after")
    def _templates_are_sound(self) -> Self:
        for key, template in self.templates.items():
            if key not in COLUMNS:
                known = [*type(self).model_fields, *COLUMNS]
                [nearest] = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)
                raise ValueError(f"{key} is not a setting of a source; the nearest is {nearest}")
            try:
                list(Formatter().parse(template))
            except ValueError:
                raise ValueError(f'{key} has a brace without its partner; write a column as "/p/{{slug}}"') from None
        return self

    @property
    def templates(self) -> dict[str, str]:
        named = {"loc": self.loc, "lastmod": self.lastmod, **(self.model_extra or {})}
        return {key: str(value) for key, value in named.items() if value is not None}

    @property
    def section_name(self) -> str:
        return self.name if self.section is None else self.section
