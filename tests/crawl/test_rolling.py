"""A small shop under a crawl.budget. benchmarks/ has the same shop at full size, over 60 nights."""

import time
from collections import Counter
from email.utils import formatdate

import numpy as np
import pytest

from benchmarks.sites.shop import Shop, missing_under, noindex_under
from crawler import nightly
from crawler.crawl.rolling import samples
from crawler.crawl.rolling.agenda import overdue_count
from crawler.jobs.explain import explain
from tests.support.articles import article, articles, framed, moved, prose, teaser
from tests.support.server import Reply, page

BUDGET = 130


class Nights:
    def __init__(self, site, job, clock):
        self.shop, self.site, self.job, self.clock = Shop(400), site, job.set(crawl__budget=BUDGET), clock
        site.intercept = self.answer

    def answer(self, handler):
        status, headers, body = self.shop.answer(handler.path)
        return self.site.pages.get(handler.path) or Reply(body, status, headers)

    def next(self, expect="published"):
        self.clock(days=1)
        self.shop.night += 1
        self.site.requests.clear()
        return self.job.run(expect)

    def asked(self):
        return [request.path for request in self.site.requests if not request.path.endswith((".txt", ".xml"))]

    def unasked_product(self):
        return min(self.shop.products.keys() - set(self.asked()))

    def listed_products(self):
        return {path for path in self.job.listed() if "/item-" in path}


@pytest.fixture
def unknown_shop(site, job, clock):
    return Nights(site, job, clock)


@pytest.fixture
def nights(unknown_shop):
    unknown_shop.job.run(fresh=True)
    return unknown_shop


def test_the_first_crawl_takes_several_nights_and_tells_no_one(unknown_shop, new_site):
    listener = new_site()
    listener.fallback = Reply("")
    unknown_shop.job.set(notify__urls=[f"json://127.0.0.1:{listener.server_port}/"])
    for _ in range(3):
        summary = unknown_shop.next("in-progress")
        assert len(unknown_shop.asked()) <= BUDGET
        assert "The first full crawl is under way" in summary.reasons[0]
    assert not listener.requests
    assert not unknown_shop.job.files()
    assert unknown_shop.job.json("status", ".")[0]["trouble"] is None

    assert unknown_shop.next().complete
    assert unknown_shop.listed_products() == unknown_shop.shop.products.keys()


def test_what_the_lists_show_is_right_after_one_night(nights):
    for _ in range(3):
        dates, edits = nights.job.lastmods(), {path: one.edits for path, one in nights.shop.products.items()}
        prices = {path: one.price for path, one in nights.shop.products.items()}
        nights.shop.live_a_day(0.01)
        summary = nights.next()

        assert len(nights.asked()) <= BUDGET
        assert summary.carried > 250
        assert not summary.new_findings["error"]
        assert nights.listed_products() == nights.shop.products.keys()
        moved = {path for path, date in nights.job.lastmods().items() if path in edits and date != dates[path]}
        assert all(nights.shop.products[path].edits for path in moved)
        assert moved >= {path for path, one in nights.shop.products.items() if prices.get(path, one.price) != one.price}

    new = {nights.job.path(finding["url"]) for finding in nights.job.report()["findings"] if finding["state"] == "new"}
    assert new <= set(nights.asked())


def test_every_page_comes_to_its_turn_and_a_template_edit_moves_no_date(nights):
    dates, asked = nights.job.lastmods(), set()
    for delivery in ("Two days.", "Two days.", "Overnight, by courier.", None, None, None):
        nights.shop.delivery = delivery or nights.shop.delivery
        nights.next("unchanged")
        asked.update(nights.asked())
    assert asked >= nights.shop.paths()
    assert nights.job.lastmods() == dates


@pytest.mark.parametrize(
    ("fault", "words"),
    [(noindex_under("/"), "now noindex"), (missing_under("/department-3/"), "under /department-3/")],
    ids=["site", "folder"],
)
def test_a_bad_deploy_is_held_on_its_first_night_and_leaves_no_trace(nights, fault, words):
    nights.job.set(crawl__budget=60)
    nights.shop.fault = fault
    assert any("In a random sample" in reason and words in reason for reason in nights.next("held").reasons)
    nights.shop.fault = None
    nights.next("unchanged")

    # A page that was carried over is not called fixed or changed.
    report, asked = nights.job.report(), {nights.site.origin + path for path in nights.asked()}
    fixed = {
        finding["url"] for finding in report["fixed"] if finding["state"] == "fixed" and "/item-" in finding["url"]
    }
    assert fixed
    assert fixed <= asked
    assert {change["url"] for change in report["changes"]} <= asked


def test_an_approved_loss_is_not_held_again_as_the_rest_comes_to_light(nights):
    nights.job.set(gate__max_removed_percent=1, gate__free_removals=0)
    closed = set(sorted(nights.shop.products)[:90])  # in a row, so that every sample has as many of them
    noindex = noindex_under("/")
    nights.shop.fault = lambda path, answer: noindex(path, answer) if path in closed else answer
    nights.next("held")
    nightly.publish(nights.job.settings, force=True)
    for _ in range(2):
        nights.next("published")
        assert nights.listed_products().isdisjoint(closed.intersection(nights.asked()))

    nights.shop.fault = noindex
    nights.next("held")


def test_a_run_says_how_old_its_knowledge_is_and_that_the_budget_is_too_small(nights):
    nights.job.set(crawl__budget=20)
    nights.clock(days=3)
    summary = nights.next("unchanged")
    told = explain(nights.job.settings, nights.unasked_product())
    assert summary.carried_days == 4
    assert told.carried
    assert "what it answered 4 days earlier" in told.why
    assert "last checked up to 4 days ago" in (nights.job.state / "report.html").read_text()
    assert any("cannot cover the site in 30 nights" in warning for warning in summary.warnings)
    assert any("list pages for a later night" in warning for warning in summary.warnings)


def test_another_way_of_reading_pages_moves_no_date(nights):
    dates = nights.job.lastmods()
    nights.job.set(sitemap__ignore_selectors=[".description"])
    for _ in range(2):
        nights.next("unchanged")
    assert nights.job.lastmods() == dates


def test_a_page_that_moved_to_a_parent_not_yet_read_stays_listed(site, job, clock):
    parents = site.add_section("/docs/", 120)[1:]
    site.pages |= {path: page(title=path, text=f"Words on {path} " * 30) for path in parents}
    site.pages["/child"] = page(title="Child", text="A child page")
    site.pages["/"] = site.pages["/"].replace("</body>", '<a href="/old">Old</a></body>')
    site.pages["/old"] = page("/child", title="Old", text="The old parent " * 30)
    job.set(crawl__budget=60).run(fresh=True)
    site.pages["/old"] = page(title="Old", text="The old parent " * 30)
    site.pages[parents[-1]] = page("/child", title=parents[-1], text=f"Words on {parents[-1]} " * 30)
    for _ in range(5):
        clock(days=1)
        assert job.run(expect=None).is_live
        assert "/child" in job.listed()
    assert explain(job.settings, "/child").path[-2] == site.origin + parents[-1]


def test_a_product_that_its_list_dropped_leaves_although_it_answers(nights):
    linked = "".join(nights.shop.answer(path)[2] for path in nights.shop.products)
    path = next(path for path in nights.shop.products if f'"{path}"' not in linked)
    nights.site.pages[path] = nights.shop.answer(path)[2]
    nights.shop.remove(path)
    nights.next()
    assert nights.job.reasons()[path] == "orphan"


def cards(title, numbers, head="", link="", dearer=()):
    card = '<div class=card><div class=price>£{1}.99</div><div class=name><a href="/a/{0}">Thing {0}</a></div></div>'
    shown = "".join(card.format(number, number + 100 * (number in dearer)) for number in numbers)
    return framed(title, f"<h1>{title}</h1>{shown}<nav>{link}</nav>", head)


def test_a_new_page_that_no_list_shows_is_not_requested_twice(site, job, clock):
    site.pages = articles(300)
    job.set(crawl__budget=60).run(fresh=True)
    site.pages["/"] = page(*(path for path in site.pages if path != "/"), "/a/new")
    site.pages |= {"/a/new": article(900, '<a href="/notes">Notes</a>'), "/notes": article(901)}
    asked = []
    for _ in range(3):
        clock(days=1)
        site.requests.clear()
        job.run(None)
        asked += [request.path for request in site.requests]
    assert asked.count("/notes") == 1


def test_a_new_price_before_a_name_is_that_products(site, job, clock):
    site.pages |= articles(80) | {"/": cards("Shop", range(80))}
    job.set(crawl__budget=20).run(fresh=True)
    clock(days=1)
    site.pages["/"] = cards("Shop", range(80), dearer=(0, 40, 79))
    site.pages |= {f"/a/{number}": article(number, edit=" Dearer now.") for number in (0, 40, 79)}
    assert moved(job) == {"/", "/a/0", "/a/40", "/a/79"}


def shelf(badge, dearer=()):
    card = '<div class=card><a href="/a/{0}">Thing {0}</a><div class=price>£{1}.99</div><p class=badge>{2}</p></div>'
    shown = "".join(card.format(number, number + 100 * (number in dearer), badge(number)) for number in range(80))
    return framed("Shop", f"<h1>Shop</h1>{shown}")


def test_a_new_price_goes_before_other_changes_to_teasers_and_the_rest_are_told(site, job, clock):
    site.pages |= articles(80) | {"/": shelf(lambda number: prose(number, 2))}
    job.set(crawl__budget=20).run(fresh=True)
    clock(days=1)
    site.pages["/"] = shelf(lambda number: prose(-number - 1, 2), dearer=(78, 79))
    site.requests.clear()
    summary = job.run()
    assert {"/a/78", "/a/79"} <= {request.path for request in site.requests}
    assert any("pages that may have changed or gone for a later night" in warning for warning in summary.warnings)


def test_a_counter_in_the_teasers_calls_for_no_request(site, job, clock):
    site.pages |= articles(80) | {"/": shelf(lambda number: f"Myyty {number + 100} kpl")}
    job.set(crawl__budget=20).run(fresh=True)
    clock(days=1)
    site.pages["/"] = shelf(lambda number: f"Myyty {number + 300} kpl")
    assert not [warning for warning in job.run(None).warnings if "may have changed" in warning]


def test_pages_that_never_worked_take_little_of_the_budget_and_are_seen_to_mend(site, job, clock):
    broken = [f"/broken/{number}" for number in range(12)]
    site.pages = articles(100, lambda number: f'<a href="{broken[number % 12]}">More</a>')
    site.pages |= dict.fromkeys(broken, Reply("Sorry", 500))
    job.set(crawl__budget=40).run(fresh=True)
    clock(days=1)
    site.requests.clear()
    job.run(None)
    asked = Counter(request.path for request in site.requests if request.path in broken)
    assert set(asked.values()) == {1}
    assert len(asked) < len(broken)

    site.pages |= {path: article(path) for path in broken}
    for _ in range(6):
        clock(days=1)
        job.run(None)
    assert job.listed() >= set(broken)


@pytest.mark.parametrize("place", ["meta", "header"])
def test_a_page_is_requested_when_its_time_has_come(site, job, clock, place):
    rule = f"unavailable_after: {formatdate(time.time() + 36 * 3_600, usegmt=True)}"
    site.pages = articles(200)
    expiring = [f"/a/{number}" for number in (50, 100, 150)]
    for path in expiring:
        in_meta = page(title=path, text=prose(path), head=f'<meta name="robots" content="{rule}">')
        site.pages[path] = in_meta if place == "meta" else Reply(site.pages[path], headers={"X-Robots-Tag": rule})
    job.set(crawl__budget=20).run(fresh=True)
    clock(days=1)
    job.run("unchanged")
    clock(days=1)
    job.run()
    assert job.reasons() == dict.fromkeys(expiring, "noindex")


@pytest.mark.parametrize(
    ("path", "head"),
    [("/sale?page=2", "<meta name=robots content=noindex>"), ("/sale/boots", "")],
    ids=["later", "deep"],
)
def test_a_product_that_moves_to_a_list_that_showed_nothing_of_its_own_stays(site, job, clock, path, head):
    site.pages |= articles(80) | {
        "/": cards("Shop", range(80), link='<a href="/sale">Sale</a>'),
        "/sale": cards("Sale", (1, 2, 3), link=f'<a href="{path}">More</a>'),
        path: cards("More", (4, 5, 6), head),
    }
    job.set(crawl__budget=12).run(fresh=True)
    clock(days=1)
    site.pages["/"] = cards("Shop", range(79), link='<a href="/sale">Sale</a>')
    site.pages[path] = cards("More", (4, 5, 6, 79), head)
    job.run(expect=None)
    assert "/a/79" in job.listed()


def test_a_link_is_broken_once_a_page_that_has_it_is_read(site, job, clock):
    site.pages |= articles(40, lambda number: '<a href="/a/0">First</a>' * (number == 9))
    job.set(crawl__budget=60).run()
    clock(days=1)
    del site.pages["/a/0"]
    site.pages["/"] = site.pages["/"].replace('<li><a href="/a/0">Read /a/0</a></li>', "")
    assert job.run().new_findings["error"] == 1


def test_later_pages_stay_out_while_a_new_theme_has_reached_only_the_first(site, job, clock):
    def archive(first, links=""):
        entries = "".join(map(teaser, range(first, first + 3)))
        return framed("Roses", f"<h1>Roses</h1><p>{prose('roses')}</p>{entries}<nav>{links}</nav>")

    later = {f"/page/{number}/": archive(3 * number) for number in range(2, 14)}
    links = "".join(f'<a href="{path}">Older</a>' for path in later)
    site.pages |= articles(42) | later | {"/": archive(0, links)}
    job.set(crawl__budget=10).run(fresh=True)
    clock(days=1)
    for path in ("/", *later):
        site.pages[path] = site.pages[path].replace(prose("roses"), prose("in bloom"))
    job.run(expect=None, force=True)
    assert job.listed().isdisjoint(later)


def test_new_titles_on_all_pages_are_told_once(site, job, clock):
    site.pages |= articles(150)
    job.set(crawl__budget=18).run(fresh=True)
    site.pages |= {path: html.replace("| Garden", "| Yard") for path, html in site.pages.items()}
    for state in ("new", "ongoing"):
        clock(days=1)
        job.run(expect=None)
        assert [found["state"] for found in job.report()["findings"] if found["rule"] == "titles-changed"] == [state]


def test_the_checks_of_a_source_are_within_the_budget(site, job, clock):
    unlinked = {f"/b/{number}": article(number + 100) for number in range(25)}
    site.pages |= articles(90) | unlinked
    job.set(crawl__budget=80, source=[{"name": "b", "urls": list(unlinked)}]).run(fresh=True)
    clock(days=1)
    site.requests.clear()
    job.run(expect=None)
    assert sum(not request.path.endswith((".txt", ".xml")) for request in site.requests) <= 80


@pytest.mark.parametrize(("ages", "tonight"), [({}, 0), ({0: 2_900}, 100), ({0: 290, 27: 100}, 50), ({40: 7}, 7)])
def test_the_rate_that_checks_each_page_in_time(ages, tonight):
    assert overdue_count(Counter(ages)) == tonight


def test_the_sample_prefers_earlier_nights_but_not_earlier_minutes():
    pages = np.array([(number, number + 86_400 * (number >= 50)) for number in range(100)], samples.CHECKED_PAGE)
    assert {samples.draw(pages, 1, seed)[0] for seed in range(1_000)} == set(range(50))
