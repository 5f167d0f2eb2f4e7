"""Fetch the URLs that have clicks, or that a search crawler was served, and that the crawl did not come to."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from crawler.core.logged_urls import may_be_private, may_hold_a_key, names_a_file
from crawler.core.records import LinkKind
from crawler.core.urls import resolve, same_url, target_of
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.recorder import Seed
from crawler.store import search_console, traffic_orphans
from crawler.store.db import Store
from crawler.store.named_urls import NamedUrls

_MOST_OF_AN_UNKNOWN_FORM = 3


def fetch_traffic_orphans(
    db: Store, crawler: Crawler, plan: CrawlPlan, named: NamedUrls, traps: dict[str, bool], warnings: list[str]
) -> dict[str, bool]:
    """They get what the sitemaps' orphans have left of crawl.max_orphans, clicks first. Return the traps."""
    if not traffic_orphans.has_traffic(db):
        return traps
    most = crawler.settings.crawl.max_orphans
    candidates = _Candidates(db, plan, named)
    for urls, source in ((candidates.clicked(), "that have clicks"), (candidates.logged(), "in the access logs")):
        spent = min(traffic_orphans.count_fetched(db, plan.crawl.id), most)
        room = most - spent
        chosen = list(islice(urls, room + 1))
        if len(chosen) > room:
            warnings.append(f"Only {room:,} of the unlinked URLs {source} were checked (crawl.max_orphans).")
        if seeds := [Seed(url, depth=None) for url in chosen[:room]]:
            plan.pace.count_request(time.monotonic())  # the last one of the round before
            traps = crawler.fetch(replace(plan, more_orphans=-spent), seeds, traps).traps
    return traps


class _Candidates:
    """Each kind comes with the likeliest real pages first."""

    def __init__(self, db: Store, plan: CrawlPlan, named: NamedUrls) -> None:
        self._db = db
        self._crawl_id = plan.crawl.id
        self._site = plan.site
        self._scope = plan.scope
        self._named = named
        # No markup says whether such a URL acts, so every sign counts, as in a crawl with credentials.
        self._actions = replace(plan.scope.actions, has_credentials=True)
        self._unknown_forms: Counter[str] = Counter()  # by path

    def clicked(self) -> Iterator[str]:
        for page in search_console.pages_with_clicks(self._db):
            url = self._url_of(page.target)
            if url and self._may_be_an_orphan(url):
                yield url

    def logged(self) -> Iterator[str]:
        # Whoever can forge a user agent must not choose what is requested with the owner's credentials.
        only_verified = self._scope.actions.has_credentials
        origin = self._site.origin
        targets = traffic_orphans.served_to_search(self._db, self._crawl_id, origin, only_verified)
        served = set(targets)
        for target in targets:
            url = self._url_of(target)
            if not url or not same_url(url, origin + target):
                continue  # it has a parameter that the crawl drops, so it is a variant
            if self._is_variant(url, served) or may_hold_a_key(url) or not self._may_be_an_orphan(url):
                continue
            if self._scope.decide(url, LinkKind.LINK, is_followed=True, depth=None, hops=0).lane is not None:
                yield url

    def _url_of(self, target: str) -> str | None:
        url = resolve(self._site.origin + target, "")
        return self._site.identity(url) if url and self._site.contains(url) else None

    def _may_be_an_orphan(self, url: str) -> bool:
        if names_a_file(url) or may_be_private(url) or self._actions.sign(url, is_own=True):
            return False
        return not self._named.is_from_source(url) and not self._is_met(url)

    def _is_variant(self, url: str, served: set[str]) -> bool:
        """A query names a page if linked pages have the same parameters, as with /?p=7.

        On a path that neither the crawl nor the log knows by itself it may do so too, and a few are tried.
        """
        path, _, query = url.partition("?")
        if not query or _form_of(url) in self._forms_of_pages:
            return False
        if target_of(path) in served:
            return True
        self._unknown_forms[path] += 1
        return self._unknown_forms[path] > _MOST_OF_AN_UNKNOWN_FORM or self._is_met(path)

    @cached_property
    def _forms_of_pages(self) -> set[tuple[str, ...]]:
        return set(map(_form_of, traffic_orphans.indexable_with_query(self._db, self._crawl_id)))

    def _is_met(self, url: str) -> bool:
        return traffic_orphans.is_met(self._db, self._crawl_id, url)


def _form_of(url: str) -> tuple[str, ...]:
    """Its path, and the names of its parameters."""
    path, _, query = url.partition("?")
    return path, *(pair.partition("=")[0] for pair in query.split("&"))
