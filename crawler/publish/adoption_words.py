"""Tell the owner what nightmap keeps of the existing sitemap, what would go, and how to keep that too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.core.records import PAGE_KINDS, Reason
from crawler.core.text import count
from crawler.publish.adopt import Adoption, Feature
from crawler.publish.destination import Destination
from crawler.publish.url_group import UrlGroup
from crawler.store import listing
from crawler.store.runs import Crawl
from crawler.store.staged import DateTally, StagedEntries

_FEATURE_WORDS = {
    Feature.IMAGES: "The images of {pages} would go, unless the main content shows them or a source lists them.",
    Feature.HREFLANG: "The hreflang of {pages} that the crawl did not read would go, unless a source gives it.",
    Feature.VIDEOS: "The videos of {pages} would go, unless a source lists them.",
    Feature.NEWS: "The news tags of {pages} would go, unless a source gives them.",
}


def reasons_to_hold(adoption: Adoption) -> list[str]:
    sitemap, reasons = adoption.sitemap, []
    if sitemap.problem:
        reasons.append(
            f"The existing sitemap cannot all be read ({sitemap.problem.rstrip('.')}), "
            "so there is no telling what would be lost."
        )
    wrong = sum(group.count for group in adoption.wrong.values())
    if 2 * wrong > adoption.entries:
        reason = (
            f"Of the {count(adoption.entries, 'URL')} in the existing sitemap, {wrong:,} cannot be listed. "
            "With so many, the site or the settings are more likely at fault than the sitemap."
        )
        if (Reason.EXTERNAL, None) in adoption.wrong:
            earlier = f' to "{sitemap.written_for}"' if sitemap.written_for else ""
            reason += f" If the site has moved, set site.previous_url{earlier}."
        reasons.append(reason)
    return reasons


class Account(NamedTuple):
    texts: list[str]  # one of several lines, unless there was nothing to read
    has_losses: bool


def account(destination: Destination, crawl: Crawl, adoption: Adoption | None, entries: StagedEntries) -> Account:
    if not adoption or not adoption.entries:
        return Account([], has_losses=False)
    tally = entries.date_tally()
    losses = [
        *_of_losses(destination, crawl, (loc for loc, _ in entries.lost())),
        *_of_uncounted(adoption),
        *_of_lost_dates(adoption, tally),
        *_of_lost_features(destination, adoption),
    ]
    locations = ", ".join(adoption.sitemap.locations)
    lines = [
        f"The existing sitemap is the baseline: {count(adoption.entries, 'URL')} in {locations}.",
        *losses,
        *_of_what_stays(destination, adoption, tally),
    ]
    return Account(["\n".join(lines)], has_losses=bool(losses))


def _of_losses(destination: Destination, crawl: Crawl, locs: Iterable[str]) -> Iterator[str]:
    groups: dict[Reason | None, UrlGroup] = defaultdict(UrlGroup)
    for loc in locs:
        absence = listing.absence_of(destination.db, crawl.id, loc)
        groups[absence.left_out if absence else None].add(loc)
    for reason in sorted(groups, key=lambda reason: -groups[reason].count):
        yield groups[reason].told(f"would go ({reason or 'not reached'})")
        if reason is Reason.ORPHAN:
            yield "  They are good pages that no link leads to. To keep them, set sitemap.include_orphans = true."
        elif reason in PAGE_KINDS:
            yield f'  To keep them, add "{reason}" to sitemap.always_list.'
        elif reason is None and not crawl.notes.incomplete:
            yield f"  {_how_to_reach(destination, crawl)}"


def _how_to_reach(destination: Destination, crawl: Crawl) -> str:
    if not destination.settings.crawl.enabled:
        return "No source gives them."
    if crawl.notes.sitemaps and not crawl.notes.orphans_are_whole:
        return "No link leads to them. To check and keep them, raise crawl.max_orphans and set sitemap.include_orphans."
    return "No link leads to them. To check and keep them, name them in site.start_urls."


def _of_uncounted(adoption: Adoption) -> Iterator[str]:
    for (reason, status), group in sorted(adoption.wrong.items(), key=lambda item: -item[1].count):
        cause = f"HTTP {status}" if reason in (Reason.CLIENT_ERROR, Reason.REDIRECT) else reason
        yield group.told(f"would go, and should not have been listed ({cause})")
    if adoption.excluded.count:
        yield adoption.excluded.told("would go, as the settings exclude them")


def _of_lost_dates(adoption: Adoption, tally: DateTally) -> Iterator[str]:
    if tally.lost:
        yield f"Dates that would go, as their source gives none: {tally.lost:,}. Give the source a lastmod."
    if adoption.build_dates:
        yield f"Dates not kept, as they are all the time of one build: {adoption.build_dates:,}."
    if adoption.false_dates:
        yield f"Dates not kept, as they are unreadable or impossible: {adoption.false_dates:,}."


def _of_lost_features(destination: Destination, adoption: Adoption) -> Iterator[str]:
    settings = destination.settings.sitemap
    if adoption.alternates and not settings.hreflang:
        yield f"The hreflang of {count(adoption.alternates, 'page')} would go, as sitemap.hreflang is off."
    for feature, pages in adoption.lost_features.items():
        yield _FEATURE_WORDS[feature].format(pages=count(pages, "page"))
    if adoption.has_priorities and not any(rule.priority is not None for rule in settings.rule):
        yield "Its priorities are not kept. A [[sitemap.rule]] can set them."


def _of_what_stays(destination: Destination, adoption: Adoption, tally: DateTally) -> Iterator[str]:
    if adoption.respelled.count:
        yield adoption.respelled.told("would be listed under the spelling that they lead to")
    if tally.kept:
        yield f"Dates kept: {tally.kept:,}."
    if tally.replaced:
        yield f"Dates that give way to the page's or the source's own: {tally.replaced:,}."
    if adoption.alternates and destination.settings.sitemap.hreflang:
        yield f"Only the sitemap states the hreflang of {count(adoption.alternates, 'page')}. Listed pages keep it."
    if not adoption.sitemap.is_replaced:
        yield "It stays in place. Once nightmap has published, turn it off, and take it out of robots.txt."
