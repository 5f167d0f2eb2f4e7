"""The requests that a rolling crawl may make in one night, and whom they go to."""

from collections.abc import Iterable

from crawler.core.records import Role
from crawler.store.tasks import Task


class Budget:
    """A URL that was met before is requested only if that was promised. A new one is, while there is room.

    Files, such as images, have an allowance of their own, as large as that of the pages.
    """

    def __init__(self, limit: int, base_id: int | None) -> None:
        self.limit = limit
        self.base_id = base_id  # the crawl that the rest is carried over from
        self.held_back = 0  # requests that new pages may not use
        self.keeps_promises = True  # even where retries have used up the budget
        self.unlinked_ids: set[int] = set()  # their links went, so one 404 is proof enough
        self._spent = 0
        self._promised: set[int] = set()  # and not yet requested
        self._requested: set[int] = set()
        self._promised_files: set[int] = set()
        self._files_left = limit

    @property
    def left(self) -> int:
        return max(0, self.limit - self._spent - len(self._promised))

    def has_covered(self, url_id: int) -> bool:
        return url_id in self._requested or url_id in self._promised

    def promise(self, url_ids: Iterable[int]) -> None:
        self._promised.update(url_id for url_id in url_ids if url_id not in self._requested)

    def promise_files(self, url_ids: Iterable[int]) -> None:
        self._promised_files = set(url_ids)
        self._files_left -= len(self._promised_files)

    def allows(self, task: Task) -> bool:
        is_new = task.last_check is None or task.last_check.role != task.role
        if task.role != Role.PAGE:
            return task.url_id in self._promised_files or (is_new and self._files_left > 0)
        if task.depth == 0 or task.url_id in self._requested:  # an answer in doubt is always asked for again
            return True
        if task.url_id in self._promised:
            return self.keeps_promises or self._spent < self.limit - self.held_back
        return is_new and self.left > self.held_back

    def count(self, task: Task) -> None:
        """Call it as soon as a request is certain, so for a retry before the wait."""
        if task.role == Role.PAGE:
            self._spent += 1
            self._promised.discard(task.url_id)
            self._requested.add(task.url_id)
        elif task.url_id not in self._promised_files:
            self._files_left -= 1

    def count_probe(self) -> None:
        self._spent += 1
