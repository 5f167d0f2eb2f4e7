"""The whole comparison, as a plain call."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from crawler.audit.accept import accepted_urls
from crawler.audit.facts import UNINDEXABLE_RULE
from crawler.audit.job import audit_crawl
from crawler.audit.rules import active_rules
from crawler.config.own_fields import FieldSettings
from crawler.core.progress import OnProgress, Progress, Stage
from crawler.core.records import TEMPORARY, Reason, Role
from crawler.core.text import count
from crawler.jobs.compare.blanket import has_blanket
from crawler.jobs.compare.changes import changes_between, other_canonical
from crawler.jobs.compare.findings import new_findings
from crawler.jobs.compare.links_in import count_links_in
from crawler.jobs.compare.names import Names
from crawler.jobs.compare.owners_map import paths_on
from crawler.jobs.compare.pairing import PairedBy, Pairing, pair_pages
from crawler.jobs.compare.sides import Side, SideRequest, open_sides
from crawler.report.comparison.data import AddedRow, ChangedRow, Comparison, FindingGroup, LostRow, MovedRow


def compare(
    old_request: SideRequest,
    new_request: SideRequest,
    mapped: Mapping[str, str] | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Comparison:
    """`mapped` is as `read_map` gives it."""
    mapped = mapped or {}
    active_rules(new_request.settings)  # to refuse a mistyped rule before any crawl
    targets = paths_on(new_request.settings.as_site(), mapped.values()) if new_request.run is None else []
    with open_sides(old_request, new_request, on_progress, also=targets) as (old, new):
        on_progress(Progress(Stage.AUDITING))
        paths = dict(zip(paths_on(old.site, mapped), paths_on(new.site, mapped.values()), strict=True))
        return _compared(old, new, pair_pages(old, new, paths))


def _compared(old: Side, new: Side, pairing: Pairing) -> Comparison:
    # One set of rules judges both, so that only the site's own changes show.
    rules = {"audit": new.settings.audit, "field": _fields_of_both(old, new)}
    old_audit = audit_crawl(old.db, old.crawl, old.settings.model_copy(update=rules))
    new_audit = audit_crawl(new.db, new.crawl, new.settings)

    def most_clicks_first(row: MovedRow | ChangedRow) -> tuple[int, str]:
        return -(old.clicks_of(row.url) or 0), row.url

    moved = sorted(_moved(old, new, pairing), key=most_clicks_first)
    names = Names(old.site, new.site, {row.url: row.new_url for row in moved})
    accepted = accepted_urls(new.settings.audit, UNINDEXABLE_RULE, new.crawl.started_at)
    crashed = old_audit.crashed | new_audit.crashed
    return Comparison(
        old=old.label,
        new=new.label,
        roots=(old.site.root, new.site.root),
        paired=len(pairing.pairs),
        lost=[
            LostRow(page.url, page.cause, page.detail, accepted.match(page.url) is not None, old.clicks_of(page.url))
            for page in pairing.lost
        ],
        added=[AddedRow(page.url, new.page(page.new_id).title) for page in pairing.added],
        moved=moved,
        changed=sorted(_changed(old, new, pairing, names), key=most_clicks_first),
        findings=_by_clicks(new_findings(old_audit, new_audit, names), old, new, pairing, names),
        incomplete=old.incomplete + new.incomplete,
        crashed_rules=crashed,
        notes=list(_notes(old, new, pairing)),
    )


def _by_clicks(
    groups: Iterable[FindingGroup], old: Side, new: Side, pairing: Pairing, names: Names
) -> list[FindingGroup]:
    """A page of NEW has the clicks of the pages that it is paired with. A lost page leaves its own at its path."""
    old_clicks = old.snapshot.search.clicks
    clicks = Counter[str | None]()
    for pair in pairing.pairs:
        if pair.old_id in old_clicks:
            clicks[new.page(pair.new_id).url] += old_clicks[pair.old_id]
    for page in pairing.lost:
        clicks[names.at_same_path(page.url)] += old_clicks.get(page.old_id, 0)
    return [
        FindingGroup(rule, sorted(found, key=lambda finding: -clicks[finding.url] - clicks[finding.linked_from]))
        for rule, found in groups
    ]


def _fields_of_both(old: Side, new: Side) -> list[FieldSettings]:
    """NEW's rules may name a field that only NEW has."""
    return list({field.name: field for field in (*new.settings.field, *old.settings.field)}.values())


def _moved(old: Side, new: Side, pairing: Pairing) -> Iterator[MovedRow]:
    for pair in pairing.pairs:
        if pair.by is not PairedBy.PATH:
            yield MovedRow(old.page(pair.old_id).url, new.page(pair.new_id).url, pair.by)


def _changed(old: Side, new: Side, pairing: Pairing, names: Names) -> Iterator[ChangedRow]:
    new_ids = {pair.old_id: pair.new_id for pair in pairing.pairs}
    old_links, new_links = count_links_in(old), count_links_in(new)
    for before in old.snapshot.pages():
        if before.id in new_ids:
            after = new.page(new_ids[before.id])
            if changes := list(changes_between(before, after, (old_links[before.id], new_links[after.id]), names)):
                yield ChangedRow(before.url, after.url, changes)
        elif before.reason == Reason.CANONICALISED:
            copy = new.page_at(old.path_of(before.url))
            if copy and (change := other_canonical(before, copy, names)):
                yield ChangedRow(before.url, copy.url, [change])


def _notes(old: Side, new: Side, pairing: Pairing) -> Iterator[str]:
    """What the reader needs to know of how far the result holds."""
    if has_blanket(new.snapshot):
        yield (
            "NEW's home page is noindex. If NEW is a copy that is noindex throughout until it goes live, "
            "set audit.ignore_noindex = true."
        )
    elif new.diagnosis and pairing.lost and not new.unnamed_original:
        yield f"NEW: {new.diagnosis.text}"
    if old.diagnosis and not old.incomplete:
        yield f"OLD: {old.diagnosis.text}"
    failing = [page.url for page in old.snapshot.pages() if page.role == Role.PAGE and page.reason in TEMPORARY]
    if failing:
        yield f"{count(len(failing), 'page')} failed on OLD, and could not be compared, such as {min(failing)}."
    if by_map := sum(pair.by is PairedBy.MAP for pair in pairing.pairs):
        yield f"The map alone pairs {count(by_map, 'page')}. NEW does not yet redirect the old URLs to them."
