"""A lost page's likely successor."""

from enum import StrEnum
from typing import NamedTuple

REVIEW_SCORE = 0.3  # a lower score, and no other, is in the band NONE


class Band(StrEnum):
    SURE = "sure"  # fit to become a redirect unread
    REVIEW = "review"  # a person should look at it
    NONE = "none"  # no page is like the old one


class Suggestion(NamedTuple):
    """Its fields are the columns of `redirects suggest --format csv`."""

    old: str  # a full URL, under the old site's public name
    new: str | None  # under the new site's; None in the band NONE
    score: float  # from 0 to 1
    band: Band
