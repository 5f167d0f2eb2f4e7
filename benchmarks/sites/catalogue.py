"""A shop's products, each a function of its id: as an SQLite table, as sitemap files, and as what a tool must give."""

import gzip
import hashlib
import json
import math
import re
import sqlite3
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.sites.pages import MODIFIED_AT
from benchmarks.sites.prose import CONTENT_WORDS

PRODUCTS = 1_000_000
FILES = 20  # a smaller catalogue has as many, so that a trial also goes from one file to the next
MAX_PER_FILE = 50_000
INDEX = "sitemap.xml"
CHANGEFREQ = "weekly"
PRIORITY = 0.8
STEP_SECONDS = 7_919  # a prime, so that no two products share a date for a cache to find
SPAN_SECONDS = 3 * 365 * 86_400

DOCUMENT = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{1}</{0}>\n'
)
ENTRY = "<url><loc>{}</loc><lastmod>{}Z</lastmod><changefreq>{}</changefreq><priority>{}</priority></url>\n"
# Each tool spells the end of a UTC time in its own way.
ENTRY_PATTERN = re.compile(
    r"<url><loc>([^<]*)</loc><lastmod>([^<]{19})(?:\.000)?(?:Z|\+00:00)</lastmod>"
    r"<changefreq>([^<]*)</changefreq><priority>([^<]*)</priority></url>"
)
SETTINGS = """
[site]
url = "{url}"

[crawl]
enabled = false

[sitemap]
max_entries = {per_file}

[[source]]
name = "products"
database = {database}
query = "SELECT id, slug, updated_at AS lastmod FROM products"
key = "id"
loc = "/products/{{slug}}"
changefreq = "{changefreq}"
priority = {priority}
"""

Entry = tuple[str, str, str, str]  # loc, lastmod, changefreq and priority


def slug(product: int) -> str:
    count = len(CONTENT_WORDS)
    return f"{CONTENT_WORDS[product % count]}-{CONTENT_WORDS[product // count % count]}-{product}"


def updated_at(product: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(MODIFIED_AT - product * STEP_SECONDS % SPAN_SECONDS))


@dataclass(frozen=True)
class Catalogue:
    url: str  # of the site
    products: int
    per_file: int

    @classmethod
    def of(cls, url: str, products: int) -> "Catalogue":
        return cls(url, products, min(math.ceil(products / FILES), MAX_PER_FILE))

    @property
    def ids(self) -> range:
        return range(1, self.products + 1)

    @property
    def parts(self) -> list[range]:
        """The ids in each file."""
        return [self.ids[start : start + self.per_file] for start in range(0, self.products, self.per_file)]

    def loc(self, product: int) -> str:
        return f"{self.url}products/{slug(product)}"

    def entries(self, ids: range) -> Iterator[Entry]:
        return ((self.loc(product), updated_at(product), CHANGEFREQ, str(PRIORITY)) for product in ids)

    def part_names(self, tool: str, index: bytes) -> list[str]:
        """The files that a tool's index names. Raises unless there are as many as there should be."""
        names = re.findall(f"<loc>{re.escape(self.url)}([^<]+)</loc>", index.decode())
        if len(names) != len(self.parts):
            raise BenchmarkError(f"the index from {tool} names {len(names):,} files, not {len(self.parts):,}")
        return names

    def write_sitemaps(self, folder: Path) -> None:
        index = ""
        for number, ids in enumerate(self.parts, 1):
            name = f"sitemap-{number}.xml.gz"
            xml = DOCUMENT.format("urlset", "".join(ENTRY.format(*entry) for entry in self.entries(ids)))
            (folder / name).write_bytes(gzip.compress(xml.encode(), 6))
            index += f"<sitemap><loc>{self.url}{name}</loc></sitemap>\n"
        (folder / INDEX).write_text(DOCUMENT.format("sitemapindex", index))
        (folder / "robots.txt").write_text(f"Sitemap: {self.url}{INDEX}\n")

    def write_settings(self, folder: Path) -> None:
        """Write the nightmap.toml that makes the table the only source."""
        database = json.dumps(f"sqlite:///{self._database()}", ensure_ascii=False)
        text = SETTINGS.format(
            url=self.url, per_file=self.per_file, database=database, changefreq=CHANGEFREQ, priority=PRIORITY
        )
        (folder / "nightmap.toml").write_text(text, encoding="utf-8")

    def recipe(self) -> str:
        """What npm_sitemap.cjs needs to make the same entries, as JSON."""
        recipe = {
            "url": self.url,
            "products": self.products,
            "perFile": self.per_file,
            "index": INDEX,
            "words": CONTENT_WORDS,
            "latestSeconds": MODIFIED_AT,
            "stepSeconds": STEP_SECONDS,
            "spanSeconds": SPAN_SECONDS,
            "changefreq": CHANGEFREQ,
            "priority": PRIORITY,
        }
        return json.dumps(recipe)

    def _database(self) -> Path:
        def fill(folder: Path) -> None:
            rows = ((product, slug(product), updated_at(product).replace("T", " ")) for product in self.ids)
            with closing(sqlite3.connect(folder / "shop.db")) as db, db:
                db.execute("CREATE TABLE products (id INTEGER PRIMARY KEY, slug TEXT, updated_at TEXT)")
                db.executemany("INSERT INTO products VALUES (?, ?, ?)", rows)

        # A change to the generator shows in the last row, and so leads to a new folder.
        fingerprint = hashlib.sha256((slug(self.products) + updated_at(self.products)).encode()).hexdigest()[:8]
        return folders.cached(f"table-{self.products}-{fingerprint}", fill) / "shop.db"


def entries_in(packed: bytes) -> list[Entry]:
    return ENTRY_PATTERN.findall(gzip.decompress(packed).decode())


def require_same(tool: str, given: Iterable[Hashable], wanted: Iterable[Hashable]) -> None:
    """A time means nothing unless the whole job was done. Order is free."""
    (given_count, given_sum), (wanted_count, wanted_sum) = checksum(given), checksum(wanted)
    if given_count != wanted_count:
        raise BenchmarkError(f"{tool} gave {given_count:,} URLs, not {wanted_count:,}")
    if given_sum != wanted_sum:
        raise BenchmarkError(f"{tool} gave the right number of URLs, but some of them or their fields are wrong")


def checksum(items: Iterable[Hashable]) -> tuple[int, int]:
    """A count and a sum of hashes, since sets of millions would take memory from the tools."""
    count = total = 0
    for item in items:
        count += 1
        total += hash(item)
    return count, total
