"""Run a page's scripts in Chromium.

`queue` sends a `task` to this machine's browser `process`, or to a cluster's worker. There, `chromium` gives the page a
wiped `tab`, and `visit` and `network` watch it and note its mishaps. Then `judge` says whether what it showed is the
page, and `compare` says how that differs from the raw HTML. Only `chromium`, `tab` and `visit` import playwright.
"""
