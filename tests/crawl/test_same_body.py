"""A body that was read before is not parsed again, unless it may now mean something else."""

import time

import pytest

from crawler.crawl.workers import process
from tests.support.server import Reply, page


@pytest.fixture
def parsed(monkeypatch):
    """The URLs whose bodies go to the extractor. A small site is parsed in this process."""
    urls = []
    extract_together = process.extract_together

    def recording(bodies, recipe):
        urls.extend(body.url for body in bodies)
        return extract_together(bodies, recipe)

    monkeypatch.setattr(process, "extract_together", recording)
    return urls


@pytest.fixture
def known_site(site, job, parsed):
    site.pages = {"/": page("/a"), "/a": page("/b", text="First"), "/b": page(text="Second")}
    job.run()
    parsed.clear()
    return site


def paths(urls):
    return {url.rpartition("/")[2] for url in urls} & {"a", "b", "c"}


def test_the_same_bodies_keep_their_facts_and_links_without_a_parse(known_site, job, parsed):
    job.run("unchanged")
    job.run("unchanged")
    assert paths(parsed) == set()
    assert len(job.listed()) == 3


def test_only_a_changed_body_is_parsed(known_site, job, parsed):
    known_site.pages |= {"/b": page("/c", text="Second"), "/c": page(text="Third")}
    assert job.run().added == 1
    assert paths(parsed) == {"b", "c"}


def test_a_fresh_run_parses_every_body(known_site, job, parsed):
    job.run("unchanged", fresh=True)
    assert paths(parsed) == {"a", "b"}


def test_other_settings_have_every_body_parsed(known_site, job, parsed):
    job.set(sitemap__ignore_selectors=[".offer"]).run(None)
    assert paths(parsed) == {"a", "b"}


@pytest.mark.parametrize(
    "headers", [{"X-Robots-Tag": "noindex"}, {"Link": "</a>; rel=canonical"}, {"Refresh": "0; /a"}]
)
def test_a_new_header_over_the_same_body_counts(known_site, job, headers):
    known_site.pages["/b"] = Reply(known_site.pages["/b"], headers=headers)
    assert job.run(force=True).removed == 1


def test_the_same_body_leaves_once_its_time_has_passed(site, job, monkeypatch):
    now = time.time()
    tomorrow = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now + 86_400))
    site.pages = {"/": page("/a"), "/a": page(head=f'<meta name="robots" content="unavailable_after: {tomorrow}">')}
    job.run()
    monkeypatch.setattr(time, "time", lambda: now + 2 * 86_400)
    assert job.run(force=True).removed == 1
