"""When several URLs are one page, and which of them is listed."""

import pytest

from crawler.core.urls import Patterns
from crawler.store.twins import Twin
from crawler.survey.twins import choose, stem_of
from tests.support.job import Job
from tests.support.released import FORMAT_1, unpack
from tests.support.server import Reply, page

ORIGIN = "https://e.test"
FOLDER = Twin(1, ORIGIN + "/d/")
NAMED = Twin(2, ORIGIN + "/d/index.html")
SAME = page(title="Same", text="The same words")


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        *[("/a", other, True) for other in ("/a/", "/a.html", "/a.php", "/a/index.html", "/a/index", "/A", "//a")],
        ("/", "/index.php", True),
        ("/?a=1&b=2", "/index.php?b=2&a=1", True),
        ("/a?x=1", "/a/?x=1", True),
        ("/a?x=a+b", "/a?x=a%20b", True),
        ("/d(x):y", "/d%28x%29%3ay", True),
        ("/a?x=a+b", "/a?x=a%2Bb", False),
        ("/a?x=1", "/a?x=2", False),
        ("/a", "/a.pdf", False),
        ("/a", "/b", False),
    ],
)
def test_which_urls_may_be_one_page(one, other, are_alike):
    assert (stem_of(ORIGIN + one, True) == stem_of(ORIGIN + other, True)) == are_alike


def test_case_counts_where_no_text_shows_the_page():
    assert stem_of(ORIGIN + "/p/aB", False) != stem_of(ORIGIN + "/p/Ab", False)


@pytest.mark.parametrize(
    ("of_folder", "of_named", "kept"),
    [
        ({}, {}, FOLDER),
        ({}, {"is_own_canonical": True}, NAMED),
        ({"is_own_canonical": True}, {"is_own_canonical": True}, FOLDER),
        ({"is_linked": False}, {}, NAMED),
        ({}, {"is_linked": False, "is_own_canonical": True}, FOLDER),
        ({"is_linked": False}, {"is_linked": False}, FOLDER),
        ({}, {"is_published": True}, NAMED),
        ({"is_start": True}, {"is_published": True}, FOLDER),
        ({}, {"is_from_source": True}, NAMED),
        ({"is_published": True}, {"is_from_source": True}, FOLDER),
        ({"was_second_name": True}, {}, NAMED),
    ],
)
def test_which_twin_is_kept(of_folder, of_named, kept):
    group = [FOLDER._replace(**of_folder), NAMED._replace(**of_named)]
    assert choose(group, Patterns([]), {NAMED.url_id: 9}).url == kept.url


def linking(most, least):
    return {"/": page(least, most, "/hub"), "/hub": page(most, title="Hub"), most: SAME, least: SAME}


@pytest.mark.parametrize(("most", "least"), [("/a", "/a/"), ("/a/", "/a"), ("/A", "/a"), ("/a?x&y", "/a?y&x")])
def test_the_form_that_is_linked_most_is_listed_and_stays(site, job, most, least):
    site.pages = linking(most, least)
    job.run()
    assert job.listed() == {"/", "/hub", most}
    variants = {job.path(found["url"]) for found in job.report()["findings"] if found["rule"] == "url-variants"}
    assert variants == {most, least}
    site.pages = linking(least, most)
    job.run(expect=None)
    assert job.listed() == {"/", "/hub", most}


def test_a_twin_does_not_step_in_while_the_listed_one_fails(site, job):
    site.pages = linking("/a/", "/a")
    job.run()
    site.pages["/a/"] = Reply(status=503)
    job.run(expect="unchanged")


@pytest.mark.parametrize("other", [page(title="Same", text="Other words"), page(title="Other", text="The same words")])
def test_pages_that_differ_are_both_listed(site, job, other):
    site.pages = {"/": page("/a", "/a/"), "/a": SAME, "/a/": other}
    job.run()
    assert job.listed() == {"/", "/a", "/a/"}


def test_an_excluded_twin_does_not_take_the_page_along(site, job):
    site.pages = linking("/a/", "/a")
    job.set(sitemap__exclude=["/a/$"]).run()
    assert job.listed() == {"/", "/hub", "/a"}


@pytest.mark.parametrize(("most", "least"), [("/a", "/a.html"), ("/a.html", "/a")])
def test_a_build_lists_a_file_once(site, tmp_path, most, least):
    build = tmp_path / "build"
    build.mkdir()
    (build / "index.html").write_text(page(least, most, "/hub"))
    (build / "hub.html").write_text(page(most, title="Hub"))
    (build / "a.html").write_text(SAME)
    job = Job(tmp_path / "job", None).set(site__folder=build, crawl__check_external=False)
    job.set(site__public_url=site.url).run()
    assert job.listed() == {"/", "/hub", most}


def test_an_upgrade_keeps_one_of_two_listed_twins_with_its_date_and_findings(site, job, tmp_path, clock):
    site.pages = linking("/a/", "/a")
    site.add_section("/s/", 20)
    unpack(FORMAT_1, tmp_path).command(job, "run")
    before = job.lastmods()
    del before["/a"]
    clock(days=2)
    summary = job.run()
    assert job.lastmods() == before
    assert summary.top_rules["url-variants"].new == 0
