"""The first run on a site that already has a sitemap."""

import shutil

import pytest

from crawler import nightly
from crawler.core.dates import DAY_SECONDS
from crawler.errors import UsageError
from crawler.publish.adopt import build_time
from tests.support.job import Job, xml_of
from tests.support.server import Reply, page, redirect

SPACES = (
    'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml" '
    'xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" '
    'xmlns:video="http://www.google.com/schemas/sitemap-video/1.1"'
)


def urlset(origin, entries):
    """`entries` maps a path to the XML that follows its loc."""
    urls = "".join(f"<url><loc>{origin}{path}</loc>{rest}</url>" for path, rest in entries.items())
    return f"<urlset {SPACES}>{urls}</urlset>"


def dated(paths):
    return {path: f"<lastmod>{2001 + n // 12}-{n % 12 + 1:02}-01</lastmod>" for n, path in enumerate(paths)}


@pytest.fixture
def paths(site, job):
    """Of a site that serves its web root."""
    job.out.mkdir()
    site.serve_folder(job.out)
    return ["/", *site.add_section("/s/", 30)]


@pytest.fixture
def has(site, job):
    def write(entries, name="sitemap.xml"):
        (job.out / name).write_text(urlset(site.origin, entries))
        return job.set(publish__replace_foreign=True)

    return write


def told(summary):
    return "\n".join([*summary.reasons, *summary.warnings])


def root_of(job):
    return xml_of(job.out / "sitemap.xml").tag.partition("}")[2]


def hreflang(job, path):
    return {link.get("hreflang"): job.path(link.get("href")) for link in job.entries()[path].iter("{*}link")}


def test_its_dates_are_kept_until_a_page_is_edited(site, job, paths, has, clock):
    summary = has(dated(paths)).run()
    dates = job.lastmods()
    assert (summary.added, summary.removed, summary.changed) == (0, 0, 0)
    assert (dates["/"], dates["/s/0"]) == ("2001-01-01", "2001-03-01")
    clock(days=1)
    site.pages["/s/0"] = page(text="Rewritten")
    job.run()
    assert [path for path, date in job.lastmods().items() if date != dates[path]] == ["/s/0"]


@pytest.mark.parametrize("lastmod", ["2020-05-05", "0001-01-01T00:00:00Z", "2999-01-01", "soon"])
def test_a_build_time_or_an_impossible_date_is_not_kept(job, paths, has, lastmod):
    assert "Dates not kept" in told(has(dict.fromkeys(paths, f"<lastmod>{lastmod}</lastmod>")).run())
    assert set(job.lastmods().values()) == {None}


@pytest.mark.parametrize(
    ("days_ago", "is_build"),
    [
        ([90] * 5, True),
        ([90] * 4, False),
        ([0, 0], True),
        ([0], False),
        ([400, 200, *[0] * 8], True),
        ([400, 200, 100, *[0] * 7], False),
        ([0.02, 0.015, 0.01, 0.005, 0], True),
    ],
)
def test_what_is_plainly_the_build_time(days_ago, is_build):
    now = 1_800_000_000
    assert bool(build_time([now - days * DAY_SECONDS for days in days_ago], now)) == is_build


def test_urls_that_it_was_wrong_to_list_are_told_and_not_counted(site, job, paths, has):
    site.pages |= {f"/draft/{n}": page(head='<meta name="robots" content="noindex">') for n in range(8)}
    summary = has(dated([*paths, *(f"/{folder}/{n}" for folder in ("draft", "gone") for n in range(8))])).run()
    assert summary.removed == 0
    assert "8 would go, and should not have been listed (noindex), all under /draft/" in told(summary)
    assert "8 would go, and should not have been listed (HTTP 404), all under /gone/" in told(summary)


def test_a_noindex_home_page_holds(site, paths, has):
    site.pages["/"] = Reply(site.pages["/"], headers={"X-Robots-Tag": "noindex"})
    assert "The start URL" in has(dated(paths)).run("held").reasons[0]


def test_a_sitemap_that_seems_mostly_wrong_holds(job, paths, has):
    summary = has(dated([*paths, *(f"/app/{n}" for n in range(100))])).run("held")
    assert "Of the 132 URLs in the existing sitemap, 100 cannot be listed" in summary.reasons[0]


def test_good_pages_with_no_link_hold_and_the_advice_keeps_them(site, job, paths, has):
    unlinked = [f"/landing/{n}" for n in range(10)]
    site.pages |= {path: page(title=path) for path in unlinked}
    reasons = "\n".join(has(dated(paths + unlinked)).run("held").reasons)
    assert "10 would go (orphan), all under /landing/" in reasons
    assert "set sitemap.include_orphans = true" in reasons
    job.set(sitemap__include_orphans=True).run()
    assert None not in job.lastmods().values()
    assert len(job.listed()) == 42


def test_a_loss_within_the_limits_is_told(site, paths, has):
    site.pages["/landing"] = page()
    assert "1 would go (orphan)" in told(has(dated([*paths, "/landing"])).run())


def test_a_date_follows_a_url_to_its_true_spelling(site, job, paths, has):
    site.pages["/s"] = redirect("/s/")
    has(dated(["/s" if path == "/s/" else path for path in paths])).run()
    assert job.lastmods()["/s/"] == "2001-02-01"


def test_what_the_settings_exclude_holds_nothing(job, paths, has):
    assert "31 would go, as the settings" in told(has(dated(paths)).set(sitemap__exclude=["/s/"]).run())


def test_a_sitemap_that_the_site_generates_under_another_name_is_the_baseline(site, job, paths):
    site.pages["/robots.txt"] = f"Sitemap: {site.url}wp-sitemap.xml"
    site.pages["/wp-sitemap.xml"] = f"<sitemapindex><sitemap><loc>{site.url}?map=1</loc></sitemap></sitemapindex>"
    site.pages["/?map=1"] = urlset(site.origin, dated(paths))
    assert "It stays in place" in told(job.run())
    assert job.lastmods()["/"] == "2001-01-01"
    assert root_of(job) == "sitemapindex"


def test_a_part_that_cannot_be_read_holds(site, job, paths):
    site.pages["/sitemap.xml"] = f"<sitemapindex><sitemap><loc>{site.url}posts.xml</loc></sitemap></sitemapindex>"
    site.pages["/posts.xml"] = Reply(status=500)
    assert "cannot all be read" in job.run("held").reasons[0]


def test_it_is_the_baseline_again_after_a_rollback(site, job, paths, has):
    has(dated(paths)).set(publish__replace_foreign=False).run(force=True)
    nightly.rollback(job.settings)
    assert "The existing sitemap is the baseline" in told(job.run("held"))


def test_what_a_crawl_cannot_give_is_told(paths, has):
    entries = dict.fromkeys(paths, "<priority>0.5</priority>")
    entries["/"] = "<priority>1</priority><image:image><image:loc>http://cdn.test/a.png</image:loc></image:image>"
    entries["/s/"] = "<video:video><video:title>A film</video:title></video:video>"
    text = told(has(entries).run())
    assert "The images of 1 page would go" in text
    assert "The videos of 1 page would go" in text
    assert "Its priorities are not kept" in text


def test_what_a_source_does_not_give_is_told(site, paths, has):
    job = has(dated(paths) | translations(site.origin, en="/s/1", de="/s/2"))
    text = told(job.set(crawl__enabled=False, source=[{"name": "all", "urls": paths}]).run())
    assert "Dates that would go, as their source gives none: 30." in text
    assert "The hreflang of 2 pages that the crawl did not read would go" in text
    assert "Dates kept" not in text


def translations(origin, **paths):
    links = "".join(
        f'<xhtml:link rel="alternate" hreflang="{code}" href="{origin}{path}"/>' for code, path in paths.items()
    )
    return dict.fromkeys(paths.values(), links)


@pytest.fixture
def bilingual(site, paths, has):
    job = has(dated(paths) | translations(site.origin, en="/s/1", de="/s/2"))
    job.run()
    return job


def test_hreflang_that_only_the_sitemap_had_outlives_it_and_the_store(bilingual):
    job = bilingual
    assert hreflang(job, "/s/1") == {"en": "/s/1", "de": "/s/2"}
    job.run("unchanged")
    shutil.rmtree(job.state)
    job.run("unchanged")


def test_adopted_hreflang_passes_the_schema(bilingual, check_schemas):
    bilingual.set(sitemap__single=False).run()
    check_schemas(bilingual.out)


def test_adopted_hreflang_goes_with_its_target(site, bilingual):
    del site.pages["/s/2"]
    bilingual.run()
    assert hreflang(bilingual, "/s/1") == {}


def test_a_pages_own_hreflang_comes_first(site, bilingual):
    site.pages["/s/1"] = page(head='<link rel="alternate" hreflang="fr" href="/s/3">')
    bilingual.run()
    assert hreflang(bilingual, "/s/1") == {"fr": "/s/3"}


def test_each_builds_sitemap_brings_its_new_translations(site, paths, has, bilingual):
    has(dated(paths) | translations(site.origin, en="/s/3", de="/s/4")).run()
    assert (hreflang(bilingual, "/s/1"), hreflang(bilingual, "/s/3")) == ({}, {"en": "/s/3", "de": "/s/4"})


def test_each_builds_sitemap_dates_the_pages_that_have_no_date(site, job, paths, has):
    has(dated(paths)).run()
    new = site.add_section("/new/", 1, linked_from="/s/5")
    has(dated(new + paths)).run()
    assert (job.lastmods()["/new/0"], job.lastmods()["/s/0"]) == ("2001-02-01", "2001-03-01")


def test_a_plain_file_stays_plain_until_it_is_full(site, job, paths, has):
    assert has(dated(paths)).set(sitemap__max_entries=35).run().files == ["sitemap.xml"]
    job.run("unchanged")
    assert job.json("explain", "/s/1")["published_in"] == "sitemap.xml"
    site.add_section("/t/", 5)
    assert "becomes an index" in told(job.run())
    assert len(job.listed()) == 38


def test_single_can_be_turned_on_and_off_and_rolled_back(job, paths):
    job.run()
    assert job.set(sitemap__single=True).run().removed == 0
    job.run("unchanged")
    assert set(job.files()) == {"sitemap.xml", "robots.txt"}
    job.set(sitemap__single=False).run()
    assert root_of(job) == "sitemapindex"
    nightly.rollback(job.settings)
    assert root_of(job) == "urlset"


def test_a_single_file_guards_an_empty_store(site, job, paths):
    job.set(sitemap__single=True).run()
    shutil.rmtree(job.state)
    del site.pages["/s/"]
    assert job.run("held").removed == 31


def test_an_old_copy_of_a_single_file_is_not_the_baseline(site, job, paths, clock):
    job.set(sitemap__single=True).run()
    old = job.files()["sitemap.xml"]
    clock(days=1)
    site.pages["/s/1"] = page(text="Rewritten")
    job.run()
    dates = job.lastmods()
    (job.out / "sitemap.xml").write_bytes(old)
    job.run()
    assert job.lastmods() == dates


@pytest.fixture
def app(site, tmp_path):
    job = Job(tmp_path / "app", site.url).set(site__folder=tmp_path / "app/www", publish__replace_foreign=True)
    job.out.mkdir()
    (job.out / "index.html").write_text('<title>App</title><div id="root"></div><script src="/gone.js"></script>')
    (job.out / "sitemap.xml").write_text(urlset(site.origin, dated(["/", *(f"/item/{n}" for n in range(20))])))
    return job


def test_an_apps_folder_is_held_and_the_fallback_is_suggested(app):
    assert 'set site.fallback = "index.html"' in "\n".join(app.run("held").reasons)
    app.set(site__fallback="index.html", sitemap__include_orphans=True).run()
    assert len(app.listed()) == 21
    assert app.reasons()["/gone.js"] == "client-error"


def test_a_fallback_must_be_a_file_in_the_folder(app):
    with pytest.raises(UsageError, match=r"site\.fallback"):
        app.set(site__fallback="200.html").run()


def test_what_an_adoption_loses_is_printed_under_quiet(job, paths, has):
    printed = has(dated([*paths, "/gone"])).command("run", "-q").stderr
    assert "1 would go, and should not have been listed (HTTP 404)" in printed


def test_an_adoption_that_loses_nothing_announces_nothing(paths, has):
    assert has(dated(paths)).run().announcements == []


def test_a_hold_names_the_lost_urls_once(site, paths, has):
    landings = {f"/landing/{n}": page(title=f"Landing {n}", text=f"Offer {n}") for n in range(10)}
    site.pages |= landings
    assert told(has(dated([*paths, *landings])).run("held")).count("all under /landing/") == 1
