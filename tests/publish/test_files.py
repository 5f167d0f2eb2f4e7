"""The files themselves: what they say, that they stay put, and how they are swapped."""

import os
import stat
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import nightly
from crawler.publish.aftercare.robots_line import names_sitemap, with_sitemap_line
from tests.support.job import field, parts_in
from tests.support.server import Reply, page


def touched(job, action):
    before = job.stamps()
    action()
    return {name for name, stamp in job.stamps().items() if before.get(name) != stamp}


def test_only_the_part_that_changes_is_rewritten(site, job, clock):
    site.add_section("/s/", 28)
    job.set(sitemap__max_entries=10).run()
    clock(days=0.1)
    assert touched(job, lambda: job.run("unchanged")) == set()
    del site.pages["/s/0"]
    assert touched(job, job.run) == {"sitemap-1.xml.gz", "sitemap.xml"}
    site.pages["/s/9"] += '<footer><a href="/zzz">z</a></footer>'
    site.pages["/zzz"] = page()
    assert touched(job, job.run) == {"sitemap-1.xml.gz", "sitemap.xml"}
    first = [field(url, "loc") for url in parts_in(job.out)["sitemap-1.xml.gz"]]
    assert first == sorted(first)
    assert first[-1].endswith("/zzz")


def test_a_dropped_part_stays_for_one_more_run_and_no_other_file_is_deleted(site, job):
    site.add_section("/s/", 9)
    job.set(sitemap__max_entries=10).run()
    (job.out / "sitemap-7.xml.gz").write_text("not ours")
    del site.pages["/s/8"]
    job.run()
    assert list(parts_in(job.out)) == ["sitemap-1.xml.gz"]
    assert "sitemap-2.xml.gz" in job.files()
    job.run("unchanged")
    assert set(job.files()) == {"sitemap.xml", "sitemap-1.xml.gz", "sitemap-7.xml.gz", "robots.txt"}


def test_sections_rules_and_file_names_need_no_new_crawl(site, job):
    site.add_section("/blog/", 3)
    job.run()
    rules = [
        {"match": "/blog/", "section": "blog", "priority": 0.8},
        {"match": "/blog/1", "changefreq": "Never"},
        {"match": "/blog/2", "priority": 0.25},
    ]
    job.set(sitemap__rule=rules, sitemap__section={"blog": {"file": "blog{n?}.xml", "max_entries": 3}})
    site.requests.clear()
    assert nightly.publish(job.settings).files == ["sitemap-1.xml.gz", "blog.xml", "blog2.xml", "sitemap.xml"]
    hints = {path: (field(url, "changefreq"), field(url, "priority")) for path, url in job.entries().items()}
    assert [hints[path] for path in ("/", "/blog/1", "/blog/2")] == [
        ("daily", "0.5"),
        ("never", "0.8"),
        ("daily", "0.25"),
    ]
    assert not site.requests


@pytest.fixture
def awkward(site, job):
    paths = ["/q-&-a/", "/a[1]", "/100%", "/it's?a[]=1|2", "/é"]
    alternates = "".join(
        f'<link rel="alternate" hreflang="{c}" href="{h}">' for c, h in [("en", "/"), ("de", "/é"), ("fr", "/no")]
    )
    site.pages["/"] = page(
        *paths, head=alternates, body='<img src="/a b[1].png?x=1&y=2"><footer><img src="/logo"></footer>'
    )
    site.fallback = lambda handler: page() if unquote(handler.path) in paths else Reply(status=404)
    site.intercept = lambda handler: ".png" in handler.path and Reply(b"PNG", type="image/png")
    job.run()
    return paths


def test_awkward_urls_still_reach_their_pages(site, job, awkward):
    assert job.listed() == {"/", "/q-&-a/", "/a%5B1%5D", "/100%25", "/it's?a%5B%5D=1%7C2", "/%C3%A9"}
    assert {unquote(path) for path in job.listed()} == {"/", *awkward}
    home = job.entries()["/"]
    assert [link.get("hreflang") for link in home.iter("{*}link")] == ["en", "de"]
    assert [image[0].text for image in home.iter("{*}image")] == [site.url + "a%20b%5B1%5D.png?x=1&y=2"]


def test_awkward_urls_pass_the_schema(job, awkward, check_schemas):
    check_schemas(job.out)


def test_the_web_server_can_read_every_file_and_a_replaced_one_keeps_its_mode(site, job):
    site.add_section("/s/", 9)
    job.command("run", umask=0o077)
    assert {stat.S_IMODE(path.stat().st_mode) for path in job.out.iterdir()} == {0o644}
    assert stat.S_IMODE(job.out.stat().st_mode) == 0o755
    part, owner = job.out / "sitemap-1.xml.gz", (4321, 4321) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    part.chmod(0o640)
    os.chown(part, *owner)
    del site.pages["/s/1"]
    job.run()
    assert (stat.S_IMODE(part.stat().st_mode), part.stat().st_uid, part.stat().st_gid) == (0o640, *owner)


def test_a_reader_never_meets_a_missing_or_half_written_file(site, job):
    site.add_section("/s/", 60)
    job.set(sitemap__max_entries=10).run()
    stop, reads, errors = threading.Event(), [], []

    def read():
        while not stop.is_set():
            try:
                reads.append(len(parts_in(job.out)))
            except Exception as error:
                errors.append(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for priority, pattern in enumerate(["a{n}.xml.gz", "b{n}.xml.gz", "b{n}.xml.gz"] * 2):
            nightly.publish(job.set(sitemap__file=pattern, sitemap__default_priority=priority / 10).settings)
    finally:
        stop.set()
        reader.join()
    assert set(reads) == {7}
    assert not errors


def test_a_part_that_cannot_be_written_leaves_the_live_set(site, job):
    site.add_section("/s/", 8)
    job.set(sitemap__max_entries=10).run()
    before = job.files()
    site.add_section("/t/", 15)
    (job.out / "sitemap-3.xml.gz").mkdir()
    assert "sitemap-3.xml.gz" in job.command("run", code=1).stderr
    assert job.files() == before
    (job.out / "sitemap-3.xml.gz").rmdir()
    assert job.run().added == 16


def test_a_rename_that_fails_is_undone(site, job, monkeypatch):
    site.add_section("/s/", 8)
    job.set(sitemap__max_entries=10).run()
    before, replace = job.files(), Path.replace

    def refuse_the_index(self, target):
        if Path(target) == job.out / "sitemap.xml":
            raise PermissionError(1, "Operation not permitted")
        return replace(self, target)

    site.add_section("/t/", 15)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse_the_index)
        assert "as they were" in job.run("failed").reasons[0]
    assert job.files() == before
    assert job.run().added == 16
    job.command("rollback")
    assert len(job.listed()) == 10


def test_backups_are_bounded_and_rollback_steps_back_through_them(site, job):
    job.set(publish__keep_backups=2)
    sets = []
    for night in range(5):
        site.pages["/"] = page(head=f'<meta name="last-modified" content="202{night}-01-01">', text=night)
        job.run()
        sets.append(job.files())
    assert len(list((job.state / "backups").iterdir())) == 3
    for earlier in (sets[3], sets[2]):
        job.command("rollback")
        assert job.files() == earlier
    assert "no earlier set" in job.command("rollback", code=2).stderr


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"User-agent: *\nDisallow: /x", b"\nLINE\n"),
        (b"\xef\xbb\xbfUser-agent: *\r\n", b"LINE\r\n"),
        (b"# caf\xe9\nSitemap: https://e.test/news.xml\n# LINE\n", b"LINE\n"),
        (b"", b"LINE\n"),
    ],
)
def test_robots_txt_gains_one_line_in_its_own_style(site, job, before, added):
    site.pages["/"] = page()
    line = f"Sitemap: {site.url}sitemap.xml".encode()
    job.out.mkdir()
    (job.folder / "shared.txt").write_bytes(before.replace(b"LINE", line))
    (job.out / "robots.txt").symlink_to(job.folder / "shared.txt")
    for outcome in ("published", "unchanged"):
        job.run(outcome)
        assert (job.folder / "shared.txt").read_bytes() == (before + added).replace(b"LINE", line)


def test_no_robots_txt_is_made_over_one_that_the_site_generates(site, job):
    site.pages = {"/": page("/a"), "/a": page(), "/robots.txt": "User-agent: *\nDisallow: /admin\n"}
    line = f"Sitemap: {site.url}sitemap.xml"
    assert line in job.run().warnings[0]
    assert "robots.txt" not in job.files()
    site.pages["/robots.txt"] += line
    assert job.run("unchanged").warnings == []


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([b"\r", b"\n", b"#", b"\xef\xbb\xbf", b"\xe9", b" ", b"Sitemap:", b"http://e/s", b"x"]))
)
def test_the_robots_edit_only_appends_and_only_once(pieces):
    before = b"".join(pieces)
    after = with_sitemap_line(before, "http://e/s")
    assert after.startswith(before)
    assert names_sitemap(after, "http://e/s")
    assert with_sitemap_line(after, "http://e/s") == after
    assert after[len(before) :].strip() in (b"", b"Sitemap: http://e/s")
