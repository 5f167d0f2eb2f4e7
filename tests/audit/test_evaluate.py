"""The audit of one crawl, across its rules."""

from dataclasses import replace
from pathlib import Path

import pytest

from crawler.audit.rules import RULES
from crawler.errors import UsageError
from crawler.http import folder_server
from tests.audit.markup import GONE, NOINDEX, TEXT, a, canonical, html
from tests.support.job import Job
from tests.support.server import page

ROOT = Path(__file__).parents[2]


def test_a_well_made_site_has_no_error_and_no_warning(tmp_path):
    with folder_server.serving(ROOT / "fixtures/well-made") as url:
        report = Job(tmp_path, url).set(site__public_url="https://www.example.com/").audit()
    assert len(report["pages"]) == 3
    assert {finding["rule"] for finding in report["findings"]} == {"thin-content"}


def test_a_fault_in_a_menu_is_one_finding_with_its_full_count(site, job):
    menu = "<nav>" + "".join(a(f"/{n}") for n in range(40)) + a("/gone", "Old shop") + '<img src="/logo"></nav>'
    site.pages = {f"/{n}": html(menu + a("/gone", "Again") if n % 2 else menu) for n in range(40)}
    site.pages["/"] = html(menu)
    findings = job.audit()["findings"]
    for rule, path in (("broken-link", "gone"), ("image-alt-missing", "logo")):
        [found] = [finding for finding in findings if finding["rule"] == rule]
        assert (found["url"], found["linked_from_count"], len(found["linked_from"])) == (site.url + path, 41, 10)
    assert {"url": site.url, "anchor": "Old shop"} in findings[0]["linked_from"] + findings[1]["linked_from"]


def test_a_page_that_the_owner_set_aside_gets_a_notice_and_no_more(site, job):
    site.pages = {"/": html(a("/N") + a("/C")), "/N": "<img src=/>" + NOINDEX, "/C": canonical(site.url)}
    found = {(job.path(f["url"]), f["rule"]) for f in job.audit()["findings"] if f["url"] != site.url}
    assert found == {("/N", "noindex"), ("/C", "canonicalised")}


def test_link_rank_and_inlinks(site, job):
    site.pages = {
        "/": page("/hub", "/a", "/b"),
        "/a": page("/hub", "/a"),
        "/b": page("/hub", "/leaf"),
        "/hub": page("/"),
    }
    site.pages["/leaf"] = page()
    pages = {job.path(row["url"]): row for row in job.audit()["pages"]}
    assert [pages[path]["inlinks"] for path in ("/", "/hub", "/a", "/leaf")] == [1, 3, 1, 1]
    assert 100 == pages["/"]["rank"] >= pages["/hub"]["rank"] > pages["/a"]["rank"] > pages["/leaf"]["rank"] == 0


def test_new_settings_need_no_crawl(site, job):
    site.pages = {"/": html(a("/old/1") + TEXT, title="x" * 40), "/old/1": html(title="y" * 40)}
    job.audit()
    site.requests.clear()
    job.set(
        audit__rules={
            "title-long": {"limit": 30, "severity": "Error", "ignore": ["/old/"]},
            "lang-missing": {"severity": "off"},
        }
    )
    findings = job.report()["findings"]
    assert [(f["rule"], f["url"]) for f in findings if f["severity"] == "error"] == [("title-long", site.url)]
    assert not site.requests
    assert "lang-missing" not in {finding["rule"] for finding in findings}


@pytest.mark.parametrize(
    ("rules", "message"), [({"title-lnog": {}}, "title-long"), ({"noindex": {"limit": 1}}, "no limit")]
)
def test_settings_that_fit_no_rule_are_refused_before_the_crawl(site, job, rules, message):
    with pytest.raises(UsageError, match=message):
        job.set(audit__rules=rules).run()
    assert not site.requests


@pytest.mark.parametrize("rule", ["title-long", "title-duplicate", "image-alt-missing"])
def test_a_rule_that_crashes_is_loud_and_does_not_stop_the_publish(site, job, monkeypatch, rule):
    site.pages["/"] = html('<img src="/">')
    monkeypatch.setitem(RULES, rule, replace(RULES[rule], check=lambda *_: 1 / 0))
    summary = job.run(None)
    assert summary.outcome == "published"
    assert summary.findings["warning"]
    assert summary.fails("error")
    assert rule in summary.problems[0]
    assert "ZeroDivisionError" in (job.state / "report.html").read_text()


def test_a_start_url_needs_no_link_to_be_a_broken_one(site, job):
    site.pages = {"/": html(), "/named": GONE}
    findings = job.set(site__start_urls=[site.url + "named"]).audit()["findings"]
    assert [f["url"] for f in findings if f["rule"] == "broken-link"] == [site.url + "named"]
