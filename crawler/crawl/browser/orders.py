"""What a worker is told about the crawl for which it renders."""

from dataclasses import dataclass

from crawler.config.model import CrawlSettings
from crawler.crawl.extract.records import Recipe


@dataclass(frozen=True)
class Orders:
    """The crawl's rules, as its coordinator settled them. A worker decides nothing for itself."""

    crawl: str  # changes with each crawl and delay, so that nothing cached outlives one
    settings: CrawlSettings
    recipe: Recipe
    robots_txt: str
    delay_seconds: float
