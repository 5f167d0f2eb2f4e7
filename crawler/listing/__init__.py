"""Decide, once, whether each URL is listed, why, and with what date."""
