import secrets
import time
from email.utils import formatdate

import pytest

from crawler.core.dates import epoch
from tests.support.job import field
from tests.support.server import Reply, page

OLD = "Mon, 08 Jan 2024 10:00:00 GMT"


def modified(date):
    return f'<meta property="article:modified_time" content="{date}">'


def is_now(lastmod):
    return 0 <= time.time() - epoch(lastmod) < 120


def test_noise_keeps_lastmod_and_an_edit_moves_it(site, job, clock):
    def noisy(text):
        def reply(handler):
            token = secrets.token_hex()
            noise = f"<input type=hidden value={token}><script nonce={token}></script><footer>{time.time()}</footer>"
            return Reply(page(text=text, body=noise), headers={"Last-Modified": deployed})

        return reply

    deployed = OLD
    site.pages = {"/": page("/same", "/edited"), "/same": noisy("One"), "/edited": noisy("One")}
    job.run()
    clock(days=1)
    deployed = formatdate(time.time() - 60, usegmt=True)
    job.run("unchanged")
    site.pages["/edited"] = noisy("Two")
    assert job.run().changed == 1
    assert job.lastmods()["/same"] == "2024-01-08T10:00:00+00:00"
    assert is_now(job.lastmods()["/edited"])


@pytest.mark.parametrize(
    ("head", "header", "lastmod"),
    [
        (modified("2023-05-06T07:08+0200"), OLD, "2023-05-06T07:08:00+02:00"),
        (modified("2999-01-01"), OLD, "2024-01-08T10:00:00+00:00"),
        ("", formatdate(time.time() + 9_999, usegmt=True), None),
        ("", "Thu, 01 Jan 1970 00:00:01 GMT", None),
    ],
    ids=["own", "own-in-future", "header-in-future", "none"],
)
def test_first_sight(site, job, head, header, lastmod):
    site.pages["/"] = Reply(page(head=head), headers={"Last-Modified": header})
    job.run()
    assert job.lastmods() == {"/": lastmod}


def test_a_change_takes_the_pages_own_date_only_if_that_moved(site, job):
    site.pages = {
        "/": page("/a", text="1", head=modified("2024-01-01")),
        "/a": page(text="1", head=modified("2024-01-01")),
    }
    job.run()
    site.pages = {
        "/": page("/a", text="2", head=modified("2024-02-02")),
        "/a": page(text="2", head=modified("2024-01-01")),
    }
    job.run()
    assert job.lastmods()["/"] == "2024-02-02"
    assert is_now(job.lastmods()["/a"])


def test_dates_outlive_a_held_night_a_failure_a_rollback_and_a_new_fingerprint(site, job):
    site.add_section("/s/", 10)
    site.pages = good = {path: Reply(html, headers={"Last-Modified": OLD}) for path, html in site.pages.items()}
    job.run()
    before = job.lastmods()
    site.pages = good = {path: reply.body for path, reply in good.items()}  # nothing but the store knows the date
    site.pages = {"/": page(text="Back soon")}
    job.run("held")
    site.pages = {**good, "/s/1": Reply(status=500)}
    job.set(sitemap__grace_days=0).run()
    site.pages = {**good, "/s/2": page(text="Defaced")}
    job.run()
    job.command("rollback")
    site.pages = good
    job.run()
    job.set(sitemap__ignore_selectors=["p"]).run("unchanged")
    assert job.lastmods() == before


def test_changefreq_follows_age_which_is_no_change(site, job, clock):
    site.pages["/"] = page()
    seen = []
    for days in (0, 8, 30, 340):
        clock(days=days)
        assert job.run().changed == 0
        seen.append(field(job.entries()["/"], "changefreq"))
    assert seen == ["daily", "weekly", "monthly", "yearly"]
