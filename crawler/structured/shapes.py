"""The terms in which requirements.py is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property


class Proviso(Enum):
    """When a rich result applies to an item of its type. The value is how the manual says it."""

    HAS_OFFER = "It has an Offer with a price above 0."
    HAS_REVIEWS = "It has a review or an aggregateRating."
    HAS_TRAIL = "It has two items or more."
    IS_IN_PERSON = "It is not held online only."


@dataclass(frozen=True, eq=False)
class Shape:
    """What a node must and should have. Words are set apart by spaces, and `a|b.c` is met by either path."""

    required: str = ""
    recommended: str = ""
    # For a property, the shapes of the nodes in it. The first whose `of_type` fits is taken.
    parts: Mapping[str, tuple["Shape", ...]] = field(default_factory=dict)
    of_type: str = ""  # empty: any
    excused_by: dict[str, str] = field(default_factory=dict)  # a requirement, and the paths that make it needless
    last_may_omit: str = ""  # a requirement that the last node of a list need not meet
    lengths: dict[str, tuple[int, int]] = field(default_factory=dict)  # the fewest and most characters
    ends_with: str = ""  # the first of these dates that it has says when it is over

    @cached_property
    def needs(self) -> list[str]:
        return self.required.split()

    @cached_property
    def wishes(self) -> list[str]:
        return self.recommended.split()


@dataclass(frozen=True, eq=False)
class RichResult:
    name: str
    source: str  # the page of Google's guide
    types: str  # an item gets the results of the nearest type that it extends
    shape: Shape
    condition: Proviso | None = None
    is_extra: bool = False  # it comes on top of the results of a nearer type
    is_optional: bool = False  # markup cannot show that the page is meant for it, so what it lacks is only advice
    marked_as: str = ""  # the type whose loss is reported, if that is not the first of `types`

    @cached_property
    def main_type(self) -> str:
        return self.marked_as or self.types.split()[0]
