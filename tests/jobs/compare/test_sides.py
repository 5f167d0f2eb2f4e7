"""What each side is sent and asked for, and the sides that cannot be trusted."""

import pytest

from crawler.errors import NightmapError, UsageError
from crawler.store.db import locked
from tests.support.job import Job
from tests.support.server import Reply, page

NOINDEX = '<meta name="robots" content="noindex">'


def fill(*sites):
    for site in sites:
        site.add_section("/s/", 2)


def sent(site, header):
    return {request.headers[header] for request in site.requests}


def test_new_may_use_the_old_name_and_old_is_not_asked_for_that(relaunch):
    old, new = relaunch.old, relaunch.new
    old.pages = {"/": page("/a"), "/a": page(title="a")}
    new.pages = {
        "/": page(old.url + "a", old.url + "fresh", body=f'<img src="{old.url}logo.png">'),
        "/a": page(title="a", head=f'<link rel="canonical" href="{old.url}a">'),
        "/fresh": page(title="fresh"),
    }
    comparison = relaunch.compare()
    assert comparison.lost == []
    assert [row.url for row in comparison.added] == [new.url + "fresh"]
    assert old.paths_asked() == {"/", "/a"}
    assert len(old.asked("/a")) == 1


def test_pages_pair_below_each_sides_folder(relaunch):
    relaunch.old.pages = {"/v1/": page("a", "b"), "/v1/a": page(title="a"), "/v1/b": page(title="b")}
    relaunch.new.pages = {"/": page(relaunch.old.url + "v1/a"), "/a": page(title="a")}
    assert relaunch.lost(relaunch.compare(old=relaunch.old.url + "v1/")) == {"/v1/b": "gone"}


def test_each_side_gets_only_its_own_credentials(relaunch):
    fill(relaunch.old, relaunch.new)
    shared = f'[site]\nurl = "{relaunch.old.url}"\n[crawl]\nauth = "live:1"\nheaders = {{X-Live = "1"}}'
    relaunch.file("nightmap.toml", shared)
    relaunch.compare(new_config=relaunch.file("new.toml", '[crawl]\nheaders = {X-Staging = "2"}'))
    assert [sent(relaunch.old, name) for name in ("Authorization", "X-Live", "X-Staging")] == [
        {"Basic bGl2ZTox"},
        {"1"},
        {None},
    ]
    assert [sent(relaunch.new, name) for name in ("Authorization", "X-Live", "X-Staging")] == [{None}, {None}, {"2"}]


def test_a_secret_in_the_shared_url_stays_with_its_site(relaunch, monkeypatch):
    fill(relaunch.old, relaunch.new)
    monkeypatch.setenv("KEY", "sesame")
    for site in (relaunch.old, relaunch.new):
        site.intercept = lambda handler: handler.server.pages.get(handler.path.partition("?")[0])
    relaunch.file("nightmap.toml", f'[site]\nurl = "{relaunch.old.url}?key=${{KEY}}"\nstart_urls = ["/s/?k=${{KEY}}"]')
    relaunch.compare()
    assert relaunch.old.asked("/s/0?key=sesame")
    assert [request.path for request in relaunch.new.requests if "sesame" in request.path] == []


def test_credentials_that_could_be_either_sides_are_refused(relaunch):
    with pytest.raises(UsageError, match="would go to both sites"):
        relaunch.compare(settings=["crawl.auth=a:b"])
    assert relaunch.old.requests + relaunch.new.requests == []


def test_a_build_folder_takes_the_other_sides_name(relaunch, tmp_path):
    relaunch.old.pages = {"/": page("/a", "/b"), "/a": page(title="a"), "/b": page(title="b")}
    (tmp_path / "build").mkdir()
    relaunch.file("build/index.html", page(relaunch.old.url + "a"))
    relaunch.file("build/a.html", page(title="a", head=f'<link rel="canonical" href="{relaunch.old.url}a">'))
    assert relaunch.lost(relaunch.compare(new=tmp_path / "build")) == {"/b": "gone"}


def test_stored_runs_are_compared_while_a_run_holds_the_lock_and_the_store_stays_as_it_is(relaunch, tmp_path):
    fill(relaunch.old)
    job = Job(tmp_path / "job", relaunch.old.url)
    job.run()
    relaunch.old.pages["/s/0"] = page(head=NOINDEX)
    job.run()
    with locked(job.state):
        before = {path: path.read_bytes() for path in job.state.rglob("*") if path.is_file()}
        comparison = relaunch.compare("run:1", "run:2", state=job.state)
        assert {path: path.read_bytes() for path in job.state.rglob("*") if path.is_file()} == before
    assert relaunch.lost(comparison) == {"/s/0": "noindex"}


@pytest.mark.parametrize("side", ["old", "new"])
def test_an_incomplete_side_never_passes(relaunch, side):
    fill(relaunch.old, relaunch.new)
    comparison = relaunch.compare(**{f"{side}_config": relaunch.file("side.toml", "crawl.max_pages = 2")})
    assert comparison.incomplete[0].startswith(f"{side.upper()}: The crawl met crawl.max_pages")
    assert comparison.fails()


@pytest.mark.parametrize(("copies", "fails"), [("a", False), ("abc", True)])
def test_copies_of_a_site_that_neither_side_names_never_pass(relaunch, copies, fails):
    pages = {f"/{name}": page(head=f'<link rel="canonical" href="https://live.test/{name}">') for name in copies}
    relaunch.old.pages = relaunch.new.pages = pages | {"/": page("/own", *pages), "/own": page(title="own")}
    comparison = relaunch.compare(no_external=True)
    assert comparison.fails() is fails
    assert ("(--public-url) to https://live.test/" in " ".join(comparison.incomplete)) is fails


def test_two_empty_shells_never_pass(relaunch):
    relaunch.old.pages = relaunch.new.pages = {"/": '<div id="root"></div><script src="/app.js"></script>'}
    assert "needs JavaScript" in relaunch.compare().incomplete[0]


@pytest.mark.parametrize("side", ["old", "new"])
def test_a_side_that_is_blocked_throughout_is_an_error_with_a_remedy(relaunch, side):
    fill(relaunch.old, relaunch.new)
    getattr(relaunch, side).pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    with pytest.raises(NightmapError, match=rf"saw no page.*crawl\.robots_file, in --{side}-config"):
        relaunch.compare()


def test_a_copy_that_is_noindex_throughout_is_lost_unless_that_is_ignored(relaunch):
    pages = {"/": page("/a", "/b", "/private"), "/a": page(title="a"), "/b": page(title="b")}
    relaunch.old.pages = pages | {"/private": Reply(page(), headers={"X-Robots-Tag": "noindex"})}
    staged = pages | {"/b": page(title="b", head=NOINDEX), "/private": page()}
    relaunch.new.pages = {path: Reply(html, headers={"X-Robots-Tag": "noindex"}) for path, html in staged.items()}

    as_it_is = relaunch.compare()
    assert relaunch.lost(as_it_is) == dict.fromkeys(pages, "noindex")
    assert "audit.ignore_noindex" in as_it_is.notes[0]

    as_live = relaunch.compare(settings=["audit.ignore_noindex=true"])
    assert relaunch.lost(as_live) == {"/b": "noindex"}
    assert as_live.added == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run:last", "needs a number"),
        ("./no-folder", "neither a folder"),
        ("dist/site", "no folder"),
        ("run:1", "no store"),
    ],
)
def test_a_side_that_names_nothing_is_refused_before_any_request(relaunch, text, message):
    with pytest.raises(UsageError, match=message):
        relaunch.compare(new=text)
    assert relaunch.old.requests == []
