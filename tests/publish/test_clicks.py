import pytest

from crawler import nightly
from crawler.publish.clicks import ClickEvidence, ClickLoss, verdict_on
from crawler.store.search_console import CLICKS, SearchExport
from tests.support.search_console import day, import_clicks
from tests.support.server import Reply, page, redirect

USUAL = {"/": 600, "/p/0": 300, "/p/1": 30, "/p/2": 30, "/p/3": 40}


@pytest.fixture
def shop(site, job):
    site.add_section("/p/", 12)
    site.pages["/old"] = redirect("/p/5")
    site.pages["/"] = page("/p/", "/old")
    job.run()
    return site


def test_losing_only_the_page_with_a_third_of_the_clicks_of_500_is_held(site, job):
    paths = site.add_section("/p/", 498)
    job.run()
    import_clicks(job, dict.fromkeys(paths, 4) | {"/": 8, "/p/7": 1000})
    del site.pages["/p/7"]
    assert job.run("held").reasons == [
        "1 URL with 1,000 of the site's 3,000 clicks would be removed (33.3%; gate.max_lost_clicks_percent is 5).\n"
        f"1,000 clicks, now HTTP 404: {site.url}p/7\n"
        f"The clicks are from Search Console's export from {day(29)} to {day(2)}."
    ]
    assert nightly.publish(job.settings, force=True).outcome == "published"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (redirect("/p/1"), "published"),
        (redirect("/old", 302), "published"),
        (page(head='<meta http-equiv="refresh" content="0; url=/p/1">'), "published"),
        (redirect("/"), "held"),
        (redirect("/missing"), "held"),
        (page(head='<link rel="canonical" href="/p/1">'), "held"),
        (page(head='<meta name="robots" content="noindex">'), "held"),
    ],
)
def test_only_a_redirect_to_a_listed_page_but_home_keeps_the_clicks(shop, job, answer, outcome):
    import_clicks(job, USUAL)
    shop.pages["/p/0"] = answer
    job.run(outcome)


@pytest.mark.parametrize("row", ["/old", "/p/5/"])
def test_the_clicks_of_a_page_s_other_url_leave_with_it(shop, job, row):
    import_clicks(job, {"/": 600, row: 300})
    del shop.pages["/p/5"]
    assert f"300 clicks, now HTTP 404: {shop.url}p/5" in job.run("held").reasons[0]


def test_a_page_in_grace_counts_only_when_it_would_leave(shop, job, clock):
    import_clicks(job, USUAL)
    shop.pages["/p/0"] = Reply(status=503)
    assert any("stayed for sitemap.grace_days" in warning for warning in job.run("unchanged").warnings)
    clock(days=job.settings.sitemap.grace_days + 1)
    assert "300 clicks, now HTTP 503" in job.run("held").reasons[0]


@pytest.mark.parametrize(("days_later", "outcome"), [(1, "held"), (8, "published")])
def test_losses_of_one_week_add_up(shop, job, clock, days_later, outcome):
    import_clicks(job, USUAL)
    del shop.pages["/p/1"]
    job.run()
    clock(days=days_later)
    del shop.pages["/p/2"]
    job.run(outcome)


def test_an_approval_starts_the_week_afresh(shop, job):
    import_clicks(job, USUAL)
    del shop.pages["/p/0"]
    job.run(force=True)
    del shop.pages["/p/1"]
    job.run("published")


@pytest.mark.parametrize(("export", "why"), [({"days_ago": 91}, "too old"), ({"filters": "Page,+/p/"}, "filtered")])
def test_figures_that_do_not_count_are_spoken_of_only_when_they_would_have(shop, job, export, why):
    import_clicks(job, USUAL, **export)
    assert not [warning for warning in job.run("unchanged").warnings if why in warning]
    del shop.pages["/p/0"]
    assert [warning for warning in job.run("published").warnings if why in warning]


@pytest.mark.parametrize(
    ("lost", "total", "percent", "is_held"),
    [(50, 1000, 5, False), (51, 1000, 5, True), (9, 12, 5, False), (10, 12, 5, True), (900, 900, 100, False)],
)
def test_the_limit(lost, total, percent, is_held):
    export = SearchExport(0, CLICKS, "1970-01-01", True, total_clicks=total)
    evidence = ClickEvidence([ClickLoss("https://moths.test/a", lost, "gone")], [], [])
    assert bool(verdict_on(evidence, export, percent, now=0).reasons) is is_held
