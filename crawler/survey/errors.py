"""Find the pages that had content, and now show an error or nothing in its place, though they answer 200."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from crawler.core.blocks import NO_GIST, Mark, gist, is_list, unpack, weight_of
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR, NEXT_TO_NO_WORDS, is_app_shell
from crawler.store.versions import Revision

_SHARE_KEPT = 0.1  # of a page's own text, at most
_MANY_PAGES = 10  # that show one text, however little each had to say before
_FRAME_PAGES = 3  # a block that is left on this many is the template's


class Collapse(NamedTuple):
    """A page that lost nearly all of its own text, and got little or none for it."""

    url_id: int
    words: int
    was: int  # the hash of its text before
    had_content: bool
    was_list: bool  # a list may well be emptied, and all empty lists read alike
    gained: int  # the gist of what took the place of its text
    shows: int  # the gist of all that it shows
    lost_template: bool


class Failures(NamedTuple):
    pages: dict[int, int]  # by URL id, the words that each is left with
    gists: set[int]


def find_failures(revisions: Iterable[Revision]) -> Failures:
    """`revisions` are the pages that have shrunk."""
    pages = [page for page in revisions if page.now.blocks is not None and not is_app_shell(page.now.traits)]
    left_on = Counter(text for page in pages for text in _kept_texts(page))
    frame = {text for text, count in left_on.items() if count >= _FRAME_PAGES}
    return judge_collapses([collapse for page in pages if (collapse := _collapse_of(page, frame))])


def judge_collapses(collapses: list[Collapse]) -> Failures:
    """One page may be cut to a line on purpose. It has failed if it shows nothing, or what other pages now show too."""
    alike = defaultdict(list)
    for collapse in collapses:
        alike[collapse.gained].append(collapse)
    failures = Failures({}, set())
    for gained, group in alike.items():
        texts_before = {page.was for page in group}
        articles = [page for page in group if page.had_content and not page.was_list]
        is_shared = len({page.was for page in articles}) > 1
        is_widespread = len(texts_before) >= _MANY_PAGES and not all(page.was_list for page in group)
        if is_shared or is_widespread:
            failed = group
            failures.gists.update(page.shows for page in group if page.shows == gained != NO_GIST)
        else:
            failed = [page for page in group if page.lost_template or (gained == NO_GIST and page in articles)]
        failures.pages.update((page.url_id, page.words) for page in failed)
    return failures


def _kept_texts(page: Revision) -> set[int]:
    return {block.text for block in unpack(page.before.blocks)} & {block.text for block in unpack(page.now.blocks)}


def _collapse_of(page: Revision, frame: set[int]) -> Collapse | None:
    """`frame` are the texts that stay on many shrunken pages, such as a comment form's."""
    before, now = unpack(page.before.blocks), unpack(page.now.blocks)
    kept = _kept_texts(page)
    own_before = [block for block in before if block.text not in frame and not block.marks & Mark.NAME]
    # Facts that version 0.1.0 read have no blocks.
    had = page.before.words if page.before.blocks is None else weight_of(own_before)
    gained = [block for block in now if block.text not in kept and not block.marks & Mark.NAME]
    has_kept_its_text = weight_of(block for block in own_before if block.text in kept) > _SHARE_KEPT * had
    if not had or has_kept_its_text or weight_of(gained) > MOST_WORDS_OF_AN_ERROR:
        return None
    if page.before.text_hash == page.now.text_hash or any(
        block.marks & Mark.IMAGE for block in gained if not block.is_own
    ):
        return None
    return Collapse(
        url_id=page.url_id,
        words=page.now.words,
        was=page.before.text_hash,
        had_content=had >= NEXT_TO_NO_WORDS,
        was_list=is_list(before),
        gained=gist(gained),
        shows=gist(now),
        lost_template=page.before.has_menu and not page.now.has_menu and not page.now.has_links,
    )
