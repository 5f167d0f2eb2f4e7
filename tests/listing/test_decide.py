"""The sitemap, `explain`, the report and the pages view all tell the one stored decision."""

import time

import pytest

from crawler.api import IterableSource, News, Url, publish_sources
from crawler.core.dates import w3c
from crawler.core.records import Reason
from crawler.listing.decide import Claim, why_left_out
from tests.support.server import Reply, page


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (Claim(), None),
        (Claim(Reason.NOINDEX), Reason.NOINDEX),
        (Claim(Reason.NOINDEX, is_excluded=True), Reason.NOINDEX),
        (Claim(is_excluded=True, is_orphan=True), Reason.SITEMAP_EXCLUDED),
        (Claim(is_orphan=True), Reason.ORPHAN),
        (Claim(is_orphan=True, is_from_source=True), None),
        (Claim(Reason.SERVER_ERROR), Reason.SERVER_ERROR),
        (Claim(Reason.SERVER_ERROR, is_in_grace=True), None),
        (Claim(Reason.SERVER_ERROR, is_in_grace=True, is_excluded=True), Reason.SITEMAP_EXCLUDED),
        (Claim(Reason.SERVER_ERROR, is_from_source=True), None),
        (Claim(Reason.NOFOLLOW, is_from_source=True), None),
        (Claim(Reason.CLIENT_ERROR, is_from_source=True), Reason.CLIENT_ERROR),
        (Claim(Reason.RESOURCE, is_page=False, is_from_source=True), Reason.RESOURCE),
    ],
)
def test_the_decision(claim, reason):
    assert why_left_out(claim) is reason


@pytest.mark.parametrize(
    ("settings", "word"),
    [({"sitemap__grace_days": 3}, "grace_days"), ({"source": [{"name": "shop", "urls": ["/s/1"]}]}, "shop")],
)
def test_a_failing_page_that_stays_is_listed_everywhere(site, job, settings, word):
    site.add_section("/s/", 3)
    job.set(**settings).run()
    site.pages["/s/1"] = Reply(status=500)
    job.run("unchanged")
    explained = job.json("explain", "/s/1")
    assert "/s/1" in job.listed()
    assert explained["listed"]
    assert word in explained["why"]
    assert job.query("SELECT listed, reason, status FROM pages WHERE url LIKE '%/s/1'") == [(1, None, 500)]
    assert all(row["listed"] for row in job.report()["pages"])


def test_an_audit_of_a_list_speaks_only_for_its_own_urls(site, job):
    site.add_section("/s/", 3)
    job.run()
    site.pages["/s/"] = page("/s/0", title="Audited")
    for _ in range(6):
        job.audit(urls=[site.url + "s/"])
    assert job.json("explain", "/s/")["title"] == "Audited"
    assert job.json("explain", "/s/0")["listed"]
    assert job.json("explain", "/s/2")["listed"]
    assert job.query("SELECT count(*) FROM pages") == [(5,)]


def test_a_news_source_silences_no_warning_about_another(job):
    news = News("The Gazette", "en", w3c(time.time()), "Flood")
    sources = [
        IterableSource("news", [Url("/flood", news=news)]),
        IterableSource("articles", ["/flood", "/drought"]),
        IterableSource("shop", ["/lamp", "/lamp"]),
    ]
    summary = publish_sources(job.settings, sources)
    assert summary.warnings == ["Source shop repeats 1 URL; each is listed once."]


def test_the_canonical_column_tells_itself_from_none(site, job):
    site.pages["/"] = page("/self", "/other")
    site.pages["/self"] = page(head='<link rel="canonical" href="/self">')
    site.pages["/other"] = page(head='<link rel="canonical" href="/">')
    job.run()
    assert dict(job.query("SELECT url, canonical FROM pages")) == {
        site.url: None,
        site.url + "self": site.url + "self",
        site.url + "other": site.url,
    }
