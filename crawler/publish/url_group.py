"""Tell of any number of URLs in one line."""

from collections.abc import Iterable
from os.path import commonprefix

from crawler.core.urls import origin_of

_EXAMPLES = 3


class UrlGroup:
    """Any number of URLs, remembered by their count, their common folder and a few examples."""

    def __init__(self, locs: Iterable[str] = ()) -> None:
        self.count = 0
        self._prefix = ""
        self._examples: list[str] = []
        for loc in locs:
            self.add(loc)

    def add(self, loc: str) -> None:
        self.count += 1
        if self.count == 1:
            self._prefix = loc
        elif not loc.startswith(self._prefix):
            self._prefix = commonprefix([self._prefix, loc])
        if self.count <= _EXAMPLES:
            self._examples.append(loc)

    def told(self, cause: str) -> str:
        path = self._prefix.partition("?")[0].removeprefix(origin_of(self._examples[0]))
        folder = path.rpartition("/")[0]
        under = f", all under {folder}/" if folder.startswith("/") and self.count > 1 else ""
        more = ", …" if self.count > _EXAMPLES else ""
        return f"{self.count:,} {cause}{under}: {', '.join(self._examples)}{more}"
