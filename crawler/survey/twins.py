"""`/a`, `/a/`, `/a.html` and `/a/index.html` are often one page, which is listed once."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote_to_bytes

from crawler.core.records import Reason
from crawler.core.urls import Patterns, folder_of_index
from crawler.store import runs, twins, visits
from crawler.store.db import Store
from crawler.store.runs import Crawl
from crawler.store.twins import Twin

_ENDING = re.compile(r"(?:/index)?/?\Z|\.(?:html?|php|aspx?)/?\Z", re.IGNORECASE)
_SLASHES = re.compile(r"/{2,}")


def mark_twins(db: Store, crawl: Crawl, excluded: Patterns) -> None:
    earlier = runs.previous_complete_crawl(db, crawl)
    groups = list(twins.alike(db, crawl.id, earlier.id if earlier else None, stem_of))
    tied_ids = {twin.url_id for group in groups if len(tied := _best(group, excluded)) > 1 for twin in tied}
    inlinks = twins.inlinks(db, crawl.id, tied_ids) if tied_ids else {}
    kept_urls: dict[int, str] = {}
    for group in groups:
        kept = choose(group, excluded, inlinks)
        kept_urls |= {twin.url_id: kept.url for twin in group if twin is not kept and not twin.is_failing}
    visits.set_reason(db, crawl.id, Reason.DUPLICATE_INDEX, notes=kept_urls)


def stem_of(url: str, has_text: bool) -> str:
    """What is left of a URL without the differences that servers commonly ignore.

    Short ids may differ only in case, so case is set aside only where a text shows that the pages are the same.
    """
    path, _, query = url.partition("?")
    path = _escaped_alike(path)
    pairs = [_escaped_alike(pair.replace("+", " ").removesuffix("=")) for pair in query.split("&")]
    path = _ENDING.sub("", folder_of_index(_SLASHES.sub("/", path)), count=1)
    return "?".join([path.lower() if has_text else path, *sorted(pairs)])


def _escaped_alike(text: str) -> str:
    """RFC 3986 tells `(` from `%28`, but most servers decode a URL before they look at it."""
    return quote(unquote_to_bytes(text))


def choose(group: Sequence[Twin], excluded: Patterns, inlinks: Mapping[int, int]) -> Twin:
    """The name under which the page is listed."""
    best = _best(group, excluded)
    return min(best, key=lambda twin: (-inlinks.get(twin.url_id, 0), len(twin.url), not twin.url.islower(), twin.url))


def _best(group: Sequence[Twin], excluded: Patterns) -> list[Twin]:
    claims = [_claims(twin, excluded) for twin in group]
    strongest = max(claims)
    return [twin for twin, claim in zip(group, claims, strict=True) if claim == strongest]


def _claims(twin: Twin, excluded: Patterns) -> tuple[bool, ...]:
    """What speaks for a name, the weightiest first."""
    can_be_listed = (twin.is_linked or twin.is_from_source) and not excluded.match(twin.url)
    path = twin.url.partition("?")[0]
    return (
        can_be_listed,
        twin.is_own_canonical,
        twin.is_start,
        twin.is_published,
        twin.is_from_source,
        not twin.was_second_name,
        folder_of_index(path) == path,
    )
