"""nightmap's reading of microdata, beside extruct's."""

import pytest
from extruct.w3cmicrodata import MicrodataExtractor

from crawler.crawl.extract.document import parse_html
from crawler.crawl.extract.microdata import read_microdata
from crawler.crawl.extract.outline import Outline
from tests.support.structured import URL

PAGES = {
    "values": """<div itemscope itemtype="https://schema.org/Product" itemid="urn:spade">
        <h1 itemprop="name alternateName">A <b>good</b>
            spade<script>track()</script></h1>
        <img itemprop="image" src="a.jpg"><img itemprop="image" src="/b.jpg"><a itemprop="url" href="?x=1">Here</a>
        <meta itemprop="sku" content="S1"><span itemprop="color" content="red">Rouge</span>
        <time itemprop="releaseDate" datetime="2024-01-31">January</time><data itemprop="gtin" value="123">Code</data>
        <meter itemprop="weight" value="2">Two</meter><object itemprop="manual" data="m.pdf"></object></div>""",
    "nesting": """<div itemscope itemtype="https://schema.org/Product https://schema.org/Book"><section><div>
        <div itemprop="offers" itemscope itemtype="https://schema.org/Offer"><b itemprop="price">5</b>
        <link itemprop="availability" href="https://schema.org/InStock"></div></div></section>
        <div itemscope itemtype="https://schema.org/Person"><b itemprop="name">Ann</b></div>
        <p itemprop="description">By <span itemprop="brand">Us</span></p></div><p itemprop="stray">No item</p>""",
    "references": """<div itemscope itemtype="https://schema.org/Event" itemref="when where nothing">
        <b itemprop="name">Fair</b></div><p id="when" itemprop="startDate">2027-01-31</p>
        <div id="where"><div itemprop="location" itemscope itemtype="https://schema.org/Place">
        <b itemprop="name">Hall</b></div></div>""",
}


def as_node(item):
    """extruct's item in nightmap's form."""
    if isinstance(item, str):
        return " ".join(item.split())
    node = {"@type": listed(item["type"])} | ({"@id": item["id"]} if "id" in item else {})
    return node | {name: list(map(as_node, listed(value))) for name, value in item["properties"].items()}


def listed(value):
    return value if isinstance(value, list) else [value]


@pytest.mark.parametrize("html", PAGES.values(), ids=PAGES)
def test_microdata_agrees_with_extruct(html):
    theirs = MicrodataExtractor().extract(html, base_url=URL)
    document = parse_html(html.encode(), "text/html")
    assert read_microdata(document, Outline(document.tree), URL) == list(map(as_node, theirs))
