"""When a page may be asked whether it has changed, and when its 304 is believed."""

import re
from enum import Enum, auto
from wsgiref.handlers import format_date_time

from crawler.core.dates import DAY_SECONDS, epoch
from crawler.core.records import Directive, Flag, Reason, Role, Visit
from crawler.http import Answer
from crawler.store.tasks import Previous

REFETCH_AFTER_SECONDS = 7 * DAY_SECONDS

_NOT_THE_PAGES_DOING = (None, Reason.SITEMAP_EXCLUDED, Reason.ORPHAN)
_OF_A_CODING = re.compile(r'^W/|[-+;](gzip|br|zstd|deflate)(?="?$)')  # what servers add to an ETag as they compress


class Sameness(Enum):
    """What an answer's own validators say of the stored page."""

    SAME = auto()
    OTHER = auto()
    UNSTATED = auto()


def validators(previous: Previous, now: float) -> dict[str, str]:
    """The headers that ask for a 304. There are none if only a full answer will do."""
    visit = previous.visit
    if not previous.is_read_alike or not 0 <= now - (visit.full_at or 0) < REFETCH_AFTER_SECONDS:
        return {}
    # The owner is mending such pages, often by going back to older files, which a 304 would hide.
    is_left_out = visit.role == Role.PAGE and (visit.reason or visit.left_out) not in _NOT_THE_PAGES_DOING
    if is_left_out or previous.was_held:
        return {}
    if visit.flags & Flag.RENDERED:  # an unchanged shell says nothing of its content
        return {}
    if visit.robots & Directive.PRESENT:  # a 304 need not repeat X-Robots-Tag, so it cannot show that it has gone
        return {}
    if previous.facts.robots & Directive.EXPIRES:  # the same body will mean something else
        return {}
    headers = {}
    if visit.etag and visit.etag.isascii() and visit.etag.isprintable():
        headers["If-None-Match"] = visit.etag
    if visit.header_date:
        headers["If-Modified-Since"] = format_date_time(visit.header_date)
    return headers


def version_of(answer: Answer, visit: Visit) -> Sameness:
    """Many servers answer 304 for any file that is not newer than the date given, and so for an older one too."""
    etag = answer.headers.get("etag")
    modified = epoch(answer.headers.get("last-modified"))
    if modified and visit.header_date and modified < visit.header_date:
        return Sameness.OTHER
    is_comparable = answer.status == 200 and "content-encoding" not in answer.headers
    if is_comparable and answer.declared_size not in (None, 0, visit.size):
        return Sameness.OTHER
    if etag and visit.etag:
        is_same = etag == visit.etag or _OF_A_CODING.sub("", etag) == _OF_A_CODING.sub("", visit.etag)
    elif modified and visit.header_date:
        is_same = modified == visit.header_date
    else:
        # An ETag that was sent alone can only have been found equal.
        return Sameness.SAME if answer.status == 304 and not visit.header_date else Sameness.UNSTATED
    return Sameness.SAME if is_same else Sameness.OTHER
