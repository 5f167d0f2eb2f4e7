"""What one night's crawl takes from the last."""

import signal
import time
from collections import Counter

import psutil
import pytest

from tests.support.job import Job
from tests.support.server import Reply, page, wait_until


def test_a_304_reuses_the_stored_links_until_they_are_a_week_old(site, job, clock):
    site.etags = True
    paths = site.add_section("/s/", 5)
    job.run()
    assert job.run("unchanged").not_modified == 7
    assert job.listed() == {"/", *paths}
    assert job.run("unchanged", fresh=True).not_modified == 0
    assert job.set(sitemap__ignore_selectors=["p"]).run("unchanged").not_modified == 0
    clock(days=8)
    assert job.run(None).not_modified == 0


def test_a_304_is_updated_by_its_headers(site, job):
    site.etags = True
    site.add_section("/s/", 5)
    job.run()
    html = site.pages["/s/1"]
    site.pages["/s/1"] = Reply(html, headers={"X-Robots-Tag": "noindex"})
    site.pages["/s/2"] = Reply(site.pages["/s/2"], headers={"Link": "</>; rel=canonical"})
    job.run()
    assert job.reasons() == {"/s/1": "noindex", "/s/2": "canonicalised"}
    site.pages["/s/1"] = html
    job.run()
    assert "/s/1" in job.listed()


def test_one_bad_hub_does_not_drop_its_section_for_a_week(site, job, clock):
    paths = site.add_section("/s/", 20)
    job.set(sitemap__grace_days=0).run()
    site.pages["/s/"] = Reply(status=503)
    for _ in range(6):
        clock(days=1)
        job.run(None)
        assert job.listed() == {"/", *paths[1:]}
    clock(days=2)
    job.run("held")


def test_a_hub_that_is_gone_keeps_nothing(site, job):
    site.add_section("/s/", 20)
    job.run()
    del site.pages["/s/"]
    assert job.run("held").removed == 21


def test_grace_days_keep_a_failing_page_listed(site, job, clock):
    site.add_section("/s/", 5)
    job.set(sitemap__grace_days=2).run()
    site.pages["/s/1"] = Reply(status=500)
    clock(days=1)
    job.run("unchanged")
    clock(days=1.5)
    assert job.run().removed == 1


def test_max_minutes_holds_and_the_same_command_goes_on(site, job):
    paths = site.add_section("/s/", 40)
    summary = job.set(crawl__max_minutes=0.01, crawl__delay=0.05).run("held")
    assert "max_minutes" in summary.reasons[0]
    assert not summary.complete
    job.set(crawl__max_minutes=None, crawl__delay=0).run()
    assert job.listed() == {"/", *paths}
    assert len(site.asked("/")) == 1


@pytest.mark.parametrize("change", ["settings", "time", "fresh", "robots"])
def test_when_a_crawl_starts_over(site, job, clock, change):
    site.add_section("/s/", 40)
    job.set(crawl__max_minutes=0.005, crawl__delay=0.05).run("held")
    job.set(crawl__max_minutes=None, crawl__delay=0, crawl__exclude=["/none"] if change == "settings" else [])
    clock(days=3 if change == "time" else 0)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /none" if change == "robots" else ""
    assert job.run(fresh=change == "fresh").fetched == 42


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_killed_crawl_leaves_no_worker_and_resumes(site, job, tmp_path, sent, code):
    paths = site.add_section("/s/", 1_500)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /none"
    site.intercept = lambda handler: time.sleep(0.03)
    with job.start("run") as process:
        wait_until(lambda: len(site.requests) > 900)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sent)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == code
    assert workers
    wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers), 5)
    site.intercept = None
    job.command("run")
    twice = [path for path, times in Counter(request.path for request in site.requests).items() if times > 1]
    assert len(twice) < 500
    assert job.listed() == {"/", *paths}
    unbroken = Job(tmp_path / "unbroken", site.url)
    unbroken.run()
    assert job.files()["sitemap-1.xml.gz"] == unbroken.files()["sitemap-1.xml.gz"]
    assert [run["outcome"] for run in job.json("history")] == ["published", "interrupted"]


def test_ids_freed_by_pruning_never_cross_stored_links(site, job):
    site.etags = True
    stable = site.add_section("/stable/", 5)
    job.set(site__keep_runs=2, gate__max_removed_percent=100)
    for night in range(7):
        site.pages["/"] = page("/stable/")
        fleeting = site.add_section(f"/night{night}/", 5)
        job.run()
        assert job.listed() == {"/", *stable, *fleeting}
    assert job.query("SELECT max(id) FROM urls")[0][0] <= 7 + 3 * 6
