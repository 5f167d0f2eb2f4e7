"""Suggest redirects for a migration, write them for a server, and check them."""
