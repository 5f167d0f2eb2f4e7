"""Odd answers are read as browsers read them."""

import gzip
import random
import zlib

import brotli
import pytest

from crawler.config.model import CrawlSettings
from crawler.http import Answer, BlockingClient, Failure
from crawler.http.codings import zstd
from tests.support.job import Job
from tests.support.server import Reply, page, raw

HTML = page("/found", text="Some words").encode()
NOINDEX = page(head='<meta name="robots" content="noindex">').encode()
LENGTH = b"Content-Length: %d\r\n" % len(HTML)
CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(HTML), HTML)
CHUNKED = b"Transfer-Encoding: chunked\r\n"
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


@pytest.fixture
def get(site):
    def answer_to(reply):
        site.pages["/"] = reply
        with BlockingClient(CrawlSettings(timeout=5), site.url) as http:
            return http.get(site.url, max_bytes=3_000_000)

    return answer_to


def sloppy(lines, body=HTML, status_line=b"HTTP/1.1 200 OK"):
    return raw(status_line + b"\r\n" + lines + b"Content-Type: text/html\r\n\r\n" + body)


SLOPPY = {
    "two equal lengths": sloppy(LENGTH * 2),
    "two equal lengths on a line": sloppy(b"Content-Length: %d, %d\r\n" % (len(HTML), len(HTML))),
    "a wrong length, then chunked": sloppy(b"Content-Length: 5\r\n" + CHUNKED, CHUNKS),
    "chunked, then a length": sloppy(CHUNKED + LENGTH, CHUNKS),
    "chunked twice": sloppy(CHUNKED * 2, CHUNKS),
    "identity, with a length": sloppy(b"Transfer-Encoding: identity\r\n" + LENGTH),
    "a length that is no number": sloppy(b"Content-Length: -1\r\n"),
    "bytes past the length": sloppy(LENGTH, HTML + b"\n<!-- cached -->\n\n"),
    "a space before the colon": sloppy(b"X-Foo : a\r\n" + LENGTH),
    "a space in a name": sloppy(b"X Foo: a\r\n" + LENGTH),
    "a name outside ASCII": sloppy(b"X-Caf\xe9: a\r\n" + LENGTH),
    "no name": sloppy(b": a\r\n" + LENGTH),
    "no colon": sloppy(b"HTTP/1.1 200 OK\r\n" + LENGTH),
    "a folded line": sloppy(b"X-Foo : a\r\n b\r\n" + LENGTH),
    "a loose status line": sloppy(LENGTH, status_line=b"http/1.1  200  OK"),
    "early hints first": sloppy(LENGTH * 2, status_line=b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK"),
}


@pytest.mark.parametrize("fault", SLOPPY)
def test_a_sloppy_answer_is_read(get, fault):
    answer = get(SLOPPY[fault])
    assert (answer.describe(), answer.media_type, answer.body) == ("HTTP 200", "text/html", HTML)


@pytest.mark.parametrize(
    ("reply", "detail"),
    [(sloppy(LENGTH + b"Content-Length: 5\r\n"), "not valid HTTP"), (sloppy(LENGTH * 2, HTML[:-9]), "cut short")],
)
def test_a_body_whose_end_is_in_doubt_is_refused(get, reply, detail):
    assert detail in get(reply).detail


@pytest.mark.parametrize("is_tls", [False, True])
def test_a_whole_site_of_sloppy_answers_is_crawled_with_one_request_more(new_site, tls, tmp_path, is_tls):
    site = new_site(tls=tls.context if is_tls else None)
    home = page("/a", "/hidden", body='<img src="/i.png">')
    site.fallback = Reply(status=404, headers={"X-Foo ": "a"})
    site.pages = {
        "/": Reply(home, headers={"Content-Length": len(home)}),
        "/a": sloppy(b"X-Foo : a\r\n"),
        "/hidden": sloppy(b"X-Robots-Tag : noindex\r\n"),
        "/found": sloppy(CHUNKED + LENGTH, CHUNKS),
        "/i.png": Reply("png", type="image/png", headers={"Content-Length": 3}),
    }
    job = Job(tmp_path, site.url).set(crawl__ca_file=tls.authority)
    job.run()
    assert job.listed() == {"/", "/a", "/found"}
    assert job.reasons() == {"/hidden": "noindex", "/i.png": "resource"}
    assert [len(site.asked(path)) for path in site.pages] == [1] * 5


def packed(data, *codings):
    for coding in codings:
        data = PACKERS[coding](data)
    return data


@pytest.mark.parametrize(
    ("lines", "codings"),
    [
        (["gzip, gzip"], ["gzip", "gzip"]),
        (["gzip", "gzip"], ["gzip", "gzip"]),
        (["deflate,X-GZIP"], ["deflate", "gzip"]),
        (["identity, gzip,"], ["gzip"]),
        (["utf-8"], []),
        (["br"], ["br"]),
        (["zstd"], ["zstd"]),
        (["br, zstd", "gzip"], ["br", "zstd", "gzip"]),
    ],
)
def test_codings_are_undone_from_the_last(get, lines, codings):
    long = HTML * 15_000  # more than one step of a decoder
    reply = Reply(packed(long, *codings), headers=[("Content-Encoding", line) for line in lines])
    assert get(reply).body == long


@pytest.mark.parametrize("coding", PACKERS)
def test_each_coding_stops_at_the_limit_and_is_never_half_read(get, coding):
    headers = {"Content-Encoding": f"{coding}, gzip"}
    assert get(Reply(packed(bytes(9_000_000), coding, "gzip"), headers=headers)).truncated
    assert get(Reply(gzip.compress(packed(HTML, coding)[:-12]), headers=headers)).failure is Failure.BAD_BODY
    assert get(Reply(gzip.compress(b"\xff" * 99), headers=headers)).failure is Failure.BAD_BODY


def test_an_inner_coding_cannot_skip_endless_padding(get):
    reply = Reply(gzip.compress(gzip.compress(HTML) + bytes(20_000_000), 1), headers={"Content-Encoding": "gzip,gzip"})
    assert "far larger" in get(reply).detail


def test_only_text_is_listed_as_html(site, job):
    pages = {
        "/twice": Reply(packed(NOINDEX, "gzip", "gzip"), headers={"Content-Encoding": "gzip, gzip"}),
        "/half-declared": Reply(packed(NOINDEX, "gzip", "gzip"), headers={"Content-Encoding": "gzip"}),
        "/undeclared": Reply(packed(NOINDEX, "br")),
        "/image": Reply(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(3_000)),
        "/pdf": Reply(b"%PDF-1.4\n1 0 obj"),
        "/utf-16": Reply(page(text="Wide").encode("utf-16"), type="text/html"),
        "/stray": Reply(b"\0" + page(text="A\x0bpasted\x08text").encode()),
        "/typed-twice": Reply(page(text="Twice"), type="text/html, text/html"),
    }
    site.pages = {"/": page(*pages), **pages}
    job.run()
    assert job.listed() == {"/", "/utf-16", "/stray", "/typed-twice"}
    assert job.reasons()["/twice"] == "noindex"


@pytest.mark.parametrize(
    ("lines", "content_type"),
    [
        ("text/html, text/html", "text/html"),
        ("text/plain\nTEXT/HTML", "text/html"),
        ("text/html, text/plain", "text/plain"),
        ("text/html; charset=GBK\ntext/html", "text/html; charset=gbk"),
        ("text/plain; charset=gbk, text/html", "text/html"),
        ('text/html; x=",text/plain"; charset="gbk"', "text/html; charset=gbk"),
        ("text/html, */*", "text/html"),
        ("text/html, charset=utf-8", "text/html"),
        ("text/html charset=utf-8", "text/html"),
        ("text/html\n", "text/html"),
        ("html", ""),
    ],
)
def test_the_last_valid_content_type_counts(lines, content_type):
    assert Answer("", 200, {"content-type": lines}).content_type == content_type


@pytest.mark.parametrize("lines", [["7", "7"], ["7, 7"], ["7.0"]])
def test_a_repeated_retry_after_is_read(get, lines):
    assert get(Reply(status=503, headers=[("Retry-After", line) for line in lines])).retry_after_seconds == 7


def test_a_repeated_etag_still_spares_the_body(site, job):
    def twice(handler):
        return Reply(page(), 304 if handler.headers["If-None-Match"] == '"a"' else 200, [("ETag", '"a"')] * 2)

    site.pages["/"] = twice
    job.run()
    assert job.run("unchanged").not_modified == 1


def test_a_gzip_body_is_whole_when_it_lacks_no_more_than_its_trailer(get):
    whole = gzip.compress(HTML)
    answers = {cut: get(Reply(whole[:-cut], headers={"Content-Encoding": "gzip"})) for cut in range(1, 20)}
    assert {cut: answer.body for cut, answer in answers.items() if answer.ok} == dict.fromkeys(range(1, 9), HTML)


def test_a_very_long_header_line_is_read(get):
    assert get(Reply(HTML, headers={"Set-Cookie": "a=" + "x" * 250_000})).body == HTML


def test_a_page_that_a_proxy_has_altered_is_listed(site, job):
    site.pages = {"/": page("/a"), "/a": Reply(page(text="Altered"), 203)}
    job.run()
    assert job.listed() == {"/", "/a"}
