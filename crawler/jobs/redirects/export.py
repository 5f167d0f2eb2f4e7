"""A server's redirect file, from fresh suggestions or from a table that a person has corrected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawler.core.suggestions import Band, Suggestion
from crawler.core.urls import is_web
from crawler.jobs.redirects.names import commonest_origin
from crawler.jobs.redirects.rules import Unwritten, looping, make_rules
from crawler.jobs.redirects.servers import ServerName, write_rules
from crawler.reader.url_pairs import UrlPair


@dataclass(frozen=True)
class ExportOptions:
    server: ServerName
    with_review: bool = False
    full_urls: bool = False


class RedirectFile(NamedTuple):
    text: str
    unwritten: list[Unwritten]  # every row that has a target and got no rule
    filled_in: list[UrlPair]  # those that were taken although their band is still `none`
    shortened: str | None  # the origin whose URLs were written as paths, if it is not the old site's


def as_pairs(suggestions: Iterable[Suggestion]) -> list[UrlPair]:
    return [UrlPair(suggestion.old, suggestion.new, suggestion.band) for suggestion in suggestions]


def export(pairs: Sequence[UrlPair], options: ExportOptions, live: Iterable[str] = ()) -> RedirectFile:
    """`live` are the URLs of the new site's pages, where those are known."""
    taken = []
    unsettled = []
    unwritten = []
    for pair in pairs:
        objection = _objection(pair, options.with_review)
        if pair.new and not objection:
            taken.append(pair)
            continue
        unsettled.append(pair.old)
        if pair.new and objection:
            unwritten.append(Unwritten(pair, objection))

    if not options.full_urls:
        doubtful = _possible_loops(taken)
        unwritten += doubtful.values()
        taken = [pair for pair in taken if pair not in doubtful]
    new_origin = None if options.full_urls else _suggested_origin(pairs)
    rules, clashing = make_rules(taken, new_origin, live, unsettled)
    text, inexpressible = write_rules(options.server, rules)
    old_origin = commonest_origin(pair.old for pair in pairs)
    return RedirectFile(
        text,
        unwritten=unwritten + clashing + inexpressible,
        filled_in=[pair for pair in taken if pair.band == Band.NONE],
        shortened=new_origin if new_origin != old_origin else None,
    )


def _objection(pair: UrlPair, with_review: bool) -> str | None:
    """To a row that has a target."""
    if pair.is_accepted:
        return None
    if pair.band == Band.REVIEW:
        return None if with_review else "its band is review; to use it, make that sure, or give --with-review"
    return f'its band is "{pair.band[:40]}"; to use it, make that sure'


def _possible_loops(pairs: Sequence[UrlPair]) -> dict[UrlPair, Unwritten]:
    """Old paths do not say which host they are on, so it may be the very one that the targets name."""
    origin = commonest_origin(pair.new for pair in pairs if pair.new and is_web(pair.new))
    if not origin or any(is_web(pair.old) for pair in pairs):
        return {}
    why = f"it would loop on {origin}; if the rules are for another host, add --full-urls"
    loops = looping(pairs, origin)
    return {pair: Unwritten(pair, why) for pair in pairs if pair in loops and is_web(pair.new or "")}


def _suggested_origin(pairs: Sequence[UrlPair]) -> str | None:
    """Where NEW was when the suggestions were made, which is often a staging host that no rule should name."""
    suggested = (pair for pair in pairs if pair.band in (Band.SURE, Band.REVIEW) and is_web(pair.old))
    return commonest_origin(pair.new for pair in suggested if pair.new)
