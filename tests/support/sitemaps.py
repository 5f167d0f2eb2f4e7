"""Sitemaps as other people write them."""

from crawler.sitemap.entry import EXTENSIONS, NAMESPACE

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACES = f'xmlns="{NAMESPACE}"' + "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in EXTENSIONS.items())


def url(loc, extra="", **fields):
    return f"<url><loc>{loc}</loc>{''.join(f'<{name}>{value}</{name}>' for name, value in fields.items())}{extra}</url>"


def urlset(*urls):
    """The first entry is on line 3, and each has a line of its own."""
    lines = "".join(f"{one if one.startswith('<') else url(one)}\n" for one in urls)
    return f"{DECLARATION}<urlset {_NAMESPACES}>\n{lines}</urlset>"


def index(*locs):
    lines = "".join(f"<sitemap><loc>{loc}</loc></sitemap>\n" for loc in locs)
    return f'{DECLARATION}<sitemapindex xmlns="{NAMESPACE}">\n{lines}</sitemapindex>'
