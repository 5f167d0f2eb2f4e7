"""A report saved as JSON, for an audit to be compared with."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from crawler.audit.facts import Snapshot
from crawler.audit.rules import RULES
from crawler.config.load import read_text
from crawler.core.dates import epoch
from crawler.core.records import Reason
from crawler.errors import UsageError
from crawler.store import audited
from crawler.store.db import Store
from crawler.store.found import EarlierFinding, FindingKey

MAX_BASELINE_BYTES = 1 << 30

_OF_INDEXABLE_PAGES = (None, Reason.ORPHAN, Reason.SITEMAP_EXCLUDED)  # what may have kept one out of the sitemap


class SavedFinding(NamedTuple):
    rule: str
    url: str
    detail: str
    first_seen: float | None


@dataclass
class Baseline:
    name: str
    site: str
    findings: list[SavedFinding]
    indexable_paths: list[str] = field(default_factory=list)  # below the site's root; none if it had no `pages`
    home_path: str = ""  # of the page to which the root led

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            report = json.loads(read_text(path, MAX_BASELINE_BYTES))
            site = str(report.get("site", ""))
            findings = list(map(_saved_finding, report["findings"]))
            pages = [page for page in report.get("pages", ()) if site and page["url"].startswith(site)]
            paths = [page["url"].removeprefix(site) for page in pages if _was_indexable(page)]
            return cls(path.name, site, findings, paths, _home_url(site, pages).removeprefix(site))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise UsageError(
                f"{path} is not a nightmap report.", "Make one with `nightmap report --format json -o FILE`."
            ) from None

    def findings_on(self, site: Snapshot) -> Iterator[EarlierFinding]:
        for finding in self.findings:
            url = finding.url
            if self.site and url.startswith(self.site):  # a preview deploy has a new address each time
                url = site.urls.root + url.removeprefix(self.site)
            yield *_key_of(site.db, finding.rule, url), finding.detail, finding.first_seen or site.crawl.started_at

    def pages_on(self, site: Snapshot) -> dict[int, bool]:
        """As `Snapshot.baseline_pages` has them."""
        pages = {}
        for path in self.indexable_paths:
            if url_id := audited.id_of(site.db, site.urls.identity(site.urls.root + path)):
                pages[url_id] = path == self.home_path
        return pages


def _saved_finding(row: dict[str, Any]) -> SavedFinding:
    return SavedFinding(str(row["rule"]), str(row["url"]), str(row.get("detail", "")), epoch(row.get("first_seen")))


def _was_indexable(page: dict[str, Any]) -> bool:
    return page.get("status") == 200 and page.get("reason") in _OF_INDEXABLE_PAGES


def _home_url(site: str, pages: list[dict[str, Any]]) -> str:
    redirects = {page["url"]: page["redirect"] for page in pages if page.get("redirect")}
    url = site
    while url in redirects:
        url = redirects.pop(url)
    return url


def _key_of(db: Store, name: str, url: str) -> FindingKey:
    """The key that a saved finding would have if it were found now."""
    rule = RULES.get(name)  # None for one that another version of nightmap had
    if rule and rule.names_text:
        return 0, name, url
    page_url = url.partition("#")[0] if rule and rule.names_fragment else url
    url_id = audited.id_of(db, page_url)
    if url_id is None:
        return 0, name, url
    return url_id, name, url.removeprefix(page_url)
