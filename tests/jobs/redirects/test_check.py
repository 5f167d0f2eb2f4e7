import csv
import json

import pytest

from crawler.config import load
from crawler.jobs.redirects.check import check_redirects
from crawler.reader.url_pairs import UrlPair
from tests.support.job import nightmap
from tests.support.server import Reply, in_turn, page, redirect

LIVE = "https://www.shop.test"


def check(site, *rows, **settings):
    overrides = {"site.url": site.url, "crawl.retry_delay": 0}
    overrides |= {key.replace("__", "."): value for key, value in settings.items()}
    pairs = [UrlPair(row) if isinstance(row, str) else UrlPair(*row) for row in rows]
    return check_redirects(pairs, load(overrides=overrides), lambda _: None)


def verdicts(site, *rows, **settings):
    return [row.verdict for row in check(site, *rows, **settings)]


def canonical(url):
    return page(head=f'<link rel="canonical" href="{url}">')


def test_each_way_gets_its_verdict(site):
    site.pages = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /closed", type="text/plain"),
        "/": redirect("/en/", 302),
        "/en/": page(),
        "/en/?id=3": page(),
        "/new": page(),
        "/?p=5": page(),
        "/hidden": page(head='<meta name="robots" content="noindex">'),
        "/copy": canonical("/new"),
        "/logo.png": Reply(b"png", type="image/png"),
        "/good": redirect("/new#top", 308),
        "/Good": redirect("/logo.png"),
        "/good?utm_source=a": redirect("/good"),
        "/good/": redirect("/new", 302),
        "/dead": redirect("/gone"),
        "/nowhere": Reply(status=301),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
        "/lazy": redirect("/"),
        "/lazy?id=3": redirect("/en/?id=3"),
        "/index.html": redirect("/en/"),
        "/front": redirect("/en/"),
        "/post": redirect("/?p=5"),
        "/to-hidden": redirect("/hidden"),
        "/to-copy": redirect("/copy"),
        "/to-closed": redirect("/closed"),
        "/flaky": in_turn(Reply(status=500), redirect("/new")),
    }
    expected = {
        ("/good", "/new"): "ok",
        ("/Good", None): "ok",
        ("/flaky", None): "ok",
        ("/post", None): "ok",
        ("/new", None): "ok",
        ("/new", "/new"): "ok",
        ("/index.html", None): "ok",
        ("/front", "/en/"): "ok",
        ("/new", "/other"): "wrong-target",
        ("/good", "/new/"): "wrong-target",
        ("/good", "/New"): "wrong-target",
        ("/good/", "/new"): "temporary",
        ("/good?utm_source=a", "/new"): "chain",
        ("/gone", None): "broken",
        ("/dead", "/gone"): "broken",
        ("/nowhere", None): "broken",
        ("/ping", None): "loop",
        ("/lazy", "/new"): "to-home",
        ("/lazy?id=3", None): "to-home",
        ("/to-hidden", None): "not-indexable",
        ("/to-copy", None): "not-indexable",
        ("/to-closed", None): "not-indexable",
        ("/closed", "/new"): "not-indexable",
    }
    assert dict(zip(expected, verdicts(site, *expected), strict=True)) == expected
    assert site.asked("/closed") == []
    assert len(site.asked("/new")) == 1


def test_a_not_found_page_that_answers_200_is_not_indexable(site):
    site.fallback = page(title="Sorry", text="We could not find the page that you were looking for.")
    site.pages = {"/": page(text="Welcome"), "/robots.txt": Reply(status=404), "/old": redirect("/typo")}
    assert [row.reason for row in check(site, "/old")] == ["soft-404"]


def test_a_link_that_acts_is_never_requested(site):
    site.pages = {"/old": redirect("/logout")}
    rows = check(site, "/old", "/posts?action=delete&id=1", crawl__auth="u:p")
    assert [row.reason for row in rows] == ["action-link"] * 2
    assert site.paths_asked() == {"/", "/old"}


def test_requests_keep_the_delay(site):
    check(site, "/a", "/b", "/c", crawl__delay=0.05)
    assert site.requests[-1].at - site.requests[0].at > 0.04 * (len(site.requests) - 1)


@pytest.mark.parametrize(
    ("old", "location", "settings"),
    [
        ("http://shop.test/old", f"{LIVE}/new", {}),
        ("/old", f"{LIVE}/new", {"site__public_url": LIVE}),
        ("/old", "/new", {}),
        ("https://www.shop.test/old", "/new", {}),
    ],
)
def test_the_live_name_stands_for_a_copy(site, old, location, settings):
    site.pages = {"/old": redirect(location), "/new": canonical(f"{LIVE}/new")}
    [row] = check(site, (old, f"{LIVE}/new"), crawl__check_external=False, **settings)
    assert (row.verdict, row.final, row.indexable) == ("ok", f"{site.url}new", True)


def test_a_move_to_another_site_is_followed_without_credentials(site, new_site):
    other = new_site()
    other.pages = {"/a": page(), "/b": page(), "/robots.txt": Reply("User-agent: *\nDisallow: /c", type="text/plain")}
    site.pages = {"/a": redirect(f"{other.url}a"), "/b": page(), "/c": redirect(f"{other.url}c")}
    rows = [(path, other.origin + path) for path in ("/a", "/b", "/c")]
    assert verdicts(site, *rows, crawl__auth="u:p") == ["ok", "wrong-target", "not-indexable"]
    assert [request.path for request in other.requests] == ["/robots.txt", "/a"]
    assert [request for request in other.requests if "Authorization" in request.headers] == []
    assert "Authorization" in site.asked("/a")[0].headers


def test_no_external_leaves_another_site_alone(site, new_site):
    other = new_site()
    site.pages = {"/a": redirect(f"{other.url}a")}
    [row] = check(site, ("/a", f"{other.url}a"), crawl__check_external=False)
    assert (row.verdict, row.indexable) == ("ok", None)
    assert other.requests == []


def test_the_command_prints_each_format_and_exits_4(site, tmp_path):
    site.pages = {"/a": redirect("/new"), "/new": page()}
    (tmp_path / "old.txt").write_text("/a\n/b\n")

    def printed(form):
        return nightmap("redirects", "check", "old.txt", "--site", site.url, "--format", form, cwd=tmp_path, code=4)

    assert "ok             /a 301 → /new 200\n" in printed("text").stdout
    rows = [(row["old"], row["final"], row["verdict"]) for row in json.loads(printed("json").stdout)]
    assert rows == [("/a", f"{site.url}new", "ok"), ("/b", f"{site.url}b", "broken")]
    assert [row["statuses"] for row in csv.DictReader(printed("csv").stdout.splitlines())] == ["301 200", "404"]
    assert [path.name for path in tmp_path.iterdir()] == ["old.txt"]


def test_a_copy_behind_a_password_gets_a_hint(site, tmp_path):
    site.pages["/a"] = Reply("Log in", 401)
    (tmp_path / "old.txt").write_text("/a")
    done = nightmap("redirects", "check", str(tmp_path / "old.txt"), "--site", site.url, code=4)
    assert "set crawl.auth" in done.stderr


@pytest.mark.parametrize(
    ("is_home_closed", "is_ignored", "verdict"),
    [(True, True, "ok"), (True, False, "not-indexable"), (False, True, "not-indexable")],
)
def test_a_copy_that_is_noindex_throughout_may_be_seen_as_live(site, is_home_closed, is_ignored, verdict):
    pages = {
        "/new": page(),
        "/hidden": page(head='<meta name="robots" content="noindex">'),
        "/copy": canonical("/new"),
        "/refresh": page(head='<meta http-equiv="refresh" content="0; url=/new">'),
    }
    site.pages = {path: Reply(html, headers={"X-Robots-Tag": "noindex"}) for path, html in pages.items()}
    site.pages |= {"/": site.pages["/new"] if is_home_closed else page(), "/old": redirect("/new")}
    found = verdicts(site, "/old", "/hidden", "/copy", "/refresh", audit__ignore_noindex=is_ignored)
    assert found == [verdict, *["not-indexable"] * 3]
