import secrets
from html import escape

import pytest

from tests.support.server import Reply, page


def generated(site, prefix, make):
    site.pages["/"] = page(prefix + "1")
    site.fallback = lambda handler: make(handler.path) if handler.path.startswith(prefix[:4]) else Reply(status=404)


def echoes_its_query(path):
    return page(escape(f"?{path.partition('?')[2]}&p=2"), escape(f"?{path.partition('?')[2]}&s=1")).replace(
        "to ?", "<!--"
    )


def random_sessions(path):
    return "<p>Welcome" + "".join(f'<a href="s.php?sid={secrets.token_hex(8)}">on</a>' for _ in range(2))


def endless_calendar(path):
    year = int(path.partition("=")[2])
    return page(f"?year={year + 1}", title=f"Events in {year}")


@pytest.mark.parametrize(
    ("start", "make"),
    [("/list?p=", echoes_its_query), ("/s.php?sid=", random_sessions), ("/cal?year=", endless_calendar)],
)
def test_a_trap_ends_the_run_holds_it_and_is_named(site, job, start, make):
    generated(site, start, make)
    summary = job.run("held")
    line = f'exclude = ["{start.partition("?")[0]}?"]'
    assert not summary.complete
    assert line in summary.reasons[0]
    job.set(crawl__exclude=[start.partition("?")[0] + "?"]).run()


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
