"""From the way that an old URL takes to a verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from crawler.core.records import Reason
from crawler.core.urls import folder_of_index, target_of
from crawler.jobs.redirects.names import SiteNames
from crawler.jobs.redirects.trace import Hop
from crawler.reader.url_pairs import UrlPair

_PERMANENT = (301, 308)
_BROKEN = (
    Reason.CLIENT_ERROR, Reason.SERVER_ERROR, Reason.NO_RESPONSE, Reason.CHALLENGE, Reason.PRIVATE_ADDRESS,
    Reason.REDIRECT,
)  # fmt: skip


class RedirectVerdict(StrEnum):
    """Where several apply, the first counts."""

    LOOP = "loop"
    BROKEN = "broken"
    TO_HOME = "to-home"
    WRONG_TARGET = "wrong-target"
    NOT_INDEXABLE = "not-indexable"
    TEMPORARY = "temporary"
    CHAIN = "chain"
    OK = "ok"


@dataclass(frozen=True)
class CheckedRow:
    """Its fields are the keys of `redirects check --format json`."""

    old: str  # as in the file
    expected: str | None
    final: str
    verdict: RedirectVerdict
    hops: int  # how many redirects
    statuses: list[int | None]  # one for each of `urls`
    urls: list[str]  # the way, as it was requested
    indexable: bool | None  # None if the final URL is on another site, and was left alone
    reason: Reason | None  # why it is not
    note: str | None  # the evidence for that
    clicks: int | None = None  # of the old URL, where an imported export has them


def judge_row(pair: UrlPair, way: Sequence[Hop], names: SiteNames, home: str) -> CheckedRow:
    """`home` is where the site's start URL leads."""
    last = way[-1]
    reason, note = last.reason, last.note
    if last.location:
        reason = Reason.TOO_MANY_REDIRECTS
    elif not reason and last.canonical and names.page(last.canonical) != names.page(last.url):
        reason, note = Reason.CANONICALISED, last.canonical
    return CheckedRow(
        old=pair.old,
        expected=pair.new,
        final=names.local(last.location) if last.location else last.url,
        verdict=_verdict(pair, way, reason, names, home),
        hops=sum(1 for hop in way if hop.location),
        statuses=[hop.status for hop in way],
        urls=[hop.url for hop in way],
        indexable=None if reason is Reason.EXTERNAL else reason is None,
        reason=reason,
        note=note,
    )


def _verdict(pair: UrlPair, way: Sequence[Hop], reason: Reason | None, names: SiteNames, home: str) -> RedirectVerdict:
    *redirects, last = way
    is_expected = pair.new is not None and names.page(pair.new) == names.page(last.url)
    was_never_tried = not redirects and last.status is None
    if last.location:
        return RedirectVerdict.LOOP
    if reason in _BROKEN:
        return RedirectVerdict.BROKEN
    if was_never_tried:
        return RedirectVerdict.NOT_INDEXABLE
    if redirects and not is_expected and _falls_back_on_home(way, names, home):
        return RedirectVerdict.TO_HOME
    if pair.new and not is_expected:
        return RedirectVerdict.WRONG_TARGET
    if reason not in (None, Reason.EXTERNAL):
        return RedirectVerdict.NOT_INDEXABLE
    if any(hop.status not in _PERMANENT for hop in redirects):
        return RedirectVerdict.TEMPORARY
    return RedirectVerdict.CHAIN if len(redirects) > 1 else RedirectVerdict.OK


def _falls_back_on_home(way: Sequence[Hop], names: SiteNames, home: str) -> bool:
    homes = {folder_of_index(names.page(url)) for url in (names.site.url, home)}

    def is_home(url: str) -> bool:
        page = folder_of_index(names.page(url))
        return page in homes or target_of(page) == "/"

    first, last = way[0], way[-1]
    if is_home(first.url):
        return False
    path, _, query = first.url.partition("?")
    # Servers pass the query on. Only from one home page to another, as from /index.php?p=12, may it still name a page.
    ended_at = last.url if is_home(path) else last.url.removesuffix(f"?{query}")
    return is_home(ended_at) or (last.canonical is not None and is_home(last.canonical))
