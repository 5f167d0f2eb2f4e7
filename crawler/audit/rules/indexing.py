import re
from collections.abc import Iterator

from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import (
    CLICKS,
    ERROR,
    INDEXABLE,
    NOTICE,
    RESOURCES,
    WARNING,
    Found,
    site_rule,
    target_rule,
    url_rule,
)
from crawler.core.records import Directive, Reason, Role
from crawler.core.robots import MAX_BYTES, Robots
from crawler.core.urls import is_web

_HARMLESS_LINE = re.compile(
    r"(host|clean-param|request-rate|visit-time|content-signal|content-usage|license)\s*:", re.I
)


@url_rule(NOTICE, (Reason.NOINDEX,), via=CLICKS)
def noindex(page: Page, _: float) -> str | None:
    """Page marked noindex.

    Why: It will not appear in search results.
    Fix: Nothing, if that is intended. Otherwise remove the directive.
    """
    return page.note


@site_rule(ERROR, 50, "percent of pages", names_text=True)
def site_mostly_noindex(site: Snapshot, limit: float) -> Found:
    """Most of the site is noindex.

    Why: This is usually a staging setting that went live, and it takes the site out of search results.
    Fix: Remove the site-wide robots tag or header. To audit a staging site, set audit.ignore_noindex.
    """
    if site.settings.audit.ignore_noindex:
        return
    [row] = site.query(
        """SELECT count(DISTINCT coalesce(variant_of, id)) AS pages,
                  count(DISTINCT coalesce(variant_of, id)) FILTER (WHERE reason = ?) AS marked
           FROM audited_urls WHERE role = 'page' AND status = 200 AND has_facts AND NOT by_traffic""",
        Reason.NOINDEX,
    )
    if row["marked"] * 100 > row["pages"] * limit:
        yield site.urls.root, f"{row['marked']:,} of {row['pages']:,} pages"


@url_rule(NOTICE, (Reason.ROBOTS,), via=CLICKS)
def blocked_by_robots(page: Page, _: float) -> str | None:
    """Page blocked by robots.txt.

    Why: Search engines cannot read it, though they may still list its bare URL.
    Fix: Nothing, if that is intended. To keep a page out of results, allow it and mark it noindex.
    """
    return page.note if page.role != Role.RESOURCE else None


@target_rule(WARNING, RESOURCES, (Reason.ROBOTS,), on_content_only=True)
def resource_blocked_by_robots(page: Page, _: float) -> str | None:
    """Image, script or style blocked by robots.txt.

    Why: Search engines cannot render the pages that use it as visitors see them.
    Fix: Allow it in robots.txt.
    """
    return page.note


@url_rule(WARNING, (Reason.GOOGLEBOT,), via=CLICKS)
def blocked_for_googlebot(page: Page, _: float) -> str | None:
    """Page blocked for Googlebot alone.

    Why: Other robots may read it but Google may not, which is easy to overlook.
    Fix: Check the googlebot group in robots.txt.
    """
    return page.note


@url_rule(WARNING, (None, Reason.NOINDEX))
def conflicting_directives(page: Page, _: float) -> str | None:
    """Robots directives that contradict each other.

    Why: The stricter one wins, which may not be the one that was meant.
    Fix: Keep one robots tag or header. A theme and a plugin often each add their own.
    """
    if page.robots & Directive.INDEX and page.robots & Directive.NOINDEX:
        return None if page.reason is None else "both index and noindex"
    if page.robots & Directive.FOLLOW and page.robots & Directive.NOFOLLOW:
        return "both follow and nofollow"
    return None


@url_rule(WARNING, INDEXABLE, reads="ignored_robots")
def robots_meta_ignored(page: Page, _: float) -> str | None:
    """Robots tag that search engines ignore.

    Why: They read only a meta tag whose name attribute is robots, so the page is indexed and followed all the same.
    Fix: Write <meta name="robots" content="...">, or remove the tag if the page should be found.
    """
    return page.detail["ignored_robots"]


@url_rule(NOTICE, INDEXABLE)
def nofollow_page(page: Page, _: float) -> str | None:
    """Page marked nofollow.

    Why: Search engines follow none of its links, so pages below it may go unfound.
    Fix: Remove the directive, unless that is intended.
    """
    return "" if page.robots & Directive.NOFOLLOW else None


@site_rule(WARNING, names_text=True)
def robots_txt_problem(site: Snapshot, _: float) -> Found:
    """Problem in robots.txt.

    Why: Crawlers read this file strictly, and a slip can hide a whole site or open up what was meant to be closed.
    Fix: Correct what is named.
    """
    problems = "; ".join(_robots_problems(site.crawl.robots_txt, site.crawl.notes.robots_status, site.urls.start))
    if problems:
        yield f"{site.urls.origin}/robots.txt", problems


def _robots_problems(text: str, status: int, start_url: str) -> Iterator[str]:
    robots = Robots(text)
    if status in (401, 403):
        yield f"it answers HTTP {status}, which crawlers take to allow everything"
    elif robots.is_utf16:
        yield "it is saved as UTF-16 or UTF-32, in which crawlers find no rules, so save it as UTF-8"
    elif text.lstrip().startswith("<"):
        yield "it is an HTML page"
    else:
        unread = [(number, line) for number, line in robots.unread_lines if not _HARMLESS_LINE.match(line)]
        for number, line in unread[:3]:
            yield f'line {number} has no effect: "{line[:60]}"'
    if len(text.encode()) > MAX_BYTES - 2_048:
        yield "Google reads only its first 500 KiB"
    if not robots.allows(start_url, "googlebot"):
        yield f"it blocks the start page ({robots.blocking_rule(start_url, 'googlebot')})"
    for group in robots.groups:
        if group.rules and 0 < len(group.delays) < len(set(group.agents)):
            yield f"Crawl-delay does not end a group, so {' and '.join(group.agents[:4])} share their rules"
        relative = [path for _, path in group.rules if path and not path.startswith(("/", "*"))]
        for path in relative[:2]:
            yield f'"{path[:60]}" does not start with /'
        spaced = [path for _, path in group.rules if " " in path]
        for path in spaced[:2]:
            yield f'"{path[:60]}" matches no URL: write a space as %20, and one path to a line'
    for url in robots.sitemaps:
        if not is_web(url.lower()):
            yield f'the sitemap "{url[:60]}" is not a full URL'


@site_rule(WARNING, names_text=True)
def crawl_trap(site: Snapshot, _: float) -> Found:
    """Crawl trap.

    Why: Endless URLs use up the visits that search engines would spend on real pages.
    Fix: Disallow the pattern in robots.txt, or stop linking to endless filters, sessions and calendar pages.
    """
    for path in site.crawl.notes.traps:
        if path.endswith("*"):
            yield path.removesuffix("*"), "the filters in its path combine without end"
        else:
            yield f"{path}?", "its query variants have no end"
    signs = [Reason.REPEATED_SEGMENT]
    if site.settings.crawl.max_depth is None:  # a depth that the owner chose says nothing of the site
        signs.append(Reason.TOO_DEEP)
    sql = "SELECT min(url) AS first_url, count(*) AS urls FROM audited_urls WHERE role = 'page' AND reason = ?"
    for reason in signs:
        [row] = site.query(sql, reason)
        if row["urls"] == 1:
            yield row["first_url"], f"it {reason.text}"
        elif row["urls"] > 1:
            yield row["first_url"], f"it {reason.text}, as do {row['urls'] - 1:,} more"
