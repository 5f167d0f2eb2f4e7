"""Find, read and filter anyone's sitemaps.

with Reader("https://www.example.com/") as reader:
    for entry in reader.entries(Filter(min_priority=0.8)):
        print(entry.loc)
"""

from crawler.reader.filter import Filter
from crawler.reader.sitemap import Problem, Sitemap
from crawler.reader.walk import NoSitemapError, Reader
from crawler.sitemap.entry import Entry
from crawler.sitemap.stream import Kind

__all__ = ["Entry", "Filter", "Kind", "NoSitemapError", "Problem", "Reader", "Sitemap"]
