"""Fetch a site politely and record what it says. `crawler.jobs.gather` puts the stages in order."""
