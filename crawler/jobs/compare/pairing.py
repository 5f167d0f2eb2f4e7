"""Pair OLD's indexable pages with NEW's: by path, then by NEW's redirects, then by the owner's map."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from crawler.audit.facts import Page
from crawler.audit.losses import LossCause, Lost, Survived, outcome_of
from crawler.core.urls import normal_form
from crawler.jobs.compare.sides import Side


class PairedBy(StrEnum):
    PATH = "path"
    REDIRECT = "redirect"
    MAP = "map"


class Pair(NamedTuple):
    old_id: int
    new_id: int
    by: PairedBy


class LostPage(NamedTuple):
    old_id: int
    url: str  # OLD's
    cause: LossCause
    detail: str  # the evidence, in words


class AddedPage(NamedTuple):
    new_id: int
    url: str  # NEW's


@dataclass(frozen=True)
class Pairing:
    pairs: list[Pair]
    lost: list[LostPage]  # those that matter most come first
    added: list[AddedPage]


def pair_pages(old: Side, new: Side, mapped: Mapping[str, str] | None = None) -> Pairing:
    """`mapped` gives NEW's path for some of OLD's, each as `Side.path_of` has it."""
    targets = {normal_form(old.site.root + old_path): new_path for old_path, new_path in (mapped or {}).items()}
    pairs = []
    ranked = []
    for page in old.indexable_pages():
        match _pair(page, old.path_of(page.url), targets.get(normal_form(page.url)), new):
            case Pair() as pair:
                pairs.append(pair)
            case Lost(cause, detail):
                ranked.append((_rank(page), LostPage(page.id, page.url, cause, detail)))
    return Pairing(pairs, [lost for _, lost in sorted(ranked)], sorted(_added(new, pairs), key=lambda page: page.url))


def _pair(page: Page, path: str, mapped_path: str | None, new: Side) -> Pair | Lost:
    home = page.site.start_page()
    is_home = not path or (home is not None and home.id == page.id)
    outcome = outcome_of(new.page_at(path), is_home)
    if isinstance(outcome, Survived):
        return Pair(page.id, outcome.page.id, PairedBy.REDIRECT if outcome.has_moved else PairedBy.PATH)
    if mapped_path is None:
        return outcome
    outcome = outcome_of(new.page_at(mapped_path), is_home)
    if isinstance(outcome, Survived):
        return Pair(page.id, outcome.page.id, PairedBy.MAP)
    return Lost(outcome.cause, f"the map names {new.site.root}{mapped_path}, but {outcome.detail}")


def _rank(page: Page) -> tuple[int, bool, int, str]:
    """The one place that says which losses matter most: those with the most clicks, then those nearest home."""
    return -page.site.search.clicks.get(page.id, 0), page.depth is None, page.depth or 0, page.url


def _added(new: Side, pairs: list[Pair]) -> Iterator[AddedPage]:
    paired_ids = {pair.new_id for pair in pairs}
    return (AddedPage(page.id, page.url) for page in new.indexable_pages() if page.id not in paired_ids)
