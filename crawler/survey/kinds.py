"""Pages that may be indexed, and that no one would want as a search result: archives, later pages, forms and views."""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from functools import lru_cache, partial

from crawler.core import views
from crawler.core.blocks import PROSE_WORDS, Block, Mark, unpack, weight_of
from crawler.core.records import Reason, Trait
from crawler.store import kinds
from crawler.store.db import Store
from crawler.store.kinds import NamedPage
from crawler.store.runs import Crawl
from crawler.survey.series import date_shape, earlier_pages, is_same_name

_MOST_WORDS_OF_A_FORM = 200
_MOST_LABEL_WORDS = 2 * PROSE_WORDS  # "Showing 11 to 20 of 90 results, sorted by price"
_MEMBERS_COMPARED = 50
_ENDS_IN_AN_ID = re.compile(r"(.*[/_-])\d{3,}(?:/|\.\w{2,5})?")
# Most URLs have none of these, and are spared the rest.
_MAY_BE_A_VIEW = re.compile(r"\?|omment|print|edit|drucken|imprimer|search/|password", re.IGNORECASE)


def mark_kinds(db: Store, crawl: Crawl) -> None:
    site = _SitePages(db, crawl.id)
    found: dict[int, Reason] = {}
    dated: dict[str, list[NamedPage]] = defaultdict(list)
    with_ids: set[str] = set()  # the folders whose pages go by a number that is no year
    for page in kinds.indexable_pages(db, crawl.id):
        if kind := _kind_of_view(page, site):
            found[page.url_id] = kind
        elif shape := date_shape(page.url):
            dated[shape.series].append(page)
        elif _is_later_page_of_list(page, site):
            found[page.url_id] = Reason.PAGINATION
        elif numbered := _ENDS_IN_AN_ID.fullmatch(page.url):
            with_ids.add(numbered[1][page.url.find("/", 8) :])
    for series, members in dated.items():
        found |= dict.fromkeys(_archives_among(members, site, has_ids=series in with_ids), Reason.DATE_ARCHIVE)
    kinds.set_kinds(db, crawl.id, found)


class _SitePages:
    def __init__(self, db: Store, crawl_id: int) -> None:
        self._db = db
        self.at = lru_cache(maxsize=4_096)(partial(kinds.page_at, db, crawl_id))

    def blocks(self, page: NamedPage) -> list[Block]:
        return unpack(kinds.blocks_of(self._db, page))


def _kind_of_view(page: NamedPage, site: _SitePages) -> Reason | None:
    if page.traits & Trait.ATTACHMENT:
        return Reason.ATTACHMENT
    has_password_field = bool(page.traits & Trait.LOGIN)
    if not has_password_field and not _MAY_BE_A_VIEW.search(page.url):
        return None
    if views.page_of_comments(page.url):
        return Reason.COMMENT_PAGE
    if views.shows_search_results(page.url, f"{page.title} {page.h1}"):
        return Reason.SEARCH_RESULTS
    is_form = page.words <= _MOST_WORDS_OF_A_FORM and views.is_named_for_logging_in(page.url, has_password_field)
    originals = filter(None, map(site.at, views.pages_of_view(page.url)))
    is_view = views.has_view_parameter(page.url) or any(_shares_its_name(page, original) for original in originals)
    return Reason.UTILITY_VIEW if is_form or is_view else None


def _shares_its_name(view: NamedPage, original: NamedPage) -> bool:
    """/manual/print may be a chapter on printing. A print of the manual bears the manual's name."""
    if original.h1 and view.h1:
        return original.h1 in view.h1
    return original.title == view.title


def _is_later_page_of_list(page: NamedPage, site: _SitePages) -> bool:
    for url, is_called_a_page in earlier_pages(page.url):
        if not (is_called_a_page or page.traits & Trait.TEASERS):
            continue
        first = site.at(url)
        if not first:
            continue
        has_its_name = is_same_name(first.title, page.title) and is_same_name(first.h1, page.h1 or first.h1)
        if not (is_called_a_page or has_its_name):
            continue
        blocks, first_blocks = site.blocks(page), site.blocks(first)
        has_its_entries = not _entry_slots(blocks).isdisjoint(_entry_slots(first_blocks))
        # Of the three signs, any two will do.
        if [is_called_a_page, has_its_name, has_its_entries].count(True) >= 2:
            if only_leads_elsewhere(blocks, {block.form for block in first_blocks}):
                return True
    return False


def _entry_slots(blocks: list[Block]) -> set[int]:
    return {block.slot for block in blocks if block.marks & Mark.TEASER}


def _archives_among(members: list[NamedPage], site: _SitePages, has_ids: bool) -> list[int]:
    """The URL ids of those that hold nothing but teasers. A diary's days have prose of their own."""
    seen_on = Counter(
        form for page in members[:_MEMBERS_COMPARED] for form in {block.form for block in site.blocks(page)}
    )
    shared = {form for form, pages in seen_on.items() if pages > 1}
    archives = []
    for page in members:
        shape = date_shape(page.url)
        may_be_an_id = has_ids and shape and shape.is_year_alone
        if not may_be_an_id and only_leads_elsewhere(site.blocks(page), shared):
            archives.append(page.url_id)
    return archives


def only_leads_elsewhere(blocks: list[Block], shared_forms: Set[int]) -> bool:
    """Whether a page has nothing to say but its teasers, and what the others of its series say too."""
    own = [block for block in blocks if block.is_own and block.form not in shared_forms]
    leading = [block for block in blocks if block.marks & (Mark.LINK | Mark.TEASER)]
    has_prose = any(block.words >= PROSE_WORDS for block in own) or weight_of(own) > _MOST_LABEL_WORDS
    return not has_prose and weight_of(leading) > weight_of(own)
