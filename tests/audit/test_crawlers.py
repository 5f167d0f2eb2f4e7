"""The rules on access logs, from night to night. cases/crawlers.py has what each finds."""

import pytest

from crawler.audit.rules import crawlers
from crawler.jobs.explain import explain
from tests.support.crawler_hits import Asked, daily, import_hits
from tests.support.server import page

ERRORS, UNASKED, WASTE = RULES = ("error-served-to-crawler", "not-crawled-by-googlebot", "crawl-budget-wasted")
FAULTS = [*daily("/"), Asked("/s/0", 503), Asked("/s/"), Asked("/s/?sort=up", times=30)]


@pytest.fixture(autouse=True)
def two_pages(site):
    site.add_section("/s/", 2)


def of_logs(job, findings):
    return {(f["rule"], job.path(f["url"])): f["state"] for f in findings if f["rule"] in RULES}


def test_a_first_import_makes_no_finding_new(job):
    job.run()
    import_hits(job, FAULTS)
    job.run("unchanged")
    expected = [(ERRORS, "/s/0"), (UNASKED, "/s/1"), (WASTE, "/*?sort=*")]
    assert of_logs(job, job.report()["findings"]) == dict.fromkeys(expected, "ongoing")


@pytest.mark.parametrize("is_audited_since", [False, True])
def test_explain_gives_the_finding_of_a_url_that_only_a_log_names(job, is_audited_since):
    job.audit()
    import_hits(job, [Asked("/gone", 404), Asked("/lost", 404)])
    if is_audited_since:
        job.audit()
    assert [finding["rule"] for finding in explain(job.settings, "/gone").findings] == [ERRORS]


def test_a_finding_is_fixed_when_the_crawler_is_served(job, clock):
    import_hits(job, FAULTS)
    job.audit()
    clock(days=1)
    import_hits(job, [Asked("/s/0"), Asked("/s/1"), Asked("/", times=900)])
    assert {rule for rule, _ in of_logs(job, job.audit()["fixed"])} == set(RULES)


@pytest.mark.parametrize("days", [10, 29, 40])
def test_no_finding_is_fixed_by_the_log_growing_old(job, clock, days):
    import_hits(job, FAULTS)
    job.audit()
    clock(days=days)
    report = job.audit()
    assert (ERRORS, "/s/0") not in of_logs(job, report["findings"])
    assert of_logs(job, report["fixed"]) == {}


@pytest.mark.parametrize("command", ["run", "audit"])
def test_a_page_that_is_newer_than_the_log_is_not_neglected(site, job, clock, command):
    night = getattr(job, command)
    night()
    clock(days=3)
    site.pages |= {"/s/0": page("/new"), "/new": page(title="New")}
    import_hits(job, FAULTS)
    night()
    assert [path for rule, path in of_logs(job, job.report()["findings"]) if rule == UNASKED] == ["/s/1"]


def test_an_outage_is_a_few_findings_that_give_the_total(job, monkeypatch):
    monkeypatch.setattr(crawlers, "_MOST_OF_A_KIND", 2)
    import_hits(job, [Asked(path, 503) for path in ("/", "/s/", "/s/0", "/s/1")])
    details = [finding["detail"] for finding in job.audit()["findings"] if finding["rule"] == ERRORS]
    assert [detail.partition("(")[2] for detail in details] == ["one of 4 URLs with HTTP 503)"] * 2
