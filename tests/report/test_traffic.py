"""Imported figures in the report, the exports, the SQL view, explain, compare and redirects."""

import io

import pytest

from crawler.core.crawlers import Verification
from crawler.jobs.compare.job import compare
from crawler.jobs.compare.sides import SideRequest
from crawler.jobs.explain import explain
from crawler.jobs.redirects.check import check_redirects
from crawler.jobs.report import stored_report
from crawler.reader.url_pairs import read_url_pairs
from crawler.report.formats import as_markdown
from crawler.store import hits
from crawler.store.db import opened
from crawler.store.hits import HitKey
from tests.support.embedded import Embedded
from tests.support.job import Job
from tests.support.search_console import import_clicks
from tests.support.server import page, redirect

COLUMNS = ("clicks", "impressions", "position", "googlebot_hits", "googlebot_last")
NOINDEX = page(head='<meta name="robots" content="noindex">')


@pytest.fixture
def crawled(site, job):
    site.pages = {
        "/": page("/a", "/b", "/c/", "/old", "/copy", "/soon", "/hidden"),
        "/a": page("/gone-a", text="a"),
        "/b": page("/gone-b", text="b", title=""),
        "/c/": page(text="c"),
        "/old": redirect("/a"),
        "/soon": redirect("/a", 302),
        "/copy": page(head='<link rel="canonical" href="/a">'),
        "/hidden": NOINDEX,
    }
    job.run()
    return site


def test_every_output_gives_a_page_the_same_figures(crawled, job):
    import_clicks(job, {"/a": (10, 100, 2), "/old": (20, 200, 5), "/copy": (1, 100, 8), "/soon": 7, "/c": 4})
    with opened(job.state) as db:
        hits.add_days(db, ["2026-01-01"])
        requests = {("2026-01-01", Verification.VERIFIED): 3, ("2026-01-02", Verification.NOT_IN_LIST): 9}
        hits.add(db, {HitKey(day, "/a", "googlebot", 200, state): n for (day, state), n in requests.items()})
    expected = {
        "/a": (31, 400, 5, 3, "2026-01-01"),
        "/b": (None, None, None, 0, None),
        "/c/": (4, 40, 5.62, 0, None),
        "/old": (20, 200, 5, 0, None),
    }
    in_view = {job.path(url): tuple(row) for url, *row in job.query(f"SELECT url, {', '.join(COLUMNS)} FROM pages")}
    in_json = {job.path(row["url"]): tuple(map(row.get, COLUMNS)) for row in job.report()["pages"]}
    with stored_report(job.settings) as report:
        names, rows = report.rows("pages")
        in_table = {job.path(row[0]): tuple(row[names.index(name)] for name in COLUMNS) for row in rows}
    explained = {path: tuple(getattr(explain(job.settings, path), name) for name in COLUMNS) for path in expected}
    for figures in (in_view, in_json, in_table, explained):
        assert {path: figures[path] for path in expected} == expected


@pytest.mark.parametrize("table", ["pages", "causes"])
def test_without_imports_no_table_has_their_columns(crawled, job, table):
    with stored_report(job.settings) as report:
        assert not set(report.rows(table)[0]) & set(COLUMNS)


@pytest.mark.parametrize("best", ["a", "b"])
def test_broken_links_are_ranked_by_the_clicks_of_their_pages(crawled, job, best):
    import_clicks(job, {"/a": 5, "/b": 5} | {f"/{best}": 500})
    broken = [row["url"] for row in job.report()["findings"] if "/gone-" in row["url"]]
    assert broken[0].endswith(f"/gone-{best}")


def test_causes_of_one_severity_are_ranked_by_clicks(crawled, job):
    import_clicks(job, {"/a": 5, "/b": 500, "/c/": 50})
    clicks = [cause["clicks"] for cause in job.report()["causes"] if cause["severity"] == "warning"]
    assert len(set(clicks)) > 1
    assert clicks == sorted(clicks, reverse=True)


def test_an_import_makes_nothing_new_and_nothing_fixed_but_a_later_fault_is_new(crawled, job):
    import_clicks(job, {"/hidden": 50, "/c/": 50})
    assert "traffic-page-not-indexable" in {row["rule"] for row in explain(job.settings, "/hidden").findings}
    assert {row["state"] for row in job.audit()["findings"]} == {"ongoing"}

    import_clicks(job, {"/c/": 60}, days_ago=1)
    crawled.pages["/c/"] = NOINDEX
    report = job.audit()
    of_rule = [row for row in report["findings"] + report["fixed"] if row["rule"] == "traffic-page-not-indexable"]
    assert [(job.path(row["url"]), row["state"]) for row in of_rule] == [("/c/", "new")]


def test_figures_that_grow_too_old_mend_no_finding(crawled, job, clock):
    import_clicks(job, {"/hidden": 50}, days_ago=89)
    job.audit()
    clock(days=3)
    report = job.audit()
    assert "traffic-page-not-indexable" not in {row["rule"] for row in report["findings"] + report["fixed"]}


def test_compare_puts_the_lost_page_with_the_most_clicks_first(crawled, job, new_site, tmp_path):
    import_clicks(job, {"/b": 5, "/c/": 500})
    relaunch = new_site()
    relaunch.pages = {"/": page("/new"), "/new": page(text="new")}
    new = Job(tmp_path / "new", relaunch.url)
    lost = compare(SideRequest("OLD", job.settings), SideRequest("NEW", new.settings)).lost
    assert [(job.path(row.url), row.clicks) for row in lost] == [("/c/", 500), ("/b", 5), ("/a", None)]


def test_compare_ranks_a_link_to_a_lost_page_by_that_pages_clicks(crawled, job, new_site, tmp_path):
    import_clicks(job, {"/b": 5, "/c/": 500})
    relaunch = new_site()
    relaunch.pages = {"/": page("/a", "/b", "/c/")}
    new = Job(tmp_path / "new", relaunch.url)
    groups = compare(SideRequest("OLD", job.settings), SideRequest("NEW", new.settings)).findings
    [broken] = [found for rule, found in groups if rule.id == "broken-link"]
    assert [new.path(finding.url) for finding in broken] == ["/c/", "/b", "/a"]


def test_markdown_shows_the_clicks_by_which_causes_are_ranked(crawled, job):
    import_clicks(job, {"/b": 1_500})
    with stored_report(job.settings) as report:
        as_markdown.write(report, file := io.BytesIO())
    assert b"| Weight | Search clicks |\n" in file.getvalue()
    assert b"% | 1,500 |\n" in file.getvalue()


def test_the_html_report_has_the_figures(crawled, job):
    import_clicks(job, {"/b": 5})
    job.audit()
    assert {job.path(row["url"]): row["clicks"] for row in Embedded(job).table("urls") if row["clicks"]} == {"/b": 5}


def test_redirects_check_puts_the_url_with_the_most_clicks_first(crawled, job):
    import_clicks(job, {"/old": 5, "/soon": 500})
    (file := job.folder / "old.txt").write_text("/b\n/old\n/soon\n")
    rows = check_redirects(read_url_pairs(file, job.settings, print), job.settings, print, state_dirs=[job.state])
    assert [row.clicks for row in rows] == [500, 5, None]
