"""The pass over a crawl's URLs: it judges each, and notes what the pass over the links needs to know."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import compress

from crawler.audit.crashes import Crashes
from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import MAX_DETAIL_LENGTH, PageCheck, Rule, RuleScope
from crawler.core.records import Reason, Role, digest64
from crawler.store import found
from crawler.store.found import NewFinding

_PAGES_PER_FORM = 3
_SORTS_OF_PAGE = 1_024

_Check = tuple[PageCheck, float, Rule]  # a rule's function and limit, looked up once and not for each page


@dataclass(slots=True)
class JudgedPages:
    is_content: bytearray  # by URL id
    # For each URL whose findings are shown with the links to it: the rule and the evidence of each.
    faulty_targets: dict[int, tuple[tuple[Rule, str], ...]] = field(default_factory=dict)
    redirects: list[tuple[int, int]] = field(default_factory=list)  # a URL, and the one that inherits its links
    second_names: set[int] = field(default_factory=set)  # of a page, whose links are counted under its first
    variant_ids: "array[int]" = field(default_factory=lambda: array("I"))
    variant_paths: "array[int]" = field(default_factory=lambda: array("q"))  # beside them: a hash of each one's path

    def content_ids(self) -> Iterator[int]:
        return compress(range(len(self.is_content)), self.is_content)


def judge_pages(site: Snapshot, rules: list[Rule], crashes: Crashes) -> JudgedPages:
    """It also marks the pages in the site's graph, and collects the site's insecure forms."""
    judged = JudgedPages(bytearray(site.graph.size))
    found.add(site.db, _findings(site, rules, judged, crashes))
    return judged


def _findings(site: Snapshot, rules: list[Rule], judged: JudgedPages, crashes: Crashes) -> Iterator[NewFinding]:
    checks_for = lru_cache(maxsize=_SORTS_OF_PAGE)(partial(_checks, rules))
    faulty_targets = judged.faulty_targets
    for page in site.pages():
        is_content = page.is_content
        if page.role == Role.PAGE:
            site.graph.is_page[page.id] = True
            judged.is_content[page.id] = is_content
            if is_content:
                site.templates.add(page.id, page.url)
            elif path := page.variant_of:
                judged.variant_ids.append(page.id)
                judged.variant_paths.append(digest64(path.encode()))
            _note_other_name(page, judged)
            if "insecure_forms" in page.detail:
                _note_forms(page)
        for check, limit, rule in checks_for(page.reason, is_content, page.is_side_page, tuple(page.detail)):
            try:
                detail = check(page, limit)
            except Exception as error:
                crashes.note(rule, error, page.url)
                continue
            if detail is None:
                continue
            if rule.via:
                faulty_targets[page.id] = (*faulty_targets.get(page.id, ()), (rule, detail))
            if not rule.needs_link or (rule.judges_start_urls and _is_answering_start_url(page)):
                yield page.id, rule.id, "", detail[:MAX_DETAIL_LENGTH]


def _checks(
    rules: list[Rule], reason: str | None, is_content: bool, is_side_page: bool, detail_keys: tuple[str, ...]
) -> list[_Check]:
    """Those that could find something on such a page. A site has few sorts of page, so this is seldom worked out."""
    fitting = [rule for rule in rules if rule.scope is RuleScope.URL and (rule.when is None or reason in rule.when)]
    if is_content:
        fitting += [rule for rule in rules if rule.scope is RuleScope.CONTENT]
    elif reason is None and is_side_page:
        fitting = [rule for rule in fitting if not rule.judges_indexable_only]
    return [(rule.check, rule.limit, rule) for rule in fitting if rule.reads is None or rule.reads in detail_keys]


def _is_answering_start_url(page: Page) -> bool:
    return page.depth == 0 and bool(page.status)


def _note_other_name(page: Page, judged: JudgedPages) -> None:
    """A redirect, or a page under a second name, stands for another page."""
    if page.redirect_id:
        end = page.after_redirects()
        if not end.redirect_id:
            judged.redirects.append((page.id, end.id))
    if page.note and page.reason == Reason.DUPLICATE_INDEX:
        first = page.site.page(page.note)
        if first:
            judged.redirects.append((page.id, first.id))
            judged.second_names.add(page.id)


def _note_forms(page: Page) -> None:
    forms = page.site.forms
    for action in page.detail["insecure_forms"]:
        forms[action] = sorted([*forms.get(action, ()), page.url])[:_PAGES_PER_FORM]
