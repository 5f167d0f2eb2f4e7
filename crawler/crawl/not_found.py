"""Learn what a site shows for a page that it does not have, by asking for a few made-up URLs."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from zlib import crc32

from crawler.core.blocks import Block, Mark, is_list, signs_of_error, unpack
from crawler.core.records import LinkKind
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR, NotFoundPage, not_found_page, waits_for_scripts
from crawler.core.urls import Patterns, is_web
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.store import kinds, stand_ins
from crawler.store.db import Store
from crawler.survey.series import is_called_a_page
from crawler.survey.variants import is_log_in_form

_ENDINGS = ("/", ".html")
_MAX_FOLDERS = 4
_MOST_WORDS_IN_A_FOLDER = 300  # a longer answer is more likely a real page that stands in for any id
_LAST_SEGMENT = re.compile(r"(.*/)[^/]+?(/|\.\w{2,5}|)")
_MADE_UP_ID = 987_654_321


class SiteAnswer(NamedTuple):
    """What the site shows for made-up URLs at its root."""

    pages: list[NotFoundPage]
    signs: set[int]  # by which they are known, should they be errors
    fallbacks: set[str]  # as in StandIns


class _Shown(NamedTuple):
    blocks: list[Block]  # none unless it answers 200 with a page that passes for a real one
    fallback: str | None = None  # the page that it redirects to, or names as its canonical


class _UnavailableError(Exception):
    """The site is in trouble, and is not to be asked for more."""


def ask_at_root(crawler: Crawler, plan: CrawlPlan) -> SiteAnswer | None:
    """None if the site could not say."""
    answer = SiteAnswer([], set(), set())
    try:
        for ending in _ENDINGS:
            first, fallback = _shown_for(crawler, plan, f"{plan.site.root}{_made_up_name(plan, 1)}{ending}")
            if fallback:
                answer.fallbacks.add(fallback)
            if not first or any(page.matches(first) for page in answer.pages):
                continue
            second = _shown_for(crawler, plan, f"{plan.site.root}{_made_up_name(plan, 2)}{ending}").blocks
            if page := not_found_page(first, second):
                answer.pages.append(page)
                answer.signs.update(signs_of_error(first))
    except _UnavailableError:
        return None
    return answer


def mark_in_folders(db: Store, crawler: Crawler, plan: CrawlPlan) -> bool:
    """A shop or a forum may have a not-found page of its own. Return whether any page turned out to be one."""
    has_marked = False
    always_listed = Patterns(crawler.settings.sitemap.always_listed_patterns)
    for prefix, example in _suspect_folders(db, plan):
        try:
            first = _shown_for(crawler, plan, _sibling(example, plan, 1)).blocks
            second = _shown_for(crawler, plan, _sibling(example, plan, 2)).blocks if first else []
        except _UnavailableError:
            break
        page = not_found_page(first, second)
        if not page or _is_ordinary_page(page, first, example, _without_query(db, plan, example)):
            continue
        shown = list(stand_ins.pages_under(db, plan.crawl.id, prefix))
        matching = [one for one in shown if page.matches(unpack(one.blocks)) and not always_listed.match(one.url)]
        has_failed_as_a_whole = 2 * sum(1 for one in matching if one.is_error) > len(shown)
        if matching and not has_failed_as_a_whole:
            stand_ins.mark_soft_404(
                db, plan.crawl.id, [one.url_id for one in matching], f"as for any URL under {prefix}"
            )
            has_marked = True
    return has_marked


def _is_ordinary_page(page: NotFoundPage, shown: list[Block], example: str, without_query: list[Block]) -> bool:
    """A site may ignore a parameter that it does not know, or give a list's last page for any higher number."""
    if page.matches(without_query):
        return True
    chooses_a_view = "?" in example or is_called_a_page(example)
    steady = [block for block in shown if block.text in page.texts]
    return chooses_a_view and is_list(steady) and any(block.marks & Mark.TEASER for block in steady)


def _without_query(db: Store, plan: CrawlPlan, url: str) -> list[Block]:
    """What the crawl found at the URL's path alone. Nothing for a URL that has no query."""
    path, mark, _ = url.partition("?")
    page = kinds.page_at(db, plan.crawl.id, path) if mark else None
    return unpack(kinds.blocks_of(db, page)) if page else []


def _suspect_folders(db: Store, plan: CrawlPlan) -> list[tuple[str, str]]:
    """The start that their URLs share, and one of those. Folders with errors come first, then those with twins."""
    texts: dict[str, Counter[int]] = defaultdict(Counter)
    errors: Counter[str] = Counter()
    examples = {}
    for page in stand_ins.short_pages(db, plan.crawl.id, MOST_WORDS_OF_AN_ERROR):
        prefix = _prefix_of(page.url)
        if prefix != plan.site.root and not is_log_in_form(page.url, page.traits, page.words):
            examples[prefix] = page.url
            texts[prefix][page.text_hash] += 1
            if page.is_error:
                errors[prefix] += 1
    by_suspicion = sorted(examples, key=lambda prefix: (-errors[prefix], -max(texts[prefix].values()), prefix))
    return [(prefix, examples[prefix]) for prefix in by_suspicion[:_MAX_FOLDERS]]


def _prefix_of(url: str) -> str:
    path, mark, _ = url.partition("?")
    return path + mark if mark else path[: path.rstrip("/").rfind("/") + 1]


def _sibling(url: str, plan: CrawlPlan, number: int) -> str:
    """A URL like this one, for a page that cannot exist."""
    path, _, query = url.partition("?")
    if query:
        pairs = (pair.partition("=") for pair in query.split("&"))
        return f"{path}?" + "&".join(f"{name}={_made_up_like(value, plan, number)}" for name, _, value in pairs)
    last = _LAST_SEGMENT.fullmatch(path)
    assert last
    return last[1] + _made_up_like(path[len(last[1]) :].removesuffix(last[2]), plan, number) + last[2]


def _made_up_like(value: str, plan: CrawlPlan, number: int) -> str:
    return str(_MADE_UP_ID + number) if value.isdigit() else _made_up_name(plan, number)


def _made_up_name(plan: CrawlPlan, number: int) -> str:
    """The same each night, so that it is one line in the owner's log of errors."""
    return f"nightmap-no-such-page-{crc32(f'{plan.site.root}{number}'.encode()):08x}"


def _shown_for(crawler: Crawler, plan: CrawlPlan, url: str) -> _Shown:
    if plan.scope.decide(url, LinkKind.LINK, is_followed=True, depth=0, hops=0).lane is None:
        return _Shown([])
    answer, facts = crawler.look_at(plan, url, may_render=True)
    if answer.is_temporary:
        raise _UnavailableError
    if answer.is_redirect and answer.location and is_web(answer.location):
        return _Shown([], plan.site.identity(answer.location))
    if not facts or facts.refresh or waits_for_scripts(facts.traits):
        return _Shown([])
    is_a_real_page = facts.canonical or facts.words > _MOST_WORDS_IN_A_FOLDER
    if is_a_real_page and _prefix_of(url) != plan.site.root:
        return _Shown([])
    return _Shown(unpack(facts.blocks), facts.canonical)
