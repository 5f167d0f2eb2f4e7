"""What goes over the wire, where httpx's own habits would change it, and which redirects are followed."""

import gzip
import logging

import httpx
import pytest

from crawler.config.model import CrawlSettings
from crawler.core.urls import resolve
from crawler.http import BlockingClient, Failure, Request
from crawler.http.redirects import MAX_REDIRECTS, follow
from tests.support.job import nightmap
from tests.support.server import Reply, page, redirect
from tests.support.sitemaps import urlset

PUNCTUATION = "!\"$%&'()*+,-.:;<=>@[]^_`{|}~ é"


@pytest.fixture
def http(site):
    with BlockingClient(CrawlSettings(), site.url) as client:
        yield client


@pytest.fixture(params=[False, True], ids=["through httpx", "direct"])
def fetch(http, request):
    return lambda url, **fields: http.run(http.client.fetch(Request(url, 10_000, is_direct=request.param, **fields)))


def followed(http, request, may_follow=lambda hop: True):
    return http.run(follow(request, http.client.fetch, may_follow))


@pytest.mark.parametrize(
    "written", ["/a%2fb%7E", "/100%", "/%zz?%zz", "//a//b", "/a?b=1&b=+%20&&", f"/a{PUNCTUATION}?{PUNCTUATION}"]
)
def test_a_url_is_sent_as_a_browser_would_send_it(site, fetch, written):
    url = resolve(site.url, site.origin + written)
    fetch(url + "#part")
    assert [site.origin + request.path for request in site.requests] == [url]


def test_no_cookie_is_kept(site, fetch):
    site.pages["/"] = Reply(headers={"Set-Cookie": "visit=1"})
    assert fetch(site.url).headers["set-cookie"] == "visit=1"
    fetch(site.url)
    assert "Cookie" not in site.requests[1].headers


@pytest.mark.parametrize("location", ["mailto:a@example.com", "http://[", "//", "http://a:b/", "/caf\xe9"])
def test_an_odd_location_is_an_answer(site, fetch, location):
    site.pages["/"] = redirect(location)
    answer = fetch(site.url)
    assert (answer.status, answer.failure, answer.headers["location"]) == (301, None, location)


def test_a_body_can_be_had_as_it_was_sent(site, fetch):
    packed = gzip.compress(b"text")
    site.pages["/"] = Reply(packed, headers={"Content-Encoding": "gzip"})
    assert fetch(site.url).body == b"text"
    assert fetch(site.url, inflate=False).body == packed


def test_httpx_logs_the_urls_of_other_clients_only(site, fetch, caplog):
    caplog.set_level(logging.DEBUG, "httpx")
    fetch(site.url + "ping/s3cret")
    httpx.get(site.url + "theirs", trust_env=False)
    assert "s3cret" not in caplog.text
    assert "theirs" in caplog.text


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"a=1")])
def test_a_redirected_post(site, http, status, method, body):
    site.pages = {"/": redirect("/next", status), "/next": lambda handler: Reply(handler.body)}
    answer = followed(http, Request(site.url, 100, "POST", body=b"a=1")).answer
    assert site.asked("/next")[0].method == method
    assert answer.body == body


def test_a_cookie_stays_on_its_origin(site, new_site, http):
    other = new_site()
    site.pages = {"/": redirect("/next"), "/next": redirect(other.url)}
    followed(http, Request(site.url, headers={"Cookie": "a=1"}))
    assert site.asked("/next")[0].headers["Cookie"] == "a=1"
    assert "Cookie" not in other.requests[0].headers


def test_a_refused_hop_is_not_made(site, http):
    site.pages = {"/": redirect("/yes"), "/yes": redirect("/no")}
    result = followed(http, Request(site.url), lambda hop: hop.url.endswith("yes"))
    assert result.refused.url == site.url + "no"
    assert result.answer.url == site.url + "yes"
    assert not site.asked("/no")


def test_redirects_come_to_an_end(site, http):
    site.pages["/"] = redirect("/")
    assert followed(http, Request(site.url)).answer.failure is Failure.REDIRECT_LOOP
    assert len(site.requests) == MAX_REDIRECTS + 1


@pytest.mark.parametrize("path", ["/robots.txt", "/sitemap.xml"])
def test_a_crawl_follows_no_file_into_a_link_that_acts(site, job, path):
    site.pages = {"/": page(), path: redirect("/logout")}
    job.set(crawl__auth="u:p").run()
    assert site.asked(path)
    assert not site.asked("/logout")


def test_a_sitemap_may_redirect_to_a_signed_url_but_not_to_a_command(site):
    signed, command = "/files/map?token=a1b2c3d4e5f6a7b8c9", "/map?action=delete"
    site.pages = {"/a.xml": redirect(signed), signed: urlset(site.url), "/b.xml": redirect(command)}
    assert nightmap("read", site.url + "a.xml").stdout.split() == [site.url]
    nightmap("read", site.url + "b.xml", code=1)
    assert not site.asked(command)
