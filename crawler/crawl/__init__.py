"""Fetch a site politely and record what it says. `crawler.crawl.job.Crawler` is the way in."""
