"""Last night's run of a blog against a staging copy on another port, first unchanged and then with a bad release."""

import json

import pytest

from tests.support.job import Job
from tests.support.server import page, redirect

POSTS = [f"/post-{number}/" for number in range(12)]


def post(path, canonical, head=""):
    return page(title=path, text=f"All about {path}", head=f'{head}<link rel="canonical" href="{canonical}">')


@pytest.fixture
def job(relaunch, tmp_path):
    """Like a CMS, each copy writes its own address in its links and canonicals."""
    for site in (relaunch.old, relaunch.new):
        urls = {path: site.url + path[1:] for path in (*POSTS, "/category/roses/")}
        site.pages = {"/": page(*urls.values())} | {path: post(path, url) for path, url in urls.items()}
    job = Job(tmp_path / "job", relaunch.old.url).set(crawl__check_external=False)
    job.audit()
    return job


def test_an_unchanged_copy_has_nothing_to_report(relaunch, job):
    assert job.command("compare", "run:1", relaunch.new.url).stdout.splitlines() == [
        "Nothing to report: 14 indexable pages compared.",
        f"  OLD  run 1 of {relaunch.old.url}",
        f"  NEW  {relaunch.new.url}",
    ]


def test_a_bad_release_fails_with_each_group_named(relaunch, job):
    staging = relaunch.new
    del staging.pages["/post-0/"]
    staging.pages |= {
        "/post-1/": post("/post-1/", staging.url + "post-1/", '<meta name="robots" content="noindex">'),
        "/post-2/": post("/post-2/", staging.url),
        "/post-3/": redirect(staging.url),
        "/post-4/": redirect("/moved/"),
        "/moved/": post("/post-4/", staging.url + "moved/"),
        "/robots.txt": "User-agent: *\nDisallow: /category/",
    }
    result = json.loads(job.command("compare", "run:1", staging.url, "--json", code=4).stdout)
    assert {relaunch.path(row["url"]): row["cause"] for row in result["lost"]} == {
        "/post-0/": "gone",
        "/post-1/": "noindex",
        "/post-2/": "canonicalised",
        "/post-3/": "to-home",
        "/category/roses/": "blocked",
    }
    assert [relaunch.path(row["new_url"]) for row in result["moved"]] == ["/moved/"]
