"""The table of scenarios. To add one, write a module whose `run(options)` yields rows, and list it here."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.scenarios import (
    audit,
    docs,
    heavy,
    hreflang,
    latency,
    logs,
    markup,
    match,
    read,
    render,
    rolling,
    scale,
    serve,
    site,
    sql,
    startup,
    store,
)


class Server(Protocol):
    @property
    def url(self) -> str: ...


@dataclass(frozen=True)
class Scenario:
    summary: str
    run: Callable[[Options], Iterator[Row]]
    serve: Callable[[Options], AbstractContextManager[Server]] | None = None  # for --serve


SCENARIOS = {
    "site": Scenario("a site from nginx against Scrapy and wget2, then its next night", site.run, site.serve),
    "docs": Scenario("the PostgreSQL manual against Scrapy", docs.run, docs.serve),
    "heavy": Scenario("a shop with heavy, realistic pages against Scrapy", heavy.run),
    "latency": Scenario("a server that takes 50 ms, without and with slow pages", latency.run, latency.serve),
    "scale": Scenario("memory, speed and store size as the site grows", scale.run, scale.serve),
    "rolling": Scenario("60 nights of a changing shop on a budget of a tenth of its pages", rolling.run),
    "audit": Scenario("what the audit and the report add to a crawl, and the report in a browser", audit.run),
    "hreflang": Scenario("the audit's time as a site in 40 languages grows", hreflang.run),
    "store": Scenario("the store's size when each page repeats a menu of 500 links", store.run),
    "markup": Scenario("what structured data and three fields add to a run", markup.run),
    "match": Scenario("finding successors when every page of a site has moved", match.run),
    "read": Scenario("reading sitemaps against ultimate-sitemap-parser", read.run),
    "logs": Scenario("importing an access log against GoAccess, then its next night", logs.run),
    "sql": Scenario("publishing a table against npm's sitemap package, then its next night", sql.run),
    "serve": Scenario("the first and the last page of a table, on demand", serve.run),
    "render": Scenario("a client-routed app in Chromium, beside Playwright, and on Dask", render.run),
    "help": Scenario("start-up time against Scrapy", startup.run),
}
