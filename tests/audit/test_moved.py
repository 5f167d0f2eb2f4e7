"""A listed page that is now 404 names its successor."""

import pytest

from crawler.audit import moved
from tests.audit.markup import GONE, a, html, words
from tests.support.server import redirect

RULE = "moved-without-redirect"
ARTICLE = html(words(200), title="Lamps")
STAYING = {f"/s{number}": html(words(100, number + 1)) for number in range(12)}


def home(*paths):
    return {"/": html("".join(map(a, [*STAYING, *paths])), title="Home")}


def details(job, rows):
    return {job.path(row["url"]): row["detail"] for row in rows if row["rule"] == RULE}


@pytest.fixture
def listed(site, job):
    site.pages = STAYING | home("/old") | {"/old": ARTICLE}
    job.run()


@pytest.mark.usefixtures("listed")
def test_a_page_that_nothing_links_to_any_more_names_it(site, job):
    site.pages |= home("/new") | {"/old": GONE, "/new": ARTICLE}
    job.run(None)
    assert details(job, job.report()["findings"]) == {"/old": f"its likely successor is {site.url}new"}


@pytest.mark.usefixtures("listed")
def test_the_finding_stays_until_a_redirect_fixes_it(site, job):
    site.pages |= home("/old", "/new") | {"/old": GONE, "/new": ARTICLE}
    for _ in range(2):
        job.run(None)
        assert details(job, job.report()["findings"]).keys() == {"/old"}
    site.pages["/old"] = redirect("/new", 301)
    job.run(None)
    assert details(job, job.report()["fixed"]).keys() == {"/old"}


@pytest.mark.usefixtures("listed")
def test_the_home_page_is_no_successor(site, job):
    site.pages |= {"/old": GONE, "/": html(words(200) + "".join(map(a, [*STAYING, "/old"])), title="Lamps")}
    job.run(None)
    assert details(job, job.report()["findings"]) == {}


@pytest.mark.usefixtures("listed")
def test_a_nightly_crawl_records_no_terms(job):
    assert job.query("SELECT count(*) FROM facts WHERE json_extract(detail, '$.terms') IS NOT NULL") == [(0,)]


def test_of_a_large_site_only_the_neighbours_of_changed_pages_are_compared():
    assert moved.with_neighbours(list(range(9_000)), {0, 5_000}) == [*range(1_001), *range(4_000, 6_001)]
