from crawler.audit.facts import Link, Page, Snapshot
from crawler.audit.rule import (
    ANY_LINK,
    CLICKS,
    ERROR,
    NOTICE,
    WARNING,
    Found,
    content_rule,
    link_rule,
    site_rule,
    target_rule,
)
from crawler.core.records import LinkKind, Reason, Role
from crawler.core.urls import is_web
from crawler.core.views import is_named_a_view
from crawler.http.guard import is_this_machine


@target_rule(ERROR, frozenset({LinkKind.MALFORMED}), (Reason.MALFORMED,))
def malformed_url(page: Page, _: float) -> str | None:
    """Link that is not a valid URL.

    Why: Neither a browser nor a crawler can follow it.
    Fix: Correct it on the pages listed.
    """
    return ""


@content_rule(NOTICE, 4, "clicks", is_of_link_graph=True)
def deep_page(page: Page, limit: float) -> str | None:
    """Page many clicks from the start.

    Why: Deep pages are crawled less often, and get little weight from links.
    Fix: Link to it from a page nearer the top.
    """
    return f"{page.depth} clicks" if page.depth and page.depth > limit else None


@site_rule(NOTICE)
def dead_end_page(site: Snapshot, _: float) -> Found:
    """Page with no internal links.

    Why: Visitors and crawlers have nowhere to go from it.
    Fix: Add the site's navigation, or links to related pages.
    """
    return ((url_id, "") for url_id in site.content_ids() if not site.graph.outlinks[url_id])


@site_rule(NOTICE, is_of_link_graph=True)
def single_inlink(site: Snapshot, _: float) -> Found:
    """Page with only one link to it.

    Why: It gets little weight, and is lost if that one link goes.
    Fix: Link to it from related pages.
    """
    if not site.crawl.is_complete:
        return
    start_ids = {row["id"] for row in site.query("SELECT id FROM audited_urls WHERE depth = 0")}
    inlinks = site.graph.inlinks.data
    for url_id in site.content_ids():
        if inlinks[url_id] == 1 and url_id not in start_ids:
            yield url_id, ""


@link_rule(NOTICE, frozenset({LinkKind.NOFOLLOW}))
def internal_nofollow(link: Link, _: float) -> str | None:
    """Internal link marked nofollow.

    Why: It passes no weight, and search engines may never find the page behind it.
    Fix: Remove rel="nofollow", unless the target is a login, a cart or the like.
    """
    target = link.target if link.site.graph.is_page[link.target_id] else None
    if target is None or link.extra:  # it leads to a place on a page, or to a view of it, as "Reply" does
        return None
    may_be_wanted = target.reason == Reason.NOFOLLOW and not (is_named_a_view(target.url) or target.is_tool)
    return "" if target.is_content or may_be_wanted else None


@link_rule(NOTICE, CLICKS)
def anchor_text_empty(link: Link, _: float) -> str | None:
    """Link without text.

    Why: Screen readers and search engines cannot tell where it leads.
    Fix: Give it text, an aria-label, or an image with alt text.
    """
    return None if link.anchor else ""


@target_rule(WARNING, ANY_LINK)
def link_to_localhost(page: Page, _: float) -> str | None:
    """Link to localhost.

    Why: It worked on the author's machine, and works for nobody else.
    Fix: Link to the public address, or use a relative link.
    """
    is_foreign = page.role == Role.EXTERNAL and page.reason != Reason.MALFORMED and is_web(page.url)
    return "" if is_foreign and page.site.is_public and is_this_machine(page.url) else None


@site_rule(NOTICE, 1_000, "links")
def too_many_links(site: Snapshot, limit: float) -> Found:
    """Page with very many links.

    Why: Each gets a tiny share of the page's weight, and nobody can read them all.
    Fix: Split the page, or trim its menus.
    """
    counts = site.graph.link_counts
    return ((url_id, f"{counts[url_id]:,} links") for url_id in site.content_ids() if counts[url_id] > limit)


@content_rule(WARNING, reads="scripted_links")
def link_not_crawlable(page: Page, _: float) -> str | None:
    """Link that a crawler cannot follow.

    Why: Search engines follow only an <a> with a URL in its href. They do not click, so they may never find the page.
    Fix: Write it as <a href="...">. A script can still take over the click.
    """
    return f"only a script leads to {', '.join(page.detail['scripted_links'])}"
