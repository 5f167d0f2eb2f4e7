"""Decide what is listed, stage it, gate it, and put it in place. `crawler.publish.job` is the way in."""
