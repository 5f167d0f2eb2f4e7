"""What the extractor makes of a page's structured data."""

import json

from crawler.core.records import from_json
from crawler.core.urls import Site
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Recipe

URL = "http://127.0.0.1/shop/spade"


def script(data):
    return f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'


def facts_of(html):
    return extract(Body(URL, BodyForm.HTML, html.encode(), "text/html; charset=utf-8"), Recipe(Site(URL))).facts


def judged_html(html):
    return from_json(facts_of(html).detail).get("structured", {})


def judged(*blocks):
    return judged_html("".join(map(script, blocks)))


def errors(*blocks):
    data = judged(*blocks)
    return data.get("missing", []) + data.get("wrong", [])
