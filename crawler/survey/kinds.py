"""Pages that may be indexed, and that no one would want as a search result: archives, later pages, forms and views."""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from functools import cached_property, lru_cache, partial

from crawler.core import views
from crawler.core.blocks import PROSE_WORDS, Block, Mark, is_list, unpack, weight_of
from crawler.core.records import LinkKind, Reason, Trait
from crawler.core.stand_ins import FEW_WORDS, waits_for_scripts
from crawler.store import kinds, link_graph
from crawler.store.db import Store
from crawler.store.kinds import NamedPage
from crawler.store.runs import Crawl
from crawler.survey import variants
from crawler.survey.series import date_shape, earlier_pages, extends_name, is_called_a_page, is_same_name
from crawler.survey.variants import MOST_LABEL_WORDS, MOST_WORDS_OF_A_FORM

_NAMES_COMPARED = 200
_MEMBERS_COMPARED = 50
_ENDS_IN_AN_ID = re.compile(r"(.*[/_-])\d{3,}(?:/|\.\w{2,5})?")
# Most URLs have none of these, and are spared the rest.
_MAY_BE_A_VIEW = re.compile(r"\?|omment|print|edit|drucken|imprimer|search/|password")  # in lower case


def mark_kinds(db: Store, crawl: Crawl, base_id: int | None) -> None:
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
        elif kind := _kind_of_variant(page, site) or _kind_of_tool(page, site):
            found[page.url_id] = kind
        elif numbered := _ENDS_IN_AN_ID.fullmatch(page.url):
            with_ids.add(numbered[1][page.url.find("/", 8) :])
    for series, members in dated.items():
        found |= dict.fromkeys(_archives_among(members, site, has_ids=series in with_ids), Reason.DATE_ARCHIVE)
    if base_id:
        found = _kinds_that_stand(db, crawl, base_id) | found
    kinds.set_kinds(db, crawl.id, found)


def _kinds_that_stand(db: Store, crawl: Crawl, base_id: int) -> dict[int, Reason]:
    """A rolling crawl may set a page beside one that it read under another theme. That they differ proves nothing."""

    def is_carried(url: str) -> bool:
        return kinds.is_carried(db, crawl.id, url)

    return {
        page.url_id: Reason(page.kind)
        for page in kinds.earlier_kinds(db, crawl.id, base_id)
        if page.is_carried
        or (page.kind == Reason.PAGINATION and any(is_carried(first.url) for first in earlier_pages(page.url)))
    }


class _SitePages:
    def __init__(self, db: Store, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._form_targets = lru_cache(maxsize=256)(self._read_form_targets)
        self.at = lru_cache(maxsize=4_096)(partial(kinds.page_at, db, crawl_id))

    def blocks(self, page: NamedPage) -> list[Block]:
        return unpack(kinds.blocks_of(self._db, page))

    def indexable_at(self, url: str) -> NamedPage | None:
        page = self.at(url)
        return page if page and page.is_indexable else None

    def have_one_name(self, page: NamedPage, other: NamedPage) -> bool:
        return (page.title, page.h1) == (other.title, other.h1) and not self.has_a_common_name(page)

    def has_a_common_name(self, page: NamedPage) -> bool:
        """A name that most of a site's articles bear too says nothing."""
        return 2 * self._names[page.title, page.h1] > self._names.total()

    def was_found_by_a_form(self, page: NamedPage) -> bool:
        return page.via_id is not None and page.url_id in self._form_targets(page.via_id)

    @cached_property
    def _names(self) -> Counter[tuple[str | None, str | None]]:
        return Counter(kinds.names_of_articles(self._db, self._crawl_id, FEW_WORDS, _NAMES_COMPARED))

    def _read_form_targets(self, url_id: int) -> set[int]:
        """What a page's forms lead to, and its links do not."""
        links: list[tuple[int, str]] = []
        for page in link_graph.outgoing(self._db, self._crawl_id, [url_id]):
            links += zip(page.targets, page.kinds, strict=True)
            if page.menu_id:
                links += zip(*link_graph.link_set(self._db, page.menu_id), strict=True)
        by_form = {target for target, kind in links if kind == LinkKind.FORM}
        return by_form - {target for target, kind in links if kind != LinkKind.FORM}


def _kind_of_view(page: NamedPage, site: _SitePages) -> Reason | None:
    if page.traits & Trait.ATTACHMENT:
        return Reason.ATTACHMENT
    has_password_field = bool(page.traits & Trait.LOGIN)
    if not has_password_field and not _MAY_BE_A_VIEW.search(page.url.lower()):
        return None
    if views.page_of_comments(page.url):
        return Reason.COMMENT_PAGE
    if views.shows_search_results(page.url, f"{page.title} {page.h1}"):
        return Reason.SEARCH_RESULTS
    is_form = variants.is_log_in_form(page.url, page.traits, page.words)
    originals = filter(None, map(site.at, views.pages_of_view(page.url)))
    is_view = views.has_view_parameter(page.url) or any(_shares_its_name(page, original) for original in originals)
    return Reason.UTILITY_VIEW if is_form or is_view else None


def _kind_of_tool(page: NamedPage, site: _SitePages) -> Reason | None:
    """A basket or a search is empty until a visitor uses it."""
    if page.traits & Trait.TEXT_FIELD and page.words <= MOST_WORDS_OF_A_FORM and views.is_named_for_writing(page.url):
        return Reason.UTILITY_VIEW
    if page.words > FEW_WORDS or page.traits & Trait.TEASERS or waits_for_scripts(page.traits):
        return None
    if views.is_named_a_basket(page.url):
        kind = Reason.UTILITY_VIEW
    elif views.is_named_for_searching(page.url) or site.was_found_by_a_form(page):
        kind = Reason.SEARCH_RESULTS
    else:
        return None
    shows_a_product = any(block.marks & Mark.IMAGE for block in site.blocks(page))
    return None if shows_a_product else kind


def _kind_of_variant(page: NamedPage, site: _SitePages) -> Reason | None:
    if "?" in page.url:
        if base := _copied_by_query(page, site) or _narrowed_by_query(page, site):
            return Reason.SEARCH_RESULTS if is_list(site.blocks(base)) else Reason.UTILITY_VIEW
    if not page.traits & (Trait.TEASERS | Trait.TEXT_FIELD):
        return None
    urls = [page.url.partition("?")[0]] if "?" in page.url else variants.pages_above(page.url)
    for base in filter(None, map(site.indexable_at, urls)):
        if not site.have_one_name(page, base):
            continue
        blocks, base_blocks = site.blocks(page), site.blocks(base)
        if page.traits & ~base.traits & Trait.TEXT_FIELD and variants.repeats_with_a_form(blocks, base_blocks):
            return Reason.UTILITY_VIEW
        is_filter_in_path = "?" not in page.url and variants.shares_an_entry(blocks, base_blocks)
        if is_filter_in_path and variants.adds_only_entries(blocks, base_blocks):
            return Reason.SEARCH_RESULTS
    return None


def _copied_by_query(page: NamedPage, site: _SitePages) -> NamedPage | None:
    """The page at its path, if the query changes nothing. Next to empty pages, such as an app's, all read alike."""
    base = site.indexable_at(page.url.partition("?")[0])
    is_copy = base and (base.text_hash, base.title) == (page.text_hash, page.title) and page.words >= FEW_WORDS
    return base if base and is_copy and site.blocks(base) == site.blocks(page) else None


def _narrowed_by_query(page: NamedPage, site: _SitePages) -> NamedPage | None:
    """The list that it filters or sorts."""
    extended = []
    for url, is_said_to_filter in variants.with_fewer_pairs(page.url):
        base = site.indexable_at(url)
        if not base or not base.traits & Trait.TEASERS:
            continue
        if not variants.adds_only_entries(site.blocks(page), site.blocks(base)):
            continue
        if is_said_to_filter or site.have_one_name(page, base):
            return base
        if "?" in url and base.title != page.title and extends_name(base.title, page.title):
            extended.append(base)
    # A category within a category has one list above it. Filters that combine have several.
    return extended[0] if len({base.url_id for base in extended}) > 1 else None


def _shares_its_name(view: NamedPage, original: NamedPage) -> bool:
    """/manual/print may be a chapter on printing. A print of the manual bears the manual's name."""
    if original.h1 and view.h1:
        return original.h1 in view.h1
    return original.title == view.title


def _is_later_page_of_list(page: NamedPage, site: _SitePages) -> bool:
    if not page.traits & Trait.TEASERS and not is_called_a_page(page.url):
        return False
    for url, has_page_word, is_joined in earlier_pages(page.url):
        if not (has_page_word or page.traits & Trait.TEASERS):
            continue
        first = site.at(url)
        if not first or (is_joined and not site.have_one_name(page, first)):
            continue
        has_its_name = is_same_name(first.title, page.title) and is_same_name(first.h1, page.h1 or first.h1)
        chooses_a_page = variants.chooses_a_page(page.url, url)
        if not has_page_word and (not has_its_name or site.has_a_common_name(first) or chooses_a_page):
            continue
        blocks, first_blocks = site.blocks(page), site.blocks(first)
        has_its_entries = not _entry_slots(blocks).isdisjoint(_entry_slots(first_blocks))
        # Of the three signs, any two will do.
        if [has_page_word, has_its_name, has_its_entries].count(True) >= 2:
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
    has_prose = any(block.words >= PROSE_WORDS for block in own) or weight_of(own) > MOST_LABEL_WORDS
    return not has_prose and weight_of(leading) > weight_of(own)
