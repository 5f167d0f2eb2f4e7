"""A bad page costs that page only."""

import gc
import gzip
import zlib

import psutil
import pytest

from tests.support.job import Job
from tests.support.server import Reply, in_turn, page, raw

GZIP = {"Content-Encoding": "gzip"}


def never_answers(handler):
    handler.server.closing.wait(20)


def streams(chunk, pause):
    def answer(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        while not handler.server.closing.wait(pause):
            handler.wfile.write(chunk)

    return answer


@pytest.mark.parametrize(
    ("reply", "reason", "note"),
    [
        pytest.param(never_answers, "no-response", "no complete answer in 2 s", id="silent"),
        pytest.param(streams(b"x", 0.05), "no-response", "no complete answer in 2 s", id="drips"),
        pytest.param(streams(b"x" * 65_536, 0), "too-large", "over 2,000,000 bytes", id="endless"),
        pytest.param(Reply(gzip.compress(b"x" * 50_000_000, 1), headers=GZIP), "too-large", "over", id="bomb"),
        pytest.param(Reply(gzip.compress(b"<p>x" * 9_000)[:-12], headers=GZIP), "no-response", "cut short", id="cut"),
        pytest.param(Reply(b"not gzip", headers=GZIP), "no-response", "damaged", id="not-gzip"),
        pytest.param(
            raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<p>"),
            "no-response",
            "cut short",
            id="short",
        ),
        pytest.param(raw(b"SSH-2.0-OpenSSH\r\n\r\n"), "no-response", "not valid HTTP", id="not-http"),
        pytest.param("<div>" * 300_000, "unparsable", "nested more than", id="nested"),
    ],
)
def test_it_has_a_stored_reason(site, job, reply, reason, note):
    site.pages = {"/": page("/bad", "/good"), "/bad": reply, "/good": page()}
    job.set(crawl__timeout=2, crawl__retries=0, crawl__max_page_bytes=2_000_000).run()
    assert job.listed() == {"/", "/good"}
    [(stored_reason, stored_note)] = job.query("SELECT reason, note FROM pages WHERE url LIKE '%/bad'")
    assert stored_reason == reason
    assert note in stored_note


def test_nesting_that_hides_from_the_count_meets_the_workers_deadline(site, job):
    site.pages = {"/": page("/bad", "/good"), "/bad": "<div><!--</div>-->" * 200_000, "/good": page()}
    job.run()
    assert job.listed() == {"/", "/good"}
    assert job.reasons()["/bad"] == "unparsable"


def test_a_cut_gzip_body_is_retried_and_never_half_a_page(site, job):
    whole = gzip.compress(page(text="word " * 5_000, body='<a href="/end">end</a>').encode())
    site.pages = {"/": in_turn(Reply(whole[:-10], headers=GZIP), Reply(whole, headers=GZIP)), "/end": page()}
    job.run()
    assert job.listed() == {"/", "/end"}
    assert len(site.asked("/")) == 2


def test_odd_but_ordinary_pages(site, job):
    html = page("/found").encode()
    odd = {
        "/long-header": Reply(html, headers={"Content-Security-Policy": "x" * 20_000}),
        "/many-headers": Reply(html, headers={f"X-{n}": "1" for n in range(200)}),
        "/latin-1": raw(
            b"HTTP/1.1 200 Tr\xe8s bien\r\nX-Name: caf\xe9\r\nETag: \xe9\r\n"
            b"Content-Type: text/html\r\nConnection: close\r\n\r\n" + html
        ),
        "/two-members": Reply(gzip.compress(html[:20]) + gzip.compress(html[20:]) + b"\0\0", headers=GZIP),
        "/deflate": Reply(zlib.compress(html), headers={"Content-Encoding": "deflate"}),
        "/raw-deflate": Reply(zlib.compress(html)[2:-4], headers={"Content-Encoding": "deflate"}),
        "/wrong-charset": Reply(b"<title>\xff\xfe\0</title>", type="text/html; charset=no-such"),
        "/soup": "<table><a <b></p></html><select>" + "<option>x" * 20_000,
    }
    site.pages = {"/": page(*odd), "/found": page(), **odd}
    job.run()
    job.run("unchanged")
    assert job.listed() == {"/", "/found", *odd}


@pytest.mark.parametrize(("elements", "workers"), [(10, 0), (3_000, 1)])
def test_a_small_site_does_not_pay_for_a_pool(site, job, elements, workers):
    paths = [f"/{n}" for n in range(10)]
    site.pages = {path: page(*paths, "/last" * (path == "/9"), body="<p>x</p>" * elements) for path in ("/", *paths)}
    site.pages["/last"] = page()
    seen = set()
    with job.start("run") as process:
        site.intercept = lambda _: seen.update(child.pid for child in psutil.Process(process.pid).children())
        process.communicate()
    assert len(job.listed()) == 12
    assert len(seen) == workers


def test_a_tls_connection_that_is_slow_to_close_does_not_outlive_the_crawl(new_site, tls, tmp_path):
    site = new_site(tls=tls.context)

    def lingers(handler):
        handler.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 999999\r\n\r\n")
        site.closing.wait(20)

    site.pages = {"/": page(), "/sitemap.xml": lingers}
    assert Job(tmp_path, site.url).set(crawl__ca_file=tls.authority).audit()["pages"]
    gc.collect()  # an open connection would be warned of, which fails the test
