"""The HTML report of a night that carried pages over, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.field.test_report_in_browser import browser, visit  # noqa: F401
from tests.support.articles import articles
from tests.support.job import Job
from tests.support.server import Site


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """The job, and the paths that its last run did not request."""
    site = Site()
    job = Job(tmp_path_factory.mktemp("budget"), site.url).set(crawl__budget=20)
    try:
        site.pages = articles(60)
        job.run(fresh=True)
        site.requests.clear()
        job.run("unchanged")
    finally:
        site.close()
    return job, site.pages.keys() - {request.path for request in site.requests}


@pytest.fixture(scope="module")
def reports(night):
    job, _ = night
    return {"published": (job.state / "report.html").as_uri()}


def test_only_a_carried_page_is_said_to_be_one(visit, night):  # noqa: F811
    _, carried = night
    view = visit(f"#page?url={min(carried)}").locator("#view")
    expect(view).to_contain_text("This run carried it over, so that is what it answered on 20")
    expect(view).to_contain_text("This run did not request it, so cannot tell.")
    expect(visit("#page?url=/").locator("#view")).to_contain_text("Nothing since")
