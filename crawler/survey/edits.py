"""Judge the change, not the block: which of a page's differences are its own?"""

from enum import Enum, auto

from crawler.core.blocks import PROSE_WORDS, TITLE_SLOT, Mark, is_list
from crawler.survey.difference import Changed, Difference, Part, Place, digits_place
from crawler.survey.habits import Habits, edit_of, may_be_counter

_LONGEST_BARE_PRICE_WORDS = 5  # "Price: £19.99 incl. VAT"; a longer one on every page is an offer


class ChangeCause(Enum):
    EDIT = auto()
    TEMPLATE = auto()
    NOISE = auto()
    THEME = auto()


def own_changes(page: Difference, habits: Habits, has_new_entry: bool) -> list[Changed]:
    """`has_new_entry` says whether the page links to one that is new tonight."""
    has_new_theme = _has_new_theme(page, habits)
    is_a_list = is_list(page.now)
    own = []
    for change in page.changes:
        is_entry = is_a_list and has_new_entry and change.is_gained and change.block.marks & Mark.LINK
        if (is_entry and edit_of(change) not in habits.template_edits) or cause_of(
            change, habits, has_new_theme
        ) is ChangeCause.EDIT:
            own.append(change)
    return own


def cause_of(change: Changed, habits: Habits, has_new_theme: bool) -> ChangeCause:
    block = change.block
    is_template_edit = edit_of(change) in habits.template_edits
    if block.marks & Mark.PRICE and change.is_renumbered and not change.is_beside_changed_link:
        is_offer = is_template_edit and block.words > _LONGEST_BARE_PRICE_WORDS
        return ChangeCause.TEMPLATE if is_offer else ChangeCause.EDIT
    if is_template_edit:
        return ChangeCause.TEMPLATE
    is_prose = block.is_own and block.words >= PROSE_WORDS
    if has_new_theme and block.slot != TITLE_SLOT:
        # A theme words its labels, cuts its excerpts and sizes its images in its own way, but leaves prose alone.
        return ChangeCause.EDIT if is_prose and block.text not in habits.common_texts else ChangeCause.THEME
    if block.slot in habits.template_slots and not is_prose and not block.marks & (Mark.NAME | Mark.PRICE):
        return ChangeCause.TEMPLATE
    is_counter = may_be_counter(change) and not habits.noise.isdisjoint(
        (digits_place(block), Place(block.slot, Part.LONE_DIGITS))
    )
    if is_counter or not habits.noise.isdisjoint(change.places):
        return ChangeCause.NOISE
    return ChangeCause.EDIT


def _has_new_theme(page: Difference, habits: Habits) -> bool:
    """Whether the page has lost most of its slots, as have the other pages that had them."""
    slots_before = {block.slot for block in page.before} - {TITLE_SLOT}
    lost = slots_before - {block.slot for block in page.now}
    return 2 * len(lost) > len(slots_before) and 2 * len(lost & habits.retired_slots) > len(lost)
