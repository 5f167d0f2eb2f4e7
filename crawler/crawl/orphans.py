"""Set a crawl against the site's existing sitemaps, sources and traffic, to find pages that no link leads to."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from crawler.core.moves import current_url
from crawler.core.records import CrawlKind, LinkKind, Reason, Role
from crawler.core.robots import TOKEN
from crawler.core.urls import PLAIN_PATH, Site, is_web, resolve, target_of
from crawler.crawl.follow import FollowedLinks
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.recorder import Seed
from crawler.crawl.rolling.account import account_of
from crawler.crawl.scope import Decision
from crawler.crawl.traffic_orphans import fetch_traffic_orphans
from crawler.errors import NightmapError
from crawler.reader import Kind, Reader
from crawler.reader.opener import CrawlOpener
from crawler.sitemap.write import is_marked_for
from crawler.store import traffic_orphans, visits
from crawler.store.db import Store
from crawler.store.named_urls import NamedUrls, open_named_urls

MAX_URLS = 10_000_000
MAX_UNSEEN_CHECKED = 200

Owner = Literal["ours", "theirs"]


@dataclass(frozen=True)
class OrphanCheck:
    """The fields are those of Notes. Their defaults say that no search was made."""

    traps: dict[str, bool]
    sitemaps: Owner | None = None
    sitemaps_are_whole: bool = False
    orphans_are_whole: bool = False
    warnings: list[str] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # some of the live set's pages that nothing led to


def check_orphans(db: Store, crawler: Crawler, followed: FollowedLinks, sources_are_whole: bool) -> OrphanCheck:
    """Also flag each visit whose URL a sitemap lists, or a source gave."""
    # Where links or sources were left unread, any page might look like an orphan.
    can_tell = sources_are_whole and not followed.incomplete and not crawler.request.only
    if account_of(db, followed.plan.crawl, followed.night).incomplete:
        can_tell = False
    with open_named_urls(db, followed.plan.crawl.id) as named:
        check = _search(db, crawler, followed, named) if can_tell else OrphanCheck(followed.traps)
        named.flag_visits()
    traffic_orphans.flag_visits(db, followed.plan.crawl.id)
    return check


def _search(db: Store, crawler: Crawler, followed: FollowedLinks, named: NamedUrls) -> OrphanCheck:
    plan = followed.plan
    traps = followed.traps
    warnings = []
    if blocked := _blocked_by_robots(named.from_sources(), plan):
        traps = crawler.fetch(plan, blocked, traps).traps  # they are recorded, and never requested

    sitemaps = _SiteSitemaps(crawler, plan)
    named.add_from_sitemaps(sitemaps.urls())
    # A run is about to write the sitemap that robots.txt names, so it is no news that there is none yet.
    if sitemaps.problem and (sitemaps.owner or plan.crawl.kind is not CrawlKind.RUN):
        warnings.append(f"The site's sitemaps could not all be read: {sitemaps.problem.rstrip('.')}.")

    if skipped := named.sampled_out():  # whoever names a URL is owed a verdict on it
        plan.sampler.wanted_ids.update(skipped)
        visits.requeue(db, plan.crawl.id, skipped)
        traps = crawler.fetch(plan, [], traps).traps

    most = crawler.settings.crawl.max_orphans
    # Where crawl.max_depth left pages out, there is no telling which have no link.
    if most and not visits.has_reason(db, plan.crawl.id, Reason.TOO_DEEP):
        unlinked = named.unlinked(up_to=most + 1)
        if len(unlinked) > most:
            warnings.append(f"Only {most:,} of the unlinked URLs in the sitemaps were checked (crawl.max_orphans).")
        if unlinked:
            plan.pace.count_request(time.monotonic())  # the one for the last sitemap
            traps = crawler.fetch(plan, [Seed(url, depth=None) for url in unlinked[:most]], traps).traps
        traps = fetch_traffic_orphans(db, crawler, plan, named, traps, warnings)

    sitemaps_are_whole = sitemaps.problem is None
    return OrphanCheck(
        traps=traps,
        sitemaps=sitemaps.owner,
        sitemaps_are_whole=sitemaps_are_whole,
        orphans_are_whole=sitemaps_are_whole and named.are_all_judged(),
        warnings=warnings,
        unseen=named.unseen_published(up_to=MAX_UNSEEN_CHECKED),
    )


def _blocked_by_robots(urls: Iterable[str], plan: CrawlPlan) -> list[Seed]:
    """The URLs that robots.txt forbids, which takes no link and no request to see."""
    if not plan.robots.rules(TOKEN) and not plan.robots.rules("googlebot"):
        return []
    scope = plan.scope
    seeds = []
    for url in urls:
        decision = scope.decide(url, LinkKind.LINK, is_followed=True, depth=None, hops=0)
        if decision.reason is Reason.ROBOTS:
            seeds.append(Seed(url, depth=None, decision=decision))
        elif decision.role is Role.PAGE and (rule := scope.googlebot_rule(url)):
            seeds.append(Seed(url, depth=None, decision=Decision(Role.PAGE, reason=Reason.GOOGLEBOT, note=rule)))
    return seeds


class _SiteSitemaps:
    """One reading of the sitemaps that the site serves. `owner` and `problem` are known once `urls` has ended."""

    def __init__(self, crawler: Crawler, plan: CrawlPlan) -> None:
        self._settings = crawler.settings
        self._site = plan.site.as_named
        self._robots = plan.robots
        self._is_run = plan.crawl.kind is CrawlKind.RUN
        self._reader = Reader(plan.site.root, crawler.settings)
        self._reader.opener = CrawlOpener(crawler.settings, crawler.http, plan.site, plan.pace.delay_seconds)
        self.owner: Owner | None = None  # "ours" only if nightmap wrote every one that lists a page of the site
        self.problem: str | None = None  # the first

    def urls(self) -> Iterator[str]:
        """Those that are in scope."""
        try:
            yield from self._read()
        except NightmapError as error:
            self.problem = str(error)
            return
        if self._reader.problems:
            self.problem = str(self._reader.problems[0])

    def _read(self) -> Iterator[str]:
        site = self._site
        secrets = self._settings.crawl.url_secrets
        count = 0
        named = [self._current(url) for url in self._robots.sitemaps]
        for sitemap in self._reader.of_site(site.root, named, self._usual_paths()):
            if sitemap.kind is Kind.INDEX:
                sitemap.rename_children(self._current)
                continue
            owner: Owner = "ours" if is_marked_for(sitemap.stream.comments, site) else "theirs"
            for entry in sitemap.entries():
                count += 1
                if count > MAX_URLS:
                    raise NightmapError(f"they hold more than {MAX_URLS:,} URLs")
                # A packed sitemap may repeat a secret where the client cannot see it.
                loc = secrets.removed_from_text(entry.loc) if secrets else entry.loc
                if url := _in_scope(site, current_url(site, loc) if owner == "ours" else self._current(loc)):
                    if self.owner != "theirs":
                        self.owner = owner
                    yield url

    def _current(self, url: str) -> str:
        """A run is about to mend what still names an earlier address of the site. An audit judges it as it stands."""
        return current_url(self._site, url) if self._is_run else url

    def _usual_paths(self) -> tuple[str, ...]:
        site = self._site
        names = dict.fromkeys([self._settings.sitemap.index, "sitemap.xml"])
        paths = [target_of(site.root) + name for name in names]
        return tuple(path for path in paths if self._robots.allows(site.local(site.origin + path)))


def _in_scope(site: Site, loc: str) -> str | None:
    is_plain = loc.startswith(site.root) and PLAIN_PATH.fullmatch(loc, len(site.origin))
    url = loc if is_plain else resolve(loc, "")
    if not url or not is_web(url):
        return None
    url = site.identity(url)
    return url if site.contains(url) else None
