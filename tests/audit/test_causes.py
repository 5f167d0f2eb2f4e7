"""Findings are grouped by what would mend them, and can be accepted."""

import csv
from datetime import date, timedelta

import pytest

from crawler.audit.templates import shape_of
from tests.audit.markup import NOINDEX, a, described, html, robots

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


def test_a_repeated_link_is_named_by_its_commonest_anchor(site, job):
    site.pages = {f"/{number}": html(a("/gone", "Size chart" if number > 5 else "sizes")) for number in range(14)}
    site.pages["/"] = html("".join(map(a, site.pages)))
    assert 'link "Size chart" to /gone' in sentences(job.audit(), "broken-link")[0]


def test_a_deleted_folder_a_typo_and_accepted_links_are_causes_apart(site, job):
    site.pages["/"] = html("".join(a(f"/guides/{number}") + a(f"/old/{number}") for number in range(5)) + a("/typo"))
    report = job.set(audit__accept=[{"match": "/old/", "reason": "It goes in spring"}]).audit()
    causes = {cause["id"]: cause["sentence"] for cause in report["causes"]}
    of_path = {job.path(row["url"]): causes[row["cause"]] for row in report["findings"] if row["rule"] == "broken-link"}
    assert of_path["/guides/0"] == "Broken internal link: 5 URLs like /guides/*, on 1 page."
    assert of_path["/typo"] == "Broken internal link: 1 URL, on 1 page."
    assert of_path["/old/0"] == "Broken internal link: 5 URLs, on 1 page."


def test_sibling_folders_with_one_fault_are_one_template(site, job):
    site.pages = {f"/shop/{kind}/{number}": html() for kind in ("boots", "tents") for number in range(5)}
    site.pages |= {f"/blog/{number}": html(head=described("Post")) for number in range(3)}
    site.pages["/"] = html("".join(map(a, site.pages)), described("Home"))
    expected = "No description: 10 pages, through the template of the pages like /shop/*/*."
    assert sentences(job.audit(), "description-missing") == [expected]


def test_a_servers_message_is_quoted_in_its_cause_and_its_alert(site, job):
    site.pages["/"] = html('<b>Warning</b>: Undefined array key "price" in <b>/www/shop.php</b> on line <b>88</b>')
    summary = job.json("audit")
    assert "Undefined array key" in summary["top_causes"][0]["sentence"]
    assert "Undefined array key" in summary["new_errors"][0]


def test_a_new_regression_leads_the_errors(shop, site, job):
    job.audit()
    site.pages["/blog/2"] = html(MENU, NOINDEX)
    assert job.audit()["causes"][0]["rule"] == "became-unindexable"
