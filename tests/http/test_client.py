"""The address guard, credentials, TLS and proxies."""

import asyncio
import base64
import socket

import pytest
from aiohttp.abc import AbstractResolver

from crawler.config.model import CrawlSettings
from crawler.http import Client, Failure
from crawler.http.guard import Guard, PrivateAddressError
from tests.support.job import Job
from tests.support.server import Reply, page, redirect


class FakeResolver(AbstractResolver):
    def __init__(self, *addresses):
        self.addresses = addresses

    async def resolve(self, host, port=0, family=socket.AF_INET):
        known = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [{**known, "host": address} for address in self.addresses]

    async def close(self):
        pass


def admits(addresses, allow_private=False):
    """Asks the guard alone, so that no connection is ever tried."""
    try:
        asyncio.run(
            Guard(["https://www.example.com/"], allow_private, FakeResolver(*addresses)).resolve("x.example", 80)
        )
    except PrivateAddressError:
        return False
    return True


@pytest.mark.parametrize(
    "address",
    ["10.0.0.1", "192.168.1.1", "127.0.0.1", "169.254.169.254", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "::",
     "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
)  # fmt: skip
def test_the_guard_refuses(address):
    assert admits(["93.184.216.34"])
    assert not admits([address])
    assert not admits(["93.184.216.34", address])


def test_a_private_site_may_link_its_neighbours_but_never_link_local():
    assert admits(["10.0.0.1"], allow_private=True)
    assert not admits(["169.254.169.254"], allow_private=True)


def test_a_public_site_cannot_lead_to_loopback(site, new_site):
    inner = new_site()
    site.pages = {"/": page(), "/name": redirect(f"http://inner.example.com:{inner.server_port}/")}
    site.pages |= {"/literal": redirect(inner.url), "/decimal": redirect(f"http://2130706433:{inner.server_port}/")}
    home = f"http://www.example.com:{site.server_port}"

    async def follow_all():
        async with Client(CrawlSettings(), home + "/", resolver=FakeResolver("127.0.0.1")) as client:
            return [(await client.download(home + path, max_bytes=9_999)).failure for path in site.pages]

    assert asyncio.run(follow_all()) == [None] + [Failure.PRIVATE_ADDRESS] * 3
    assert not inner.requests


def test_credentials_reach_the_site_only_and_are_stored_nowhere(site, new_site, job, monkeypatch):
    other = new_site()
    with_password = f'<a href="{site.url.replace("//", "//u:hunter2@")}in">in</a>'
    site.pages = {"/": page(other.url + "link", "/out", body=with_password), "/in": page()}
    site.pages |= {"/out": redirect(other.url + "redirect"), "/robots.txt": redirect(other.url + "robots.txt")}
    monkeypatch.setenv("TOKEN", "token-9")
    done = job.command("run", site.url.replace("//", "//u:hunter2@"), "--set", "crawl.headers.X-Bypass=${TOKEN}", "-v")
    basic = base64.b64encode(b"u:hunter2").decode()
    assert all(
        (r.headers["Authorization"], r.headers["X-Bypass"]) == (f"Basic {basic}", "token-9") for r in site.requests
    )
    assert other.paths_asked() == {"/link", "/redirect"}
    assert not any("Authorization" in request.headers for request in other.requests)
    assert not any("X-Bypass" in request.headers for request in other.requests)
    written = b"".join(path.read_bytes() for path in job.folder.rglob("*") if path.is_file())
    for secret in ("hunter2", basic, "token-9"):
        assert secret not in done.stdout + done.stderr
        assert secret.encode() not in written


@pytest.fixture
def secure(new_site, tls):
    site = new_site(tls=tls.context)
    site.pages = {"/": page("/a"), "/a": page()}
    return site


def test_tls_is_verified_and_a_private_ca_can_be_set(secure, tls, tmp_path):
    job = Job(tmp_path, secure.url)
    assert "crawl.ca_file" in job.run("failed").reasons[0]
    assert job.set(crawl__ca_file=tls.authority).run().urls == 2


def test_a_redirect_to_https_is_adopted_with_the_credentials(site, secure, tls, job):
    site.pages = {"/": page("/a"), "/a": Reply(page(), headers={"Last-Modified": "Mon, 08 Jan 2024 10:00:00 GMT"})}
    job.run()
    site.intercept = lambda handler: redirect(secure.origin + handler.path)
    summary = job.set(crawl__ca_file=tls.authority, crawl__auth="u:p").run()
    assert job.lastmods()["/a"].startswith("2024")
    assert summary.index_url == secure.url + "sitemap.xml"
    assert "redirects to" in summary.warnings[1]
    assert job.listed() == {"/", "/a"}
    assert secure.asked("/a")[0].headers["Authorization"]
    job.run("unchanged")


def test_credentials_never_follow_https_down_to_http(site, secure, tls, tmp_path):
    secure.pages, site.pages = {"/": redirect(site.url)}, {"/": page()}
    Job(tmp_path, secure.url).set(crawl__ca_file=tls.authority, crawl__auth="u:p").run()
    assert site.requests
    assert not any("Authorization" in request.headers for request in site.requests)


def test_a_proxy_carries_every_request(site, new_site, job):
    proxy = new_site()
    proxy.pages = {site.url: page("/a"), site.url + "a": Reply(page())}
    job.set(crawl__proxy=proxy.url.replace("//", "//me:pw@")).run()
    assert job.listed() == {"/", "/a"}
    assert not site.requests
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"me:pw").decode()
