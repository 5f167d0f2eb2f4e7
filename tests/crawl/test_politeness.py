import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from crawler.config.model import CrawlSettings
from crawler.core.robots import Robots
from crawler.http import Answer, Failure
from crawler.http.pace import Pace
from tests.support.server import Reply, in_turn, page, redirect


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: night\nDisallow: /", "/a", True),
        ("User-agent: NightMap/2\nDisallow: /a\n\nUser-agent: *\nDisallow: /b", "/a", False),
        ("User-agent: nightmap\nDisallow:\n\nUser-agent: *\nDisallow: /", "/a", True),
        ("User-agent: *\nCrawl-delay: 5\nUser-agent: bad\nDisallow: /", "/a", False),
        ("User-agent: *\rDisallow: /a # why\rAllow: /a/b", "/a/b", True),
        ("User-agent: *\nDisallow: /*?", "/what%3F", True),
        ("User-agent: *\nDisallow: /*?", "/what?x", False),
        ("Disallow: /", "/a", True),
    ],
)
def test_robots_rules(text, path, allowed):
    assert Robots(text).allows("https://e.test" + path) == allowed


def test_another_robots_crawl_delay_is_not_ours():
    assert Robots("User-agent: bingbot\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 2\nDisallow: /x").crawl_delay() == 2


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=429), lambda handler: None])
def test_without_an_answer_for_robots_txt_nothing_is_crawled(site, job, reply):
    site.pages = {"/robots.txt": reply, "/": page()}
    assert "robots.txt cannot be fetched" in job.run("failed").reasons[0]
    assert not site.paths_asked()


def test_robots_txt_is_followed_through_redirects(site, job):
    site.pages = {"/robots.txt": redirect("/rules"), "/rules": "User-agent: *\nDisallow: /a", "/": page("/a")}
    job.run()
    assert not site.asked("/a")


def test_crawl_delay_spaces_the_requests(site, job):
    site.pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.3", "/": page("/1", "/2", "/3")}
    job.set(crawl__delay=0.01, crawl__retries=0).run()
    starts = [site.asked(path)[0].at for path in ("/robots.txt", "/", "/1", "/2", "/3")]
    assert starts[-1] - starts[0] > 1.1
    assert min(b - a for a, b in pairwise(starts)) > 0.15


def test_concurrency_is_a_ceiling(site, job):
    site.add_section("/s/", 30)
    site.intercept = lambda handler: time.sleep(0.03)
    job.set(crawl__concurrency=3).run()
    assert site.most_in_flight == 3


@pytest.mark.parametrize("answer", [Answer("", 429), Answer("", 503), Answer("", failure=Failure.TIMEOUT)])
def test_concurrency_drops_at_once_and_recovers_slowly(answer):
    pace = Pace(CrawlSettings(), 0)
    for _ in range(8):
        pace.start(0)
    for _ in range(8):
        pace.finish(answer, started=0, now=1)
    assert pace.limit == 4

    def succeed(times):
        for _ in range(times):
            pace.start(2)
            pace.finish(Answer("", 200), started=2, now=3)

    succeed(10)
    assert int(pace.limit) == 4
    succeed(100)
    assert pace.limit == 8


@pytest.mark.parametrize(("seconds", "cap", "least"), [(3, 120, 1.9), (86_400, 1.5, 1.4)])
def test_retry_after_pauses_the_whole_host_up_to_a_cap(site, job, seconds, cap, least):
    def refuse(handler):
        return Reply(status=429, headers={"Retry-After": formatdate(time.time() + seconds, usegmt=True)})

    site.pages = {"/": page("/busy", "/other"), "/busy": in_turn(refuse, page()), "/other": page()}
    job.set(crawl__concurrency=1, crawl__max_retry_after=cap).run()
    assert job.listed() == {"/", "/busy", "/other"}
    assert site.asked("/other")[0].at - site.asked("/busy")[0].at > least


def test_retries_wait_in_the_frontier_with_growing_delays(site, job):
    site.pages = {"/": page("/500", "/404", "/moved", "/late"), "/500": Reply(status=500), "/moved": redirect("/")}
    site.pages["/late"] = page()
    job.set(crawl__concurrency=1, crawl__retry_delay=0.5).run()
    first, second, third = (request.at for request in site.asked("/500"))
    assert second - first >= 0.49
    assert third - second >= 0.99
    assert [len(site.asked(path)) for path in ("/404", "/moved")] == [2, 1]
    assert site.asked("/late")[0].at < second


def test_a_site_that_goes_down_is_left_in_peace_and_resumed(site, job):
    paths = site.add_section("/s/", 300)
    site.intercept = lambda handler: len(site.requests) > 20 and Reply(status=502)
    assert "stopped answering" in job.run("held").reasons[0]
    assert len(site.requests) < 120
    site.intercept = None
    assert job.run().fetched < 300
    assert job.listed() == {"/", *paths}


def test_external_links_get_a_gentle_status_check(site, new_site, job):
    other = new_site(host="127.0.0.2")
    other.pages = {f"/{status}": Reply(status=status) for status in (200, 401, 403, 404, 429, 999)}
    other.pages["/no-head"] = lambda handler: Reply(status=404 if handler.command == "HEAD" else 200)
    other.pages["/moved"] = redirect("/404")
    other.intercept = lambda handler: time.sleep(0.02)
    site.pages["/"] = page(*(other.origin + path for path in other.pages))
    job.run()
    sql = "SELECT url, status, flags & 32 > 0 FROM visits JOIN urls ON id = url_id WHERE role = 'external'"
    assert {job.path(url): (status, unverified) for url, status, unverified in job.query(sql)} == {
        "/200": (200, 0),
        "/no-head": (200, 0),
        "/404": (404, 0),
        "/moved": (404, 0),
        "/401": (401, 1),
        "/403": (403, 1),
        "/429": (429, 1),
        "/999": (999, 1),
    }
    assert other.most_in_flight == 2
    assert [request.method for request in other.asked("/200")] == ["HEAD"]


def test_a_slow_outside_host_holds_nothing_up(site, new_site, job):
    other = new_site(host="127.0.0.2")
    other.fallback = lambda handler: other.closing.wait(150) and None
    site.pages["/"] = page(*(f"{other.url}{n}" for n in range(50)))
    assert job.set(crawl__external_wait=0.3).run().complete
    assert set(job.reasons().values()) == {"not-checked"}
    assert len(other.requests) == 2


def test_no_external_sends_nothing_elsewhere(site, new_site, job):
    other = new_site(host="127.0.0.2")
    site.pages = {"/": page(other.url, "/out", body=f'<img src="{other.url}i">'), "/out": redirect(other.url + "x")}
    job.command("run", "--no-external")
    assert job.listed() == {"/"}
    assert not other.requests
