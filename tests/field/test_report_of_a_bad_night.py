"""The HTML report of a shop on which much went wrong at once, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.audit.markup import NOINDEX, a, html, robots
from tests.field.test_report_in_browser import browser, downloaded, expect_rows, visit  # noqa: F401
from tests.support.job import Job
from tests.support.server import Site

PATHS = [f"/shop/{number}/" for number in range(12)]
FOOTER = f"<footer>{a('/privacy', 'Privacy')}</footer>"


def shop(title):
    pages = {path: html(FOOTER, title=f"{title} {path}") for path in PATHS}
    for path in PATHS[:6]:
        pages[path] = html(a("/sizes") + a("/care") + a("/returns") + FOOTER, title=f"{title} {path}")
    return pages | {"/": html("".join(map(a, [*PATHS, "/pricing/"])) + FOOTER), "/pricing/": html(FOOTER)}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    site = Site()
    job = Job(tmp_path_factory.mktemp("bad-night"), site.url)
    try:
        site.pages = shop("Old")
        job.run()
        site.pages = shop("New") | robots("User-agent: bingbot", "Disallow: /shop/")
        site.pages |= dict.fromkeys(["/pricing/", *PATHS[-2:]], html(FOOTER, NOINDEX))
        job.run(None)
    finally:
        site.close()
    return {"published": (job.state / "report.html").as_uri()}


def test_fix_first_skips_no_error(visit):  # noqa: F811
    expect(visit().locator(".card", has_text="Fix first").get_by_text("Broken internal link")).to_have_count(4)


def test_a_link_in_a_small_footer_is_the_templates(visit):  # noqa: F811
    expect(visit("#page?url=/shop/7/").locator(".of-page")).not_to_contain_text("error")
    assert {row["Place"] for row in downloaded(visit("#links-in?url=/privacy"))} == {"Menu or footer"}
    assert {row["Place"] for row in downloaded(visit("#links-in?url=/sizes"))} == {"Content"}


def test_the_download_of_findings_has_the_linking_pages_and_the_fix(visit):  # noqa: F811
    (row,) = downloaded(visit("#findings?rule=broken-link&q=/sizes"))
    assert len(row["Linking pages"].split()) == 6
    assert row["How to fix it"].startswith("Correct or remove")


def test_findings_about_the_site_lead_somewhere(visit):  # noqa: F811
    page = visit("#findings?rule=titles-changed")
    page.get_by_role("link", name="The pages that changed").click()
    expect_rows(page, 10)
    visit("#findings?rule=search-crawler-lost-pages").get_by_role("link", name="/robots.txt#bingbot").click()
    expect(page.locator("#view h2")).to_have_text("Crawlers")


def test_a_nearly_right_address_offers_the_page(visit):  # noqa: F811
    expect(visit("#page?url=/pricing").get_by_role("link", name="/pricing/")).to_be_visible()
