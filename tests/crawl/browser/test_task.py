"""What the crawl makes of a render, and of having no browser."""

import json

import pytest

from crawler.core.records import Directive, Trait, Unreadable
from crawler.core.urls import Site
from crawler.crawl.browser.mishaps import Mishap, MishapKind, Observation
from crawler.crawl.browser.task import facts_of
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Recipe
from tests.support.app import serve_app

SITE = "https://e.test/"
SHELL = '<div id="app"></div><script></script>'
NOINDEX = '<meta name="robots" content="noindex">'
TEXT = "<p>" + "word " * 100
THROWN = Mishap(MishapKind.THROWN, "Error: x")


def rendered(raw_html, seen, last=None):
    body = Body(SITE + "p", BodyForm.HTML, raw_html.encode())
    recipe = Recipe(Site(SITE))
    return facts_of(body, extract(body, recipe), seen, recipe, last)


@pytest.mark.parametrize(
    ("raw_html", "seen", "differences"),
    [
        (TEXT, Observation(TEXT), {}),
        (SHELL, Observation(TEXT), {"words": 0}),
        (SHELL, Observation('<img src="/i.png">'), {"words": 0}),
        (SHELL, Observation("<canvas></canvas>"), {"words": 0}),
        (SHELL, Observation("<h1>Map</h1>", is_loading=True), {"words": 0}),
        (SHELL, Observation(NOINDEX), {"words": 0, "noindex": False}),
        ("<title>Old</title>", Observation("<title>New</title>"), {"title": "Old"}),
        ('<link rel="canonical" href="/c">', Observation(TEXT), {"canonical": SITE + "c"}),
        (TEXT, Observation('<a href="/b"></a><a href="/a"></a><a href="//o.test">'), {"links": [2, SITE + "a"]}),
        (TEXT, Observation(TEXT, [THROWN]), {"errors": ["Error: x"], "doubts": 1}),
        (SHELL, Observation("<p>", went_to=SITE + "q"), {"words": 0, "redirect": SITE + "q"}),
        (TEXT, Observation(TEXT, went_to=SITE + "p#part"), {}),
        (TEXT, Observation(TEXT, went_to="about:blank"), {}),
    ],
)
def test_how_a_render_differs_from_the_raw_html(raw_html, seen, differences):
    assert json.loads(rendered(raw_html, seen).facts.detail)["raw"] == differences


def test_a_script_cannot_take_back_noindex():
    assert rendered(NOINDEX, Observation(TEXT)).facts.robots & Directive.NOINDEX


def test_where_a_script_sends_a_page_is_followed():
    parsed = rendered(SHELL, Observation("<p>", went_to=SITE + "q"))
    assert parsed.facts.traits & Trait.SCRIPT_REDIRECT
    assert parsed.links.urls == [SITE + "q"]


@pytest.mark.parametrize("kind", [MishapKind.HUNG, MishapKind.CRASHED, MishapKind.TOO_LARGE])
def test_a_visit_that_broke_down_says_so(kind):
    assert rendered(TEXT, Observation(None, [THROWN, Mishap(kind, "it broke")])) == Unreadable("it broke")


def test_only_an_error_that_the_last_render_lacked_makes_a_cut_an_error_screen():
    cut = Observation("<p>" + "word " * 30, [THROWN])
    assert isinstance(rendered(SHELL, cut, last=rendered(SHELL, Observation(TEXT)).facts), Unreadable)
    assert rendered(SHELL, cut, last=rendered(SHELL, Observation(TEXT, [THROWN])).facts).facts.words == 30


def test_without_rendering_there_is_a_hint(site, job):
    serve_app(site)
    assert 'crawl.render = "auto"' in job.run().warnings[0]
    assert "needs-javascript" in {finding["rule"] for finding in job.report()["findings"]}


def test_a_missing_browser_is_named_before_the_crawl(site, job):
    done = job.set(crawl__render="auto", crawl__browser="/no/such/browser").command("run", code=2)
    assert "apt-get install chromium" in done.stderr
    assert not site.requests
