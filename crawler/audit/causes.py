"""Findings grouped by what would mend them: one template, one repeated link, one server setting.

What an `Audit` (job.py) offers to a report:

    audit.causes.ranked     every `Cause`: by gravity, new regressions, clicks and weight; wholly accepted ones last
    audit.findings(rule)    each `Finding` has `cause`, the id of its `Cause`, and `state`: new, ongoing or accepted.
                            One that is no longer found has a fate for its state, and "" for its cause
    audit.by_rule[rule_id]  `total`, `new` and `accepted`. An accepted finding is in the total, and is never new
    audit.access            who may crawl what: one `CrawlerAccess` (access.py) for each well-known crawler
"""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.audit.facts import Snapshot
from crawler.audit.rule import CLICKS, NOTICE, SEVERITIES, Rule, RuleScope, Severity
from crawler.audit.templates import family_of, shape_of
from crawler.core.text import count
from crawler.store import found
from crawler.store.found import ACCEPTED_LINKS, MAX_SOURCES, RepeatedLink

_MOST_OF_A_RULE = 20  # templates or links that are causes of their own; the lesser ones go with the rest
_TEMPLATE_SHARE = 0.8  # of a template's pages must have a fault for it to be the template's
_FEWEST_IN_TEMPLATE = 5
_FEWEST_REPEATS = 3
_FEWEST_IN_FOLDER = 5
_SHOWN_LENGTH = 80
_FINDING = np.dtype([("url_id", np.uint32), ("is_new", np.bool_), ("is_accepted", np.bool_)])


class CauseKind(StrEnum):
    SERVER = "server"  # a setting of the server
    SITE = "site"  # something of the site as a whole, such as its robots.txt
    TEMPLATE = "template"
    LINK = "link"  # one link or resource that many pages repeat, as a menu does
    FOLDER = "folder"  # links to many URLs of one folder, as when it was deleted or moved
    PAGES = "pages"  # the rest of a rule's findings, which are mended one by one


class Cause(NamedTuple):
    id: str  # eight characters, the same from night to night. A cause belongs to one rule
    rule: str
    severity: Severity
    kind: CauseKind
    sentence: str  # plain text, which may quote the site
    findings: int
    new: int
    accepted: int
    pages: int  # that it touches: for a link, those on which it stands
    weight: float  # their share of the whole site's weight, in percent
    clicks: int | None = None  # of those pages, if any were imported. For a link on many pages it is an estimate


def page_weights(site: Snapshot) -> NDArray[np.float64]:
    """How much each URL matters, by id. It ranks the causes that clicks do not tell apart.

    A page counts from 1 to 10 by its link rank, and a tenth of that unless it is meant to rank.
    """
    by_rank = 1 + 9 * (site.graph.rank / 100)
    return np.where(site.templates.of_page > 0, by_rank, by_rank / 10)


@dataclass(frozen=True)
class _Origin:
    """What some findings of one rule have in common."""

    kind: CauseKind
    name: str = ""  # of the template, or the link's URL
    place: str = ""  # in words, to follow the rule's title
    quote: str = ""  # the evidence of the first


class _Reach(NamedTuple):
    pages: int
    weight: float
    clicks: int


class Causes:
    """Made once the findings are in the store's working table."""

    def __init__(self, site: Snapshot, rules: list[Rule]) -> None:
        self.ranked: list[Cause] = []
        self._site = site
        self._weights = page_weights(site)
        self._ranking = np.flatnonzero(site.templates.of_page)
        self._site_weight = float(self._weights[self._ranking].sum()) or 1.0
        self._clicks = np.zeros(len(self._weights), np.int64)
        self._clicks[list(site.search.clicks)] = list(site.search.clicks.values())
        self._site_clicks = int(self._clicks[self._ranking].sum())
        self._of_link: dict[tuple[str, str], str] = {}  # by rule and URL
        self._of_template: dict[tuple[str, int], str] = {}
        self._of_group: dict[tuple[str, str], str] = {}  # by rule, and by folder or ACCEPTED_LINKS
        self._folders: dict[str, set[str]] = {}  # by rule: those that are causes
        self._of_rest: dict[str, str] = {}
        self._families: dict[str, list[int]] = defaultdict(list)  # the numbers of their templates
        for number, name in site.templates.names.items():
            self._families[family_of(name)].append(number)
        for rule in rules:
            if rule.is_about_links:
                self._group_links(rule)
            else:
                self._group_pages(rule)
        self.ranked.sort(key=partial(_place_in_ranking, {rule.id for rule in rules if rule.is_regression}))

    def id_of(self, rule: Rule, url_id: int, url: str, is_accepted: bool) -> str:
        """The cause of one finding."""
        if rule.is_about_links:
            group = ACCEPTED_LINKS if is_accepted else self._group_of(rule, url)
            return self._of_link.get((rule.id, url)) or self._of_group[rule.id, group]
        own = self._of_template.get((rule.id, self._site.templates.of_page.data[url_id]))
        return own or self._of_rest[rule.id]

    def _group_pages(self, rule: Rule) -> None:
        rows = np.fromiter(found.states_of_rule(self._site.db, rule.id), _FINDING)
        if rule.names_text:
            origin = _Origin(CauseKind.SERVER if rule.is_of_server else CauseKind.SITE)
            self._of_rest[rule.id] = self._add(rule, origin, _tally(rows), self._reach_of(self._ranking))
            return
        templates = self._site.templates
        template_of = templates.of_page[rows["url_id"]]
        faulty = np.bincount(template_of, minlength=len(templates.sizes))
        is_of_markup = rule.scope is RuleScope.CONTENT or rule.likeness is not None
        through = "through the template of" if is_of_markup else "across"
        if rule.is_of_server:
            rest = _Origin(CauseKind.SERVER, place="through a setting of the server")
        elif _is_of_template(int(faulty[1:].sum()), len(self._ranking)):
            rest = _Origin(CauseKind.TEMPLATE, place=f"{through} the whole site")
        else:
            rest = _Origin(CauseKind.PAGES)
            taken: list[int] = []
            for name, numbers in self._faulty_templates(faulty):
                origin = _Origin(CauseKind.TEMPLATE, name, f"{through} the pages like {_shown(name)}")
                cause_id = self._add_pages(rule, origin, rows[np.isin(template_of, numbers)])
                self._of_template |= {(rule.id, number): cause_id for number in numbers}
                taken += numbers
            rows = rows[~np.isin(template_of, taken)]
        if len(rows):
            self._of_rest[rule.id] = self._add_pages(rule, rest, rows)

    def _faulty_templates(self, faulty: NDArray[np.intp]) -> list[tuple[str, list[int]]]:
        """The name and the numbers of each, the largest first. Sibling folders that share the fault are one."""
        templates = self._site.templates
        counts = faulty.tolist()
        named = []
        for family, numbers in self._families.items():
            faulty_pages = sum(counts[number] for number in numbers)
            if len(numbers) > 1 and _is_of_template(faulty_pages, sum(templates.sizes[number] for number in numbers)):
                named.append((family, numbers))
            elif faulty_pages:
                alone = [number for number in numbers if _is_of_template(counts[number], templates.sizes[number])]
                named += [(templates.names[number], [number]) for number in alone]
        return sorted(named, key=lambda template: -faulty[template[1]].sum())[:_MOST_OF_A_RULE]

    def _add_pages(self, rule: Rule, origin: _Origin, rows: NDArray[np.void]) -> str:
        if rule.quotes_site:
            first = next(found.of_rule(self._site.db, rule.id, 1, int(rows["url_id"][0])))
            origin = replace(origin, quote=_shown(first.detail, 2 * _SHOWN_LENGTH))
        return self._add(rule, origin, _tally(rows), self._reach_of(rows["url_id"]))

    def _reach_of(self, url_ids: list[int] | NDArray[Any], unnamed: int = 0) -> _Reach:
        """Of these pages, and of some more that count as average ones."""
        share = unnamed / max(len(self._ranking), 1)
        weight = float(self._weights[url_ids].sum()) + share * self._site_weight
        clicks = int(self._clicks[url_ids].sum())
        others = max(len(self._ranking) - len(url_ids), unnamed, 1)
        return _Reach(len(url_ids) + unnamed, weight, clicks + max(self._site_clicks - clicks, 0) * unnamed // others)

    def _group_links(self, rule: Rule) -> None:
        """Only a few of the pages that repeat a link are known by name, so each counts as an average page."""
        db = self._site.db
        fewest = min(MAX_SOURCES, max(_FEWEST_REPEATS, len(self._ranking) // 2))
        repeated = found.repeated_links(db, rule.id, fewest, _MOST_OF_A_RULE)
        for link in repeated:
            origin = _Origin(CauseKind.LINK, link.url, self._place_of_link(rule, link))
            tally = found.RuleCount(1, link.is_new, link.is_accepted)
            clicks = self._reach_of(link.page_ids, max(link.pages - len(link.page_ids), 0)).clicks
            reach = self._reach_of([], link.pages)._replace(clicks=clicks)
            self._of_link[rule.id, link.url] = self._add(rule, origin, tally, reach)
        folders = self._folders[rule.id] = self._faulty_folders(rule, repeated)
        group_of = partial(self._group_of, rule) if folders else None
        for group, rest in found.other_links(db, rule.id, repeated, group_of).items():
            unnamed = max(rest.most_pages - len(rest.page_ids), 0)
            origin = _Origin(CauseKind.FOLDER if group in folders else CauseKind.PAGES, group)
            self._of_group[rule.id, group] = self._add(rule, origin, rest.tally, self._reach_of(rest.page_ids, unnamed))

    def _faulty_folders(self, rule: Rule, repeated: list[RepeatedLink]) -> set[str]:
        """Notices are too many, and matter too little, to be worth the pass."""
        if rule.severity == NOTICE or not rule.via & CLICKS or rule.names_fragment:
            return set()
        named = {link.url for link in repeated}
        sizes = Counter(
            self._folder_of(url) for url in found.unaccepted_urls(self._site.db, rule.id) if url not in named
        )
        del sizes[""]
        return {folder for folder, size in sizes.most_common(_MOST_OF_A_RULE) if size >= _FEWEST_IN_FOLDER}

    def _folder_of(self, url: str) -> str:
        """As a shape. It is "" for a URL of another site, or in no folder."""
        shape = shape_of(url) if self._site.urls.on_origin(url) else ""
        return "" if shape == "/*" else shape

    def _group_of(self, rule: Rule, url: str) -> str:
        folders = self._folders[rule.id]
        folder = self._folder_of(url) if folders else ""
        return folder if folder in folders else ""

    def _place_of_link(self, rule: Rule, link: RepeatedLink) -> str:
        address = _shown(link.url.removeprefix(self._site.urls.origin))
        if not link.anchor or not rule.via & CLICKS:
            return f"which all refer to {address}"
        is_of_template = link.is_in_menu or link.pages >= self._site.graph.pages_of_a_template_link
        noun = "menu link" if is_of_template else "link"
        return f'through the {noun} "{_shown(link.anchor)}" to {address}'

    def _add(self, rule: Rule, origin: _Origin, tally: found.RuleCount, reach: _Reach) -> str:
        pages, weight, clicks = reach
        cause_id = hashlib.sha256(f"{rule.id} {origin.name}".encode()).hexdigest()[:8]
        sentence = self._sentence(rule, origin, tally.total, pages)
        if origin.quote:
            sentence += f' The first reads: "{origin.quote}"'
        percent = round(min(100 * weight / self._site_weight, 100), 2)
        cause = Cause(cause_id, rule.id, rule.severity, origin.kind, sentence, *tally, pages, percent)
        self.ranked.append(cause._replace(clicks=clicks) if self._site.search.export else cause)
        return cause_id

    def _sentence(self, rule: Rule, origin: _Origin, findings: int, pages: int) -> str:
        if rule.names_text:
            first = next(found.of_rule(self._site.db, rule.id, 1, None))
            evidence = f": {_shown(first.detail, 2 * _SHOWN_LENGTH)}" if first.detail else ""
            others = f" (and {findings - 1:,} more)" if findings > 1 else ""
            return f"{rule.title}{evidence}{others}."
        if origin.place:
            return f"{rule.title}: {count(pages, 'page')}, {origin.place}."
        if origin.kind is CauseKind.FOLDER:
            return f"{rule.title}: {count(findings, 'URL')} like {_shown(origin.name)}, on {count(pages, 'page')}."
        if rule.is_about_links and pages:
            return f"{rule.title}: {count(findings, 'URL')}, on {count(pages, 'page')}."
        noun = "page" if rule.judges_indexable_only else "URL"
        return f"{rule.title}: {count(findings, noun)}."


def _is_of_template(faulty: int, pages: int) -> bool:
    return faulty >= _FEWEST_IN_TEMPLATE and faulty >= _TEMPLATE_SHARE * pages


def _tally(rows: NDArray[np.void]) -> found.RuleCount:
    return found.RuleCount(len(rows), int(rows["is_new"].sum()), int(rows["is_accepted"].sum()))


def _place_in_ranking(regressions: set[str], cause: Cause) -> tuple[bool, int, bool, int, float, str, str]:
    is_accepted = cause.accepted == cause.findings
    is_new_regression = cause.new > 0 and cause.rule in regressions
    gravity = SEVERITIES.index(cause.severity)
    return is_accepted, gravity, not is_new_regression, -(cause.clicks or 0), -cause.weight, cause.rule, cause.id


def _shown(text: str, length: int = _SHOWN_LENGTH) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
