"""Pages that answer 200 and are not the page: the site's "not found", and errors in place of content.

The survey learns what they look like on a site. The crawl and the renderer then know them on sight.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.core.blocks import Block, Mark, gist, look, unpack, weight_of
from crawler.core.records import Facts, Reason, Trait

# The sizes by which an error or an unfinished render is told from a page, in words of the main content.
NEXT_TO_NO_WORDS = 8  # "Loading, please wait" has fewer
FEW_WORDS = 25
MOST_WORDS_OF_AN_ERROR = 80


class NotFoundPage(NamedTuple):
    """What a site shows for any URL that it does not know."""

    texts: list[int]  # of the blocks that it always shows
    spare_weight: int  # how much else it may show, such as the address that was asked for, or suggestions
    has_spare_prose: bool

    def matches(self, blocks: list[Block]) -> bool:
        if not {block.text for block in blocks}.issuperset(self.texts):
            return False
        others = [block for block in blocks if block.text not in self.texts]
        if not self.has_spare_prose and any(block.is_own or block.marks & Mark.NAME for block in others):
            return False
        return weight_of(others) <= self.spare_weight


def not_found_page(one: list[Block], other: list[Block]) -> NotFoundPage | None:
    """From the answers for two made-up URLs. None if they have nothing in common but their title."""
    texts = {block.text for block in one} & {block.text for block in other}
    if not any(block.slot and block.text in texts for block in one):
        return None
    spares = [[block for block in blocks if block.text not in texts] for blocks in (one, other)]
    has_spare_prose = any(block.is_own or block.marks & Mark.NAME for blocks in spares for block in blocks)
    return NotFoundPage(sorted(texts), 2 * max(map(weight_of, spares)), has_spare_prose)


def is_app_shell(traits: int) -> bool:
    """It says nothing yet, so it can be neither an error nor an edit."""
    return bool(traits & Trait.APP_SHELL and not traits & Trait.RENDERED)


def waits_for_scripts(traits: int) -> bool:
    """A looser test: it may be an app, or only a blank page that has a script."""
    return bool(traits & Trait.SHELL and not traits & Trait.RENDERED)


@dataclass(frozen=True)
class StandIns:
    """What is known so far in one crawl."""

    not_found: list[NotFoundPage] = field(default_factory=list)
    error_signs: frozenset[int] = frozenset()  # gists and looks
    fallbacks: frozenset[str] = frozenset()  # real pages that made-up URLs redirect to, or name as their canonical
    failed_pages: dict[int, int] = field(default_factory=dict)  # by URL id, the words that each was left with

    def __bool__(self) -> bool:
        return bool(self.not_found or self.error_signs or self.failed_pages)

    def judge(
        self, url_id: int, facts: Facts, last_good: Facts | None, surely_exists: bool, is_start: bool
    ) -> Reason | None:
        """`last_good` are the facts of the page when it last had content. A start URL `surely_exists`."""
        if facts.blocks is None or is_app_shell(facts.traits):
            return None
        if url_id in self.failed_pages and facts.words < self.failed_pages[url_id] + NEXT_TO_NO_WORDS:
            return Reason.ERROR_PAGE
        is_short = facts.words <= MOST_WORDS_OF_AN_ERROR
        if not self.not_found and not is_short:
            return None
        blocks = unpack(facts.blocks)
        is_renamed = last_good is None or last_good.title != facts.title
        is_error = is_short and (gist(blocks) in self.error_signs or (is_renamed and look(blocks) in self.error_signs))
        if is_error and last_good and last_good.text_hash != facts.text_hash:
            # Many sites answer any URL with their home page, and an edit of that must not look like a new error.
            if not surely_exists or 2 * facts.words <= last_good.words:
                return Reason.ERROR_PAGE
        if surely_exists:
            # A start URL that used to redirect has no earlier self.
            return Reason.ERROR_PAGE if is_error and is_start and not last_good else None
        if not waits_for_scripts(facts.traits) and any(page.matches(blocks) for page in self.not_found):
            return Reason.SOFT_404
        return Reason.ERROR_PAGE if is_error and not last_good else None
