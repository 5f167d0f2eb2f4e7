"""A crawl in plain Playwright: `python tabs.py URL TABS BROWSER` prints how many pages it read.

Each tab has a context of its own and goes from page to page. It gives a page the quarter of a second that nightmap
does, then takes its HTML and links. It wipes nothing, checks no request, and stores nothing.
"""

import asyncio
import sys

from playwright.async_api import Browser, async_playwright

SETTLE_SECONDS = 0.25
READ = "document.querySelector('h1') && [document.documentElement.outerHTML, [...document.links].map((a) => a.href)]"


class Crawl:
    def __init__(self, root: str) -> None:
        self.seen = {root}
        self.waiting: asyncio.Queue[str] = asyncio.Queue()
        self.waiting.put_nowait(root)

    async def work(self, browser: Browser) -> None:
        context = await browser.new_context()
        tab = await context.new_page()
        while True:
            await tab.goto(await self.waiting.get())
            shown = None
            while not shown:
                await asyncio.sleep(SETTLE_SECONDS)
                shown = await tab.evaluate(READ)
            _, links = shown
            for link in set(links) - self.seen:
                self.seen.add(link)
                self.waiting.put_nowait(link)
            self.waiting.task_done()


async def main(root: str, tabs: int, browser_path: str) -> None:
    crawl = Crawl(root)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path, args=["--disable-gpu"])
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(crawl.work(browser)) for _ in range(tabs)]
            await crawl.waiting.join()
            for worker in workers:
                worker.cancel()
    print(len(crawl.seen))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
