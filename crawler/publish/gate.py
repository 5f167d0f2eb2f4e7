"""The gate: compare tonight's URLs with those last published, and say why the change should wait for a person."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from os.path import commonprefix

from crawler.config.model import GateSettings
from crawler.core.records import PAGE_KINDS, Reason
from crawler.core.urls import Site, origin_of, resolve, rfc3986, same_site, target_of
from crawler.publish.baseline import LiveSet
from crawler.publish.change import Loss, SetChange, change_without_news
from crawler.publish.destination import Destination
from crawler.publish.install import foreign_files
from crawler.publish.staging import StagedSet
from crawler.store import listing, runs
from crawler.store.listing import Absence
from crawler.store.runs import Crawl

MIN_SECTION_URLS = 20
_EXAMPLES = 3


def reasons_to_hold(destination: Destination, crawl: Crawl, live: LiveSet, staged: StagedSet) -> list[str]:
    settings, change = destination.settings, change_without_news(staged.tally)
    reasons = list(crawl.notes.incomplete)
    if live.unreadable:
        reasons.append(
            f"The store has no baseline and {live.unreadable}, so there is no telling what this would replace."
        )
    if removals := too_many_removed(change, settings.gate):
        removals[-1] += "".join(
            f"\n{line}" for line in _losses_by_cause(destination, crawl, staged.entries.lost_locs())
        )
        reasons += removals
    if addition := too_many_added(change, settings.gate):
        reasons.append(f"{addition}\n{_UrlGroup(staged.entries.new_locs()).told('new')}")
    for loc in _locs(settings.gate.must_keep, destination.site):
        if loc not in staged.entries:
            cause = cause_of(listing.absence_of(destination.db, crawl.id, loc))
            reasons.append(f"{loc} is in gate.must_keep, and is missing: {cause}.")
    if not settings.publish.replace_foreign and (foreign := foreign_files(destination, staged.files)):
        reasons.append(
            f"It would replace {', '.join(foreign[:5])} in {destination.web_root}, which nightmap did not write for "
            "this site. A copy is kept if you approve. If each build writes that file, set publish.replace_foreign."
        )
    if not staged.files:
        reasons.append("There is nothing to list.")
    return reasons


def too_many_removed(change: SetChange, settings: GateSettings) -> list[str]:
    """Of the whole set; or, if that passes, of each section that is large enough to judge."""
    most_remain = 2 * (change.before - change.removed) > change.before
    free_removals = settings.free_removals if most_remain else 0

    def is_too_many(loss: Loss) -> bool:
        return loss.removed > free_removals and loss.removed * 100 > loss.before * settings.max_removed_percent

    def told(loss: Loss, where: str) -> str:
        share = f"{loss.removed / loss.before:.1%}; gate.max_removed_percent is {settings.max_removed_percent:g}"
        return f"{loss.removed:,} of {loss.before:,} URLs{where} would be removed ({share})."

    whole = Loss(change.before, change.removed)
    if is_too_many(whole):
        return [told(whole, "")]
    return [
        told(loss, f" in the section {section}" if section else " outside any section")
        for section, loss in change.sections.items()
        if loss.before >= MIN_SECTION_URLS and is_too_many(loss)
    ]


def too_many_added(change: SetChange, settings: GateSettings) -> str | None:
    added, before = change.added, change.before
    if not before or added * 100 <= before * settings.max_added_percent or added <= settings.free_additions:
        return None
    share = f"{added / before:.1%}; gate.max_added_percent is {settings.max_added_percent:g}"
    return f"{added:,} URLs would be added to {before:,} ({share})."


def cause_of(absence: Absence | None) -> str:
    if not absence:
        return "no longer found"
    if absence.left_out in (Reason.CLIENT_ERROR, Reason.SERVER_ERROR):
        return f"now HTTP {absence.status}"
    if absence.needed_status and absence.needed_status >= 400:  # with a 200, the fault was in the body
        return f"now {absence.left_out}, as a request of theirs gave HTTP {absence.needed_status}"
    return f"now {absence.left_out}"


def _losses_by_cause(destination: Destination, crawl: Crawl, locs: Iterable[str]) -> list[str]:
    """A line for each cause, the largest first."""
    groups: dict[str, _UrlGroup] = defaultdict(_UrlGroup)
    for loc in locs:
        if destination.site.on_origin(loc):
            cause = cause_of(listing.absence_of(destination.db, crawl.id, loc))
        else:
            cause = f"left behind by the move to {destination.site.origin}"
        groups[cause].add(loc)
    lines = [groups[cause].told(cause) for cause in sorted(groups, key=lambda cause: -groups[cause].count)]
    return lines + _upgrade_note(destination, groups)


def _upgrade_note(destination: Destination, groups: Mapping[str, "_UrlGroup"]) -> list[str]:
    published = runs.last_published_crawl(destination.db)
    if not published or published.notes.not_found is not None:
        return []
    causes = [cause_of(Absence(reason, None, None)) for reason in (*PAGE_KINDS, Reason.SOFT_404)]
    urls = sum(groups[cause].count for cause in causes if cause in groups)
    if not urls:
        return []
    return [
        f"The upgrade of nightmap is the cause for {urls:,} of them: the earlier version listed such pages. "
        "Approve this once, or name what should stay in sitemap.always_list."
    ]


def _locs(must_keep: Iterable[str], site: Site) -> Iterator[str]:
    for text in must_keep:
        url = site.public(resolve(site.root, text) or site.root)
        if same_site(url, site.root):
            url = site.origin + target_of(url)
        yield rfc3986(site.identity(url))


class _UrlGroup:
    """Any number of URLs, remembered by their count, their common folder and a few examples."""

    def __init__(self, locs: Iterable[str] = ()) -> None:
        self.count = 0
        self._prefix = ""
        self._examples: list[str] = []
        for loc in locs:
            self.add(loc)

    def add(self, loc: str) -> None:
        self.count += 1
        if self.count == 1:
            self._prefix = loc
        elif not loc.startswith(self._prefix):
            self._prefix = commonprefix([self._prefix, loc])
        if self.count <= _EXAMPLES:
            self._examples.append(loc)

    def told(self, cause: str) -> str:
        path = self._prefix.partition("?")[0].removeprefix(origin_of(self._examples[0]))
        folder = path.rpartition("/")[0]
        under = f", all under {folder}/" if folder.startswith("/") and self.count > 1 else ""
        more = ", …" if self.count > _EXAMPLES else ""
        return f"{self.count:,} {cause}{under}: {', '.join(self._examples)}{more}"
