"""JSON-LD and microdata."""

import json

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import one


def marked(kind, **properties):
    data = {"@context": "https://schema.org", "@type": kind, **properties}
    return one(head=f'<script type="application/ld+json">{json.dumps(data)}</script>')


def product(**offer):
    return marked("Product", name="Spade", offers={"@type": "Offer", "price": "19.99", **offer})


WRITTEN_BY_A_SCRIPT = """<script>document.head.append(Object.assign(document.createElement("script"),
    {type: "application/ld+json", text: '{"@type": "Recipe", "name": "Soup"}'}))</script>"""

CASES = [
    Fault("structured-data-required", marked("Product", name="Spade"),
          {"/p": "Product.review or aggregateRating or offers"}),
    Fault("structured-data-required",
          one('<p itemscope itemtype="https://schema.org/Bakery"><b itemprop="name">Bun</b>'),
          {"/p": "Bakery.address"}),
    Fault("structured-data-required", one(WRITTEN_BY_A_SCRIPT), {"/p": "Recipe.image"},
          settings={"crawl.render": "always"}),
    NearMiss("structured-data-required", product()),

    Fault("structured-data-value", product(price="£19,99"),
          {"/p": 'Product.offers.price: "£19,99" is not a plain number such as 19.99'}),
    NearMiss("structured-data-value", product(price=0, availability="InStock")),

    Fault("structured-data-unknown-type", marked("Prodcut"), {"/p": "Prodcut (did you mean Product?)"}),
    NearMiss("structured-data-unknown-type", marked("gs1:Prodcut")),

    Fault("structured-data-recommended", marked("Organization", name="Us", url="/"), {"/p": "Organization.logo"}),
    NearMiss("structured-data-recommended", marked("Organization", name="Us", url="/", logo="/logo")),

    Fault("structured-data-retired", marked("FAQPage"), {"/p": "FAQPage (retired on 2026-05-07)"}),
    NearMiss("structured-data-retired", marked("Recipe")),

    Fault("structured-data-expired", product(priceValidUntil="2020-01-31"),
          {"/p": "Product.offers.priceValidUntil was 2020-01-31"}),
    NearMiss("structured-data-expired", marked("Event", startDate="2020-01-31", endDate="2999-01-31")),

    Fault("structured-data-lost", product(), {"/p": "it no longer has Product"}, then=one()),
    NearMiss("structured-data-lost", marked("NewsArticle"), then=marked("BlogPosting")),
]  # fmt: skip
