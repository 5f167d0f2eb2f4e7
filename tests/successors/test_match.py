"""Pages go through the real extractor, with and without the terms that only a crawl for `suggest` records."""

import random

import pytest

from crawler.core.records import from_json
from crawler.core.suggestions import Band
from crawler.core.urls import Site
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Recipe
from crawler.store.portraits import Portrait
from crawler.successors import bags
from crawler.successors.match import Evidence, band_of, successors
from tests.audit.markup import words

ROOT = "http://moths.example/"


def paragraphs(seed, count=5):
    return [words(40, f"{seed} {number}") for number in range(count)]


def page(title, texts, joint="</p><p>", lang="en"):
    return f"<html lang={lang}><title>{title} | Moths</title><main><h1>{title}</h1><p>{joint.join(texts)}</p></main>"


def japanese(seed):
    draw = random.Random(seed)
    return ["".join(draw.choices("のにはをたがでてとしれさ蛾灯夜森光羽月花山川虫空雨風", k=90)) for _ in range(4)]


def shirt(size, price="£20", **markup):
    return page(f"Moth shirt, size {size}", [*paragraphs("shirt"), f"Size {size}", price], **markup)


def shuffled(texts):
    every_word = " ".join(texts).split()
    random.Random(0).shuffle(every_word)
    return [" ".join(every_word)]


A, B, C = map(paragraphs, "abc")
NOTICE = paragraphs("notice", 12)
OTHERS = {f"other/{number}": page(words(3, number), paragraphs(number)) for number in range(6)}

# The old pages, the new pages, and the sure successors.
CASES = {
    "another URL and title": ({"a": page("Lamps", A)}, {"x": page("Light", A)}, {"a": "x"}),
    "a theme that cuts the text otherwise": ({"a": page("Lamps", A)}, {"x": page("Light", A, "<br>")}, {"a": "x"}),
    "an edit": ({"a": page("Lamps", A)}, {"x": page("Light", A[:4] + B[:1])}, {"a": "x"}),
    "new text under the same name and slug": (
        {"2019/actinic-lamps.html": page("Actinic lamps", A)},
        {"guides/actinic-lamps/": page("Actinic lamps", A[:1] + B)},
        {"2019/actinic-lamps.html": "guides/actinic-lamps/"},
    ),
    "the same title alone": ({"a": page("Getting started", A)}, {"x": page("Getting started", B)}, {}),
    "a short page": (
        {"contact.php": page("Contact", ["Call us."])},
        {"about/contact/": page("Contact", ["Call us."])},
        {"contact.php": "about/contact/"},
    ),
    "a short phrase alone": ({"a": page("Lamps", ["Coming soon."])}, {"x": page("Nets", ["Coming soon."])}, {}),
    "empty pages": ({"a": page("", [])}, {"x": page("", [])}, {}),
    "Japanese in another theme": (
        {"a": page("灯火採集", japanese(1)), "b": page("夜の森", japanese(2))},
        {"x": page("ライト", japanese(1), "<br>"), "y": page("羽", japanese(3), "<br>")},
        {"a": "x"},
    ),
    "siblings that all move": (
        {size: shirt(size) for size in "SML"},
        {f"p{ord(size)}": shirt(size) for size in "SML"},
        {size: f"p{ord(size)}" for size in "SML"},
    ),
    "a sibling that stays": ({"S": shirt("S"), "M": shirt("M")}, {"S": shirt("S")}, {}),
    "a sibling that stays in another theme": (
        {"S": shirt("S"), "M": shirt("M")},
        {"S": shirt("S", joint="<br>")},
        {},
    ),
    "a sibling that moves": ({"S": shirt("S"), "M": shirt("M")}, {"x": shirt("S")}, {"S": "x"}),
    "a new sibling at the lost one's price": (
        {"S": shirt("S"), "M": shirt("M", "£25")},
        {"S": shirt("S"), "XL": shirt("XL", "£25")},
        {},
    ),
    "a translation": (
        {"de/actinic-lamps": page("Actinic lamps", A, lang="de")},
        {"en/actinic-lamps": page("Actinic lamps", B)},
        {},
    ),
    "a long notice on every page": (
        {"a": page("Lamps", A[:1] + NOTICE), "b": page("Nets", B[:1] + NOTICE)},
        {"x": page("Traps", C[:1] + NOTICE), "y": page("Nets", B[:1] + NOTICE)},
        {"b": "y"},
    ),
    "a merger": (
        {"a": page("Lamps", A), "b": page("Nets", B), "c": page("Traps", C)},
        {"x": page("Equipment", A + B + C)},
        dict.fromkeys("abc", "x"),
    ),
    "a merger into a page that stays": (
        {"a": page("Lamps", A), "b": page("Nets", B)},
        {"b": page("Nets", B + A)},
        {"a": "b"},
    ),
    "a move, and a new page that holds everything": (
        {"a": page("Lamps", A)},
        {"x": page("Lamps", A), "print": page("All", A + B + C)},
        {"a": "x"},
    ),
    "an archive that had it all along": (
        {"a": page("Lamps", A), "all": page("All", A + B)},
        {"all": page("All", A + B)},
        {},
    ),
    "a split": ({"a": page("Lamps", A + B)}, {"x": page("One", A), "y": page("Two", B)}, {}),
    "two old copies": ({"a": page("Lamps", A), "b": page("Lamps", A)}, {"x": page("Lamps", A)}, {"a": "x", "b": "x"}),
    "two new copies": ({"a": page("Lamps", A)}, {"x": page("Lamps", A), "y": page("Lamps", A)}, {}),
    "no new page": ({"a": page("Lamps", A)}, {}, {}),
}


def portrait(path, markup, records_terms):
    recipe = Recipe(Site(ROOT), records_terms=records_terms)
    facts = extract(Body(ROOT + path, BodyForm.HTML, markup.encode(), "text/html; charset=utf-8"), recipe).facts
    detail = from_json(facts.detail)
    known = {name: getattr(facts, name) for name in Portrait._fields if name in facts._fields}
    return Portrait(ROOT + path, lang=detail.get("lang"), terms=detail.get("terms"), **known)


def suggested(old, new, records_terms=False):
    lost = [ROOT + path for path in old if path not in new]
    sides = ([portrait(*item, records_terms) for item in pages.items()] for pages in (old, new))
    return successors(lost, *sides)


def sure(suggestions):
    return {row.old.removeprefix(ROOT): row.new.removeprefix(ROOT) for row in suggestions if row.band is Band.SURE}


@pytest.mark.parametrize("records_terms", [False, True], ids=["nightly facts", "terms"])
@pytest.mark.parametrize("others", [{}, OTHERS], ids=["alone", "among others"])
@pytest.mark.parametrize("case", CASES)
def test_sure_successors(case, others, records_terms):
    old, new, expected = CASES[case]
    assert sure(suggested(old | others, new | others, records_terms)) == expected


@pytest.mark.parametrize(("records_terms", "expected"), [(True, ROOT + "x"), (False, None)])
def test_only_its_terms_find_a_rewritten_page(records_terms, expected):
    [row] = suggested({"a": page("Lamps", A)} | OTHERS, {"x": page("Light", shuffled(A))} | OTHERS, records_terms)
    assert row.new == expected


def test_the_size_of_a_step_changes_nothing(monkeypatch):
    moved = {f"new/{number}": markup for number, markup in enumerate(OTHERS.values())}
    in_one_step = suggested(OTHERS, moved, records_terms=True)
    monkeypatch.setattr(bags, "_AT_ONCE", 7)
    assert suggested(OTHERS, moved, records_terms=True) == in_one_step


@pytest.mark.parametrize(
    ("evidence", "band"),
    [
        (Evidence(doubt=0.1, rival_doubt=0.9, is_merger=False), Band.SURE),
        (Evidence(doubt=0.1, rival_doubt=0.15, is_merger=False), Band.REVIEW),
        (Evidence(doubt=0.5, rival_doubt=1.0, is_merger=False), Band.REVIEW),
        (Evidence(doubt=0.2, rival_doubt=0.1, is_merger=True), Band.SURE),
        (Evidence(doubt=0.9, rival_doubt=1.0, is_merger=False), Band.NONE),
    ],
)
def test_bands(evidence, band):
    assert band_of(evidence) is band
