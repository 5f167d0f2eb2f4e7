"""A page gives the same facts in a batch as alone."""

import pytest

from crawler.core.records import Unreadable
from crawler.core.urls import Site
from crawler.crawl.extract import page
from crawler.crawl.extract.page import extract, extract_together
from crawler.crawl.extract.records import Body, BodyForm, Parsed, Recipe

ROOT = "https://e.test/"
RECIPE = Recipe(Site(ROOT))
MENU = "<nav>" + "".join(f'<a href="{name}.html">{name}</a>' for name in "abcdefghij") + "</nav>"


def page_in_folder(number):
    html = f"<title>{number}</title>{MENU}<main><h1>Page {number}</h1><p>See <a href='?p={number}'>more</a>.</main>"
    return Body(f"{ROOT}{number % 3}/{number}.html", BodyForm.HTML, html.encode())


def test_bodies_that_take_different_numbers_of_steps_keep_their_own_results():
    others = [
        Body(ROOT + "s.css", BodyForm.STYLE, b"p { background: url(p.png) }"),
        Body(ROOT + "binary", BodyForm.HTML, bytes(range(256))),
        Body(ROOT + "deep", BodyForm.HTML, b"<div>" * 3_000),
    ]
    bodies = [body for number in range(12) for body in (page_in_folder(number), others[number % 3])]
    results = extract_together(bodies, RECIPE)
    assert [type(result) for result in results[:6]] == [Parsed, Parsed, Parsed, Unreadable, Parsed, Unreadable]
    assert results == [extract(body, RECIPE) for body in bodies]


def test_a_page_that_lacked_memory_beside_others_is_read_again_alone(monkeypatch):
    bodies = [page_in_folder(number) for number in range(3)]
    expected = [extract(body, RECIPE) for body in bodies]
    shortages = [MemoryError()]
    parse_html = page.parse_html

    def parse_after_a_shortage(data, content_type):
        if shortages:
            raise shortages.pop()
        return parse_html(data, content_type)

    monkeypatch.setattr(page, "parse_html", parse_after_a_shortage)
    assert extract_together(bodies, RECIPE) == expected


def test_a_bug_names_the_page_that_met_it():
    broken = Body(ROOT + "broken", BodyForm.HTML, b"<p>Text", content_type=None)
    with pytest.raises(TypeError) as raised:
        extract_together([page_in_folder(1), broken, page_in_folder(2)], RECIPE)
    assert raised.value.__notes__ == [f"while reading {ROOT}broken"]
