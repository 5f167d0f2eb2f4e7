"""Redirects that lead into the site, Refresh headers, and loops."""

import time

import pytest

from tests.support.job import Job
from tests.support.server import Reply, page, redirect

BEHIND = {"/a": page("/b", title="A"), "/b": page(title="B")}


@pytest.fixture
def secure(new_site, tls):
    return new_site(tls=tls.context)


@pytest.fixture
def secure_job(secure, tls, tmp_path):
    return Job(tmp_path / "job", secure.url).set(crawl__ca_file=tls.authority)


def findings(job, rule):
    return [finding for finding in job.report()["findings"] if finding["rule"] == rule]


@pytest.mark.parametrize("check_external", [True, False])
def test_an_https_site_may_link_its_http_address(site, secure, secure_job, check_external):
    site.fallback = lambda handler: redirect(secure.origin + handler.path)
    secure.pages = {"/": page(site.url + "a"), **BEHIND, "/b": page(site.url + "c"), "/c": page(title="C")}
    secure.etags = True
    secure_job.set(crawl__check_external=check_external, crawl__external_wait=0).run()
    assert secure_job.listed() == {"/", "/a", "/b", "/c"}
    assert secure_job.json("explain", "/a")["depth"] == 1
    secure_job.run(expect="unchanged")


@pytest.mark.parametrize(("own", "other"), [("www.site.test", "site.test"), ("site.test", "www.site.test")])
def test_a_site_may_link_its_other_www_form(site, tmp_path, every_name_is_loopback, own, other):
    home = f"http://{own}:{site.server_port}"
    site.intercept = lambda handler: (
        None if handler.headers["Host"] in home.split("/") else redirect(home + handler.path)
    )
    site.pages = {"/": page(f"http://{other}:{site.server_port}/a"), **BEHIND}
    job = Job(tmp_path / "job", home + "/").set(crawl__check_external=False)
    job.run()
    assert job.listed() == {"/", "/a", "/b"}


def test_another_site_under_the_other_scheme_leads_nowhere(site, secure, secure_job):
    site.pages = dict(BEHIND)
    secure.pages = {"/": page(site.url + "a", "/c"), "/c": page(title="C"), **BEHIND}
    secure_job.run()
    assert secure_job.listed() == {"/", "/c"}
    assert site.paths_asked() == {"/a"}


def test_what_may_not_be_fetched_is_not_asked_for_under_the_other_scheme(site, secure, secure_job):
    links = [site.origin + path for path in ("/private", "/skipped", "/posts/1/delete?_wpnonce=1")]
    secure.pages = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
        "/": page(*links, body=f'<img src="{site.url}i.png"><a rel="nofollow" href="{site.url}n">n</a>'),
    }
    secure_job.set(crawl__check_external=False, crawl__exclude=["/skipped"]).audit()
    assert not site.requests


def test_an_other_origin_that_never_answers_is_left_alone(site, secure, secure_job):
    site.fallback = lambda handler: None
    secure.pages = {"/": page(*(f"{site.url}{number}" for number in range(200)))}
    secure_job.audit()
    assert len(site.paths_asked()) < 50


def test_an_outside_link_that_redirects_into_the_site_is_followed(site, new_site, job):
    short = new_site()
    short.pages = {
        "/1": redirect("/2"),
        "/2": lambda _: time.sleep(0.3) or redirect(site.url + "a?utm_source=short"),
        "/dead": redirect(site.url + "gone"),
    }
    site.pages = {"/": page(short.url + "1", short.url + "dead"), **BEHIND}
    job.run()
    assert job.listed() == {"/", "/a", "/b"}
    assert [finding["url"] for finding in findings(job, "redirect-to-error")] == [short.url + "dead"]


@pytest.mark.parametrize(
    ("value", "body", "media_type"),
    [
        ("0; url=/new", page(title="Old"), "text/html"),
        ("0;URL='/new'", "", "text/html"),
        ("0, new", "Moved", "text/plain"),
        ("0.5; /new", "", None),
    ],
)
def test_a_refresh_header_is_as_a_meta_refresh(site, job, value, body, media_type):
    site.pages = {"/": page("/old"), "/old": Reply(body, headers={"Refresh": value}, type=media_type)}
    site.pages["/new"] = page(title="New")
    job.run()
    assert job.listed() == {"/", "/new"}
    assert job.reasons() == {"/old": "meta-refresh"}


@pytest.mark.parametrize(("value", "found"), [("5; url=/new", {"/new"}), ("0", set()), ("soon; url=/new", set())])
def test_a_page_with_any_other_refresh_is_listed(site, job, value, found):
    site.pages = {"/": page("/old"), "/old": Reply(page(title="Old"), headers={"Refresh": value})}
    site.pages["/new"] = page(title="New")
    job.run()
    assert job.listed() == {"/", "/old", *found}


def test_a_refresh_header_comes_and_goes_under_one_etag(site, job):
    site.etags = True
    old = page(title="Old")
    site.pages = {"/": page("/old", "/new"), "/old": old, "/new": page(title="New")}
    job.run()
    site.pages["/old"] = Reply(old, headers={"Refresh": "0; url=/new"})
    job.run()
    assert job.listed() == {"/", "/new"}
    site.pages["/old"] = old
    job.run()
    assert job.listed() == {"/", "/old", "/new"}


def with_cookie(location):
    return Reply(status=302, headers={"Location": location, "Set-Cookie": "visitor=s3cret; Path=/"})


@pytest.mark.parametrize(
    "pages",
    [
        {"/": with_cookie("/")},
        {"/": redirect("/check", 302), "/check": with_cookie("/")},
        {"/": redirect("/en/"), "/en/": with_cookie("/en/")},
        {f"/{'x' * hop}": with_cookie(f"/{'x' * (hop + 1)}") for hop in range(20)},
    ],
)
def test_a_start_page_that_loops_over_a_cookie_is_explained(site, job, pages):
    site.pages = pages
    said = job.command("run", code=None)
    text = " ".join((said.stdout + said.stderr).split())
    assert "sets the cookie visitor and redirects in a loop" in text
    assert "Googlebot keeps no cookies" in text
    assert "s3cret" not in text


def test_the_audit_names_the_cookie_of_any_loop(site, job):
    site.pages = {"/": page("/a", "/b"), "/a": with_cookie("/a"), "/b": redirect("/b")}
    job.audit()
    says_cookie = {job.path(found["url"]): "visitor" in found["detail"] for found in findings(job, "redirect-loop")}
    assert says_cookie == {"/a": True, "/b": False}


def test_the_pages_behind_an_outside_link_outlast_its_failure_for_a_week(site, new_site, job, clock):
    short = new_site()
    short.pages = {"/1": redirect(site.url + "a")}
    site.pages = {"/": page(short.url + "1"), **BEHIND}
    site.add_section("/s/", 20)
    job.run()
    short.pages = {"/1": Reply(status=503)}
    for _ in range(2):
        clock(days=3)
        job.run(expect=None)
        assert {"/a", "/b"} <= job.listed()
    clock(days=3)
    job.run()
    assert "/a" not in job.listed()


def test_a_crawl_is_incomplete_while_its_other_origin_is_unchecked(site, secure, secure_job):
    site.fallback = lambda handler: time.sleep(0.5) or Reply(status=404)
    secure.pages = {"/": page("/b", *(f"{site.url}{number}" for number in range(300))), **BEHIND}
    summary = secure_job.set(crawl__max_minutes=0.02).run(expect="held")
    assert "crawl.max_minutes" in summary.reasons[0]
