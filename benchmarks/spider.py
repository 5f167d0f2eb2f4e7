"""A lean Scrapy spider: `python spider.py URL CONCURRENCY` prints how many pages it scraped.

It takes the title and the h1, stores nothing, and avoids Scrapy's slow conveniences: LinkExtractor, and a Request
built and fingerprinted for every link.
"""

import sys
from collections.abc import AsyncIterator, Iterator
from urllib.parse import urljoin

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response

SETTINGS = {
    "AUTOTHROTTLE_ENABLED": False,
    "COOKIES_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "HTTPPROXY_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "METAREFRESH_ENABLED": False,
    "REDIRECT_ENABLED": False,  # with the line above, leaves parse() as the only source of requests
    "REFERER_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "TELNETCONSOLE_ENABLED": False,
}


class LeanSpider(Spider):
    name = "lean"

    def __init__(self, root: str) -> None:
        super().__init__()
        self.root = root  # ends in a slash, so that no other host or port starts with it
        self.seen = {root}

    async def start(self) -> AsyncIterator[Request]:
        yield Request(self.root, dont_filter=True)

    def parse(self, response: Response) -> Iterator[Request | dict[str, str | None]]:
        if not isinstance(response, HtmlResponse):
            return
        page = response.selector.root  # plain lxml, which spares a Selector object for each link
        yield {"url": response.url, "title": page.findtext(".//title"), "h1": page.xpath("string(//h1)")}
        for href in page.xpath("//a/@href", smart_strings=False):
            url = urljoin(response.url, href.partition("#")[0])
            if url not in self.seen and url.startswith(self.root):
                self.seen.add(url)
                yield Request(url, dont_filter=True)


def main(root: str, concurrency: int) -> None:
    limits = {"CONCURRENT_REQUESTS": concurrency, "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency}
    process = AsyncCrawlerProcess(SETTINGS | limits)
    crawler = process.create_crawler(LeanSpider)
    process.crawl(crawler, root=root)
    process.start()
    print(crawler.stats.get_value("item_scraped_count", 0))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
