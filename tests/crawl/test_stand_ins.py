"""Errors and not-found pages that answer 200."""

import random
import string
from collections import Counter

import pytest

from tests.support.articles import article, articles, framed, moved, prose, teaser
from tests.support.server import page, redirect

DATED = '<meta property="article:modified_time" content="2024-01-01">'
DATABASE_ERROR = "<html><title>Database Error</title><body><h1>Error establishing a database connection</h1>"


def database_error(handler):
    return DATABASE_ERROR


def empty_template(handler):
    return framed("", "")


def not_found(handler):
    return framed("Not found", f"<h1>Page not found</h1><p>Sorry, we have nothing at {handler.path} for you.</p>")


def setup_error(handler):
    return "<title>Setup Error</title><h1>Setup Error</h1><p>No data was found. <a href=/install>Install</a> it?</p>"


def error_with_an_id(handler):
    return framed(
        "", f"<div class=alert>Not available. Reference {random.Random(handler.path).randbytes(8).hex()}</div>"
    )


def error_with_any_words(handler):
    words = "".join(random.Random(handler.path).choices(string.ascii_letters + " ", k=40))
    return framed("Virhe", f"<h1>Virhe</h1><p>Pyyntö {words} epäonnistui</p>")


@pytest.fixture
def published(site, job, clock):
    site.pages = articles(200, head=DATED)
    job.run()
    clock(days=1)
    return dict(site.pages)


@pytest.mark.parametrize("error", [database_error, empty_template, not_found, setup_error, error_with_any_words])
@pytest.mark.parametrize("extent", ["articles", "every URL"])
def test_an_error_night_is_held_and_told_and_leaves_no_trace(site, job, new_site, clock, published, error, extent):
    files, hook = job.files(), new_site()
    hook.fallback = "ok"
    job.set(notify__urls=[hook.url.replace("http:", "json:")])
    site.pages = {"/": published["/"]} | dict.fromkeys(published.keys() - {"/"}, error)
    if extent == "every URL":
        site.pages, site.fallback = dict.fromkeys(published, error), error
    for _ in range(2):
        summary = job.run("held")
        assert "200 now error-page" in summary.reasons[0] or "201 now error-page" in summary.reasons[0]
        clock(days=1)
    assert hook.requests
    site.pages = published
    job.run("unchanged")
    assert job.files() == files


def test_a_few_error_pages_pass_the_gate_and_keep_their_dates(site, job, clock, published):
    dates = job.lastmods()
    broken = dict.fromkeys(["/a/1", "/a/2", "/a/3"], DATABASE_ERROR)
    site.pages = published | broken
    assert job.run("unchanged").changed == 0
    summary = job.set(sitemap__grace_days=0).run()
    assert job.reasons() == dict.fromkeys(broken, "error-page")
    assert summary.top_rules["error-page"].total == 3
    site.pages = published
    job.run()
    assert job.lastmods() == dates


def test_an_error_under_each_pages_own_name_may_carry_an_id(site, job, published):
    broken = {"/a/1": "9f3a01bc", "/a/2": "20261231", "/a/3": "0b1e7c52-77aa-4f0e-9d3c-5e1f00c2ab19"}
    for path, reference in broken.items():
        name = f"Article {path[-1]}"
        site.pages[path] = framed(name, f"<h1>{name}</h1><p>Not available. Reference {reference}</p>")
    job.set(sitemap__grace_days=0).run()
    assert job.reasons() == dict.fromkeys(broken, "error-page")


def test_a_site_that_shows_its_usual_not_found_page_everywhere_has_failed(site, job):
    def missing(handler):
        return framed("Not found", "<p>Sorry, there is nothing here.</p>").replace("/#", "/a/")

    site.pages, site.fallback = articles(30), missing
    job.run()
    site.pages = {}
    job.set(sitemap__grace_days=0).run("held")
    assert Counter(job.reasons().values()) == {"error-page": 31}


def test_a_start_url_that_used_to_redirect_may_show_the_error(site, job):
    pages = articles(30)
    site.pages = pages | {"/": redirect("/home", 302), "/home": pages["/"]}
    job.run()
    site.pages, site.fallback = {}, DATABASE_ERROR
    for _ in range(2):
        assert "31 now error-page" in job.run("held").reasons[0]


def test_an_error_in_place_of_a_script_leads_nowhere(site, job):
    site.pages = {"/": page(text="Home", head="<script src=/app.js></script>"), "/install.php": page(text="Install")}
    site.pages["/app.js"] = '<!DOCTYPE html><p>No data was found. <a href="/install.php">Install</a> it?'
    job.run()
    assert job.listed() == {"/"}


def test_a_home_page_that_stands_in_for_any_url_may_be_rewritten(site, job, clock):
    for night in range(2):
        site.pages = {"/": framed("Home", f"<p>{prose(night)}</p>", DATED)}
        site.fallback = site.pages["/"]
        job.run()
        clock(days=1)
    assert job.lastmods()["/"] != "2024-01-01"


@pytest.mark.parametrize("later", ["/list?page=2", "/list/page/2"])
@pytest.mark.parametrize("shown_for_others", [0, 1], ids=["the first page", "the last page"])
def test_a_list_that_ignores_a_made_up_value_has_shown_no_not_found_page(site, job, later, shown_for_others):
    lists = [framed("List", teaser(2 * number) + teaser(2 * number + 1)) for number in range(2)]
    first = later.replace("2", "1")
    site.pages = {"/": page("/list", first, later), "/list": lists[0], first: lists[0], later: lists[1]}
    site.pages |= {f"/a/{number}": article(number) for number in range(4)}
    site.intercept = lambda handler: "98765" in handler.path and lists[shown_for_others]
    job.run()
    assert job.reasons() == {first: "pagination", later: "pagination"}


def test_verbose_logs_the_made_up_urls(site, job):
    site.pages = articles(1)
    assert "nightmap-no-such-page" in job.command("run", "-v").stderr


@pytest.mark.parametrize("error", [database_error, setup_error, error_with_an_id])
def test_one_page_that_loses_its_template_or_its_name_has_failed(site, job, published, error):
    site.pages["/a/1"] = error
    job.set(sitemap__grace_days=0).run()
    assert job.reasons()["/a/1"] == "error-page"


def test_an_error_page_keeps_its_links(site, job):
    site.pages = articles(30, lambda number: f'<a href="/child/{number}">More</a>')
    site.pages |= {f"/child/{number}": article(number + 100) for number in range(30)}
    job.run()
    site.pages |= dict.fromkeys(["/a/1", "/a/2"], DATABASE_ERROR)
    assert job.set(sitemap__grace_days=0).run().removed == 2


@pytest.mark.parametrize("acceptance", [("publish", "--force"), ("run", "--fresh")])
def test_once_accepted_it_is_content(site, job, published, acceptance):
    filled = {f"/a/{number}" for number in range(20)}
    site.pages |= {path: framed(path, f"<h1>Job {path}</h1><p>Position filled</p>") for path in filled}
    job.run("held")
    job.command(*acceptance)
    assert {path for path, date in job.lastmods().items() if date != "2024-01-01"} == filled
    assert job.run(expect=None).removed == 0
    assert job.reasons() == {}


def test_a_shell_a_short_page_and_a_rewrite_are_no_errors(site, job, published):
    shell = "<title>App</title><div id=root></div><script>start()</script>"
    site.pages |= dict.fromkeys(["/a/1", "/a/2", "/a/3"], shell)
    site.pages["/a/4"] = framed("Article 4", "<h1>Article 4</h1><p>This is now told elsewhere.</p>")
    site.pages["/a/5"] = framed("Article 5", f"<p>{prose('anew', 60)}</p>")
    assert moved(job) == {"/a/4", "/a/5"}
    site.pages |= {path: published[path] for path in ("/a/1", "/a/2", "/a/3")}
    assert moved(job) == set()


def test_a_site_that_answers_for_any_folder_is_listed_as_it_is(site, job):
    menu = "<nav><a href=about/>About</a> <a href=shop/>Shop</a> <a href=help/>Help</a></nav>"
    real = ["/", "/about/", "/shop/", "/help/"]
    site.pages = {path: f"<title>{path}</title>{menu}<main><p>{prose(path)}</p></main>" for path in real}
    site.fallback = f"<title>Oops</title>{menu}<main><h1>Page not found</h1></main>"
    summary = job.run()
    assert job.listed() == set(real)
    assert Counter(job.reasons().values()) == {"soft-404": 9}
    assert summary.top_rules["soft-404"].total == 9
    assert len(site.requests) < 25


def test_a_site_that_answers_any_url_with_its_home_page_keeps_that(site, job):
    site.pages = articles(3, lambda _: '<a href="/gone">Gone</a><a href="/index.html">Home</a>')
    site.fallback = site.pages["/"]
    job.run()
    assert job.reasons() == {"/gone": "soft-404", "/index.html": "duplicate-index"}


def test_the_page_that_made_up_urls_redirect_to_is_listed(site, job):
    site.pages = {"/": page("/help", "/gone", text="Home"), "/help": page(text="Try the index")}
    site.fallback = redirect("/help", 302)
    job.run()
    assert job.listed() == {"/", "/help"}


def test_a_folder_may_have_a_not_found_page_of_its_own(site, job):
    site.pages = articles(5, lambda number: f'<a href="/a/{number + 50}">Sold</a>')
    site.intercept = lambda handler: (
        handler.path.startswith("/a/") and handler.path not in site.pages and framed("Shop", "<p>Tuotetta ei löydy</p>")
    )
    for outcome in ("published", "unchanged"):
        job.run(outcome)
        assert job.reasons() == {f"/a/{number}": "soft-404" for number in range(50, 55)}


def test_made_up_urls_obey_robots_txt(site, job):
    site.pages = {"/": page(text="Home"), "/robots.txt": "User-agent: *\nAllow: /$\nDisallow: /\n"}
    job.run()
    assert not any("no-such-page" in request.path for request in site.requests)
