"""The gate over several nights."""

import shlex
import time
import tomllib

import pytest

from tests.support.job import nightmap
from tests.support.server import Reply, page, redirect

ALLOW = [{"match": "/p/", "cause": "gone", "percent": 12}]


def stock(site, numbers):
    """Sell just these products. Nothing links to the others, which answer 404."""
    site.pages = {path: html for path, html in site.pages.items() if not path.startswith("/p/")}
    site.pages |= {f"/p/{number}": page(title=f"Product {number}", text=f"Buy {number}") for number in numbers}
    site.pages["/p/"] = page(*(f"/p/{number}" for number in numbers))


def noindex(site, paths):
    site.pages |= {path: Reply(site.pages[path], headers={"X-Robots-Tag": "noindex"}) for path in paths}


def products(numbers):
    return [f"/p/{number}" for number in numbers]


@pytest.fixture
def shop(site, job, clock):
    site.pages["/"] = page("/p/", text="Welcome")
    stock(site, range(200))
    job.run()
    clock(days=1)
    return site


def test_a_start_url_that_leaves_is_held(shop, job):
    noindex(shop, ["/"])
    assert job.run("held").reasons == [f"The start URL {shop.url} would be removed: now noindex."]


def test_a_small_folder_of_a_large_site_may_not_lose_over_half(site, job):
    site.add_section("/big/", 400)
    help_pages = site.add_section("/help/", 19)[1:]
    job.run()
    site.pages |= dict.fromkeys(help_pages[:11], Reply(status=410))
    assert job.run("held").reasons[0].startswith("11 of 20 URLs under /help/ would be removed")
    job.set(gate__allow=[{"match": "/help/", "cause": "gone", "percent": 60}]).run()


def test_a_recurring_hold_prints_the_block_that_ends_it(shop, job, clock):
    stock(shop, range(16, 216))
    assert "[[gate.allow]]" not in "".join(job.run("held").reasons)
    clock(days=1)
    stock(shop, range(32, 232))
    reasons = job.run("held").reasons
    assert reasons[-1] == "The sitemap has now been held for 1 day, since run 2."
    block = reasons[-2].partition("\n")[2]
    assert job.set(gate__allow=tomllib.loads(block)["gate"]["allow"]).run().removed == 32


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Reply(status=410), "published"),
        (redirect("/p/"), "published"),
        (redirect("/p/", 302), "held"),
        (redirect("/"), "held"),
        (redirect("/missing"), "held"),
        (Reply(status=403), "held"),
        (Reply(status=503), "held"),
        (page(head='<meta name="robots" content="noindex">'), "held"),
    ],
)
@pytest.mark.parametrize("is_linked", [True, False])
def test_an_allowance_covers_only_pages_that_are_gone(shop, job, answer, outcome, is_linked):
    if not is_linked:
        stock(shop, range(20, 200))
    shop.pages |= dict.fromkeys(products(range(20)), answer)
    job.set(gate__allow=ALLOW).run(outcome)


def test_an_allowance_covers_rows_that_left_a_source_when_nothing_is_crawled(job):
    job.set(crawl__enabled=False, source=[{"name": "s", "urls": products(range(100))}]).run()
    job.set(source=[{"name": "s", "urls": products(range(10, 100))}]).run("held")
    job.set(gate__allow=ALLOW).run()


def test_turnover_that_piles_up_behind_a_hold_passes_once_the_fault_is_mended(shop, job, clock):
    job.set(gate__allow=ALLOW)
    for night in range(1, 6):
        stock(shop, range(16 * night, 200 + 16 * night))
        noindex(shop, products(range(150, 190)))
        assert job.run("held").held_days == night - 1
        clock(days=1)
    stock(shop, range(96, 296))
    assert job.run().removed == 96


def test_a_great_loss_does_not_turn_into_turnover_by_waiting(shop, job, clock):
    job.set(gate__allow=ALLOW)
    stock(shop, range(50, 200))
    for _ in range(3):
        job.run("held")
        clock(days=7)


def test_small_losses_are_added_up_until_an_approval(shop, job, clock):
    noindex(shop, products(range(8)))
    job.run()
    clock(days=6)
    noindex(shop, products(range(8, 16)))
    assert job.run("held").reasons[0].startswith("16 of 202 URLs became noindex, canonicalised, blocked or failing")
    job.run(force=True)
    noindex(shop, products(range(16, 24)))
    job.run()


@pytest.mark.parametrize("earlier", ["over a week ago", "gone", "mended"])
def test_what_the_week_does_not_count(shop, job, clock, earlier):
    good = dict(shop.pages)
    noindex(shop, products(range(8)))
    if earlier == "gone":
        stock(shop, range(8, 200))
    job.run()
    clock(days=8 if earlier == "over a week ago" else 1)
    if earlier == "mended":
        shop.pages = good
    noindex(shop, products(range(8, 16)))
    job.run()


def test_failing_pages_stay_for_three_days(shop, job, clock):
    shop.pages |= dict.fromkeys(products(range(9)), Reply(status=503))
    clock(days=7)
    assert job.run(expect=None).removed == 0
    clock(days=1.5)
    assert job.run(expect=None).removed == 0
    clock(days=1)
    assert job.run().removed == 9


def test_an_approval_covers_failing_pages_until_they_recover(shop, job, clock):
    good, failing = dict(shop.pages), dict.fromkeys(products(range(12)), Reply(status=500))
    shop.pages = good | failing
    assert job.run("held").reasons[0].startswith("12 of 202 URLs are failing or would be removed")
    job.run("unchanged", force=True)
    job.run("unchanged")
    shop.pages = good
    job.run("unchanged")
    shop.pages = good | failing
    job.run("held")


def test_a_source_whose_urls_do_not_work_is_held(site, job):
    site.pages = {"/": page(text="Home")} | {path: page(text=path) for path in products(range(100))}
    job.set(source=[{"name": "s", "urls": [f"/product/{number}" for number in range(100)]}])
    assert "20 URLs that only the source s gives, 20 failed" in job.run("held").reasons[0]
    job.set(source=[{"name": "s", "urls": products(range(100))}]).run()
    job.run("unchanged")
    assert 20 < len(site.paths_asked() & set(products(range(100)))) <= 40


def test_an_old_approval_is_refused_once_a_later_run_differs(shop, job):
    stock(shop, range(30, 200))
    old = job.json("run", code=3)["approve"]
    stock(shop, range(60, 200))
    current = job.json("run", code=3)["approve"]
    job.json("run", code=3)
    refusal = nightmap(*shlex.split(old)[1:], code=2).stderr
    assert "--run 4" in refusal
    assert len(job.listed()) == 202
    nightmap(*shlex.split(current)[1:])
    assert len(job.listed()) == 142


def test_after_a_rollback_the_same_change_is_held_and_another_is_not(shop, job):
    stock(shop, range(4, 200))
    job.run()
    job.command("rollback")
    for _ in range(2):
        assert job.run("held").reasons[0].startswith("It would publish again what a rollback undid: ")
    stock(shop, range(201))
    job.run()


def test_a_gap_between_runs_raises_no_allowance(shop, job, clock):
    clock(days=7)
    stock(shop, range(50, 200))
    assert "than the 12% of gate.allow" in job.set(gate__allow=ALLOW).run("held").reasons[1]


def test_an_old_approval_is_refused_once_an_audit_differs(shop, job):
    noindex(shop, products(range(30)))
    job.run("held")
    stock(shop, range(200))
    job.audit()
    assert "the audit in run 3" in job.command("publish", "--force", code=2).stderr


@pytest.mark.parametrize("closed", [Reply(status=403), redirect("/login", 302)])
def test_pages_that_are_closed_to_the_public_count_in_the_week(shop, job, closed):
    shop.pages["/login"] = page(head='<meta name="robots" content="noindex">')
    shop.pages |= dict.fromkeys(products(range(8)), closed)
    job.run()
    shop.pages |= dict.fromkeys(products(range(16)), closed)
    job.run("held")


def test_a_fault_that_recurs_is_not_called_turnover(shop, job):
    for _ in range(2):
        stock(shop, range(20, 200))
        assert "[[gate.allow]]" not in "".join(job.run("held").reasons)
        stock(shop, range(200))
        job.run("unchanged")


def test_a_dry_run_begins_no_hold(shop, job, clock):
    noindex(shop, ["/"])
    job.run("held", dry_run=True)
    clock(days=1)
    assert job.run("held").held_days == 0


def test_an_edit_made_during_a_hold_gets_the_date_of_the_night_that_saw_it(shop, job, clock):
    home, today = shop.pages["/"], time.strftime("%Y-%m-%d", time.gmtime())
    noindex(shop, ["/"])
    shop.pages["/p/1"] = page(title="Product 1", text="Now in blue")
    for _ in range(2):
        job.run("held")
        clock(days=3)
    shop.pages["/"] = home
    job.run()
    assert job.lastmods()["/p/1"].startswith(today)
