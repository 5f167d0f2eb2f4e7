"""The [[field]] tables."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import model_validator

from crawler.config.fields import AnyCase, HeaderName, Name, Pattern, Table
from crawler.core.own_fields import Finder, OwnField, compiled

_DATA_PATH = re.compile(r"\w+(\.[\w@:-]+)+")


class FieldSettings(Table):
    name: Name
    css: str | None = None
    regex: str | None = None
    data: str | None = None
    header: HeaderName | None = None
    attribute: str | None = None
    match: Pattern | None = None
    expect: Annotated[Literal["present", "absent"], AnyCase] | None = None
    value_regex: str | None = None
    severity: Annotated[Literal["error", "warning", "notice"], AnyCase] = "error"
    watch: bool = False

    @cached_property
    def own_field(self) -> OwnField:
        [(finder, query)] = self._queries().items()
        return OwnField(finder, query, self.attribute.lower() if self.attribute else None, self.match)

    @property
    def is_check(self) -> bool:
        return bool(self.expect or self.value_regex)

    def _queries(self) -> dict[Finder, str]:
        given = {Finder.CSS: self.css, Finder.REGEX: self.regex, Finder.DATA: self.data, Finder.HEADER: self.header}
        return {finder: query for finder, query in given.items() if query}

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if fault := self._fault():
            raise ValueError(f'the field "{self.name}" {fault}')
        return self

    def _fault(self) -> str | None:
        if len(self._queries()) != 1:
            return "needs exactly one of css, regex, data and header"
        if self.attribute and not self.css:
            return "has an attribute, which goes only with css"
        if self.value_regex and self.expect == "absent":
            return "cannot both be absent and match a value_regex"
        if self.css and not _is_selector(self.css):
            return f'has css = "{self.css}", which is not a CSS selector'
        if self.data and not _DATA_PATH.fullmatch(self.data):
            return "needs a type and its properties in data, such as Product.offers.price"
        for key, pattern in (("regex", self.regex), ("value_regex", self.value_regex)):
            try:
                if pattern:
                    compiled(pattern)
            except ValueError as error:
                return f"has a {key} that is not a regular expression: {error}"
        return None


def _is_selector(text: str) -> bool:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(text)
    except SelectolaxError:
        return False
    return True
