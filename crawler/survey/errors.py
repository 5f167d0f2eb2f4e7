"""Find the pages that had content, and now show an error or nothing in its place, though they answer 200."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from crawler.core.blocks import NO_GIST, Mark, gist, is_list, look, unpack, weight_of
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR, NEXT_TO_NO_WORDS, NotFoundPage, is_app_shell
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
    new_look: int | None  # if it has another title now
    lost_template: bool
    lost_name: bool  # and got no other
    is_shown_for_any_url: bool  # under another title than it had, so this is no home page that stands in for all


class Failures(NamedTuple):
    pages: dict[int, int]  # by URL id, the words that each is left with
    signs: set[int]  # as in StandIns
    has_site_failed: bool  # it gives the same error for any URL


def find_failures(revisions: Iterable[Revision], not_found: Sequence[NotFoundPage]) -> Failures:
    """`revisions` are the pages that have shrunk."""
    pages = [page for page in revisions if page.now.blocks is not None and not is_app_shell(page.now.traits)]
    left_on = Counter(text for page in pages for text in _kept_texts(page))
    frame = {text for text, count in left_on.items() if count >= _FRAME_PAGES}
    return judge_collapses([collapse for page in pages if (collapse := _collapse_of(page, frame, not_found))])


def judge_collapses(collapses: list[Collapse]) -> Failures:
    """One page may be cut to a line on purpose. It has failed if it shows nothing, or what other pages now show too."""
    saying_alike = _in_common(collapses, lambda page: page.gained)
    looking_alike = _in_common(collapses, lambda page: page.new_look)
    failed = [*saying_alike, *looking_alike, *filter(_has_failed_by_itself, collapses)]
    signs = {page.shows for page in saying_alike if page.shows == page.gained != NO_GIST}
    signs.update(page.new_look for page in failed if page.new_look is not None)
    has_site_failed = any(page.is_shown_for_any_url for page in failed)
    return Failures({page.url_id: page.words for page in failed}, signs, has_site_failed)


def _in_common(collapses: list[Collapse], sign_of: Callable[[Collapse], int | None]) -> list[Collapse]:
    """Those that share a sign with pages from which they used to differ."""
    alike = defaultdict(list)
    for collapse in collapses:
        if (sign := sign_of(collapse)) is not None:
            alike[sign].append(collapse)
    found = []
    for group in alike.values():
        is_shared = len({page.was for page in group if page.had_content and not page.was_list}) > 1
        is_widespread = len({page.was for page in group}) >= _MANY_PAGES and not all(page.was_list for page in group)
        if is_shared or is_widespread:
            found += group
    return found


def _has_failed_by_itself(page: Collapse) -> bool:
    if page.lost_template or page.is_shown_for_any_url:
        return True
    is_emptied = page.gained == NO_GIST and not page.was_list
    return page.had_content and (is_emptied or page.lost_name)


def _kept_texts(page: Revision) -> set[int]:
    return {block.text for block in unpack(page.before.blocks)} & {block.text for block in unpack(page.now.blocks)}


def _collapse_of(page: Revision, frame: set[int], not_found: Sequence[NotFoundPage]) -> Collapse | None:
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
    is_renamed = page.before.title != page.now.title
    names_before, names_now = ({block.text for block in blocks if block.marks & Mark.NAME} for blocks in (before, now))
    lost_menu = page.before.has_menu and not page.now.has_menu
    return Collapse(
        url_id=page.url_id,
        words=page.now.words,
        was=page.before.text_hash,
        had_content=had >= NEXT_TO_NO_WORDS,
        was_list=is_list(before),
        gained=gist(gained),
        shows=gist(now),
        new_look=look(now) if is_renamed else None,
        lost_template=lost_menu and (is_renamed or not page.now.has_links),
        lost_name=is_renamed and names_now < names_before,
        is_shown_for_any_url=is_renamed and any(answer.matches(now) for answer in not_found),
    )
