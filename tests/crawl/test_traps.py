import json
import random
import re
import secrets
from html import escape

import pytest

from crawler.crawl.exclusions import remedy_for
from crawler.crawl.traps import leads_to_new_content
from tests.support.articles import article, framed, teaser
from tests.support.server import Reply, page

NOINDEX = '<meta name=robots content="noindex">'
FILTERS = 40


def generated(site, prefix, make):
    site.pages["/"] = page(prefix + "1")
    site.fallback = lambda handler: make(handler.path) if handler.path.startswith(prefix[:4]) else Reply(status=404)


def advised(message):
    return json.loads(re.search(r"exclude = (\[.*?\]) under", message)[1])


def echoes_its_query(path):
    return page(escape(f"?{path.partition('?')[2]}&p=2"), escape(f"?{path.partition('?')[2]}&s=1")).replace(
        "to ?", "<!--"
    )


def random_sessions(path):
    return "<p>Welcome" + "".join(f'<a href="s.php?visit={secrets.token_hex(8)}">on</a>' for _ in range(2))


def endless_calendar(path):
    year = int(path.partition("=")[2])
    return page(f"?year={year + 1}", title=f"Events in {year}")


@pytest.mark.parametrize(
    ("start", "make"),
    [("/list?p=", echoes_its_query), ("/s.php?visit=", random_sessions), ("/cal?year=", endless_calendar)],
)
def test_a_trap_ends_the_run_holds_it_and_is_named(site, job, start, make):
    generated(site, start, make)
    summary = job.run("held")
    assert not summary.complete
    assert start.partition("?")[0] + "?" in summary.reasons[0]
    job.set(crawl__exclude=advised(summary.reasons[0])).run()


def test_facets_that_list_nothing_are_dropped_without_a_hold(site, job):
    def facet(path):
        number = int(path.partition("=")[2])
        return page(*(f"?f={2 * number + n}" for n in (0, 1)), head='<link rel="canonical" href="/shop">')

    generated(site, "/shop?f=", facet)
    site.pages["/shop"] = page()
    summary = job.run()
    assert job.listed() == {"/", "/shop"}
    assert summary.complete
    assert "Crawl trap at /shop?" in summary.warnings[0]


def test_a_site_that_lives_in_its_query_is_crawled_whole(site, job):
    def article(path):
        number = int(path.partition("=")[2])
        return page(*(f"?id={n}" for n in (2 * number, 2 * number + 1) if n <= 2_500), text=f"Article {number}")

    generated(site, "/index.php?id=", article)
    assert job.run().urls == 2_501


def test_max_pages_names_what_ate_the_budget(site, job):
    site.add_section("/archive/", 50)
    summary = job.set(crawl__max_pages=10).run("held")
    assert summary.fetched == 10
    assert 'exclude = ["/archive/"]' in summary.reasons[0]


FILTER_STYLES = {
    "one parameter": lambda chosen: "?" + "&".join(f"f={name}" for name in chosen),
    "many parameters": lambda chosen: "?" + "&".join(f"{name}=on" for name in chosen),
    "in the path": lambda chosen: "".join(f"{name}/" for name in chosen),
}


def shop(site, style, head, filters):
    """Sixty products, on six pages that each lead only to the next, and filters that combine."""
    names = [f"with{number}" for number in range(filters)]

    def listing(handler):
        if not handler.path.startswith("/shop/") or "no-such-page" in handler.path or "98765" in handler.path:
            return Reply(status=404)
        chosen = re.findall(r"with\d+", handler.path)
        number = int(handler.path.partition("?page=")[2] or 1)
        shown = random.Random(handler.path).sample(range(10), 4) if chosen else range(10 * number - 10, 10 * number)
        links = ["/shop/" + FILTER_STYLES[style](sorted([*chosen, name])) for name in names if name not in chosen]
        if not chosen and number < 6:
            links.append(f"/shop/?page={number + 1}")
        menu = "".join(f'<a href="{escape(link)}">Go</a>' for link in links)
        return framed("Shop", f"<h1>Shop</h1>{''.join(map(teaser, shown))}<nav>{menu}</nav>", head)

    site.pages = {"/": page("/shop/")} | {f"/a/{number}": article(number) for number in range(60)}
    site.fallback = listing
    return {*site.pages, "/shop/"}


@pytest.mark.parametrize("style", FILTER_STYLES)
@pytest.mark.parametrize("head", ['<link rel="canonical" href="/shop/">', ""], ids=["canonical", "none"])
def test_filters_that_combine_cost_few_requests_and_no_page(site, job, style, head):
    wanted = shop(site, style, head, FILTERS)
    summary = job.run()
    assert job.listed() == wanted
    assert len(site.requests) < 1_500
    assert not job.set(crawl__exclude=advised(summary.warnings[0])).run("unchanged").warnings


def test_a_filter_that_repeats_itself_is_only_a_warning(site, job):
    def listing(handler):
        again = escape(f"{handler.path}{'&' if '?' in handler.path else '?'}facet=rating")
        return framed(
            handler.path.partition("?")[0].strip("/").upper(),
            f'{teaser(1)}{teaser(2)}<nav><a href="{again}">Rated</a></nav>',
        )

    site.pages = {"/": page("/shop/", "/shop/tea/"), "/a/1": article(1), "/a/2": article(2)}
    site.intercept = lambda handler: handler.path.partition("?")[0] in ("/shop/", "/shop/tea/") and listing(handler)
    assert advised(job.run().warnings[0]) == ["/shop/*?facet=", "/shop/*?*&facet="]
    assert job.listed() == {"/", "/shop/", "/shop/tea/", "/a/1", "/a/2"}


def test_a_long_chain_of_older_posts_is_crawled_whole(site, job):
    older, post = "/?paged={}", "/?p={}"
    for number in range(1, 1_101):
        following = [older.format(number + 1)] if number < 1_100 else []
        site.pages[older.format(number)] = page(post.format(number), *following, head=NOINDEX)
        site.pages[post.format(number)] = page(text=f"Post {number}")
    site.pages["/"] = page(older.format(1))
    assert job.run().urls == 1_101


@pytest.mark.parametrize(
    "links", [["/cal/2031/6"], ["/cal/2031/6", "/cal/2031/5/15"], ["/cal/2031/6", "/day?on=2031-05-15"]]
)
def test_a_calendar_leads_to_no_new_content(links):
    assert not leads_to_new_content("https://e.test/cal/2031/5", [f"https://e.test{link}" for link in links])


@pytest.mark.parametrize("links", [("a/", "b/", "c/"), ("a/b/page.html", "c/page.html")])
def test_a_page_that_answers_for_every_path_below_it_is_listed_once(site, job, links):
    site.pages["/"] = page("/docs/")
    manual = page(*links, title="Manual", text="Read me")
    site.intercept = lambda handler: handler.path.startswith("/docs/") and "no-such" not in handler.path and manual
    job.run()
    assert job.listed() == {"/", "/docs/"}
    assert set(job.reasons().values()) == {"repeated-segment"}
    job.run("unchanged")


def test_real_pages_may_repeat_a_segment(site, job):
    site.pages = {"/v/" + "1/" * level: page("1/", text=f"Level {level}") for level in range(3)}
    site.pages |= {"/v/1/1/1/": page("1", text="Last"), "/v/1/1/1/1": page(), "/a/1/b/1/c/1/d/1": page()}
    site.pages["/"] = page("/v/", "/a/1/b/1/c/1/d/1")
    job.run()
    assert job.listed() == set(site.pages)


def test_an_endless_noindex_calendar_does_not_hold_the_run(site, job):
    generated(site, "/cal?year=", lambda path: endless_calendar(path).replace("</head>", NOINDEX + "</head>"))
    assert "Crawl trap at /cal?" in job.run().warnings[0]


def test_the_advice_never_names_a_parameter_that_chooses_a_part_of_the_site():
    refused = [f"https://e.test/index.php?mod=news&day={number}" for number in range(9)]
    assert remedy_for("https://e.test/index.php?", refused, {}).parameters == ["day"]
