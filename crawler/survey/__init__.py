"""Look at a stored crawl as a whole, for what no page can tell about itself. Nothing here makes a request."""
