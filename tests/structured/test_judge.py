"""Structured data, from the markup to its judgement."""

from pathlib import Path

import pytest

from crawler.crawl.extract.json_ld import read_json_ld
from crawler.structured import evidence
from crawler.structured.graph import MAX_NODES
from crawler.structured.manual import manual
from crawler.structured.requirements import RETIRED, RICH_RESULTS, WITHOUT_RESULT
from crawler.structured.vocabulary import parents
from tests.support.job import Job
from tests.support.server import page
from tests.support.structured import URL, errors, facts_of, judged, judged_html, script


def node(kind, id=None, **properties):
    return {"@type": kind, **({"@id": id} if id else {}), **properties}


def product(**offer):
    return node("Product", name="Spade", offers=node("Offer", **{"price": 5, **offer}))


def rated(value, **scale):
    return node("Book", name="Moths", aggregateRating={"ratingValue": value, "ratingCount": 3, **scale})


def trail(*items):
    return node("BreadcrumbList", itemListElement=[{"position": 1, **item} for item in items])


SHOP = node("Store", "#shop", name="Ours")
REVIEW = {"author": "Ann", "reviewRating": {"ratingValue": 4}}
MISSING = {
    "a subtype": (node("Bakery", name="Bun"), ["Bakery.address"]),
    "several types": (node(["Thing", "Recipe"], name="Soup"), ["Recipe.image"]),
    "a type in full": (node("https://schema.org/Recipe", name="Soup"), ["Recipe.image"]),
    "prefixes": ({"@type": "schema:Recipe", "schema:name": "Soup"}, ["Recipe.image"]),
    "a graph in a list": ([{"@graph": [node("Recipe", name="Soup")]}], ["Recipe.image"]),
    "empty values": (node("Recipe", name=" ", image=[""]), ["Recipe.name", "Recipe.image"]),
    "another vocabulary": ({"@context": "https://www.w3.org/ns/activitystreams", "@type": "Event"}, []),
    "a blog post is no forum post": (node("BlogPosting"), []),
    "a nested publisher": (node("Article", publisher=SHOP), []),
    "a publisher by its id": ([SHOP, node("Article", publisher={"@id": "#shop"})], []),
    "a main entity": ([SHOP, node("WebPage", mainEntity={"@id": "#shop"})], ["Store.address"]),
    "an item that its part refers to": (SHOP | {"founder": {"worksFor": {"@id": "#shop"}}}, ["Store.address"]),
    "one node in two places": ([SHOP, {"@id": "#shop", "address": "1 Lane"}], []),
    "an id as a path and in full": (
        [product() | {"@id": "/shop/spade#p"}, node("Product", f"{URL}#p", sku="1")],
        [],
    ),
    "an id as a fragment and in full": ([SHOP, {"@id": f"{URL}#shop", "address": "1 Lane"}], []),
    "the same fragment of another page": ([SHOP, {"@id": "/other#shop", "address": "1 Lane"}], ["Store.address"]),
    "a main entity that names its page": (
        [node("ProfilePage", "#page", name="Ann"), node("Person", name="Ann", mainEntityOfPage={"@id": "#page"})],
        [],
    ),
    "a profile of nobody": ([node("ProfilePage", name="Ann"), node("Person", name="Ann")], ["ProfilePage.mainEntity"]),
    "an offer by its id": (
        [node("Product", name="Spade", offers={"@id": "#o"}), node("Offer", "#o", sku="1")],
        ["Product.offers.price or priceSpecification.price"],
    ),
    "an offer with only a URL": (
        node("Product", name="Spade", offers={"url": "/p"}),
        ["Product.offers.price or priceSpecification.price"],
    ),
    "a variant on another page": (node("ProductGroup", name="Spades", hasVariant=node("Product", url="/p")), []),
    "an offer on another page": (node("Product", name="Spade", offers={"@id": "/other#o"}), []),
    "a price specification": (node("Product", name="Spade", offers={"priceSpecification": {"price": 1}}), []),
    "a review beside its item": (
        [node("Product", "#p", name="Spade"), node("Review", itemReviewed={"@id": "#p"}, **REVIEW)],
        [],
    ),
    "a review alone": (node("Review", **REVIEW), ["Review.itemReviewed"]),
    "a crumb's item": (trail({"item": node("Product", "/p", name="Spade")}, {"name": "Here"}), []),
    "a crumb before the last": (trail({"name": "Up"}, {"name": "Here"}), ["BreadcrumbList.itemListElement.item"]),
    "an online event": (node("Event", location=node("VirtualLocation", url="/live", name="Live")), []),
    "a place as text": (node("Event", name="Fair", startDate="2027", location="Hall"), ["Event.location.address"]),
}


@pytest.mark.parametrize(("data", "paths"), MISSING.values(), ids=MISSING)
def test_what_is_required(data, paths):
    assert errors(data) == paths


@pytest.mark.parametrize(
    ("data", "path"),
    [
        *[(product(price=price), "Product.offers.price") for price in ("19,99", "1,299.00", "$5", -1, "free", True)],
        (product(priceCurrency="£"), "Product.offers.priceCurrency"),
        (product(priceCurrency="UKP"), "Product.offers.priceCurrency"),
        (product(priceValidUntil="31/01/2027"), "Product.offers.priceValidUntil"),
        (product(priceValidUntil="2027-02-30"), "Product.offers.priceValidUntil"),
        (product(availability="In stock"), "Product.offers.availability"),
        *[(rated(value), "Book.aggregateRating.ratingValue") for value in (9, 0, "4,5", "120%")],
    ],
)
def test_a_wrong_value_is_named_by_its_path(data, path):
    assert [error.partition(":")[0] for error in errors(data)] == [path]


@pytest.mark.parametrize(
    "data",
    [
        *[product(price=price) for price in (0, "19.99", 19.99, {"@value": "5"})],
        product(availability="http://schema.org/InStock", itemCondition={"@id": "https://schema.org/NewCondition"}),
        product(validFrom="2027-01-31T10:00-05:00"),
        rated(9, bestRating="10"),
        rated(0, worstRating=0),
        rated("60%"),
        rated("6 / 10"),
    ],
)
def test_a_sound_value_passes(data):
    assert errors(data) == []


@pytest.mark.parametrize(
    ("data", "results"),
    [
        (product(), ["Product snippet"]),
        (product(priceCurrency="GBP") | {"image": "/i"}, ["Product snippet", "Merchant listing"]),
        (product(priceCurrency="GBP", price=0) | {"image": "/i"}, ["Product snippet"]),
        (product(price="£5"), []),
        (rated(4), ["Review snippet"]),
        (trail({"name": "Home"}), []),
        (node("Article", datePublished="yesterday"), ["Article"]),
        ([SHOP | {"address": "1 Lane"}, node("WebSite", publisher={"@id": "#shop"})], ["Local business"]),
    ],
)
def test_what_a_page_is_eligible_for(data, results):
    assert judged(data).get("eligible", []) == results


def test_an_offer_lasts_to_the_end_of_its_day_everywhere():
    data = judged(product(priceValidUntil="1970-01-01"))
    assert [bool(evidence.expired(data, hours * 3_600)) for hours in (35, 37)] == [False, True]


CIRCLE = (
    '<p itemscope itemtype="https://schema.org/Product" itemref="a"></p><p id=a itemprop=review itemscope itemref=b>'
)


@pytest.mark.parametrize(
    "markup",
    [
        script('{"a":' * 900 + "1" + "}" * 900),
        script("[" * 100_000),
        script(node("Product", "#a", review={"@id": "#a"}, offers={"@id": "#a"}, mainEntity={"@id": "#a"})),
        script(r'{"@type": ["Product", "\ud800", 5, {}], "@id": [], "offers": {"price": "\udfff"}, "review": [[]]}'),
        script(product(price=10**400, priceValidUntil="0001-01-01T00:00+14:00")),
        CIRCLE + "<p id=b itemprop=author itemscope itemref=a>",
    ],
    ids=["deep", "too deep", "circular", "odd", "extreme", "circular microdata"],
)
def test_bad_markup_leaves_the_rest_of_the_page(markup):
    assert facts_of(f"<title>Spade</title>{markup}").title == "Spade"


def test_huge_markup_is_not_judged_and_is_not_lost():
    huge = judged([product()] * MAX_NODES)
    assert huge == {"is_too_large": True}
    assert evidence.lost(["Product"], huge) is None


def test_a_page_without_structured_data_stores_none():
    assert "structured" not in facts_of("<p>Text").detail


def test_microdata_is_judged_as_json_ld_is():
    html = """<div itemScope itemType="https://schema.org/Product"><h1 itemprop="name">Spade</h1>
              <p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><b itemprop="price">£5</b></div>"""
    assert judged_html(html) == judged(product(price="£5"))


def test_the_table_names_only_real_types():
    named = {name for result in RICH_RESULTS for name in result.types.split()} | {*RETIRED, *WITHOUT_RESULT}
    assert named - parents().keys() == set()


def test_the_manual_is_up_to_date():
    written = (Path(__file__).parents[2] / "docs/rich-results.md").read_text()
    assert written == manual(), "run: python -m crawler.structured.manual docs/rich-results.md"


def test_markup_is_exported_and_moves_no_date(site, tmp_path):
    site.pages |= {"/": page("/p"), "/p": page(text="Spade", head='<meta name="date" content="2024-01-31">')}
    job = Job(tmp_path, site.url)
    job.run()
    before = job.lastmods()
    site.pages["/p"] += script(product())
    job.run("unchanged")
    assert job.lastmods() == before
    exported = job.report()["pages"][1]
    assert (exported["schema_types"], exported["rich_results"]) == (["Product"], ["Product snippet"])


def test_lost_types_are_read_back_from_their_evidence():
    assert evidence.lost_types(evidence.lost(["Product", "Recipe", "Event"], judged(product()))) == ["Recipe", "Event"]


def test_json_ld_that_is_too_deep_is_said_to_be_so():
    assert read_json_ld("[" * 100_000 + "]" * 100_000).error == "it is nested too deeply to be read"
