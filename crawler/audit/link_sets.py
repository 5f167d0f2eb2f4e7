"""Judge one stored set of links: a menu, or the rest of a page's."""

from dataclasses import dataclass

from crawler.audit.crashes import Crashes
from crawler.audit.facts import Link, Snapshot
from crawler.audit.page_pass import JudgedPages
from crawler.audit.rule import ANY_LINK, CLICKS, Rule, RuleScope
from crawler.core.records import LinkKind
from crawler.store.found import FindingKey
from crawler.store.links import StoredLinks

_PASSING_RANK = frozenset({LinkKind.LINK, LinkKind.FRAME})

Hits = dict[FindingKey, tuple[str, str]]  # the evidence, and the link's anchor text


@dataclass(slots=True)
class JudgedLinks:
    followed: set[int]  # the internal pages that it passes rank to
    unfollowed: set[int]  # those that it links to only with nofollow
    count: int  # of the links that can be clicked
    target_hits: Hits  # faults in what it links to
    all_hits: Hits  # those and the faults in the links themselves, which count on content pages only


class LinkSetJudge:
    def __init__(self, site: Snapshot, rules: list[Rule], pages: JudgedPages, crashes: Crashes) -> None:
        self._site = site
        self._is_page = site.graph.is_page.__getitem__
        self._faulty_targets = pages.faulty_targets
        self._crashes = crashes
        self._in_scripts: set[int] = set()  # these two are of the faulty targets
        self._in_markup: set[int] = set()
        link_rules = [rule for rule in rules if rule.scope is RuleScope.LINK]
        self._rules_by_kind = {kind: [rule for rule in link_rules if kind in rule.via] for kind in ANY_LINK}

    def guessed_ids(self) -> set[int]:
        """Of the faulty targets so far, those that only the text of a script names."""
        return self._in_scripts - self._in_markup

    def judge(self, links: StoredLinks) -> JudgedLinks:
        kinds = links.kinds
        targets = links.target_ids()
        plain_count = kinds.count(LinkKind.LINK)
        passing_rank = targets if plain_count == len(kinds) else _of_kinds(targets, kinds, _PASSING_RANK)
        judged = JudgedLinks(set(filter(self._is_page, passing_rank)), set(), plain_count, {}, {})

        has_nofollow = LinkKind.NOFOLLOW in kinds
        if has_nofollow:
            judged.count += kinds.count(LinkKind.NOFOLLOW)
            judged.unfollowed = set(filter(self._is_page, _of_kinds(targets, kinds, CLICKS))) - judged.followed

        # Most sets hold only plain links to sound pages, and need not be unpacked.
        may_be_faulty = has_nofollow or LinkKind.IMAGE in kinds or not links.all_have_text_and_no_extra()
        if may_be_faulty or not self._faulty_targets.keys().isdisjoint(targets):
            self._find_hits(links, targets, judged)
        return judged

    def _find_hits(self, links: StoredLinks, targets: list[int], judged: JudgedLinks) -> None:
        faulty_targets = self._faulty_targets
        for target, kind, anchor, extra in zip(targets, links.kinds, links.anchors(), links.extras(), strict=True):
            for rule, evidence in faulty_targets.get(target, ()):
                (self._in_scripts if kind == LinkKind.IN_SCRIPT else self._in_markup).add(target)
                if kind in rule.via:
                    hits = judged.all_hits if rule.on_content_only else judged.target_hits
                    hits.setdefault((target, rule.id, ""), (evidence, anchor))
            if kind == LinkKind.LINK and anchor and not extra:
                continue
            link = Link(self._site, target, kind, anchor, extra)
            for rule in self._rules_by_kind[kind]:
                try:
                    detail = rule.check(link, rule.limit)
                except Exception as error:
                    self._crashes.note(rule, error, link.target.url if link.target else "a link")
                    continue
                if detail is not None:
                    part = extra[extra.find("#") :] if rule.names_fragment else ""
                    judged.all_hits.setdefault((target, rule.id, part), (detail, anchor))
        judged.all_hits |= judged.target_hits


def _of_kinds(targets: list[int], kinds: str, wanted: frozenset[str]) -> list[int]:
    return [target for target, kind in zip(targets, kinds, strict=True) if kind in wanted]
