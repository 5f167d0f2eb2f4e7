"""A site of any size whose pages are a function of their number: 16 to 21 KB and 90 links each.

Pages are spliced from pieces made in advance, so that a server can build them on request and leave the CPU to the
crawler.
"""

import hashlib
import random
import re
import struct

from benchmarks.sites import prose

MENU_LINKS = 60
TEXT_LINKS = 30
CHILD_LINKS = 5  # text links that form a tree, so that every page can be reached; the rest are random
MIN_PAGES = 100
PAGES_PER_FOLDER = 50
SECTIONS = (b"guides", b"news", b"products", b"reviews", b"support", b"events", b"stories", b"reference")
PASSAGE_LENGTHS = (335, 365, 395, 425)  # a page takes all its passages from one of these
PIECES = 2039  # of each kind; a prime, so that no choice of piece keeps step with the folders
HEADINGS = 5
MODIFIED_AT = 1_700_000_000  # November 2023

TOP = b"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%b | Field Notes</title>
<meta name="description" content="%b: %b">
</head>
<body>
<header class="masthead"><p class="brand">Field Notes</p>
<nav aria-label="Main"><ul>
%b</ul></nav>
</header>
<main>
<h1>%b</h1>
"""
PARAGRAPH = b'<p>%b See <a href="%b">%b</a>. %b <a href="%b">%b</a>.</p>\n'
SECTION = b"<section>\n<h2>%b</h2>\n" + PARAGRAPH * (TEXT_LINKS // HEADINGS // 2) + b"</section>\n"
MAIN = SECTION * HEADINGS
BOTTOM = b"""</main>
<footer><p>&copy; Field Notes. Written, checked and published by the editorial desk.</p></footer>
</body>
</html>
"""
DRAWS = struct.Struct(f"<{2 * TEXT_LINKS + HEADINGS + 2}I")
NUMBER_IN_PATH = re.compile(rb"-(\d{1,10})\.html$")


class Site:
    def __init__(self, pages: int) -> None:
        self.pages = pages
        rng = random.Random(0)
        self._phrases = [prose.phrase(rng, 2).encode() for _ in range(PIECES)]
        self._slugs = [phrase.replace(b" ", b"-") for phrase in self._phrases]
        self._headings = [prose.phrase(rng, 4).capitalize().encode() for _ in range(PIECES)]
        self._summaries = [prose.passage(rng, 100).encode() for _ in range(PIECES)]
        self._passages = [[prose.passage(rng, length).encode() for _ in range(PIECES)] for length in PASSAGE_LENGTHS]
        self._menu = b"".join(
            b'<li><a href="%b">%b</a></li>\n' % (self.path(number), self._phrases[number].capitalize())
            for number in range(MENU_LINKS)
        )

    def path(self, number: int) -> bytes:
        if number == 0:
            return b"/"
        folder = number // PAGES_PER_FOLDER
        return b"/%b/%d/%b-%d.html" % (SECTIONS[folder % len(SECTIONS)], folder, self._slugs[number % PIECES], number)

    def number(self, path: bytes) -> int | None:
        """The page at this path, if there is one."""
        match = NUMBER_IN_PATH.search(path)
        number = int(match[1]) if match else 0
        return number if number < self.pages and self.path(number) == path else None

    def render(self, number: int) -> bytes:
        # One hash gives all of a page's random numbers, at a fraction of the cost of a seeded generator.
        draws = iter(DRAWS.unpack(hashlib.shake_128(b"%d" % number).digest(DRAWS.size)))
        passages = self._passages[next(draws) % len(PASSAGE_LENGTHS)]
        title = b"%b, part %d" % (self._headings[number % PIECES], number + 1)
        top = TOP % (title, title, self._summaries[next(draws) % PIECES], self._menu, title)

        fields: list[bytes] = []
        for position in range(TEXT_LINKS):
            if position % (TEXT_LINKS // HEADINGS) == 0:
                fields.append(self._headings[next(draws) % PIECES])
            target = number * CHILD_LINKS + position + 1
            if position >= CHILD_LINKS or target >= self.pages:
                target = next(draws) % self.pages
            fields += (passages[next(draws) % PIECES], self.path(target), self._phrases[target % PIECES])
        return top + MAIN % tuple(fields) + BOTTOM
