"""The HTML report, opened from disk in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.hostile import SCRIPT, hostile_site
from tests.support.programs import program
from tests.support.server import page as html_page


@pytest.fixture
def page(site, job):
    hostile_site(site)
    job.run()
    site.pages["/many/7"] = html_page("/lost", title="Seven")
    job.run()
    url = (job.state / "report.html").as_uri()
    requests, errors = [], []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(url)
        yield page
        assert page.evaluate("window.hacked") is None
        assert page.locator("img, a[href^=javascript]").count() == 0
    assert requests == [url]
    assert errors == []


def test_search_sort_and_drill_down(page):
    rows, shown = page.locator("tbody tr"), page.locator("#shown")
    expect(shown).to_have_text("1 to 50 of 78")
    page.get_by_role("button", name="Next").click()
    expect(rows).to_have_count(28)
    page.fill("#search", "ONERROR")
    expect(rows).to_have_count(1)
    expect(rows.first).to_contain_text(SCRIPT)
    page.fill("#search", "")
    for _ in range(2):
        page.get_by_role("button", name="Depth").press("Enter")
    expect(rows.first).to_contain_text("/lost")

    page.locator(".first a", has_text="Broken internal link").click()
    expect(page.locator("#broken-link .rows > li")).to_have_count(2)
    expect(page.locator("#broken-link .sources").first).to_contain_text("/many/7")
    page.check("#only-new")
    expect(page.locator("#broken-link .rows > li:visible")).to_have_count(1)
    page.locator("#broken-link button").click()
    expect(shown).to_have_text("1 to 2 of 2")
    rows.first.get_by_role("button").click()
    expect(page.locator(".about")).to_contain_text("Not in the sitemap")


def test_it_fits_a_phone_and_answers_on_its_first_screen(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    for selector in (".verdict", "#new", ".first li >> nth=2"):
        expect(page.locator(selector)).to_be_in_viewport()
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
