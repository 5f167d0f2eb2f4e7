"""What 5 KB of JSON-LD and three fields add to a run, in processor time."""

import json
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks import folders
from benchmarks.crawlers import Crawl
from benchmarks.measure import measure
from benchmarks.options import Options
from benchmarks.programs import NIGHTMAP
from benchmarks.report import Row, progress
from benchmarks.sites import files, nginx, prose
from benchmarks.sites.pages import Site

PAGES = 10_000
ADDED_SHARE = 0.15
FIELDS = """
[[field]]
name = "brand"
css = ".brand"
expect = "present"
[[field]]
name = "part"
regex = ', part (\\d+)</h1>'
[[field]]
name = "price"
data = "Product.offers.price"
watch = true
"""


class Shop(Site):
    """Each page has a product's data, in a script of the given type."""

    def __init__(self, pages: int, script_type: str) -> None:
        super().__init__(pages)
        self._script = f'<script type="{script_type}">{json.dumps(_product_page())}</script></head>'.encode()

    def render(self, number: int) -> bytes:
        return super().render(number).replace(b"</head>", self._script.replace(b"4711", b"%d" % (number + 1)))


def run(options: Options) -> Iterator[Row]:
    pages = options.pages or PAGES
    # The same bytes are sent both times, but nothing reads a script of the first type.
    plain = files.folder_of(Shop(pages, "application/xx+json"))
    marked = files.folder_of(Shop(pages, "application/ld+json"))
    shares = []
    for number in range(options.repeat):
        turns = [(plain, ""), (marked, FIELDS)]
        seconds = {root: _cpu_seconds(root, fields, pages) for root, fields in turns[:: -1 if number % 2 else 1]}
        progress(f"  {number + 1}/{options.repeat} {seconds[plain]:.2f} s CPU without, {seconds[marked]:.2f} s with")
        shares.append(seconds[marked] / seconds[plain] - 1)
    share = statistics.median(shares)
    result = f"{share:+.1%} (pairs from {min(shares):+.1%} to {max(shares):+.1%})"
    yield Row(f"Processor time, {pages:,} pages", result, f"adds {ADDED_SHARE:.0%} or less", share <= ADDED_SHARE)


def _cpu_seconds(root: Path, fields: str, pages: int) -> float:
    with nginx.serve(root) as server, folders.scratch() as folder:
        (folder / "nightmap.toml").write_text(fields)
        finished = measure([NIGHTMAP.path(), "run", server.url, "--json", "--no-external"], folder)
    Crawl(NIGHTMAP.name, finished.usage, json.loads(finished.stdout)["urls"]).require(pages)
    return finished.usage.cpu_seconds


def _product_page() -> dict[str, object]:
    """About 5 KB, as a shop's plugin writes it."""
    rng = random.Random(0)
    home = "https://shop.example/"
    url = f"{home}tools/spades/4711"
    reviews = [
        {
            "@type": "Review",
            "author": {"@type": "Person", "name": prose.phrase(rng, 2)},
            "datePublished": f"2026-0{month}-14",
            "reviewBody": prose.passage(rng, 380),
            "reviewRating": {"@type": "Rating", "ratingValue": 4, "bestRating": 5, "worstRating": 1},
        }
        for month in range(1, 5)
    ]
    offer = {"@type": "Offer", "url": url, "price": "4711.99", "priceCurrency": "GBP", "priceValidUntil": "2999-12-31"}
    product = {
        "@type": "Product",
        "@id": f"{url}#product",
        "name": "Spade 4711",
        "sku": "S-4711",
        "description": prose.passage(rng, 1_150),
        "image": [f"{home}images/4711-{size}.jpg" for size in ("1x1", "4x3", "16x9")],
        "brand": {"@type": "Brand", "name": "Field Notes"},
        "offers": offer | {"availability": "https://schema.org/InStock", "seller": {"@id": f"{home}#us"}},
        "aggregateRating": {"@type": "AggregateRating", "ratingValue": 4.4, "reviewCount": 89},
        "review": reviews,
    }
    crumbs = [
        {"@type": "ListItem", "position": place, "name": name, "item": f"{home}{name}/"}
        for place, name in enumerate(("garden", "tools", "spades"), start=1)
    ]
    graph = [
        {"@type": "Organization", "@id": f"{home}#us", "name": "Field Notes", "url": home, "logo": f"{home}logo.png"},
        {"@type": "WebPage", "@id": url, "url": url, "name": "Spade 4711", "breadcrumb": {"@id": f"{url}#trail"}},
        {"@type": "BreadcrumbList", "@id": f"{url}#trail", "itemListElement": crumbs},
        product,
    ]
    return {"@context": "https://schema.org", "@graph": graph}
