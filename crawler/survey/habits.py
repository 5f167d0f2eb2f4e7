"""What the differences of all pages together show of a site: its template, its counters, and what changes by itself."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from crawler.core.blocks import TITLE_SLOT, Block, Mark
from crawler.core.dates import DAY_SECONDS
from crawler.store.notes import Restless
from crawler.survey.difference import Changed, Difference, Part, Place, digits_place, lone_digits_places, places_of

FEWEST_PAGES = 3  # from which anything can be learnt
_NEARLY_ALL = 0.8
_MANY_PAGES = 20
_FEWEST_RESTLESS_PAGES = 5
_COUNTER_SHARE = 0.2  # a counter moves only on the pages that had visitors
_LONGEST_COUNTER_WORDS = 16
_COMMON_SHARE = 0.2
_NIGHTS_TO_LEARN = 2
_REMEMBERED_SECONDS = 30 * DAY_SECONDS

Edit = tuple[bool, int, int]  # whether a block was gained, its slot and its text


@dataclass(frozen=True)
class Habits:
    template_edits: set[Edit] = field(default_factory=set)  # made to nearly every page that has the slot
    template_slots: set[int] = field(default_factory=set)  # added to, or taken from, nearly every page
    retired_slots: set[int] = field(default_factory=set)  # of a theme that has gone
    common_texts: set[int] = field(default_factory=set)  # gained or lost by too many pages to be any one's own
    noise: set[Place] = field(default_factory=set)
    restless: list[Restless] = field(default_factory=list)  # what the next night builds on


class Census:
    """Counts pages, in a sample of the site or all of it."""

    def __init__(self) -> None:
        self._pages = 0
        self._with_slot: Counter[int] = Counter()  # before or now
        self._had_slot: Counter[int] = Counter()
        self._with_place: Counter[Place] = Counter()
        self._with_body_in: Counter[Place] = Counter()
        self._blocks_in: Counter[Place] = Counter()
        self._made_edit: Counter[Edit] = Counter()
        self._kept_in_title: Counter[int] = Counter()
        self._changed_text: Counter[int] = Counter()
        self._gained_slot: Counter[int] = Counter()
        self._lost_slot: Counter[int] = Counter()
        self._lost_slot_and_changed: Counter[int] = Counter()
        self._replaced_in: Counter[Place] = Counter()
        self._blocks_replaced_in: Counter[Place] = Counter()
        self._in_cells: set[Place] = set()

    @property
    def has_a_pattern(self) -> bool:
        """Whether any change is on enough pages for the unchanged ones to be worth counting."""
        counters: tuple[Mapping[object, int], ...] = (
            self._made_edit,
            self._replaced_in,
            self._gained_slot,
            self._lost_slot,
        )  # type: ignore[assignment]
        return any(count >= FEWEST_PAGES for counter in counters for count in counter.values())

    def add_unchanged(self, blocks: list[Block]) -> None:
        slots = {block.slot for block in blocks}
        self._add_page(blocks, slots, slots)
        self._kept_in_title.update(_title_parts(blocks))

    def add_changed(self, page: Difference) -> None:
        slots_before, slots_now = {block.slot for block in page.before}, {block.slot for block in page.now}
        self._add_page(page.now, slots_before, slots_now)
        self._kept_in_title.update(_title_parts(page.before) & _title_parts(page.now))
        self._gained_slot.update(slots_now - slots_before)
        self._lost_slot.update(slots_before - slots_now)
        if page.changes:
            self._lost_slot_and_changed.update(slots_before - slots_now)
        self._made_edit.update({edit_of(change) for change in page.changes})
        self._changed_text.update({change.block.text for change in page.changes})
        gained = Counter(place for change in page.changes if change.is_gained for place in change.places)
        lost = {place for change in page.changes if not change.is_gained for place in change.places}
        self._replaced_in.update(lost.intersection(gained))
        self._blocks_replaced_in.update({place: count for place, count in gained.items() if place in lost})
        ticked = [change.block for change in page.changes if may_be_counter(change)]
        self._replaced_in.update(set(map(digits_place, ticked)))
        self._replaced_in.update(
            lone_digits_places(page.now) & {Place(block.slot, Part.LONE_DIGITS) for block in ticked}
        )
        self._in_cells.update(digits_place(block) for block in ticked if block.marks & Mark.CELL)

    def _add_page(self, blocks: list[Block], slots_before: set[int], slots_now: set[int]) -> None:
        self._pages += 1
        self._with_slot.update(slots_before | slots_now)
        self._had_slot.update(slots_before)
        places = places_of(blocks)
        in_place = Counter(place for own in places for place in own)
        self._blocks_in.update(in_place)
        self._with_place.update(in_place.keys())
        self._with_place.update({digits_place(block) for block in blocks if block.marks & Mark.DIGITS})
        self._with_place.update(lone_digits_places(blocks))
        own = [index for index, block in enumerate(blocks) if block.is_own and block.words]
        if own:
            self._with_body_in.update(places[max(own, key=lambda index: blocks[index].words)])

    def habits(self, earlier: Iterable[Restless], now: float) -> Habits:
        restless = _carried_on(earlier, {place for place in self._replaced_in if self._is_restless(place)}, now)
        noise = {_place_of(one) for one in restless if one.nights >= _NIGHTS_TO_LEARN or _is_counter_tonight(one, now)}
        retired_slots = {
            slot
            for slot, pages in self._lost_slot.items()
            # New class names around the very same blocks are no new theme, and must hide no edit.
            if pages >= _NEARLY_ALL * self._had_slot[slot]
            and self._lost_slot_and_changed[slot] >= max(FEWEST_PAGES, pages / 2)
        }
        return Habits(
            template_edits={edit for edit, pages in self._made_edit.items() if self._is_template_edit(edit, pages)},
            template_slots=self._template_slots(retired_slots),
            retired_slots=retired_slots,
            common_texts={
                text
                for text, pages in self._changed_text.items()
                if pages >= max(FEWEST_PAGES, _COMMON_SHARE * self._pages)
            },
            noise=noise,
            restless=restless,
        )

    def reversals(self, gains: Iterable[Edit]) -> set[Edit]:
        """The losses of blocks that the template gained earlier. Only pages that were read in between have those."""
        return {(False, slot, text) for _, slot, text in gains if self._made_edit[False, slot, text]}

    def _template_slots(self, retired_slots: set[int]) -> set[int]:
        """A new theme also reaches parts that few pages have, such as comments. A rolling crawl sees fewer still."""
        moved = self._gained_slot + self._lost_slot
        slots = {slot for slot, pages in moved.items() if self._is_nearly_all(pages, self._with_slot[slot])}
        if slots.isdisjoint(retired_slots):
            return slots
        return {
            slot for slot, pages in moved.items() if pages >= max(FEWEST_PAGES, _NEARLY_ALL * self._with_slot[slot])
        }

    def _is_template_edit(self, edit: Edit, pages: int) -> bool:
        _, slot, text = edit
        if slot == TITLE_SLOT and pages >= FEWEST_PAGES:
            pages += self._kept_in_title[text]  # a theme may put the site's name in more titles, or in fewer
        return self._is_nearly_all(pages, self._with_slot[slot])

    def _is_nearly_all(self, pages: int, of_pages: int) -> bool:
        is_many = pages >= _MANY_PAGES or (pages >= FEWEST_PAGES and 2 * pages > self._pages)
        return is_many and pages >= _NEARLY_ALL * of_pages

    def _is_restless(self, place: Place) -> bool:
        pages, of_pages = self._replaced_in[place], self._with_place[place]
        if pages < _FEWEST_RESTLESS_PAGES:
            return False
        if place.part is Part.LONE_DIGITS:
            is_body = 2 * self._with_body_in[Place(place.slot, Part.TEXT)] > of_pages
            return self._is_nearly_all(pages, of_pages) and not is_body
        if place.part is Part.DIGITS:
            # A number in a table is data, unless it moves on nearly every page.
            return pages >= (_NEARLY_ALL if place in self._in_cells else _COUNTER_SHARE) * of_pages
        if 2 * pages <= of_pages or 2 * self._with_body_in[place] > of_pages:  # a body that is rewritten is news
            return False
        return place.part is Part.LINKS or 2 * self._blocks_replaced_in[place] > self._blocks_in[place]


def edit_of(change: Changed) -> Edit:
    return change.is_gained, change.block.slot, change.block.text


def may_be_counter(change: Changed) -> bool:
    block = change.block
    return change.is_renumbered and block.words <= _LONGEST_COUNTER_WORDS and not block.marks & (Mark.PRICE | Mark.NAME)


def _title_parts(blocks: list[Block]) -> set[int]:
    return {block.text for block in blocks if block.slot == TITLE_SLOT}


def _carried_on(earlier: Iterable[Restless], tonight: set[Place], now: float) -> list[Restless]:
    """A place is learnt from nights in a row, and is then remembered through a quiet spell."""
    nights = {_place_of(one): one.nights for one in earlier}
    resting = [
        one
        for one in earlier
        if _place_of(one) not in tonight and one.nights >= _NIGHTS_TO_LEARN and now - one.last_at < _REMEMBERED_SECONDS
    ]
    return resting + [Restless(*place, nights.get(place, 0) + 1, now) for place in sorted(tonight)]


def _is_counter_tonight(restless: Restless, now: float) -> bool:
    return restless.part in (Part.DIGITS, Part.LONE_DIGITS) and restless.last_at == now


def _place_of(restless: Restless) -> Place:
    return Place(restless.slot, Part(restless.part), restless.form)
