"""`suggest` on two build folders."""

from pathlib import Path

import pytest

from crawler.config import load
from crawler.core.suggestions import Band
from crawler.core.urls import target_of
from crawler.jobs.compare.sides import SideRequest, open_sides
from crawler.jobs.redirects.suggest import suggest, with_terms
from tests.audit.markup import NOINDEX, a, html, words


def side(folder: Path, pages, home_text=""):
    folder.mkdir()
    for name, markup in (pages | {"index.html": html(home_text + "".join(map(a, pages)), title="Home")}).items():
        (folder / name).write_text(markup)
    settings = load(overrides={"site.folder": str(folder), "crawl.check_external": False})
    return with_terms(SideRequest(folder.name, settings))


@pytest.fixture(scope="module")
def suggestions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relaunch")
    names = ("kept", "moved", "rewritten", "hidden", "front", "dropped")
    texts = {name: words(150, name) for name in names}
    old = {f"{name}.html": html(text) for name, text in texts.items()}
    new = {
        "kept.html": old["kept.html"],
        "1.html": old["moved.html"],
        "2.html": html(" ".join(sorted(texts["rewritten"].split()))),
        "3.html": html(texts["hidden"], NOINDEX),
    }
    with open_sides(side(folder / "old", old), side(folder / "new", new, texts["front"])) as sides:
        return {target_of(row.old): (row.new and target_of(row.new), row.band) for row in suggest(*sides)}


def test_a_page_that_is_kept_has_no_row(suggestions):
    assert "/kept.html" not in suggestions


def test_a_moved_page_is_sure(suggestions):
    assert suggestions["/moved.html"] == ("/1.html", Band.SURE)


def test_a_rewritten_page_is_found(suggestions):
    assert suggestions["/rewritten.html"][0] == "/2.html"


@pytest.mark.parametrize("path", ["/dropped.html", "/hidden.html", "/front.html"])
def test_neither_the_home_page_nor_a_noindex_one_is_proposed(suggestions, path):
    assert suggestions[path] == (None, Band.NONE)
