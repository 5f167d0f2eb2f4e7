import json
import time
import urllib.request

import pytest

from crawler.http.warmer import cache_state
from tests.support.job import nightmap
from tests.support.programs import nginx
from tests.support.server import Reply, page, redirect
from tests.support.sitemaps import url, urlset

BROWSER = "gzip, deflate, br, zstd"


def warm(target, *arguments, code=0):
    return json.loads(nightmap("warm", target, "--json", *arguments, code=code).stdout)


def test_every_page_is_a_hit_in_nginx_afterwards(site):
    cached = f"""location / {{ proxy_pass {site.origin}; proxy_cache pages; proxy_cache_valid 200 5m;
                 proxy_cache_key $uri$http_accept_encoding$http_accept_language;
                 add_header X-Cache-Status $upstream_cache_status; }}"""
    with nginx(cached, "proxy_cache_path cache keys_zone=pages:1m;") as (front, _):
        site.pages = {f"/{n}": page(text="x" * 300_000) for n in range(20)}
        site.pages["/sitemap.xml"] = urlset(*(f"{front}{n}" for n in range(20)))
        result = warm(front, "--verify", "--variant", "plain", "--variant", "Accept-Language: de")
        assert (result["count"], result["cache"]["miss"], result["verify"]["hit"]) == (20, 40, 40)
        for n in range(20):
            request = urllib.request.Request(
                f"{front}{n}", headers={"Accept-Encoding": BROWSER, "Accept-Language": "de"}
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                assert response.headers["X-Cache-Status"] == "HIT"
    assert [request.method for request in site.asked("/7")] == ["GET", "GET"]


@pytest.fixture
def listed(site):
    site.pages = {f"/{n}": page() for n in range(6)}
    site.pages["/sitemap.xml"] = urlset(*(url(f"{site.url}{n}", priority=n / 10) for n in range(6)))
    return site


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        (["--from", "1", "--to", "3"], [1, 2]),
        (["--by-priority", "--to", "2"], [5, 4]),
        (["--min-priority", "0.4"], [4, 5]),
        (["--from", "9"], []),
    ],
)
def test_which_urls_and_in_what_order(listed, arguments, numbers):
    result = warm(listed.url, "--concurrency", "1", *arguments)
    assert result["visited_urls"] == [f"{listed.url}{n}" for n in numbers]
    assert result["status"] == "ok"
    assert [request.path for request in listed.requests][2:] == [f"/{n}" for n in numbers]
    assert result.keys() >= {"status", "message", "count", "duration", "log", "visited_urls", "failed", "cache"}


def test_it_is_gentle(listed):
    listed.intercept = lambda handler: time.sleep(0.05)
    warm(listed.url)
    assert listed.most_in_flight == 2
    listed.requests.clear()
    warm(listed.url, "--sleep", "0.2")
    assert listed.requests[-1].at - listed.requests[2].at > 0.9


def test_failures_give_exit_4_and_it_stays_on_the_site(site, new_site):
    other = new_site()
    other.fallback = page()
    site.pages = {"/down": Reply(status=500), "/moved": redirect("/new"), "/away": redirect(other.url), "/new": page()}
    site.pages["/sitemap.xml"] = urlset(*(site.url + path for path in ("down", "moved", "away")), other.url + "x")
    result = warm(site.url, code=4)
    assert [(failure["url"], failure["status"]) for failure in result["failed"]] == [(site.url + "down", 500)]
    assert site.asked("/new")
    assert not other.requests
    assert "--any-host" in result["message"]
    warm(site.url, "--any-host", "--variant", "Cookie: a=1", code=4)
    assert other.paths_asked() == {"/", "/x"}
    assert not any(request.headers["Cookie"] for request in other.requests)


def test_a_run_warms_what_it_added_or_changed(site, job):
    site.add_section("/s/", 5)
    assert job.set(warm__after_publish=True).run().warmed == 7
    site.pages["/s/1"] = page("/s/new")
    site.pages["/s/new"] = page()
    site.requests.clear()
    job.run()
    assert sorted(r.path for r in site.requests if r.headers["Accept-Encoding"] == BROWSER) == ["/s/1", "/s/new"]
    assert job.run("unchanged").warmed == 0


@pytest.mark.parametrize(
    ("headers", "state"),
    [
        ({"cf-cache-status": "DYNAMIC"}, "miss"),
        ({"x-cache": "MISS, HIT"}, "hit"),
        ({"x-cache": "TCP_MEM_HIT from a1"}, "hit"),
        ({"x-cache": "Miss from cloudfront", "x-cache-hits": "0"}, "miss"),
        ({"cache-status": "Edge; fwd=uri-miss"}, "miss"),
        ({"cache-status": "hit-proxy; fwd=stale"}, "miss"),
        ({"x-cache": "HIT-FOR-PASS"}, "miss"),
        ({"x-varnish": "12 7"}, "hit"),
        ({"age": "40"}, "hit"),
        ({"age": "0", "cache-control": "stale-while-revalidate=9"}, "unknown"),
    ],
)
def test_cache_headers(headers, state):
    assert cache_state(headers) == state


@pytest.mark.parametrize(
    ("answers", "code", "words"),
    [
        (["MISS", "BYPASS"], 4, "Nothing was cached."),
        ([None, None], 4, "Nothing shows that a page was cached."),
        (["HIT", "BYPASS"], 0, "Second pass: 1 HIT, 1 MISS."),
    ],
)
def test_verify_fails_when_no_page_is_a_hit(site, answers, code, words):
    for number, answer in enumerate(answers):
        site.pages[f"/{number}"] = Reply(page(), headers={"X-Cache": answer} if answer else {})
    site.pages["/sitemap.xml"] = urlset(site.url + "0", site.url + "1")
    assert words in warm(site.url, "--verify", code=code)["message"]
