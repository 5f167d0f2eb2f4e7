"""Findings are grouped by what would mend them, and can be accepted."""

import csv
from datetime import date, timedelta

import pytest

from crawler.audit.templates import shape_of
from tests.audit.markup import a, described, html, robots

MENU = "<nav>" + "".join(a(f"/shop/{number}", f"Item {number}") for number in range(8)) + a("/old", "Offers") + "</nav>"


@pytest.fixture
def shop(site):
    """The shop's template lacks a description, the menu has a dead link, and two posts have faults of their own."""
    posts = [f"/blog/{number}" for number in range(8)]
    site.pages = {f"/shop/{number}": html(MENU, title=f"Item {number}") for number in range(8)}
    site.pages |= {path: html(MENU, described(path), title=path) for path in posts}
    site.pages["/"] = html(MENU + "".join(map(a, posts)), described("Home"))
    site.pages["/blog/1"] = html(MENU + a("/typo"), title="One")


def sentences(report, rule):
    return [cause["sentence"] for cause in report["causes"] if cause["rule"] == rule]


def test_a_cause_names_the_template_the_menu_link_or_the_server(shop, site, job):
    site.pages["/"] += "padding " * 500
    report = job.audit()
    assert sentences(report, "description-missing") == [
        "No description: 8 pages, through the template of the pages like /shop/*.",
        "No description: 1 page.",
    ]
    assert sentences(report, "broken-link") == [
        'Broken internal link: 17 pages, through the menu link "Offers" to /old.',
        "Broken internal link: 1 URL, on 1 page.",
    ]
    assert sentences(report, "not-compressed") == ["Sent without compression: 1 page, through a setting of the server."]


def test_every_finding_has_a_cause_that_keeps_its_id(shop, site, job):
    first = job.audit()
    for cause in first["causes"]:
        assert sum(finding["cause"] == cause["id"] for finding in first["findings"]) == cause["findings"]
    site.pages["/shop/0"] = html(MENU, described("Mended"), title="Item 0")
    ids = {
        finding["url"]: finding["cause"] for finding in first["findings"] if finding["rule"] == "description-missing"
    }
    job.command("audit")
    job.command("report", "-o", "findings.csv")
    with (job.folder / "findings.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["rule"] == "description-missing"]
    assert [row["cause"] for row in rows] == [ids[row["url"]] for row in rows]
    assert len(rows) == 8


def test_the_summary_leads_with_the_heaviest_error(shop, job):
    line = next(line for line in job.command("audit").stdout.splitlines() if "Causes" in line)
    assert 'the menu link "Offers"' in line


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/", "/*"),
        ("/about/", "/*"),
        ("/shop/hat/", "/shop/*"),
        ("/de/shop/hats/red", "/de/shop/*"),
        ("/2024/05/moths.html", "/N/N/*"),
        ("/?cat=7&x=1", "/?cat=*"),
    ],
)
def test_the_shape_of_a_url(path, shape):
    assert shape_of(f"http://127.0.0.1{path}") == shape


def test_who_may_crawl_what(shop, site, job):
    site.pages |= robots("User-agent: GPTBot", "Disallow: /", "User-agent: Googlebot", "Disallow: /blog/")
    access = {row["crawler"]: (row["may_crawl"], row["blocked"], row["rule"]) for row in job.audit()["access"]}
    assert access["GPTBot"] == ("none", 17, "Disallow: /")
    assert access["Googlebot"] == ("part", 8, "Disallow: /blog/")
    assert access["Applebot"] == access["Googlebot"]
    assert access["bingbot"] == ("all", 0, "")


def test_an_accepted_finding_is_counted_and_fails_nothing_until_its_day(shop, job):
    block = {"rule": "broken-link", "match": "/old", "reason": "It comes back in May"}
    job.set(audit__accept=[block, {"match": "/typo", "reason": "A joke"}])
    summary = job.json("audit", "--fail-on", "error")
    assert summary["findings"]["error"] == 2
    assert summary["accepted_findings"]["error"] == 2
    assert summary["new_errors"] == []
    assert {row["state"] for row in job.report()["findings"] if row["rule"] == "broken-link"} == {"accepted"}
    job.set(audit__accept=[block | {"match": "/", "until": date.today() - timedelta(2)}])
    job.command("report", "--json", "--fail-on", "error", code=4)


def test_one_blocked_search_crawler_can_be_accepted_alone(site, job):
    site.pages = {"/": html()} | robots("User-agent: PerplexityBot", "User-agent: bingbot", "Disallow: /")
    job.set(audit__accept=[{"match": "/robots.txt#PerplexityBot", "reason": "Our policy"}])
    blocked = [finding for finding in job.audit()["findings"] if finding["rule"] == "search-crawler-blocked"]
    assert {job.path(finding["url"]): finding["state"] for finding in blocked} == {
        "/robots.txt#PerplexityBot": "accepted",
        "/robots.txt#bingbot": "new",
    }


def test_accepting_a_rule_that_does_not_exist_is_refused(job):
    job.set(audit__accept=[{"rule": "broken-lnik", "match": "/", "reason": "None"}])
    assert "Did you mean broken-link?" in job.command("audit", code=2).stderr
