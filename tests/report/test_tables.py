"""The HTML report's tables: whole on a small site, cut on a large one, and what a hold would take out."""

import csv
import shlex

import pytest

from crawler.core.records import KIND_NAMES
from crawler.report import tables, words
from tests.audit.markup import a, html
from tests.support.embedded import Embedded
from tests.support.server import Reply


@pytest.fixture
def shop(site):
    """Thirty pages link to one that is gone. Twelve of them name a place on the home page that it lacks."""
    site.pages = {f"/item-{number}": html(a("/gone") + a("/#nowhere" if number < 12 else "/")) for number in range(30)}
    site.pages["/"] = html("".join(map(a, site.pages)))
    return site


@pytest.fixture
def large(monkeypatch):
    for limit, value in {"WHOLE_UP_TO_PAGES": 10, "MAX_PAGES": 15, "MAX_ROWS": 5}.items():
        monkeypatch.setattr(tables, limit, value)


def linking_pages(job, rule):
    report = Embedded(job)
    urls = report.urls()
    groups = [group for group in report.table("faulty_links") if rule in [link[1] for link in group["links"]]]
    return {job.path(urls[page_id]) for group in groups for page_id in group["page_ids"]}


def rules_of_findings(report):
    rules = {cause["id"]: cause["rule"] for cause in report.facts["causes"]}
    return [rules[row["cause"]] for row in report.table("findings")]


def test_a_small_sites_findings_are_those_of_the_export(shop, job):
    exported = job.audit()["findings"]
    report = Embedded(job)
    urls = report.urls()
    embedded = [
        (urls.get(row["id"], "") + row["part"], row["cause"], row["detail"]) for row in report.table("findings")
    ]
    assert sorted(embedded) == sorted((row["url"], row["cause"], row["detail"]) for row in exported)
    assert report.facts["cuts"] == []


def test_a_fault_in_a_link_names_only_the_pages_whose_link_has_it(shop, job):
    job.audit()
    assert linking_pages(job, "broken-fragment") == {f"/item-{number}" for number in range(12)}


def test_a_large_site_keeps_every_fault_and_every_page_that_links_to_one(shop, job, large):
    exported = job.audit()["findings"]
    report = Embedded(job)
    rules = rules_of_findings(report)
    for rule, severity in {(row["rule"], row["severity"]) for row in exported}:
        total = sum(row["rule"] == rule for row in exported)
        assert rules.count(rule) == (min(total, 5) if severity == "notice" else total)
    assert len(report.table("urls")) == 15
    assert {row["id"] for row in report.table("findings")} - {0} <= report.urls().keys()
    assert linking_pages(job, "broken-link") == {f"/item-{number}" for number in range(30)}


def test_a_cut_list_gives_a_command_that_writes_all_of_it(shop, job, large):
    job.audit()
    cut = next(cut for cut in Embedded(job).facts["cuts"] if "of 32 pages" in cut["text"])
    job.command(*shlex.split(cut["command"])[1:])
    with (job.folder / "pages.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 32


def test_a_hold_lists_what_would_leave_and_says_what_is_live(site, job):
    site.pages["/"] = html()
    paths = site.add_section("/shop/", 40)
    job.set(source=[{"name": "offers", "urls": [site.url + "offer"]}])
    site.pages["/offer"] = html()
    job.run()
    site.pages["/shop/"] = Reply(status=404)
    summary = job.run("held")
    report = Embedded(job)
    leaving = {job.path(row["url"]): row["why"] for row in report.table("leaving")}
    assert leaving == dict.fromkeys(paths, "not-found") | {"/shop/": "client-error"}
    assert f"{len(leaving)} URLs would leave" in report.verdict()
    assert "is still live, with 43 URLs" in report.verdict()
    assert summary.approve in report.verdict()


def test_the_approve_command_works_as_printed(site, job):
    site.pages["/"] = html()
    site.add_section("/shop/", 40)
    job.command("run")
    site.pages["/"] = html()
    job.command("run", code=3)
    command = Embedded(job).page.findtext(".//*[@id='verdict']//code")
    assert " -c " in command
    job.command(*shlex.split(command)[1:])
    assert job.listed() == {"/"}
    assert Embedded(job).table("leaving") == []


def test_every_kind_of_link_has_words():
    assert KIND_NAMES.keys() <= words.LINK_KINDS.keys()
