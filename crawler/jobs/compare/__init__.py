"""Compare two copies of a site: open both sides, pair their pages, and tell what was lost, added and changed."""
