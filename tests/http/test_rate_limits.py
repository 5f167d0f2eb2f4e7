"""Limits that give no Retry-After. Long windows run on a made-up clock, and short ones against a server."""

import threading
import time
from collections import deque

import pytest

from crawler.config.model import CrawlSettings
from crawler.http import Answer
from crawler.http.pace import Pace
from tests.support.server import Reply, in_turn, page


class Quota:
    def __init__(self, requests, seconds, kind="fixed"):
        self.requests, self.seconds, self.kind = requests, seconds, kind
        self.counted = deque()
        self.banned_until = 0

    def admits(self, now):
        if self.kind != "fixed":
            while self.counted and self.counted[0] <= now - self.seconds:
                self.counted.popleft()
        elif self.counted and self.counted[0] <= now - self.seconds:
            self.counted.clear()
        if now < self.banned_until:
            return False
        if len(self.counted) < self.requests:
            self.counted.append(now)
            return True
        if self.kind == "ban":
            self.banned_until = now + self.seconds
        return False


def rounds_of_requests(quota, pages):
    """Each answer's status, and the time taken, until the pages are all fetched or the pace gives up."""
    pace, now, answers = Pace(CrawlSettings(), 0), 0.0, []
    while pages > 0:
        now += pace.seconds_to_wait(now) + 1e-6
        started = now
        while not pace.seconds_to_wait(now):
            pace.start(now)
        now += 0.01
        for _ in range(pace.in_flight):
            answer = Answer(f"/{len(answers)}", 200 if quota.admits(started) else 429)
            answers.append(answer.status)
            pace.finish(answer, started, now)
            pages -= answer.ok
            if not answer.ok and not pace.waits_out(answer, now):
                return answers, now
    return answers, now


@pytest.mark.parametrize("kind", ["fixed", "sliding", "ban"])
@pytest.mark.parametrize(
    ("requests", "seconds", "pages"),
    [(300, 60, 500), (300, 60, 10_000), (60, 60, 500), (10, 60, 1_000), (50, 10, 1_000), (1_000, 300, 5_000)],
)
def test_a_quota_is_kept_to_and_mostly_used(kind, requests, seconds, pages):
    statuses, took_seconds = rounds_of_requests(Quota(requests, seconds, kind), pages)
    assert statuses.count(200) >= pages
    assert statuses.count(429) < 0.05 * len(statuses)
    assert took_seconds < 2 * seconds * pages / requests


def test_a_host_that_never_relents_is_given_up_within_minutes():
    statuses, took_seconds = rounds_of_requests(Quota(0, 60), 100)
    assert len(statuses) < 25
    assert 300 < took_seconds < 450


def limit(site, quota):
    lock = threading.Lock()

    def refuse(handler):
        with lock:
            return None if quota.admits(time.monotonic()) else Reply(status=429)

    site.intercept = refuse


def test_a_window_that_outlasts_every_retry_loses_no_page(site, job):
    paths = site.add_section("/s/", 330)
    limit(site, Quota(300, 2.5))
    job.set(crawl__retry_delay=0.1, crawl__concurrency=32).run()
    assert job.listed() == {"/", *paths}


def test_a_lone_url_that_is_always_refused_costs_only_itself(site, job):
    site.pages = {"/": page("/busy", "/a"), "/a": page(), "/busy": Reply(status=429)}
    job.run()
    assert job.reasons() == {"/busy": "server-error"}
    assert len(site.asked("/busy")) < 8


def test_a_download_waits(site, job):
    site.pages = {"/": page("/a"), "/a": page(), "/sitemap.xml": in_turn(Reply(status=429), Reply(status=404))}
    job.run()
    assert [request.status for request in site.asked("/sitemap.xml")[:2]] == [429, 404]


@pytest.mark.parametrize("status", [429, 503])
def test_the_gates_own_requests_are_tried_again(site, job, status):
    site.pages = {"/": page("/a"), "/a": page(), "/sourced": in_turn(Reply(status=status), page())}
    job.set(source=[{"name": "extra", "urls": ["/sourced"]}]).run()
    assert [request.status for request in site.asked("/sourced")] == [status, 200]
    assert "/sourced" in job.listed()
