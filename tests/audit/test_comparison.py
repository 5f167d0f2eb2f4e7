"""Each morning shows only what changed."""

import time

import pytest

from crawler.report.data import day
from tests.audit.markup import NOINDEX, a, canonical, html
from tests.support.job import Job
from tests.support.server import Reply


def states(job, report, rule):
    rows = report["findings"] + report["fixed"] + report["gone"]
    return {job.path(row["url"]): row["state"] for row in rows if row["rule"] == rule}


def test_new_ongoing_fixed_vanished_and_not_reached(site, job, clock):
    paths = ["/stays", "/mended", "/deleted", "/down"]
    site.pages = {path: html(title=None) for path in paths} | {
        "/": html("".join(map(a, [*paths, "/unlinked", "/made"])))
    }
    job.audit()
    first_day = day(time.time())
    clock(days=1)
    site.pages |= {
        "/mended": html(),
        "/deleted": Reply(status=404),
        "/down": Reply(status=500),
        "/made": html(title=None),
    }
    site.pages["/"] = html("".join(map(a, [*paths, "/made"])))
    report = job.audit()
    expected = {"/stays": "ongoing", "/made": "new", "/mended": "fixed", "/deleted": "vanished", "/down": "not-reached"}
    assert states(job, report, "title-missing") == expected
    assert states(job, report, "broken-link") == {"/deleted": "new", "/unlinked": "fixed", "/made": "fixed"}
    assert all(row["state"] == "fixed" for row in report["fixed"])
    clock(days=1)
    site.pages["/down"] = html(title=None)
    report = job.audit()
    assert states(job, report, "title-missing") == dict.fromkeys(["/stays", "/made", "/down"], "ongoing")
    assert {row["first_seen"] for row in report["findings"] if row["url"].endswith("/stays")} == {first_day}
    assert states(job, job.report(run=2), "title-missing") == expected


def test_changes_to_pages(site, job):
    site.pages = {path: html() for path in ("/status", "/title", "/canonical", "/index", "/old")}
    site.pages["/"] = html("".join(map(a, site.pages)))
    job.audit()
    site.pages |= {
        "/status": Reply(status=410),
        "/title": html(title="New"),
        "/index": html(head=NOINDEX),
        "/new": html(),
    }
    site.pages |= {"/canonical": html(head=canonical("/")), "/": site.pages["/"].replace("/old", "/new")}
    assert {(job.path(row["url"]), row["change"], row["after"]) for row in job.audit()["changes"]} == {
        ("/status", "status", 410),
        ("/title", "title", "New"),
        ("/index", "indexability", "noindex"),
        ("/canonical", "canonical", site.url),
        ("/canonical", "indexability", "canonicalised"),
        ("/new", "added", 200),
        ("/old", "removed", None),
    }


def test_a_change_of_canonical_tells_none_from_itself(site, job):
    site.pages = {"/": html(a("/gains") + a("/loses")), "/gains": html(), "/loses": html(head=canonical("/loses"))}
    job.audit()
    site.pages |= {"/gains": html(head=canonical("/gains")), "/loses": html()}
    changes = [(job.path(row["url"]), row["change"], row["before"], row["after"]) for row in job.audit()["changes"]]
    assert changes == [("/gains", "canonical", "none", "itself"), ("/loses", "canonical", "itself", "none")]


def test_a_new_threshold_makes_nothing_new_and_nothing_fixed(site, job):
    site.pages["/"] = html(title="x" * 40)
    job.audit()
    assert states(job, job.set(**{"audit.rules.title-long.limit": 30}).audit(), "title-long") == {"/": "ongoing"}
    assert states(job, job.set(**{"audit.rules.title-long.limit": 50}).audit(), "title-long") == {}


def test_fail_on(site, job):
    site.pages["/"] = html()
    job.command("audit", "--fail-on", "error")
    job.command("audit", "--fail-on", "warning", code=4)
    job.command("report", "-o", "good.json")
    site.pages["/"] = html(a("/gone"))
    assert "broken-link" in job.command("audit", "--fail-on", "error", "--new-only", "-q", code=4).stdout
    job.command("audit", "--fail-on", "warning", "--new-only")
    job.command("audit", "--fail-on", "error", "--new-only", "--baseline", "good.json", code=4)
    assert "not a nightmap report" in job.command("audit", "--baseline", "nightmap.toml", code=2).stderr
    assert not job.out.exists()
    assert "No run has finished" in job.command("publish", code=2).stderr


def test_a_baseline_serves_a_fresh_store_at_another_address(site, new_site, job, tmp_path):
    preview = new_site()
    site.pages = preview.pages = {"/": html(a("/gone") + a("/#no")), "/robots.txt": "Nonsense"}
    job.command("audit")
    job.command("report", "--format", "json", "-o", tmp_path / "saved.json")
    options = ["--fail-on", "notice", "--new-only", "--baseline", tmp_path / "saved.json"]
    result = Job(tmp_path / "preview", preview.url).json("audit", *options)
    assert result["findings"]["error"] == 1
    assert result["fixed"] == 0


def test_an_incomplete_audit_fails_and_is_never_compared_against(site, job):
    site.add_section("/s/", 9)
    job.audit()
    assert job.json("audit", "--set", "crawl.max_pages=3", "--fail-on", "error", code=4)["complete"] is False
    assert job.report()["fixed"] == []
    assert {finding["state"] for finding in job.audit()["findings"]} == {"ongoing"}


@pytest.mark.parametrize("pages", [{}, {"/robots.txt": "User-agent: *\nDisallow: /"}])
def test_an_audit_that_saw_no_page_fails(site, job, pages):
    site.pages = pages
    assert "saw no page" in job.command("audit", code=1).stderr


def test_publish_never_takes_an_audit(site, job):
    site.add_section("/s/", 3)
    job.run("dry-run", dry_run=True)
    site.add_section("/t/", 3)
    job.audit()
    assert job.json("publish")["urls"] == 5
    assert "nightmap audit" in job.command("publish", "--run", "2", code=2).stderr


def test_explain_a_rule(job):
    assert "60 characters" in job.command("explain", "title-long").stdout
    assert "title-long" in job.command("explain", "title-lnog", code=2).stderr


@pytest.mark.parametrize("night", ["partners fail", "partners are excluded", "maintenance page"])
def test_what_could_not_be_seen_is_not_fixed_and_does_not_come_back_as_new(site, job, night):
    site.add_section("/s/", 10)
    site.pages |= {"/twin": html(), "/en": html(head='<link rel="alternate" hreflang="de" href="/partner">')}
    site.pages["/partner"] = html('<img src="/s/1">' + a("/twin#no") + a("/dead"))
    site.pages["/"] += a("/twin") + a("/en") + a("/partner")
    good = dict(site.pages)
    job.audit()
    if night == "partners fail":
        site.pages["/partner"] = Reply(status=503)
    elif night == "partners are excluded":
        job.set(crawl__exclude=["/partner"])
    else:
        site.pages["/"] = html("Back soon")
    watched = {"image-alt-missing", "broken-fragment", "broken-link", "hreflang-no-return"}
    assert not watched & {finding["rule"] for finding in job.audit()["fixed"]}
    site.pages = good
    assert {f["state"] for f in job.set(crawl__exclude=[]).audit()["findings"] if f["rule"] in watched} == {"ongoing"}


def test_a_report_says_that_a_later_run_failed(site, job):
    site.pages["/"] = html()
    job.audit()
    site.pages["/"] = Reply(status=500)
    job.command("audit", code=1)
    assert "Run 2 has failed since" in job.command("report", "--json", "--fail-on", "error", code=4).stderr


def test_explain_gives_an_earlier_run_the_evidence_of_that_run(site, job):
    for length in (70, 90):
        site.pages["/"] = html(title="x" * length)
        job.run(None)

    def evidence(*options):
        findings = job.json("explain", "/", *options)["findings"]
        return next(finding["detail"] for finding in findings if finding["rule"] == "title-long")

    assert "70" in evidence("--run", "1")
    assert "90" in evidence()


def test_explain_tells_an_earlier_run_nothing_of_later_ones(site, job):
    site.add_section("/s/", 10)
    told = {}
    for run, answer in enumerate([html(title="x" * 70), Reply("Sorry", 500), html(head=NOINDEX)], start=1):
        site.pages["/s/1"] = answer
        job.run(None)
        told[run] = job.json("explain", "/s/1")
    for run in (1, 2):
        later = job.json("explain", "/s/1", "--run", run)
        assert later["changed_at"] in (None, told[run]["changed_at"])
        assert {one["rule"] for one in later["findings"]} == {one["rule"] for one in told[run]["findings"]}
