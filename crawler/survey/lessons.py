"""A rolling crawl sees a change to the template on a few pages each night, for weeks. Only the first night shows it
on nearly all of them, so what that night taught is kept for the pages that have yet to be read.
"""

from collections.abc import Iterable
from dataclasses import replace

from crawler.store.notes import Lesson
from crawler.survey.habits import Edit, Habits


def lessons_to_keep(earlier: Iterable[Lesson], tonight: Habits, now: float, oldest_at: float | None) -> list[Lesson]:
    """`oldest_at` is the earliest check among the pages that were carried over, if any were."""
    if oldest_at is None:
        return []
    lessons = [lesson for lesson in earlier if lesson.at > oldest_at]
    if tonight.template_edits or tonight.template_slots or tonight.retired_slots:
        common_texts = sorted(tonight.common_texts) if tonight.retired_slots else []
        slots, retired = sorted(tonight.template_slots), sorted(tonight.retired_slots)
        lessons.append(Lesson(now, sorted(tonight.template_edits), slots, retired, common_texts))
    return lessons


def gains_of_the_template(lessons: Iterable[Lesson]) -> set[Edit]:
    return {(True, slot, text) for lesson in lessons for is_gained, slot, text in lesson.template_edits if is_gained}


def with_lessons(habits: Habits, lessons: list[Lesson]) -> Habits:
    """For a page that has not been read since the first of them."""
    edits = {(is_gained, slot, text) for lesson in lessons for is_gained, slot, text in lesson.template_edits}
    return replace(
        habits,
        template_edits=habits.template_edits | edits,
        template_slots=habits.template_slots.union(*(lesson.template_slots for lesson in lessons)),
        retired_slots=habits.retired_slots.union(*(lesson.retired_slots for lesson in lessons)),
        common_texts=habits.common_texts.union(*(lesson.common_texts for lesson in lessons)),
    )
