"""Decide, for each listed page that differs from its earlier self, whether it was edited."""

from bisect import bisect
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from crawler.core.blocks import PROSE_WORDS, TITLE_SLOT, Mark, is_list, unpack
from crawler.core.records import Trait
from crawler.core.stand_ins import is_app_shell
from crawler.core.text import count
from crawler.store import runs, versions
from crawler.store.db import Store
from crawler.store.notes import Lesson, Restless
from crawler.store.runs import Crawl
from crawler.store.versions import JudgedChange, Revision, Versions
from crawler.survey.difference import Changed, Difference, difference
from crawler.survey.edits import own_changes
from crawler.survey.habits import Census, Habits
from crawler.survey.lessons import gains_of_the_template, lessons_to_keep, with_lessons

_MOST_PAGES_COUNTED = 5_000  # of the changed ones; beyond that, a sample of the site tells its habits as well


class Learnt(NamedTuple):
    """The fields are those of Notes."""

    restless: list[Restless]
    lessons: list[Lesson]


def decide_edits(db: Store, crawl: Crawl) -> Learnt:
    """Store the verdicts."""
    # A held night teaches nothing: the next one meets the same changes, and would take them for a habit.
    earlier = runs.last_published_crawl(db) or runs.previous_complete_crawl(db, crawl)
    if earlier and earlier.id == crawl.id:
        return Learnt(crawl.notes.restless, crawl.notes.lessons)
    pages = Versions(db, crawl)
    known = Learnt(earlier.notes.restless, earlier.notes.lessons) if earlier else Learnt([], [])
    habits = _learn(pages, known, crawl.started_at)
    times = [lesson.at for lesson in known.lessons]
    habits_since = cache(lambda first: with_lessons(habits, known.lessons[first:]))

    def verdict(page: Revision) -> JudgedChange:
        first_missed = bisect(times, pages.checked_at(earlier.id, page.url_id)) if earlier and times else 0
        edit_of = partial(_edit_of, db, pages, habits_since(first_missed))
        edit = edit_of(page)
        seen = pages.unpublished_edit(page.url_id) if edit else None
        if seen and not edit_of(page._replace(before=seen.version)):
            return JudgedChange(page.url_id, edit, seen.at)
        return JudgedChange(page.url_id, edit)

    versions.set_edits(db, crawl.id, map(verdict, pages.changed()))
    oldest_at = crawl.notes.knowledge.oldest_at if crawl.notes.knowledge else None
    return Learnt(habits.restless, lessons_to_keep(known.lessons, habits, crawl.started_at, oldest_at))


def _learn(pages: Versions, known: Learnt, now: float) -> Habits:
    one_in = pages.count_changed() // _MOST_PAGES_COUNTED + 1
    census = Census()
    for page in pages.changed(one_in):
        if _has_blocks(page):
            census.add_changed(_difference(page))
    if census.has_a_pattern:
        for blocks in pages.unchanged_blocks(one_in):
            census.add_unchanged(unpack(blocks))
    habits = census.habits(known.restless, now)
    reversals = census.reversals(gains_of_the_template(known.lessons))
    return replace(habits, template_edits=habits.template_edits | reversals)


def _has_blocks(page: Revision) -> bool:
    return page.before.blocks is not None and page.now.blocks is not None


def _difference(page: Revision) -> Difference:
    return difference(unpack(page.before.blocks), unpack(page.now.blocks))


def _edit_of(db: Store, pages: Versions, habits: Habits, page: Revision) -> str | None:
    """What was edited, in words."""
    before, now = page.before, page.now
    if is_app_shell(now.traits) and not is_app_shell(before.traits):
        return None
    if not _has_blocks(page):  # a file, or a page that version 0.1.0 read, which saw no streamed content
        is_same = (before.text_hash, before.title) == (now.text_hash, now.title) or now.traits & Trait.STREAMED
        return None if is_same else "its content changed"
    changed = _difference(page)
    if (before.text_hash, before.title) == (now.text_hash, now.title) and not _changes_links_or_images(changed):
        return None  # the same words, cut into other blocks
    has_new_entry = is_list(changed.now) and pages.links_a_new_page(page.url_id)
    changes = own_changes(changed, habits, has_new_entry)
    return _told(db, changes, has_new_entry) if changes else None


def _changes_links_or_images(page: Difference) -> bool:
    gained = {change.block.text for change in page.changes if change.is_gained}
    return any(
        change.block.marks & Mark.IMAGE or (not change.is_gained and change.block.text in gained)
        for change in page.changes
    )


def _told(db: Store, changes: list[Changed], has_new_entry: bool) -> str:
    first = max(changes, key=_importance)
    block = first.block
    if block.slot == TITLE_SLOT:
        return "its title changed"
    directions = {change.is_gained for change in changes if change.block.slot == block.slot}
    is_new_entry = has_new_entry and _is_gained_entry(first)  # whatever it pushed on to the next page
    verb = "changed" if len(directions) == 2 and not is_new_entry else "was added" if first.is_gained else "was removed"
    others = len({change.block.slot for change in changes}) - 1
    elsewhere = f", and in {count(others, 'other part')}" if others else ""
    return f"{_noun(block.marks)} {verb} in {versions.slot_name(db, block.slot)}{elsewhere}"


def _importance(change: Changed) -> tuple[int, ...]:
    """A count of results, or a label, follows from an edit elsewhere on the page."""
    block = change.block
    is_repriced = bool(block.marks & Mark.PRICE) and not change.is_beside_changed_link
    return (
        block.is_own and block.weight >= PROSE_WORDS,
        block.is_own and is_repriced,
        _is_gained_entry(change),
        is_repriced or not change.is_renumbered,
        block.is_own,
        block.weight,
    )


def _is_gained_entry(change: Changed) -> bool:
    marks = change.block.marks
    return change.is_gained and bool(marks & Mark.LINK and marks & Mark.TEASER)


def _noun(marks: int) -> str:
    nouns = ((Mark.PRICE, "a price"), (Mark.IMAGE, "an image"), (Mark.TEASER, "an entry"), (Mark.LINK, "a link"))
    return next((noun for mark, noun in nouns if marks & mark), "text")
