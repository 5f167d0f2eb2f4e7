"""The HTML report, opened from disk in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from crawler.jobs.report import stored_report
from crawler.report import tables
from crawler.report.formats import as_html
from tests.support.hostile import FORMULA, SCRIPT, hostile_site
from tests.support.job import Job
from tests.support.programs import program
from tests.support.server import Reply, Site
from tests.support.server import page as html_page

LINKING_PAGES = 60
ALL_PAGES = 81


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The second night of a hostile site, on which a link broke, and a third that is held."""
    site = Site()
    job = Job(tmp_path_factory.mktemp("report"), site.url)
    job.set(sitemap__rule=[{"match": "/many/", "section": "many"}])
    job.set(audit__accept=[{"rule": "viewport-missing", "match": "/many-more/", "reason": "They are for printing."}])
    try:
        hostile_site(site)
        site.add_section("/many-more/", 2)
        for number in range(10, 10 + LINKING_PAGES):
            site.pages[f"/many/{number}"] = html_page("/gone", title=f"Number {number}")
        site.pages["/robots.txt"] = "User-agent: GPTBot\nDisallow: /"
        job.run()
        site.pages["/many/7"] = html_page("/lost", title="Seven")
        job.run()
        published = (job.state / "report.html").rename(job.folder / "published.html")
        site.pages["/many/"] = Reply(status=404)
        job.run("held")
    finally:
        site.close()
    files = {"published": published, "held": job.state / "report.html", "large": as_if_large(job)}
    return {name: path.as_uri() for name, path in files.items()}


def as_if_large(job):
    path = job.folder / "large.html"
    with pytest.MonkeyPatch.context() as patch, stored_report(job.settings, run=2) as report, path.open("wb") as file:
        for limit in ("WHOLE_UP_TO_PAGES", "MAX_PAGES", "MAX_ROWS"):
            patch.setattr(tables, limit, 10)
        as_html.write(report, file)
    return path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(reports, browser):
    """Opens an address. No test may lead to a request, an error, or markup that the site wrote."""
    requests, errors = [], []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))

        def open_address(address="", report="published"):
            page.goto("about:blank")
            page.goto(reports[report] + address)
            page.wait_for_selector("#view > .stack")
            assert page.evaluate("window.hacked") is None
            assert page.locator("img, a[href^=javascript]").count() == 0
            return page

        yield open_address
    assert {url.partition("#")[0] for url in requests} <= set(reports.values())
    assert errors == []


def expect_rows(page, total):
    expect(page.locator("#shown")).to_have_text(f"1 to {min(total, 50)} of {total}")


def tab(page, name):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=name, exact=True).click()
    expect(page.locator("#view h2")).to_have_text(name)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_first_screen_names_the_causes_their_pages_and_what_is_new(visit):
    page = visit()
    expect(page.locator("#verdict")).to_be_in_viewport()
    expect(
        page.locator(".card", has_text="Fix first").get_by_role("link", name="/gone", exact=True)
    ).to_be_in_viewport()
    expect(page.locator(".card", has_text="New since").get_by_role("link", name="/lost")).to_be_in_viewport()


def test_every_view_has_rows_in_words_and_downloads_them(visit):
    page = visit(report="held")
    names = page.locator("#tabs a").all_inner_texts()[1:]
    assert len(names) == 10
    for name in names:
        tab(page, name)
        assert not re.search("client-error|not-found|broken-link|undefined|null|NaN", page.inner_text("main")), name
        assert len(downloaded(page)) == int(page.inner_text("#shown").split()[-1]), name


def test_a_broken_link_leads_to_every_page_that_has_it(visit):
    page = visit()
    page.get_by_role("link", name=f"{LINKING_PAGES} more pages").click()
    expect_rows(page, LINKING_PAGES + 1)
    rows = downloaded(page)
    assert len({row["On the page"] for row in rows}) == LINKING_PAGES + 1
    assert {row["Anchor text"] for row in rows} == {"to /gone", SCRIPT}


def test_a_large_sites_lists_are_cut_but_its_faults_are_whole(visit):
    page = visit("#pages", report="large")
    expect_rows(page, 10)
    expect(page.locator(".cut").last).to_contain_text("nightmap report --run 2 --table pages")
    expect_rows(visit("#links-in?url=/gone", report="large"), LINKING_PAGES + 1)
    expect(visit("#page?url=/many/69", report="large").locator("#view")).to_contain_text("/gone “to /gone”: HTTP 404")


def test_the_keyboard_reaches_the_content_and_the_search(visit):
    page = visit("#pages")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#view h2")).to_be_focused()
    page.keyboard.type("/seven")
    expect(page.get_by_role("status")).to_have_text("1 to 1 of 1")


def test_a_chosen_column_survives_a_reload(visit):
    page = visit("#pages")
    page.get_by_text("Columns").click()
    page.get_by_label("Main heading").check()
    page.reload()
    expect(page.get_by_role("columnheader", name="Main heading")).to_be_visible()


def test_a_page_has_a_view_of_its_own(visit):
    page = visit("#pages?q=seven")
    page.get_by_role("link", name="/many/7").click()
    for title, text in {
        "Findings": "No description",
        "Faulty links on this page": "/lost “to /lost”: HTTP 404",
        "Sitemap": "Listed. It answers",
        "What changed": "Title changed: /many/7 → Seven",
        "Links in": "to /many/7",
        "Links out": "404 Not Found",
    }.items():
        expect(page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))).to_contain_text(text)
    expect(page.locator("#view")).to_contain_text("What last moved it")


@pytest.mark.parametrize(
    ("address", "total"),
    [
        ("#pages", ALL_PAGES),
        ("#pages?section=many", 71),
        ("#pages?folder=/many", 71),
        ("#pages?folder=many-more/", 3),
        ("#pages?severity=error&new=1", 2),
        ("#pages?listing=client-error", 2),
        ("#findings?severity=error&new=1", 1),
        ("#findings?rule=broken-link&section=many", 2),  # their targets are outside it, but the links are in it
        ("#faulty-links?rule=broken-link&folder=/many/", LINKING_PAGES + 1),
        ("#links-in?url=/gone&section=many", LINKING_PAGES),
        ("#findings?state=accepted", 3),
        ("#crawlers?may_crawl=none", 1),
    ],
)
def test_an_address_filters_the_list(visit, address, total):
    expect_rows(visit(address), total)


def test_the_worst_come_first_until_a_column_is_chosen(visit):
    page = visit("#pages")
    expect(page.locator("tbody tr").first).to_contain_text("/gone")
    button = page.get_by_role("button", name="Clicks deep")
    button.press("Enter")
    expect(page.locator("tbody tr").first).to_contain_text("/lost")
    expect(button).to_be_focused()
    expect(page.locator("th[aria-sort=descending]")).to_contain_text("Clicks deep")


def test_reload_and_back_keep_the_filters_and_the_controls_agree(visit):
    page = visit("#pages")
    page.get_by_label("Section").first.select_option("many")
    expect_rows(page, 71)
    page.get_by_label("Search").press_sequentially("seven")
    expect_rows(page, 1)
    page.reload()
    expect_rows(page, 1)
    expect(page.get_by_label("Search")).to_have_value("seven")
    page.go_back()
    expect_rows(page, 71)
    expect(page.get_by_label("Search")).to_have_value("")
    page.go_back()
    expect_rows(page, ALL_PAGES)
    expect(page.locator("#filter-section")).to_have_value("")


def test_next_starts_at_the_top_and_back_returns_to_the_same_row(visit):
    page = visit("#pages")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#shown")).to_have_text(f"51 to {ALL_PAGES} of {ALL_PAGES}")
    expect(page.locator("tbody tr").first).to_be_in_viewport()
    page.locator("tbody a").last.click()
    expect(page.locator("#view h2")).to_be_focused()
    page.go_back()
    expect(page.locator("#list tbody a").last).to_be_in_viewport()


def test_under_only_new_each_link_of_the_overview_leads_to_rows(visit):
    page = visit()
    page.get_by_label("Only new").check()
    expect(page).to_have_url(re.compile("new=1"))
    expect(page.locator(".tiles")).to_contain_text("1 error")
    addresses = set(page.locator("#view a").evaluate_all("links => links.map(link => link.hash)"))
    assert len(addresses) > 10
    for address in addresses:
        page.evaluate(
            "address => { document.getElementById('view').replaceChildren(); location.hash = address }", address
        )
        expect(page.locator("#view :is(tbody tr, dl)").first).to_be_visible()


def test_the_picture_leads_into_the_table(visit):
    page = visit("#structure")
    page.locator(".tree").get_by_role("link", name="/many/ 1 of 71 pages with errors").click()
    expect_rows(page, 71)
    expect(page.get_by_label("Folder")).to_have_value("/many/")


def test_a_hold_leads_to_what_would_leave(visit):
    page = visit(report="held")
    expect(page.locator("#verdict")).to_contain_text("is still live")
    expect(page.locator("#why-leaving")).to_contain_text("Broken: 1 URL.")
    assert "http://" not in page.inner_text("#verdict")
    page.get_by_role("link", name="71 URLs would leave").click()
    expect_rows(page, 71)
    expect(page.locator("tbody tr").first).to_contain_text("Broken")


def test_hostile_text_stays_text(visit):
    page = visit("#pages?q=ONERROR")
    expect(page.locator("tbody tr")).to_contain_text(SCRIPT)
    expect(visit("#page?url=/").locator("#view")).to_contain_text(SCRIPT)
    titles = [row["Title"] for row in downloaded(visit("#pages"))]
    assert SCRIPT in titles
    assert "'" + FORMULA in titles
    assert "\x1b" not in "".join(titles)


@pytest.mark.parametrize(
    "address",
    [
        "#page?url=javascript:window.hacked=1",
        f"#findings?rule={SCRIPT}&section={SCRIPT}&url={SCRIPT}",
        "#pages?page=999&sort=constructor&columns=none&severity=grave&answer=__proto__",
        "#links-in",
        "#constructor?%",
    ],
)
def test_a_mangled_address_still_shows_a_view(visit, address):
    expect(visit(address).locator("#view h2")).to_have_count(1)


def test_print_is_a_short_summary_whichever_view_is_open(visit):
    page = visit("#findings?section=many")
    page.evaluate("addEventListener('beforeprint', () => { window.printed = paper.textContent })")
    sheets = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    assert 2 <= sheets <= 4
    printed = page.evaluate("window.printed")
    assert "covers only the section many" in printed
    assert "Broken internal link" in printed


@pytest.mark.parametrize("address", ["", "#pages", "#findings", "#structure", "#page?url=/many/7"])
def test_nothing_is_wider_than_a_phone(visit, address):
    page = visit(address)
    page.set_viewport_size({"width": 360, "height": 740})
    widest = "nodes => Math.max(...nodes.map(node => node.getBoundingClientRect().right))"
    assert page.locator("main *").evaluate_all(widest) <= 360


def test_a_phone_shows_the_url_and_its_verdict(visit):
    page = visit("#pages")
    page.set_viewport_size({"width": 360, "height": 740})
    for text in ("/gone", "1 error", "Broken"):
        expect(page.locator("tbody tr").first.get_by_text(text, exact=True)).to_be_in_viewport(ratio=1)
