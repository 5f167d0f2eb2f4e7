"""A site that changes its scheme, its www. or its domain. Every name here is resolved by the test, to loopback."""

import json
import shutil

import pytest

from crawler import nightly
from crawler.config import load
from crawler.core.moves import current_url
from crawler.core.urls import Site
from crawler.errors import UsageError
from crawler.publish.aftercare.robots_line import with_moved_line
from tests.support.job import Job, field
from tests.support.monitor import Webhook
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("every_name_is_loopback")


class Shop:
    """It answers under any name, and serves its web root."""

    def __init__(self, site, folder):
        self.site, self.home, self.status = site, None, 301
        self.job = Job(folder, self.url("shop.localhost")).set(site__state_dir=None, crawl__check_external=False)
        site.add_section("/s/", 30)
        site.pages["/s/1"] = page("/missing", text="One", body='<img src="/one.png">')
        site.pages["/s/2"] = page(self.url("shop.localhost") + "s/3", text="It keeps a link to the old address")
        site.intercept = self.answer

    def url(self, host):
        return f"http://{host}:{self.site.server_port}/"

    def answer(self, handler):
        if self.home and not handler.headers["Host"].startswith(self.home):
            return redirect(self.url(self.home) + handler.path[1:], self.status)
        file = self.job.out / handler.path[1:]
        return Reply(file.read_bytes(), type="text/plain") if file.is_file() else None

    def locs(self):
        return {field(url, "loc") for url in self.job.entries().values()}


@pytest.fixture
def shop(site, tmp_path, monkeypatch, clock):
    monkeypatch.chdir(tmp_path)
    shop = Shop(site, tmp_path / "job")
    shop.job.run()
    clock(days=1)
    for number in range(3):
        site.pages[f"/s/{number}"] = site.pages[f"/s/{number}"].replace("<p>", f"<p>Edit {'abc'[number]}. ")
    shop.job.run()
    clock(days=1)
    return shop


def to_www(shop):
    shop.job.set(site__url=shop.url("www.shop.localhost"))
    return shop.url("www.shop.localhost")


def to_www_by_redirect(shop):
    shop.home = "www.shop.localhost"
    return shop.url(shop.home)


def to_new_domain(shop):
    shop.job.set(site__url=shop.url("store.localhost"), site__previous_url=shop.url("shop.localhost"))
    return shop.url("store.localhost")


MOVES = [to_www, to_www_by_redirect, to_new_domain]


@pytest.mark.parametrize("move", MOVES)
def test_a_move_keeps_dates_history_and_findings(shop, move, clock):
    job, dates = shop.job, shop.job.lastmods()
    root = move(shop)
    summary = job.run()
    assert (summary.run, summary.added, summary.removed, summary.changed) == (3, 0, 0, 0)
    assert shop.locs() == {root + path[1:] for path in dates}
    assert job.lastmods() == dates
    assert (summary.new_findings["error"], summary.new_findings["warning"], summary.fixed) == (0, 0, 0)
    assert (job.out / "robots.txt").read_text() == f"Sitemap: {root}sitemap.xml\n"
    clock(days=1)
    assert not [warning for warning in job.run(None).warnings if "has moved" in warning]
    assert job.lastmods() == dates


@pytest.mark.parametrize("move", MOVES)
def test_an_edit_on_the_night_of_the_move_has_its_date(shop, move):
    dates = shop.job.lastmods()
    shop.site.pages["/s/7"] = page(title="/s/7", text="Rewritten")
    move(shop)
    shop.job.run()
    assert [path for path, date in shop.job.lastmods().items() if date != dates[path]] == ["/s/7"]


def test_a_loss_on_the_night_of_the_move_is_held(shop):
    before = shop.job.files()
    for number in range(10, 20):
        del shop.site.pages[f"/s/{number}"]
    to_www(shop)
    for _ in range(2):
        assert shop.job.run("held").removed == 10
    assert shop.job.files() == before


def test_a_move_to_https(site, new_site, tls, job):
    site.add_section("/s/", 30)
    job.run()
    secure = new_site(tls=tls.context)
    secure.pages = site.pages
    summary = job.set(site__url=secure.url, crawl__ca_file=tls.authority).run()
    assert (summary.added, summary.removed, summary.changed) == (0, 0, 0)


@pytest.mark.parametrize("state_dir", [None, "state"])
def test_previous_url_may_come_a_run_late_and_may_go_afterwards(shop, state_dir):
    job, dates = shop.job, shop.job.lastmods()
    if state_dir:
        job.set(site__state_dir=job.settings.state_dir)
    job.set(site__url=shop.url("store.localhost")).run("held")
    to_new_domain(shop)
    assert job.run().new_findings["error"] == 0
    assert job.lastmods() == dates
    assert job.set(site__previous_url=None).run(None).run > 3


def test_a_dry_run_at_the_new_domain_costs_the_old_one_nothing(shop):
    job, dates = shop.job, shop.job.lastmods()
    to_new_domain(shop)
    job.run("dry-run", dry_run=True)
    with pytest.raises(UsageError, match="was crawled at"):
        nightly.publish(job.settings, run=2)
    summary = job.set(site__url=shop.url("shop.localhost"), site__previous_url=None).run(None)
    assert (summary.run, summary.added, summary.removed) == (4, 0, 0)
    assert job.lastmods() == dates


@pytest.mark.parametrize("move", [to_www, to_new_domain])
def test_without_a_store_the_dates_come_from_the_files(shop, move, tmp_path):
    dates = shop.job.lastmods()
    shutil.rmtree(tmp_path / ".nightmap")
    move(shop)
    assert shop.job.run().added == 0
    assert shop.job.lastmods() == dates


def test_included_orphans_move_along(shop):
    shop.site.pages["/s/"] = shop.site.pages["/s/"].replace('href="/s/9"', "")
    shop.job.set(sitemap__include_orphans=True).run(None)
    to_new_domain(shop)
    shop.job.run()
    assert "/s/9" in shop.job.listed()


def test_rollback_brings_back_the_old_address_and_the_baseline_keeps_the_new(shop):
    before = shop.job.files()["sitemap.xml"]
    to_www(shop)
    shop.job.run()
    assert nightly.rollback(shop.job.settings).removed == 0
    assert shop.job.files()["sitemap.xml"] == before
    assert shop.job.run(force=True).added == 0


def test_indexnow_hears_of_both_addresses(shop, new_site):
    engine, submitted, old = new_site(), set(), shop.locs()
    engine.fallback = lambda handler: submitted.update(json.loads(handler.body)["urlList"]) or Reply()
    to_www(shop)
    shop.job.set(indexnow__key="0123456789abcdef", indexnow__endpoint=engine.url).run()
    assert submitted == old | shop.locs()


@pytest.mark.parametrize(
    ("url", "now"),
    [
        ("http://new.test/a?b", "https://new.test/a?b"),
        ("https://www.new.test/", "https://new.test/"),
        ("http://www.old.test/blog/a", "https://new.test/a"),
        ("https://old.test/shop/a", "https://old.test/shop/a"),
        ("https://m.new.test/a", "https://m.new.test/a"),
        ("https://new.test:8443/a", "https://new.test:8443/a"),
    ],
)
def test_which_urls_are_at_an_earlier_address(url, now):
    assert current_url(Site("https://new.test/", previous_root="https://old.test/blog/"), url) == now


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            b"\xef\xbb\xbfsitemap: http://e.test/s.xml # a\r\n",
            b"\xef\xbb\xbfsitemap: https://e.test/s.xml # a\r\n",
        ),
        (b"Sitemap: http://e.test/s.xml\nSitemap: https://e.test/s.xml", b"Sitemap: https://e.test/s.xml"),
        (b"Sitemap: http://e.test/news.xml\n", b"Sitemap: http://e.test/news.xml\n"),
    ],
)
def test_only_our_own_line_is_replaced(before, after):
    assert with_moved_line(before, "https://e.test/s.xml", Site("https://e.test/")) == after


def test_a_previous_url_inside_the_site_is_refused():
    with pytest.raises(UsageError, match=r"site\.previous_url"):
        load(overrides={"site.url": "https://e.test/", "site.previous_url": "https://e.test/blog/"})


@pytest.mark.parametrize("single", [False, True])
def test_files_of_another_address_are_named_and_replace_foreign_does_not_cover_them(shop, single):
    shop.job.set(sitemap__single=single).run(None)
    before = shop.job.files()
    shop.job.set(site__url=shop.url("store.localhost"), publish__replace_foreign=True)
    reasons = "\n".join(shop.job.run("held").reasons)
    assert f'site.previous_url = "{shop.url("shop.localhost")}"' in reasons
    assert "replace_foreign" not in reasons
    assert shop.job.files() == before


def test_files_of_another_address_hold_a_runner_that_starts_empty(shop, tmp_path):
    runner = Job(tmp_path / "runner", shop.url("store.localhost")).set(crawl__check_external=False)
    assert "site.previous_url" in "\n".join(runner.run("held").reasons)


@pytest.mark.parametrize("move", MOVES)
def test_a_move_is_told_once_though_a_dry_run_saw_it_first(shop, move, new_site):
    hook = Webhook(new_site())
    shop.job.set(notify__urls=[hook.url], notify__metrics_file=shop.job.folder / "{site}.prom").run("unchanged")
    root = move(shop)
    shop.job.run("dry-run", dry_run=True)
    shop.job.run()
    shop.job.run(None)
    assert hook.headlines() == ["1 change to check"]
    assert f"is now at {root}" in hook.texts[0]
    [metrics] = shop.job.folder.glob("*.prom")
    assert root in metrics.read_text()


def test_a_temporary_redirect_moves_nothing_until_it_is_approved(shop):
    before = shop.job.files()
    shop.status = 302
    to_www_by_redirect(shop)
    assert "temporary (HTTP 302)" in shop.job.run("held").reasons[0]
    shop.home = None
    assert shop.job.run("unchanged").announcements == []
    assert shop.job.files() == before
    root = to_www_by_redirect(shop)
    shop.job.run("held")
    nightly.publish(shop.job.settings, force=True)
    assert root in shop.locs()
    assert shop.job.run(None).is_live
