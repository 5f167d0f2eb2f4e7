"""Rules over stored facts. Nothing here fetches a page, so a changed threshold needs no new crawl."""
