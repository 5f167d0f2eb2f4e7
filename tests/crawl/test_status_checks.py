"""Only what is broken for a visitor is called broken, and what went unchecked is told."""

import pytest

from crawler.crawl import outside
from tests.support.server import Reply, free_port, page, redirect


@pytest.fixture
def other(new_site):
    return new_site(host="127.0.0.2")


def found(report, rule):
    return {finding["url"] for finding in report["findings"] if finding["rule"] == rule}


def unless(header, part):
    return lambda handler: Reply(status=200 if part in handler.headers.get(header, "") else 404)


def on_head(reply):
    return lambda handler: reply if handler.command == "HEAD" else Reply()


def stalls(handler):
    handler.server.closing.wait(30)


def test_what_only_turns_robots_away_is_not_broken(site, other, job):
    fine = {
        "/accept": unless("Accept", "text/html"),
        "/language": unless("Accept-Language", "en"),
        "/agent": unless("User-Agent", "Mozilla/"),
        "/head-501": on_head(Reply(status=501)),
        "/head-hangs-up": on_head(lambda handler: None),
        "/head-is-sent-away": on_head(redirect("/404")),
    }
    unsure = {f"/{status}": Reply(status=status) for status in (400, 402, 403, 412, 418, 421, 503, 999)}
    unsure["/hangs-up"] = lambda handler: None
    unsure["/challenge"] = Reply(status=202, headers={"x-amzn-waf-action": "challenge"})
    broken = {"/404": Reply(status=404), "/410": Reply(status=410), "/500": Reply(status=500), "/to": redirect("/404")}
    other.pages = fine | unsure | broken
    closed = f"http://127.0.0.2:{free_port()}/"
    site.pages["/"] = page(closed, *(other.origin + path for path in other.pages))
    report = job.audit()
    assert found(report, "broken-external-link") == {closed, *(other.origin + path for path in broken)}
    assert found(report, "unverified-external-link") == {other.origin + path for path in unsure}
    assert all("nightmap/" in request.headers["User-Agent"] for request in other.requests)


def test_a_host_that_stalls_on_head_is_asked_with_get(site, other, job):
    images = "".join(f'<img src="/{n}.png">' for n in range(20))
    site.pages["/"] = page(*(f"{other.url}{n}" for n in range(20)), body=images)
    site.pages |= {f"/{n}.png": on_head(stalls) for n in range(20)}
    other.fallback = on_head(stalls)
    job.set(crawl__timeout=1).run()
    assert set(job.reasons().values()) == {"external", "resource"}
    assert sum(request.method == "HEAD" for request in other.requests) == outside.PER_HOST


def test_a_fast_host_has_all_its_links_checked(site, other, job):
    other.fallback = Reply()
    site.pages["/"] = page(*(f"{other.url}{n}" for n in range(2_500)))
    assert job.set(crawl__external_wait=120).run().unchecked_links == 0
    assert len(other.requests) == 2_500


def test_a_slow_host_does_not_keep_another_waiting(site, other, new_site, job, monkeypatch):
    monkeypatch.setattr(outside, "MAX_WAITING", 4_500)
    fast = new_site(host="127.0.0.3")
    other.fallback = stalls
    site.pages["/"] = page(*(f"{other.url}{n}" for n in range(8_000)), fast.url)
    assert job.set(crawl__external_wait=2).run().unchecked_links == 8_000
    assert job.reasons()[fast.url] == "client-error"


def test_unchecked_links_are_counted_and_a_broken_one_stays_until_it_is_checked(site, other, job):
    other.pages["/good"] = Reply()
    site.pages["/"] = page(other.url + "good", other.url + "bad")
    job.run()
    other.intercept = stalls
    job.set(crawl__external_wait=0.1, site__keep_runs=2)
    for _ in range(4):
        summary = job.run("unchanged")
        assert summary.unchecked_links == 2
        assert not any(summary.new_findings.values())
        assert found(job.report(), "broken-external-link") == {other.url + "bad"}
    assert any("2 external links went unchecked" in warning for warning in summary.warnings)
    assert job.report()["unchecked_links"] == 2
    for name in ("report.html", "report.md"):
        job.command("report", "-o", name)
        assert "2 external links went unchecked" in (job.folder / name).read_text()
    other.intercept = lambda handler: Reply()
    assert job.set(crawl__external_wait=15).run("unchanged").fixed == 1


def test_the_link_that_was_checked_longest_ago_goes_first(site, other, job, clock):
    other.fallback = Reply()
    for night in ("a", "b", "c"):
        site.pages["/"] = page(*(f"{other.url}{night}{n}" for n in range(2)))
        job.run(None)
        clock(days=1)
    other.requests.clear()
    site.pages["/"] = page(*(f"{other.url}{night}{n}" for night in "bca" for n in range(2)))
    other.intercept = stalls
    job.set(crawl__external_wait=0.5).run(None)
    assert other.paths_asked() == {"/a0", "/a1"}


def test_an_unchecked_link_still_leads_back_into_the_site(site, other, job):
    site.pages = {"/": page(other.url + "short"), "/a": page()}
    other.pages["/short"] = redirect(site.url + "a")
    job.run()
    other.intercept = stalls
    assert job.set(crawl__external_wait=0.1).run("unchanged").unchecked_links == 1
    assert job.listed() == {"/", "/a"}
