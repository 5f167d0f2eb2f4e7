"""From rows to entries, and into the same gate as the crawl."""

import shutil
import time
from contextlib import nullcontext
from datetime import UTC, date, datetime

import pytest

from crawler import nightly
from crawler.api import Alternate, IterableSource, News, PagedSource, Url, Video, publish_sources
from crawler.errors import UsageError
from crawler.jobs.validate import validate
from crawler.sources.values import date_of
from tests.support.databases import execute, fill, source
from tests.support.job import field, parts_in
from tests.support.server import Reply, page


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/shop.db"


def test_templates_encode_and_bad_rows_are_skipped_by_name(url, job):
    rows = [
        ("a b/é?&#%", None, None),
        (None, None, None),
        ("..", None, None),
        ("late", "01/02/2024", None),
        ("heavy", None, 7),
    ]
    rows += [("future", "2999-01-01", "0,3"), ("future", None, None)]
    execute(
        url,
        "CREATE TABLE t (id, Slug, LastMod, priority)",
        (
            "INSERT INTO t VALUES (:i, :s, :l, :p)",
            [dict(zip("islp", (n, *row), strict=True)) for n, row in enumerate(rows)],
        ),
    )
    summary = job.set(crawl__enabled=False, source=[source(url, "t", changefreq="Weekly")]).run(None)
    entries = job.entries()
    assert list(entries) == ["/p/a%20b%2F%C3%A9%3F%26%23%25", "/p/late", "/p/heavy", "/p/future"]
    assert [field(entries["/p/future"], name) for name in ("lastmod", "changefreq", "priority")] == [
        None,
        "weekly",
        "0.3",
    ]
    assert [warning.partition(":")[0] for warning in summary.warnings[:4]] == [
        f"Source t, id = {n}" for n in range(1, 5)
    ]
    assert "repeats 1 URL" in summary.warnings[-1]


def test_a_static_list_and_a_database_beside_the_settings_file(site, job):
    fill(f"sqlite:///{job.folder}/shop.db", "t", 2)
    urls = ["/a", {"loc": site.url + "b", "lastmod": date(2024, 1, 8), "priority": 1}, "https://elsewhere.test/"]
    job.set(crawl__enabled=False, source=[{"name": "pages", "urls": urls}, source("sqlite:///shop.db", "t")])
    job.write_settings()
    assert "row 3" in job.json("run")["warnings"][0]
    assert job.lastmods() == {"/a": None, "/b": "2024-01-08", "/p/t-0": None, "/p/t-1": None}
    assert not site.paths_asked()
    assert "The source t gives it" in job.command("explain", "/p/t-1").stdout


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"qeury": "x"}, "nearest is query"),
        ({}, "either database and query, or urls"),
        ({"database": "u:hunter2@h", "query": "x"}, "not a URL"),
        ({"database": "postgresql://u:hunter@2@h/d", "query": "x"}, "%40"),
        ({"urls": [], "loc": "/{a"}, "brace"),
    ],
)
def test_a_bad_source_is_refused_before_any_work(job, table, message):
    with pytest.raises(UsageError, match=message) as caught:
        job.set(source=[{"name": "s", **table}]).run()
    assert "hunter" not in str(caught.value)
    assert not job.state.exists()


@pytest.fixture
def rich(url, job):
    execute(
        url,
        "CREATE TABLE t (id, slug, title, at)",
        ("INSERT INTO t VALUES (1, 'x', :t, :at)", {"t": "<One>\x0b & two " * 30, "at": time.time() - 60}),
    )
    media = """SELECT *, '["/1.png", "/2 b.png"]' AS image_loc, title AS image_title,
        title AS video_title, title AS video_description, 90.0 AS video_duration, 'a, b' AS video_tags,
        0 AS video_live, 1 AS video_family_friendly, 4.5 AS video_rating FROM t"""
    news = {
        "news_name": "The Daily",
        "news_language": "en-US",
        "news_title": "{title}",
        "news_publication_date": "{at}",
    }
    videos = {
        "video_thumbnail_loc": "/t/{id}.jpg",
        "video_content_loc": "/v/{id}.mp4",
        "video_restriction": "allow IE GB",
    }
    job.set(
        crawl__enabled=False,
        source=[source(url, "t", query=media, **videos), source(url, "t", name="news", loc="/n/{id}", **news)],
    ).run()
    return job


def test_image_video_and_news_columns(rich):
    entries = rich.entries()
    assert len(entries["/p/x"].findall("{*}image")) == 2
    assert entries["/n/1"].findtext(".//{*}language") == "en"
    assert entries["/p/x"].findtext(".//{*}description").startswith("<One> & two")
    assert validate(rich.out / "sitemap.xml").faults == []


def test_they_pass_the_schemas(rich, check_schemas):
    check_schemas(rich.out)


def test_news_keeps_googles_rules_and_its_turnover_passes_the_gate(job, clock):
    articles = []
    for night in range(5):
        articles += [
            Url(f"/{night}/{n}", news=News("Daily", "en", str(int(time.time()) - 60), "Title")) for n in range(700)
        ]
        if night == 4:
            shutil.rmtree(job.state)
        summary = publish_sources(
            job.settings, [IterableSource("pages", ["/", "/about"]), IterableSource("news", articles)]
        )
        assert summary.outcome == "published"
        assert summary.urls == 2 + 700 * min(night + 1, 2)
        assert max(map(len, parts_in(job.out).values())) <= 1_000
        clock(days=1)


def test_a_url_from_both_is_listed_once_unless_the_crawl_found_it_unfit(site, job):
    site.fallback = lambda handler: Reply(
        job.files().get("sitemap.xml" if handler.path == "/sitemap.xml" else handler.path[1:], b""),
        200 if handler.path[1:] in job.files() else 404,
    )
    dated = '<meta name="last-modified" content="2020-01-01">'
    site.pages = {
        "/": page("/own", "/filled", "/noindex", "/down"),
        "/own": page(head=dated),
        "/down": Reply(status=500),
    }
    site.pages |= {
        "/filled": page(head=dated, body='<img src="/i.png">'),
        "/i.png": Reply(type="image/png"),
        "/noindex": Reply(page(), headers={"X-Robots-Tag": "noindex"}),
    }
    urls = [{"loc": "/own", "lastmod": "2024-01-08"}, "/filled", "/noindex", "/down", "/unlinked", "/blocked"]
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /blocked"
    job.set(source=[{"name": "s", "urls": urls}]).run()
    job.run("unchanged")
    assert job.lastmods() == {
        "/": None,
        "/own": "2024-01-08",
        "/filled": "2020-01-01",
        "/down": None,
        "/unlinked": None,
    }
    assert job.entries()["/filled"].find("{*}image") is not None
    assert [
        job.path(f["url"]) for f in job.report()["findings"] if f["rule"] in ("source-url-not-indexable", "orphan-page")
    ] == ["/noindex", "/blocked"]


def test_an_unlinked_source_url_that_googlebot_may_not_fetch_is_left_out(site, job):
    site.pages = {"/": page(), "/robots.txt": "User-agent: googlebot\nDisallow: /g"}
    job.set(source=[{"name": "s", "urls": ["/g1", "/ok"]}]).run()
    assert job.listed() == {"/", "/ok"}
    assert not site.asked("/g1")
    assert [f["url"] for f in job.report()["findings"] if f["rule"] == "source-url-not-indexable"] == [site.url + "g1"]


def test_news_whose_pages_break_is_a_loss_and_not_turnover(site, job):
    paths = site.add_section("/n/", 30)
    articles = [Url(path, news=News("Daily", "en", str(int(time.time()) - 60), "Title")) for path in paths[1:]]
    assert nightly.run(job.settings, sources=[IterableSource("news", articles)]).outcome == "published"
    site.pages |= dict.fromkeys(paths[1:], Reply(status=404))
    summary = nightly.run(job.settings, sources=[IterableSource("news", articles)])
    assert summary.outcome == "held"
    assert "now HTTP 404" in summary.reasons[0]


def test_a_held_source_is_approved_without_asking_the_database_again(url, job, tmp_path):
    fill(url, "t", 100)
    job.set(crawl__enabled=False, source=[source(url, "t")]).run()
    execute(url, "DELETE FROM t WHERE id >= 40")
    assert "60 of 100" in job.run("held").reasons[0]
    (tmp_path / "shop.db").unlink()
    assert job.json("publish", "--force")["urls"] == 40


def test_the_python_api(job):
    asked, warnings = [], []

    def rows(offset, limit):
        asked.append((offset, limit))
        return range(25)[offset : offset + limit]

    def to_entry(n):
        return None if n == 1 else Url(f"/n/{n}", datetime(2024, 1, 8, tzinfo=UTC), priority=1 / (n - 3) ** 2)

    mixed = iter(
        [
            "/a",
            {"loc": "/b", "lastmod": 1704708000},
            Url("/c", images=["/i"], alternates=[Alternate("de", "/de")]),
            Url("/d", videos=[Video()]),
            7,
        ]
    )
    sources = [
        PagedSource("numbers", lambda: 25, rows, to_entry, slice_width=10),
        IterableSource("mixed", mixed, section="numbers"),
    ]
    summary = publish_sources(job.settings, sources, on_warning=warnings.append)
    assert (summary.urls, summary.files[0], asked) == (27, "sitemap-numbers-1.xml.gz", [(0, 10), (10, 10), (20, 5)])
    assert [warning.partition(":")[0] for warning in warnings] == [
        "Source numbers, row 4",
        "Source mixed, row 4",
        "Source mixed, row 5",
    ]
    summary = publish_sources(job.settings, [IterableSource("numbers", lambda: 1 / 0), IterableSource("x", ["/"])])
    assert summary.outcome == "held"
    assert "ZeroDivisionError" in summary.reasons[0]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (202401081030, "2024-01-08T10:30:00+00:00"),
        ("20240108", "2024-01-08"),
        ("0", None),
        ("1970-01-01 00:00:00", None),
        ("January 8, 2024 10:00 PM", ValueError),
        ("Mon, 08 Jan 2024 10:00:00 CET", ValueError),
        (True, ValueError),
    ],
)
def test_a_date_is_right_or_refused(value, written):
    with pytest.raises(ValueError) if written is ValueError else nullcontext():
        assert date_of(value) == written


def test_loose_values_from_an_application(job):
    def to_entry(row):
        raise RuntimeError("postgresql://u:hunter2@h/d password=hunter2")

    video = Video("/t", "T", "D", "/v", duration=12.5, rating=0.00001, tags="one")
    entries = [
        Url("/a", images=[None]),
        Url("/b", images="/b.jpg", videos=[video]),
        {"loc": "/c", "image_loc": '[null, "/c.jpg"]'},
    ]
    summary = publish_sources(
        job.settings, [IterableSource("a", entries), PagedSource("b", lambda: 1, lambda *_: [1], to_entry)]
    )
    assert [len(entry.findall("{*}image")) for entry in job.entries().values()] == [0, 1, 1]
    assert [job.entries()["/b"].findtext(f".//{{*}}{name}") for name in ("duration", "rating", "tag")] == [
        "12",
        "0.0",
        "one",
    ]
    assert len(summary.problems) == 1
    assert "hunter2" not in str(summary)


VIDEO = {"video_content_loc": "/v.mp4", "video_thumbnail_loc": "/t.jpg", "video_title": "T", "video_description": "D"}


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"image_loc": "data:image/png;base64,AA=="}, []),
        ({"image_loc": ["javascript:x", "/ok.png"]}, ["image"]),
        ({"image_loc": "[not json]"}, []),
        ({"image_loc": "/ok.png", "image_license": "ftp://x/"}, ["image"]),
        ({"lastmod": "2020-05-00"}, []),
        ({"lastmod": "2020-02-30 10:00:00"}, []),
        ({"changefreq": "often"}, []),
        ({"priority": "high"}, []),
        (VIDEO | {"video_thumbnail_loc": None}, []),
        (VIDEO | {"video_rating": 7}, ["video"]),
        (VIDEO | {"video_duration": "long"}, ["video"]),
        (VIDEO | {"video_publication_date": "2020-05-00"}, ["video"]),
        ({"news_title": "T", "news_name": "N", "news_language": "en", "news_publication_date": "2020-05-00"}, []),
    ],
)
def test_a_bad_field_is_dropped_and_its_url_stays(job, fields, kept):
    summary = publish_sources(job.settings, [IterableSource("s", [{"loc": "/a", **fields}])])
    names = [child.tag.rpartition("}")[2] for child in job.entries()["/a"]]
    assert names == ["loc", "priority", *kept]
    [warning] = summary.warnings
    assert "row 1" in warning


def test_a_slug_that_is_encoded_already_gets_one_warning_that_names_raw(url, job):
    execute(url, "CREATE TABLE t (id, slug)", "INSERT INTO t VALUES (1, '%d0%b4'), (2, '%d0%b5'), (3, '100%')")
    [warning] = job.set(crawl__enabled=False, source=[source(url, "t")]).run().warnings
    assert "{slug:raw}" in warning
    assert not job.set(source=[source(url, "t", loc="/p/{slug:raw}")]).run(force=True).warnings


def test_a_row_lost_to_its_loc_is_told_even_in_a_quiet_run(job):
    job.set(crawl__enabled=False, source=[{"name": "shop", "urls": ["/a", "ftp://e.test/b"]}])
    assert "Source shop has 1 row that cannot be listed. The first is row 2" in job.command("run", "-q").stderr
    assert job.listed() == {"/a"}


def test_each_source_is_told_of_its_own_repeats_and_the_first_entry_is_kept(job):
    first = ["/a", {"loc": "/b", "lastmod": "2024-01-08"}, "/a", "/a"]
    sources = [{"name": "first", "urls": first}, {"name": "second", "urls": ["/b", "/c"]}]
    summary = job.set(crawl__enabled=False, source=sources).run()
    assert summary.warnings == [
        "Source first repeats 2 URLs; each is listed once.",
        "Source second repeats 1 URL; each is listed once.",
    ]
    assert job.lastmods() == {"/a": None, "/b": "2024-01-08", "/c": None}
    assert job.run("unchanged").urls == 3


def test_half_a_character_in_any_field_costs_no_other_row(job):
    half = "\ud800"
    video = Video("/t.jpg", f"T{half}", f"D{half}", "/v.mp4", tags=(half,))
    rows = [Url(f"/lost{half}"), Url("/a", half, half, images=[f"/i{half}"], videos=[video]), Url(f"/b#{half}")]
    job.set(crawl__enabled=False)
    publish_sources(job.settings, [IterableSource("s", rows)])
    assert "/a" in job.entries()
