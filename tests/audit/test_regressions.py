"""Bad nights: what they notify, and that what they hide is neither fixed nor new."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.audit.cases.case import NAMED
from tests.audit.cases.structured_data import product
from tests.audit.markup import GONE, NOINDEX, PNG, TEXT, a, canonical, directives, html, robots
from tests.support.monitor import Webhook
from tests.support.server import Reply, redirect

PATHS = [f"/s/{number}" for number in range(12)]


def pages(head=""):
    """They have faults in their content, their links and their images."""
    faulty = {path: html(f'{path} {TEXT} <img src="/i{path}">' + a(f"/dead{path}") + a("/#no"), head) for path in PATHS}
    return faulty | {f"/i{path}": PNG for path in PATHS} | {"/": html("".join(map(a, PATHS)), head)}


BAD_NIGHTS = {
    "noindex": pages(NOINDEX),
    "noindex and nofollow": pages(directives("noindex, nofollow")),
    "a few noindex": {path: pages(NOINDEX)[path] for path in PATHS[:3]},
    "not found": dict.fromkeys(PATHS, GONE),
    "outage": dict.fromkeys(PATHS, Reply(status=500)),
    "redirected": dict.fromkeys(PATHS, redirect("/", 302)),
    "no links": {"/": html(a(PATHS[0]))},
}


def keys(findings):
    return {(finding["rule"], finding["url"]) for finding in findings}


@pytest.mark.parametrize("night", BAD_NIGHTS)
def test_what_two_bad_nights_hide_is_not_fixed_and_does_not_come_back_as_new(site, job, night):
    site.pages = pages()
    job.set(crawl__retries=0).run()
    old = keys(job.report()["findings"])
    site.pages |= BAD_NIGHTS[night]
    for _ in range(2):
        job.run(None)
        assert keys(job.report()["fixed"]) & old == set()
    site.pages = pages()
    job.run(None)
    assert keys(finding for finding in job.report()["findings"] if finding["state"] == "new") == set()


def fates(job, rule):
    report = job.audit()
    return {job.path(row["url"]): row["state"] for row in report["fixed"] + report["gone"] if row["rule"] == rule}


def test_a_long_title_that_goes_missing_is_fixed_only_when_a_short_one_comes(site, job):
    site.pages["/"] = html(title="x" * 99)
    job.audit()
    site.pages["/"] = html(title=None)
    assert fates(job, "title-long") == {"/": "vanished"}
    assert fates(job, "title-long") == {}
    site.pages["/"] = html()
    assert fates(job, "title-long") == {"/": "fixed"}


@pytest.mark.parametrize(
    ("rule", "text"), [("title-duplicate", ""), ("duplicate-content", TEXT), ("near-duplicate-content", f"{TEXT} more")]
)
@pytest.mark.parametrize(("twin", "fate"), [(GONE, "vanished"), (html(head=canonical("/p")), "fixed")])
def test_a_duplicate_is_not_fixed_by_the_death_of_its_twin(site, job, rule, text, twin, fate):
    site.pages = {"/": html(a("/p") + a("/q"), title="Home"), "/p": html(TEXT), "/q": html(text)}
    job.audit()
    site.pages["/q"] = twin
    assert fates(job, rule)["/p"] == fate


def test_a_vanished_finding_is_forgotten_with_the_crawl_that_last_saw_it(site, job):
    site.pages["/"] = html(title="x" * 99)
    job.set(site__keep_runs=2).audit()
    site.pages["/"] = html(title=None)
    for _ in range(4):
        job.audit()
    assert job.query("SELECT count(*) FROM findings WHERE rule = 'title-long' AND until_crawl IS NULL") == [(0,)]


def test_an_unindexable_page_is_told_once_and_stays_an_error_while_the_gate_holds(site, new_site, job):
    hook = Webhook(new_site())
    site.pages = pages()
    job.set(notify__urls=[hook.url]).run()
    site.pages |= pages(NOINDEX)
    job.run("held")
    assert f"became-unindexable: {site.url}: it is marked noindex" in hook.texts[-1]
    assert job.run("held").top_rules["became-unindexable"] == ("error", 13, 0)


def test_each_change_of_robots_txt_is_told_though_it_is_a_warning(site, new_site, job):
    hook = Webhook(new_site())
    site.pages["/"] = html()
    job.set(notify__urls=[hook.url]).run()
    for path in ("/a", "/b", "/b"):
        site.pages |= robots("User-agent: *", f"Disallow: {path}")
        job.run(None)
    assert hook.headlines() == ["1 change", "1 change"]
    assert 'added "Disallow: /b" for *; removed "Disallow: /a" for *' in hook.texts[-1]


def test_what_a_new_rule_finds_on_its_first_night_is_ongoing(site, job):
    site.pages["/"] = html()
    job.audit()
    with closing(sqlite3.connect(job.state / "nightmap.db")) as db, db:
        notes = json.loads(db.execute("SELECT notes FROM crawls").fetchone()[0])
        del notes["rules"]["lorem-ipsum"]
        db.execute("UPDATE crawls SET notes = ?", [json.dumps(notes)])
    site.pages["/"] = html("Lorem ipsum dolor", title=None)
    states = {finding["rule"]: finding["state"] for finding in job.audit()["findings"]}
    assert states["lorem-ipsum"] == "ongoing"
    assert states["title-missing"] == "new"


def test_other_forms_of_the_address_are_not_asked_for_under_no_external(site, job, every_name_is_loopback):
    site.pages[f"{NAMED}/"] = html()
    job.set(site__url=f"{NAMED}/", crawl__proxy=site.url, crawl__check_external=False).audit()
    assert site.asked("http://www.moths.example/") == []


def test_a_broken_link_is_not_fixed_by_blocking_its_target(site, job):
    site.pages["/"] = html(a("/gone"))
    job.audit()
    site.pages |= robots("User-agent: *", "Disallow: /gone")
    assert fates(job, "broken-link") == {"/gone": "vanished"}


def states(job, rule):
    return {job.path(row["url"]): row["state"] for row in job.audit()["findings"] if row["rule"] == rule}


def test_an_unindexable_page_stays_an_error_for_thirty_days(site, job):
    site.pages = {"/": html(a("/p")), "/p": html()}
    job.audit()
    site.pages["/p"] = html(head=NOINDEX)
    nights = [states(job, "became-unindexable") for _ in range(3)]
    assert nights == [{"/p": "new"}, {"/p": "ongoing"}, {"/p": "ongoing"}]
    with closing(sqlite3.connect(job.state / "nightmap.db")) as db, db:
        db.execute("UPDATE findings SET first_seen = first_seen - 31 * 86400")
    assert states(job, "became-unindexable") == {}


def test_lost_structured_data_stays_an_error_until_it_is_back(site, job):
    site.pages = product() | {"/": html(a("/p"))}
    job.audit()
    site.pages["/p"] = html()
    nights = [states(job, "structured-data-lost") for _ in range(3)]
    assert nights == [{"/p": "new"}, {"/p": "ongoing"}, {"/p": "ongoing"}]
    site.pages = product() | {"/": html(a("/p"))}
    assert fates(job, "structured-data-lost") == {"/p": "fixed"}


def test_lost_structured_data_ends_unfixed_after_thirty_days(site, job):
    site.pages = product() | {"/": html(a("/p"))}
    job.audit()
    site.pages["/p"] = html()
    job.audit()
    with closing(sqlite3.connect(job.state / "nightmap.db")) as db, db:
        db.execute("UPDATE findings SET first_seen = first_seen - 31 * 86400")
    assert fates(job, "structured-data-lost") == {"/p": "vanished"}


def test_a_crawlers_lost_pages_stay_an_error_until_that_line_goes(site, job):
    always = ("User-agent: bingbot", "Disallow: /q")
    site.pages = {"/": html(a("/p") + a("/q")), "/p": html(), "/q": html()} | robots(*always)
    job.audit()
    site.pages |= robots(*always, "Disallow: /p")
    nights = [states(job, "search-crawler-lost-pages")["/robots.txt#bingbot"] for _ in range(3)]
    assert nights == ["new", "ongoing", "ongoing"]
    site.pages |= robots(*always)
    assert fates(job, "search-crawler-lost-pages") == {"/robots.txt#bingbot": "fixed"}


def test_a_page_that_is_lost_to_a_redirect_gets_no_advice_to_relink(site, job):
    site.pages = {"/": html(a("/p")), "/p": html()}
    job.audit()
    site.pages["/p"] = redirect("/", 302)
    assert [row["rule"] for row in job.audit()["findings"] if job.path(row["url"]) == "/p"] == ["became-unindexable"]
