import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crawler.config import load
from crawler.core.dates import w3c
from crawler.core.urls import resolve, rfc3986
from crawler.jobs.validate import validate
from crawler.sitemap import parse, write
from crawler.sitemap.entry import CHANGEFREQS, Alternate, Entry, Image, News, Video
from crawler.sitemap.roller import roll
from crawler.sitemap.stream import Stream
from tests.support.job import nightmap
from tests.support.server import Reply, page, redirect
from tests.support.sitemaps import index, url, urlset

ROOT = "https://e.test/"
VIDEO = (
    f"<video:thumbnail_loc>{ROOT}t</video:thumbnail_loc>"
    "<video:title>T</video:title><video:description>D</video:description>"
)
NEWS_WITH_A_REGION = (
    "<news:news><news:publication><news:name>N</news:name><news:language>en-US</news:language></news:publication>"
    "<news:publication_date>2999-01-01</news:publication_date><news:title>T</news:title></news:news>"
)


def faults(target, **options):
    return [(fault.line, fault.rule, fault.severity) for fault in validate(target, **options).faults]


@pytest.mark.parametrize(
    ("entry", "rule"),
    [
        (url(ROOT + "?a=1&b=2"), "escaping"),
        (url("/relative"), "url"),
        (url(ROOT + "a b"), "url"),
        (url(ROOT + "100%"), "url"),
        (url(ROOT + "x" * 2_048), "url"),
        (url("http://e.test/"), "scope"),
        (url(ROOT), "duplicate"),
        (url(ROOT + "a", lastmod="2024-01-08T10:00:00"), "lastmod"),
        (url(ROOT + "a", lastmod="2024-01-08T10:00Z"), "lastmod"),
        (url(ROOT + "a", lastmod="2024-01-08T10:00:00+0200"), "lastmod"),
        (url(ROOT + "a", lastmod="2024-02-30"), "lastmod"),
        (url(ROOT + "a", changefreq="Daily"), "changefreq"),
        (url(ROOT + "a", priority="1.5"), "priority"),
        (url(ROOT + "a", priority="1", changefreq="daily"), "structure"),
        (url(ROOT + "a", title="x"), "structure"),
        ("<url><lastmod>2024-01-08</lastmod></url>", "structure"),
        (f"<sitemap><loc>{ROOT}a</loc></sitemap>", "structure"),
        (url(ROOT + "a", "<image:image/>"), "image"),
        (url(ROOT + "a", f"<video:video>{VIDEO}</video:video>"), "video"),
        (url(ROOT + "a", f"<video:video>{VIDEO}<video:player_loc>{ROOT}a</video:player_loc></video:video>"), "video"),
        (url(ROOT + "a", NEWS_WITH_A_REGION), "news"),
        (url(ROOT + "a", f'<xhtml:link rel="alternate" hreflang="en-UK" href="{ROOT}a"/>'), "hreflang"),
        (url(ROOT + "a<b>c</b>"), "structure"),
        (url(ROOT + "a", "stray"), "structure"),
        (f'<url xmlns=""><loc>{ROOT}a</loc></url>', "structure"),
        (url(ROOT + "a", f'<image xmlns="urn:x"><loc>{ROOT}</loc></image>'), "namespace"),
        ("<url><loc></url>", "xml"),
    ],
)
def test_each_fault_has_its_line(tmp_path, entry, rule):
    (tmp_path / "s.xml").write_text(urlset(ROOT, entry, ROOT + "last"))
    assert faults(tmp_path / "s.xml") == [(4, rule, "error")]


def test_faults_of_a_whole_file(tmp_path):
    path = tmp_path / "s.xml"
    for data, expected in [
        (("\n\n" + urlset("/x")).encode(), [(1, "xml"), (5, "url")]),
        (urlset(ROOT).encode("utf-16"), [(1, "encoding")]),
        (urlset(ROOT).replace('xmlns="http:', 'xmlns="https:').encode(), [(2, "namespace")]),
        (index().encode(), [(2, "empty")]),
        (b"<html>", [(None, "unreadable")]),
    ]:
        path.write_bytes(data)
        assert [fault[:2] for fault in faults(path)] == expected


def test_one_url_too_many_is_a_fault_at_its_line(tmp_path):
    path = tmp_path / "s.xml"
    path.write_text(urlset(*(f"\n{ROOT}{n}" for n in range(50_001))))
    [(line, rule)] = [fault[:2] for fault in faults(path)]
    assert rule == "limit"
    assert line in (100_003, 100_004)  # past line 65,535 libxml2 gives the text's line


def test_scope_and_nested_indexes(site, new_site):
    cdn = new_site()
    site.pages = {
        "/maps/a.xml": urlset(site.url + "maps/in", site.url + "out"),
        "/sitemap.xml": index(site.url + "inner.xml"),
        "/inner.xml": index(site.url + "maps/a.xml"),
    }
    cdn.pages["/s.xml"] = urlset(site.url)
    assert faults(site.url) == [(None, "nested-index", "error"), (4, "scope", "error")]
    assert faults(cdn.url + "s.xml") == [(3, "scope", "error")]
    site.pages["/robots.txt"] = f"Sitemap: {site.url}maps/a.xml\nSitemap: {cdn.url}s.xml"
    assert faults(site.url + "maps/a.xml") == [(4, "scope", "warning")]
    assert faults(cdn.url + "s.xml") == []


def test_check_urls(site):
    unfit = {
        "/gone": (Reply(status=404), "client-error"),
        "/moved": (redirect("/fine"), "redirect"),
        "/blocked": (page(), "blocked-by-robots"),
        "/noindex": (Reply(page(), headers={"X-Robots-Tag": "noindex"}), "noindex"),
        "/copy": (page(head='<link rel="canonical" href="/fine">'), "canonicalised"),
    }
    site.pages = {path: reply for path, (reply, _) in unfit.items()} | {"/fine": page("/other", body='<img src="/i">')}
    site.pages |= {
        "/sitemap.xml": urlset(*(site.origin + path for path in site.pages)),
        "/robots.txt": "User-agent: *\nDisallow: /b",
    }
    assert nightmap("validate", site.url).stdout == "Valid: 1 sitemap, 6 URLs, 0 errors, 0 warnings.\n"
    done = nightmap("validate", site.url, "--check-urls", "--json", "--set", "crawl.retries=0", code=4)
    found = [(fault["line"], fault["rule"]) for fault in json.loads(done.stdout)["faults"]]
    assert found == [(line, rule) for line, (_, rule) in enumerate(unfit.values(), 3)]
    assert not site.paths_asked() & {"/other", "/i", "/blocked"}


texts = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)
urls = st.text("ab/%&'<>\"[] é?=|;", max_size=12).map(lambda path: rfc3986(resolve(ROOT, "/p" + path)))
dates = st.one_of(
    st.dates(datetime(1995, 1, 1).date(), datetime(2025, 1, 1).date()),
    st.datetimes(datetime(1995, 1, 1), datetime(2025, 1, 1), timezones=st.just(UTC)),
).map(w3c)


def few(things):
    return st.lists(things, max_size=2).map(tuple)


entries = st.builds(
    Entry,
    loc=urls,
    lastmod=st.none() | dates,
    changefreq=st.sampled_from([None, *CHANGEFREQS]),
    priority=st.none() | st.integers(0, 100).map(lambda n: n / 100),
    images=few(st.builds(Image, urls, caption=st.none() | texts)),
    videos=few(
        st.builds(
            Video,
            urls,
            texts,
            texts,
            st.just(ROOT + "v"),
            duration=st.integers(1, 9),
            tags=few(texts),
            live=st.none() | st.booleans(),
            restriction=st.just("deny CA"),
        )
    ),
    news=st.none() | st.builds(News, texts, st.just("en"), dates, texts),
    alternates=few(st.builds(Alternate, st.just("en-GB"), urls)),
    mobile=st.booleans(),
)


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(entries, min_size=1, max_size=8, unique_by=lambda entry: entry.loc),
    st.integers(1, 5),
    st.sampled_from([".xml", ".xml.gz"]),
)
def test_whatever_the_roller_writes_is_read_back_and_valid(tmp_path, written, max_entries, suffix):
    read, names = [], []
    for number, items in roll(lambda _: (), 0, enumerate(map(write.entry_xml, written)), max_entries, 6_000):
        name = f"s{number}{suffix}"
        data = write.packed(name, write.urlset((xml for _, xml in items), ROOT))
        names.append(name)
        (tmp_path / name).write_bytes(data)
        read += [replace(entry, sitemap="") for entry in parse.entries(Stream(io.BytesIO(data)))]
    (tmp_path / "index.xml").write_bytes(write.index([(ROOT + name, "2024-01-08") for name in names], ROOT))
    result = validate(tmp_path / "index.xml", load(overrides={"site.public_url": ROOT}))
    assert read == written
    assert (result.errors, result.urls) == (0, len(written)), result.faults
