"""IndexNow, and verifying a publish."""

import json

import pytest

from crawler.errors import UsageError
from crawler.publish.aftercare import indexnow
from tests.support.server import Reply, page, redirect

KEY = "0123456789abcdef"


@pytest.fixture
def engine(new_site, site, job):
    engine = new_site()
    engine.status, engine.batches = 200, []

    def answer(handler):
        assert (handler.command, handler.headers["Content-Type"]) == ("POST", "application/json; charset=utf-8")
        assert not handler.headers["Authorization"]
        engine.batches.append(json.loads(handler.body))
        return Reply(status=engine.status)

    def sent():
        paths = [job.path(url) for batch in engine.batches for url in batch["urlList"]]
        engine.batches.clear()
        return paths

    engine.pages["/indexnow"], engine.sent = answer, sent
    site.add_section("/s/", 20)
    job.set(indexnow__key=KEY, indexnow__endpoint=engine.url + "indexnow", crawl__auth="u:p")
    return engine


def test_added_changed_and_removed_but_not_failing(site, job, engine):
    assert job.run().submitted == 22
    assert job.files()[f"{KEY}.txt"] == KEY.encode()
    assert (engine.batches[0]["host"], engine.batches[0]["key"], len(engine.sent())) == ("127.0.0.1", KEY, 22)
    job.run("unchanged")
    assert not engine.batches
    good = dict(site.pages)
    site.pages |= {
        "/s/1": page("/s/new"),
        "/s/new": page(),
        "/s/2": Reply(status=410),
        "/s/3": Reply(status=503),
        "/s/4": Reply(status=500),
    }
    job.run()
    assert engine.sent() == ["/s/1", "/s/2", "/s/new"]
    site.pages |= {"/s/3": good["/s/3"], "/s/4": Reply(status=404)}
    job.run()
    assert engine.sent() == ["/s/4"]
    site.pages["/s/"] = page("/s/1")
    job.run("held")
    assert not engine.batches


@pytest.mark.parametrize("status", [200, 202, 400, 403, 422, 429, 500])
def test_what_is_not_accepted_is_loud_and_is_sent_next_run(job, engine, status):
    engine.status = status
    summary = job.run(None)
    assert summary.outcome == "published"
    assert bool(summary.problems) == (status > 202)
    assert KEY not in str(summary)
    engine.status = 200
    assert job.run("unchanged").submitted == (22 if status > 202 else 0)


def test_batches_are_bounded_and_of_one_host(site, job, engine, monkeypatch):
    monkeypatch.setattr(indexnow, "MAX_BATCH", 15)
    job.run()
    engine.sent()
    job.set(site__public_url=f"http://localhost:{site.server_port}/").run(force=True)
    sizes = [(batch["host"], len(batch["urlList"])) for batch in engine.batches]
    assert sizes == [("127.0.0.1", 15), ("127.0.0.1", 7), ("localhost", 15), ("localhost", 7)]


def test_verify_catches_a_wrong_web_root_and_a_stale_copy(site, job):
    site.add_section("/s/", 9)
    summary = job.set(publish__verify=True).run(None)
    assert summary.outcome == "published"
    assert "sitemap.xml gives HTTP 404" in summary.problems[0]
    cached = job.files()
    site.fallback = lambda handler: Reply(job.files()[handler.path[1:]])
    job.run("unchanged")
    site.pages |= {
        "/sitemap-1.xml.gz": Reply(cached["sitemap-1.xml.gz"], headers={"Content-Encoding": "gzip"}),
        "/s/1": redirect("/"),
    }
    [problem] = job.run(None).problems
    assert "sitemap-1.xml.gz is not the file" in problem
    assert "sitemap.xml " not in problem


@pytest.mark.parametrize("folder", ["{site}sitemaps/", "http://localhost:1/"])
def test_a_key_whose_folder_does_not_cover_the_site_is_refused_at_the_start(site, job, engine, folder):
    with pytest.raises(UsageError, match=r"Set publish\.dir"):
        job.set(publish__url=folder.format(site=site.url)).run()
    assert not site.requests
