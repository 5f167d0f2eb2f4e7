"""The examples in Google's own guides."""

import json
from copy import deepcopy

import pytest

from tests.support.programs import corpora
from tests.support.structured import errors

# By guide, and place among its examples.
NOT_WHOLE = {
    ("sd-policies", 0): "a fragment that shows nesting: the recipe has no image, and its video no thumbnail or date",
    ("sd-policies", 1): "a fragment that shows two items on a page: the recipe has no image",
    ("video", 4): "a fragment that shows only a Clip",
    ("video", 5): "a fragment that shows only a BroadcastEvent",
}
# Written from the guides, and not from nightmap's table: an example, a path in it, and what is required there.
REQUIRED = [
    ("product-snippet", 0, "Product", "name review|aggregateRating|offers"),
    ("product-snippet", 0, "Product.review", "author reviewRating"),
    ("product-snippet", 0, "Product.review.reviewRating", "ratingValue"),
    ("product-snippet", 0, "Product.aggregateRating", "ratingValue ratingCount|reviewCount"),
    ("product-snippet", 2, "Product.offers", "lowPrice priceCurrency"),
    ("merchant-listing", 0, "Product.offers", "price|priceSpecification.price"),
    ("product-variants", 0, "ProductGroup", "name"),
    ("breadcrumb", 0, "BreadcrumbList", "itemListElement"),
    ("breadcrumb", 0, "BreadcrumbList.itemListElement", "position name|item.name item"),
    ("local-business", 1, "Restaurant", "name address"),
    ("event", 0, "Event", "name startDate location"),
    ("event", 0, "Event.location", "address"),
    ("intro-structured-data", 0, "Recipe", "name image"),
    ("intro-structured-data", 0, "Recipe.recipeInstructions", "text|itemListElement"),
    ("job-posting", 0, "JobPosting", "title description datePosted hiringOrganization jobLocation"),
    ("video", 0, "VideoObject", "name thumbnailUrl uploadDate"),
    ("video", 2, "VideoObject.hasPart", "name startOffset url"),
    ("review-snippet", 0, "Review", "author reviewRating itemReviewed"),
    ("review-snippet", 0, "Review.itemReviewed", "name"),
    ("review-snippet", 2, "AggregateRating", "ratingValue ratingCount|reviewCount itemReviewed"),
    ("software-app", 0, "SoftwareApplication", "name offers aggregateRating|review"),
    ("software-app", 0, "SoftwareApplication.offers", "price|priceSpecification.price"),
    ("dataset", 0, "Dataset", "name description"),
    ("dataset", 0, "Dataset.distribution", "contentUrl"),
    ("qapage", 0, "QAPage", "mainEntity"),
    ("qapage", 0, "QAPage.mainEntity", "name answerCount acceptedAnswer|suggestedAnswer"),
    ("qapage", 0, "QAPage.mainEntity.acceptedAnswer", "text"),
    ("profile-page", 0, "ProfilePage", "mainEntity"),
    ("profile-page", 0, "ProfilePage.mainEntity", "name"),
    ("discussion-forum", 0, "DiscussionForumPosting", "author datePublished text|image|video"),
    ("discussion-forum", 0, "DiscussionForumPosting.author", "name"),
    ("discussion-forum", 0, "DiscussionForumPosting.comment", "author datePublished text|image|video"),
]


@pytest.fixture(scope="module")
def examples():
    found = {}
    for line in (corpora() / "structured-data/google-examples.jsonl").read_text().splitlines():
        row = json.loads(line)
        found[row["page"], sum(guide == row["page"] for guide, _ in found)] = row["jsonld"]
    return found


def first(value):
    return value[0] if isinstance(value, list) else value


def test_only_the_fragments_have_errors(examples):
    assert {key for key, data in examples.items() if errors(data)} == NOT_WHOLE.keys()


@pytest.mark.parametrize(
    ("guide", "place", "path", "need"), [(*where, need) for *where, needs in REQUIRED for need in needs.split()]
)
def test_taking_out_a_required_property_gives_exactly_that_error(examples, guide, place, path, need):
    data = deepcopy(examples[guide, place])
    node = first(data)
    for step in path.split(".")[1:]:
        node = first(node[step])
    for name in need.split("|"):
        node.pop(name, None)
    assert errors(data) == [f"{path}.{need.replace('|', ' or ')}"]
