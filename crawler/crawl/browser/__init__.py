"""Run a page's scripts in Chromium.

`task` is what the crawl sends to a worker. There, `chromium`, `tab` and `network` watch the page and note its mishaps;
`judge` says whether what it showed is the page; and `compare` says how that differs from the raw HTML.
Only `chromium` and `tab` import playwright.
"""
