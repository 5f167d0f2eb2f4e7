"""What a rolling crawl knows at its end, and what it has to say of that."""

import math
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.core.text import count
from crawler.crawl.rolling.agenda import CYCLE_NIGHTS
from crawler.crawl.rolling.night import RollingNight
from crawler.store import rolling
from crawler.store.db import Store
from crawler.store.notes import Knowledge
from crawler.store.runs import Crawl


class NightAccount(NamedTuple):
    knowledge: Knowledge | None
    incomplete: list[str]
    warnings: list[str]


def account_of(db: Store, crawl: Crawl, night: RollingNight | None) -> NightAccount:
    if not night:
        return NightAccount(None, [], [])
    tally, limit = rolling.tally(db, crawl.id), night.budget.limit
    knowledge = Knowledge(*tally, is_building_up=not night.has_base and tally.waiting > 0)
    if knowledge.is_building_up:
        progress = (
            f"The first full crawl is under way: {count(tally.checked + tally.carried, 'page')} done, and "
            f"{tally.waiting:,} more found so far. With a crawl.budget of {limit:,} it needs at least "
            f"{count(math.ceil(tally.waiting / limit), 'more night')}."
        )
        return NightAccount(knowledge, [progress], [])
    return NightAccount(knowledge, [], _backlog(db, crawl, night) + _warnings(knowledge, night, crawl.started_at))


def _backlog(db: Store, crawl: Crawl, night: RollingNight) -> list[str]:
    """Why tonight's sitemap may lag behind what the lists show."""
    warnings = []
    if unread := rolling.carried_among(db, crawl.id, night.list_ids):
        warnings.append(
            f"crawl.budget left {len(unread):,} of {count(len(night.list_ids), 'list page')} for a later night, "
            "so some additions and removals may come late."
        )
    if owed := rolling.count_owed(db, crawl.id):
        warnings.append(f"crawl.budget left {count(owed, 'page')} that may have changed or gone for a later night.")
    return warnings


def _warnings(knowledge: Knowledge, night: RollingNight, now: float) -> list[str]:
    warnings = []
    if knowledge.waiting:
        warnings.append(f"crawl.budget left {count(knowledge.waiting, 'new page')} for a later night.")
    age_days = round((now - (knowledge.oldest_at or now)) / DAY_SECONDS)
    if knowledge.carried and night.nights_for_all > CYCLE_NIGHTS:
        warnings.append(
            f"A crawl.budget of {night.budget.limit:,} cannot cover the site in {CYCLE_NIGHTS} nights. "
            f"It takes about {night.nights_for_all:,}, so raise the budget or exclude some of the site."
        )
    elif age_days > CYCLE_NIGHTS:
        warnings.append(
            f"Some pages have gone unchecked for {age_days:,} days. `nightmap run --fresh` checks them all."
        )
    return warnings
