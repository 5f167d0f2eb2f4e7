"""Typed settings, and how they are read."""

from crawler.config.load import load
from crawler.config.settings import Settings

__all__ = ["Settings", "load"]
