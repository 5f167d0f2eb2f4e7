"""The ways in which a 304 can lie."""

import os
import threading
import time
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crawler.core.dates import epoch
from crawler.core.records import Directive, Visit
from crawler.crawl.extract.directives import directives
from crawler.crawl.extract.expiry import expiry_seconds
from crawler.crawl.revalidation import Sameness, version_of
from crawler.http import Answer
from tests.support.job import Job
from tests.support.server import Reply, in_turn, page

NOINDEX = '<meta name="robots" content="noindex">'
NAMES = [f"{n}.html" for n in range(30)]
OLD, STORED, NEW = (f"Mon, {day} Jan 2024 10:00:00 GMT" for day in ("08", "15", "22"))


class Releases:
    """Python's own file server, which has no ETag and a bare 304, behind a symlink."""

    def __init__(self, folder):
        self.folder = folder
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(self.Handler, directory=folder / "current"))
        self.job = Job(folder / "job", f"http://127.0.0.1:{self.server.server_port}/")
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    def deploy(self, name, at, links=NAMES, head=""):
        (self.folder / name).mkdir()
        files = {"index.html": page(*links)} | {file: page(title=file, text=file, head=head) for file in NAMES}
        for file, html in files.items():
            (self.folder / name / file).write_text(html)
            os.utime(self.folder / name / file, (epoch(at), epoch(at)))
        self.switch_to(name)

    def switch_to(self, name):
        (self.folder / "current").unlink(missing_ok=True)
        (self.folder / "current").symlink_to(name)


@pytest.fixture
def releases(tmp_path):
    releases = Releases(tmp_path)
    releases.deploy("good", OLD)
    releases.job.run()
    yield releases
    releases.server.shutdown()
    releases.server.server_close()


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [({"head": NOINDEX}, "held"), ({"links": NAMES[:2]}, "held"), ({"links": NAMES[1:]}, "published")],
)
def test_the_run_after_a_deploy_is_rolled_back_sees_the_older_files(releases, fault, outcome):
    releases.deploy("bad", NEW, **fault)
    releases.job.run(outcome)
    releases.switch_to("good")
    assert releases.job.run(None).is_live
    assert len(releases.job.listed()) == 31
    assert releases.job.run("unchanged").not_modified == 31


def test_a_deploy_that_keeps_the_files_dates_is_seen_by_their_sizes(releases):
    releases.deploy("bad", OLD, head=NOINDEX)
    releases.job.run("held")


def stuck(html):
    """Its ETag stays the same whatever it holds."""
    return lambda handler: Reply(html, 304 if handler.headers["If-None-Match"] else 200, {"ETag": '"1"'})


@pytest.mark.parametrize(
    "head", [NOINDEX, '<link rel="canonical" href="/">', '<meta http-equiv="refresh" content="0; url=/">']
)
def test_a_304_never_confirms_what_left_a_page_out(site, job, head):
    site.add_section("/s/", 3)
    site.pages["/s/1"] = stuck(page(head=head))
    job.run()
    site.pages["/s/1"] = stuck(page())
    assert job.run().added == 1


def test_a_304_never_confirms_what_held_a_run(site, job):
    site.add_section("/s/", 30)
    job.run()
    hub, site.pages["/s/"] = site.pages["/s/"], stuck(page())
    job.run("held")
    site.pages["/s/"] = stuck(hub)
    job.run("unchanged")


def test_a_304_that_was_not_asked_for_confirms_nothing(site, job):
    site.pages = {"/": page("/a"), "/a": page(head=NOINDEX)}
    job.run()
    site.pages["/a"] = in_turn(Reply(status=304), page())
    assert job.run().added == 1


@pytest.mark.parametrize(
    ("etag", "date", "headers", "version"),
    [
        ('"a"', STORED, {"etag": '"a"'}, Sameness.SAME),
        ('W/"a"', None, {"etag": '"a"'}, Sameness.SAME),
        ('"a-gzip"', None, {"etag": '"a"'}, Sameness.SAME),
        ('"a"', None, {}, Sameness.SAME),
        ('"a"', STORED, {"etag": '"a"', "last-modified": NEW}, Sameness.SAME),
        (None, STORED, {"last-modified": STORED}, Sameness.SAME),
        ('"a"', STORED, {"etag": '"b"', "last-modified": STORED}, Sameness.OTHER),
        ('"a"', STORED, {"etag": '"a"', "last-modified": OLD}, Sameness.OTHER),
        (None, STORED, {"last-modified": OLD}, Sameness.OTHER),
        (None, STORED, {"last-modified": NEW}, Sameness.OTHER),
        (None, STORED, {}, Sameness.UNSTATED),
        ('"a"', STORED, {}, Sameness.UNSTATED),
    ],
)
def test_which_version_a_304_speaks_of(etag, date, headers, version):
    visit = Visit(1, "page", 0, None, etag=etag, header_date=epoch(date))
    assert version_of(Answer("", 304, headers), visit) is version


@pytest.mark.parametrize("place", ["meta", "header"])
def test_a_page_leaves_when_its_time_has_come_though_it_has_not_changed(site, job, clock, place):
    rule = f"unavailable_after: {formatdate(time.time() + 36 * 3_600, usegmt=True)}"
    site.etags = True
    site.add_section("/s/", 5)
    in_meta = page(head=f'<meta name="robots" content="{rule}">')
    site.pages["/s/1"] = in_meta if place == "meta" else Reply(page(), headers={"X-Robots-Tag": rule})
    job.run()
    clock(days=1)
    job.run("unchanged")
    clock(days=1)
    job.run()
    assert job.reasons() == {"/s/1": "noindex"}
    assert "unavailable_after time has passed" in job.command("explain", "/s/1").stdout


@pytest.mark.parametrize(
    "written",
    [
        "25 Jun 2010 16:00:00 CET",
        "Friday, 25-Jun-10 17:00:00 CEST",
        "Fri, 25 Jun 2010 07:00:00 PST",
        "25-Jun-2010 20:30:00 IST",
        "Sat, 26 Jun 2010 00:00 JST",
        "26 June 2010 01:00 AEST",
        "2010-06-25 16:00:00 CET",
        "2010-06-25T15:00:00Z",
        "2010-06-25T17:00:00.000+02:00",
        "2010-06-25 17:00 +0200",
        "2010-06-25 15:00",
        "20100625T150000Z",
        "2010/06/25 17:00 Europe/Berlin",
        "25 Jun 2010 16:00:00 GMT+1",
        "25 Jun 2010 09:30:00 UTC-05:30",
        "Friday, June 25, 2010, 11:00 AM EDT",
        "June 25, 2010 at 3:00 p.m.",
        "Fri Jun 25 15:00:00 2010",
        "Fri Jun 25 17:00:00 CEST 2010",
        "Fri Jun 25 2010 17:00:00 GMT+0200 (Central European Summer Time)",
        "25 Jun 2010 03:00:00 XYZT",
    ],
)
def test_the_forms_of_unavailable_after(written):
    assert expiry_seconds(written.lower()) == epoch("2010-06-25T15:00:00Z")
    found = directives(f"unavailable_after: {written}, max-snippet:5, nofollow")
    assert found == Directive.PRESENT | Directive.EXPIRED | Directive.NOINDEX | Directive.NOFOLLOW


@pytest.mark.parametrize("written", ["", "soon", "01/02/2010", "31 Feb 2010 10:00 CET", "15:00 CET"])
def test_a_date_that_cannot_be_read_voids_the_rule(written):
    assert directives(f"unavailable_after: {written}") == Directive.PRESENT


@pytest.mark.parametrize("header", [{"X-Robots-Tag": "noindex"}, {"Link": "</>; rel=canonical"}, {"Refresh": "0; /"}])
def test_a_new_header_in_one_folder_is_seen_though_304s_omit_it(site, job, header):
    def deploy(paths, headers):
        for path in paths:
            whole = Reply(html[path], headers={"ETag": '"1"'} | headers)
            site.pages[path] = lambda handler, whole=whole: bare if handler.headers["If-None-Match"] else whole

    site.add_section("/blog/", 20)
    products = site.add_section("/shop/", 10)[1:]
    html, bare = dict(site.pages), Reply(status=304)
    deploy(html, {})
    job.run()
    assert job.run("unchanged").not_modified == len(html)
    deploy(products, header)
    assert job.run(None).removed == len(products)
