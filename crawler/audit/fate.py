"""What became of a finding that is no longer found. It is fixed only if this crawl could have seen it."""

from functools import cached_property

from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import Rule
from crawler.core.records import FAILING_SQL, TEMPORARY, Flag, Reason, from_json
from crawler.store.db import tuples
from crawler.store.runs import Crawl

FIXED, VANISHED, NOT_REACHED = "fixed", "vanished", "not-reached"

_UNFETCHED = (Reason.NOT_CHECKED, Reason.ACTION, Reason.LIMIT, Reason.CRAWL_EXCLUDED, Reason.NOFOLLOW, Reason.TOO_DEEP)


class Fates:
    def __init__(self, site: Snapshot, previous: Crawl | None) -> None:
        self._site, self._previous = site, previous
        self._is_partial = not site.crawl.is_complete or site.crawl.notes.collapsed_at is not None

    def of(self, rule: Rule, url_id: int, url: str) -> str:
        page = self._site.page(url_id or url)
        if self._is_partial and (not page or rule.is_about_links or rule.scope == "site"):
            return NOT_REACHED
        if (
            rule.topic == "sitemaps"
            and not self._site.crawl.notes.orphans_are_whole
            and (not page or self._is_partial or not self._site.crawl.notes.sitemaps_are_whole)
        ):
            return NOT_REACHED
        if rule.names_text:
            return FIXED
        if (
            page
            and _is_unknown(page)
            and (rule.when is not None or not rule.is_about_links or rule.id == "broken-fragment")
        ):
            return NOT_REACHED
        judges_indexable = rule.scope in ("content", "site") or rule.when == (None,)
        if rule.is_about_links or (not page and rule.via and not judges_indexable):
            is_unsure = not page and not self._site.crawl.notes.orphans_are_whole and self._was_orphan(url_id)
            return NOT_REACHED if is_unsure else self._behind_lost_pages.get(url_id, FIXED)
        if not page or (page.reason is not None if judges_indexable else page.reason == Reason.CLIENT_ERROR):
            return VANISHED
        if rule.scope == "site" and page.id in self._like_failing_pages:
            return NOT_REACHED
        return NOT_REACHED if any(map(_is_unknown, self._partners(rule, page))) else FIXED

    def _was_orphan(self, url_id: int) -> bool:
        sql = "SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = ? AND depth IS NULL"
        return bool(self._previous and self._site.db.execute(sql, (self._previous.id, url_id)).fetchone())

    def _partners(self, rule: Rule, page: Page) -> list[Page]:
        """The other pages that a rule looks at to judge this one."""
        if rule.topic == "redirects":
            return page.chain()
        urls = [url for _, url in page.detail.get("hreflang", ())] if rule.topic == "languages" else []
        urls += [page.canonical] if rule.topic == "canonicals" and page.canonical else []
        return [other for url in urls if (other := self._site.page(url)) and other.is_internal]

    @cached_property
    def _behind_lost_pages(self) -> dict[int, str]:
        """What the pages that are gone, or were not read tonight, used to link to."""
        fates: dict[int, str] = {}
        sets = tuples(
            self._site.db,
            f"""SELECT targets, is_unread FROM (
                    SELECT f.links_id AS id,
                           coalesce(v.reason IN {FAILING_SQL} OR v.url_id AND v.status IS NULL, 0) AS is_unread
                    FROM visits o LEFT JOIN visits v ON v.crawl_id = ? AND v.url_id = o.url_id
                    CROSS JOIN facts f ON f.id = o.facts_id WHERE o.crawl_id = ?
                    AND (v.status IS NOT 200 OR v.reason IN {FAILING_SQL}))
                JOIN linksets USING (id) ORDER BY is_unread""",
            (self._site.crawl.id, self._previous.id if self._previous else 0),
        )
        for targets, is_unread in sets:
            fates |= dict.fromkeys(from_json(targets), NOT_REACHED if is_unread else VANISHED)
        return fates

    @cached_property
    def _like_failing_pages(self) -> set[int]:
        """Pages whose twin in title, description, heading or text fails tonight."""
        failing = f"FROM visits JOIN facts ON id = facts_id WHERE crawl_id = ?1 AND reason IN {FAILING_SQL}"
        alike = " OR ".join(
            f"{name} IN (SELECT {name} {failing})" for name in ("title", "description", "h1", "text_hash")
        )
        sql = f"SELECT url_id FROM temp.content JOIN facts ON id = facts_id WHERE {alike}"
        return {url_id for (url_id,) in tuples(self._site.db, sql, [self._site.crawl.id])}


def _is_unknown(page: Page) -> bool:
    if page.status is None:
        return page.reason in _UNFETCHED or page.reason == Reason.EXTERNAL
    return page.reason in TEMPORARY or bool(page.flags & Flag.INCONCLUSIVE)
