"""How a staged set differs from the live one, in numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.store.staged import SectionTally, SetTally


class Loss(NamedTuple):
    before: int
    removed: int


@dataclass(frozen=True)
class SetChange:
    before: int
    removed: int
    added: int
    redated: int = 0
    sections: dict[str, Loss] = field(default_factory=dict)
    folders: dict[str, Loss] = field(default_factory=dict)

    @property
    def after(self) -> int:
        return self.before - self.removed + self.added


def whole_change(tally: SetTally) -> SetChange:
    before = sum(section.had for section in tally.sections.values())
    removed = sum(section.lost for section in tally.sections.values())
    return SetChange(before, removed, tally.entries - tally.staying, tally.redated)


def change_without_news(tally: SetTally) -> SetChange:
    """News turns over every day, so the gate's limits apply to the rest, and to news whose pages have broken."""
    sections = {name: _loss_without_news(section) for name, section in tally.sections.items()}
    before = sum(loss.before for loss in sections.values())
    removed = sum(loss.removed for loss in sections.values())
    return SetChange(before, removed, tally.entries - tally.staying - tally.new_news, tally.redated, sections)


def _loss_without_news(section: SectionTally) -> Loss:
    # Broken articles are a share of the news that should have stayed.
    not_counted = section.aged_news if section.has_broken_news else section.had_news
    return Loss(section.had - not_counted, section.lost - section.aged_news)
