"""The report's view of the access logs, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.crawler_hits import IMPOSTOR, Asked, daily, import_hits
from tests.support.programs import program


@pytest.fixture
def page():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        yield browser.new_page()


def test_the_view_comes_with_the_first_log(site, job, page):
    site.add_section("/shop/", 2)
    address = (job.state / "report.html").as_uri()
    job.run()
    page.goto(address)
    expect(page.locator("#tab-crawlers")).to_be_visible()
    expect(page.locator("#tab-visits")).to_have_count(0)

    hits = [*daily("/shop/0", days=3), Asked("/sitemap.xml", days_ago=5), Asked("/shop/", times=50, address=IMPOSTOR)]
    import_hits(job, [*hits, Asked("/<b>x/y", 404, times=2, agent="GPTBot")])
    job.run("unchanged")
    page.reload()
    page.locator("#tab-visits").click()
    expect(page.locator(".days.search")).to_have_attribute("aria-label", "Oldest first: 1, no log, 1, 1, 1")
    expect(page.locator(".days.ai")).to_have_attribute("aria-label", "Oldest first: 0, no log, 0, 0, 2")
    expect(page.locator(".bars li")).to_have_text(["/shop/3", "/%3Cb%3Ex/2", "Top level1", "200 OK4", "404 Not Found2"])
    expect(page.get_by_role("heading", name="Search engines have read 1 of 2 sitemap files")).to_be_visible()
    expect(page.locator("tbody tr").first.locator(".numeric")).to_have_text(["4", "0", "4", "0", "50"])
