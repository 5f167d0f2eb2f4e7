"""Equal spellings of a URL are one URL, requested and listed as the site writes it."""

import pytest

from tests.support.job import NS
from tests.support.released import FORMAT_1, unpack
from tests.support.server import Reply, page, redirect

LOWER, UPPER = "/%d0%b4/", "/%D0%B4/"
PAGE = page(title="Page", text="Some words")
IMAGE = Reply(b"png", type="image/png")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(FORMAT_1, tmp_path_factory.mktemp("released"))


def canonical(href):
    return page(title="Page", head=f'<link rel="canonical" href="{href}">')


def rules_broken(job):
    return {finding["rule"] for finding in job.report()["findings"]}


@pytest.mark.parametrize("path", [LOWER, UPPER, "/%7ejoe", "/%61", "/a?q=%d0%b4%2f"])
def test_a_url_is_requested_and_listed_as_written(site, job, path):
    site.pages = {"/": page(path), path: PAGE}
    job.run()
    assert job.listed() == {"/", path}
    assert site.paths_asked() == {"/", path}
    assert "broken-link" not in rules_broken(job)


@pytest.mark.parametrize(("first", "second"), [(LOWER, UPPER), (UPPER, LOWER), ("/%7Ejoe", "/~joe")])
def test_two_spellings_are_one_url_and_the_first_stays(site, job, first, second):
    site.pages = {"/": page(first, second), first: PAGE, second: PAGE}
    job.run()
    assert job.listed() == {"/", first}
    site.pages["/"] = page(second)
    job.run(expect=None)
    assert job.listed() == {"/", first}
    assert not site.asked(second)
    assert job.json("explain", second)["listed"]


@pytest.mark.parametrize("reply", [Reply(status=404), redirect(LOWER)])
def test_the_spelling_that_works_is_taken(site, job, reply):
    site.pages = {"/": page(UPPER, "/hub"), "/hub": page(LOWER, title="Hub"), UPPER: reply, LOWER: page("/deep")}
    site.pages["/deep"] = PAGE
    job.run()
    assert job.listed() == {"/", "/hub", LOWER, "/deep"}
    job.run(expect="unchanged")


def test_a_url_that_fails_in_every_spelling_is_one_broken_link(site, job):
    site.pages = {"/": page(UPPER, LOWER, "/a"), "/a": PAGE}
    assert [finding["rule"] for finding in job.audit()["findings"]].count("broken-link") == 1


@pytest.mark.parametrize(("path", "named"), [("/~joe", "/%7Ejoe"), ("/%7Ejoe", "/~joe"), (LOWER, "/д/")])
def test_a_canonical_in_another_spelling_names_the_page_itself(site, job, path, named):
    site.pages = {"/": page(path), path: canonical(named)}
    job.run()
    assert job.listed() == {"/", path}


def test_hreflang_in_another_spelling_is_answered_and_listed_as_the_page_is(site, job):
    head = f'<link rel="alternate" hreflang="en" href="/en"><link rel="alternate" hreflang="ru" href="{UPPER}">'
    site.pages = {"/": page(LOWER, "/en"), LOWER: page(head=head, title="Ru"), "/en": page(head=head, title="En")}
    job.run()
    assert job.entries()["/en"].xpath("*[@hreflang='ru']/@href") == [site.origin + LOWER]
    assert not {rule for rule in rules_broken(job) if rule.startswith("hreflang") and "default" not in rule}


def test_sources_and_links_that_spell_a_url_differently_list_it_once(site, job):
    site.pages = {"/": page(LOWER, "/%61"), LOWER: PAGE, "/%61": page(title="A"), "/%d0%b5": page(title="E")}
    job.set(source=[{"name": "one", "urls": [UPPER, "/a", "/%d0%b5"]}, {"name": "two", "urls": ["/%D0%B5"]}])
    job.run()
    assert job.listed() == {"/", LOWER, "/%61", "/%d0%b5"}


def test_a_sitemap_in_another_spelling_names_no_orphan(site, job):
    sitemap = f'<urlset xmlns="{NS["s"]}"><url><loc>{site.origin}{UPPER}</loc></url></urlset>'
    site.pages = {"/": page(LOWER), LOWER: PAGE, "/sitemap.xml": Reply(sitemap, type="application/xml")}
    job.audit()
    assert job.query("SELECT depth FROM pages WHERE url = ?", site.origin + LOWER) == [(1,)]
    assert not site.asked(UPPER)


def test_an_upgrade_respells_and_redates_nothing_and_finds_what_was_lost(released, site, job, clock):
    body = page(LOWER, "/%7Ejoe", "x%d0%b6", text="Words", body='<img src="/%d0%b8.png" alt="I">')
    site.pages = {
        "/": page(LOWER, "/~joe", "/lost%d0%b5"),
        LOWER: body,
        UPPER: body,
        UPPER + "x%D0%B6": page(title="Below"),
        "/~joe": canonical("/%7Ejoe"),
        "/%7Ejoe": canonical("/%7Ejoe"),
        "/lost%d0%b5": page(title="Lost"),
        "/given%D0%B7": page(title="Given"),
        "/%D0%B8.png": IMAGE,
        "/%d0%b8.png": IMAGE,
    }
    job.set(source=[{"name": "given", "urls": ["/given%d0%b7"]}])
    released.command(job, "run")
    before = job.lastmods()
    assert set(before) == {"/", UPPER, UPPER + "x%D0%B6", "/%7Ejoe", "/given%D0%B7"}
    clock(days=2)
    job.run()
    after = job.lastmods()
    del after["/lost%d0%b5"]
    assert after == before
    assert job.entries()[UPPER].findtext(".//{*}image/{*}loc") == site.origin + "/%D0%B8.png"


def test_an_upgrade_takes_the_spelling_that_the_listed_one_redirects_to(released, site, job):
    paths = [f"{LOWER}{number}" for number in range(20)]
    site.pages = {"/": page(*paths), **{path: page(title=path) for path in paths}}
    site.pages |= {path.upper(): redirect(path) for path in paths}
    released.command(job, "run")
    dates = sorted(map(str, job.lastmods().values()))
    assert "now in another spelling" in "\n".join(job.run(expect="held").reasons)
    job.command("run", "--force")
    assert job.listed() == {"/", *paths}
    assert sorted(map(str, job.lastmods().values())) == dates
