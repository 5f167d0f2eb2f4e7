"""Run a page's scripts in Chromium. `task` is what the crawl sends; the other modules run in a worker process."""
