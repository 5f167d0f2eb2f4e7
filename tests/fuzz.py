"""Coverage-guided fuzzing: `python -m tests.fuzz reader|directives|extractor [-max_total_time=180]`."""

import gzip
import io
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["crawler"]):
    from crawler.core.records import Unreadable
    from crawler.core.robots import Robots
    from crawler.core.urls import Site
    from crawler.crawl.extract.directives import directives, header_links
    from crawler.crawl.extract.page import extract
    from crawler.crawl.extract.records import Body, BodyForm, Recipe
    from crawler.sitemap import parse, strict
    from crawler.sitemap.stream import SitemapError, Stream

from tests.support.sitemaps import index, url, urlset

ROOT = "https://e.test/"


def reader(data):
    with suppress(SitemapError):
        for entry in parse.entries(Stream(io.BytesIO(data)), base=ROOT):
            assert entry.loc
            assert entry.modified != 0
    with suppress(SitemapError):
        list(strict.located(Stream(io.BytesIO(data)), lambda _: None))


def robots(data):
    text = data.decode("latin-1")
    directives(text)
    list(header_links(text))
    rules = Robots(data.decode(errors="replace"))
    assert rules.crawl_delay() >= 0
    assert rules.allows(ROOT + "a?b") or rules.blocking_rule(ROOT + "a?b")


def extractor(data):
    parsed = extract(Body(ROOT + "a/b?c", BodyForm.HTML, data), Recipe(Site(ROOT, drop_params=("utm_*",)), (".x",)))
    if isinstance(parsed, Unreadable):
        return
    # Encoding fails on a lone surrogate, as the store would.
    for links in (parsed.links, parsed.menu):
        if links:
            assert len(links.kinds) == len(links.urls)
            assert len(json.loads(links.anchors.encode())) == len(links.urls)
            assert b"\0" not in "".join(links.urls).encode()
    for fact in parsed.facts:
        if isinstance(fact, str):
            fact.encode()


EXTENSIONS = """<image:image><image:loc>/i</image:loc></image:image>
<xhtml:link rel="alternate" hreflang="en" href="/"/>
<video:video><video:duration>1</video:duration>
<video:restriction relationship="allow">GB</video:restriction></video:video>
<news:news><news:publication_date>2024-01-08T10:00Z</news:publication_date></news:news>"""
SITEMAPS = [
    urlset(url(ROOT + "?a&b", EXTENSIONS, lastmod="2024-01-08T10:00:00+02:00", priority=1)),
    index(ROOT),
    ROOT + "\n/a",
    "<rss><item><link><![CDATA[/a]]></link><pubDate>Mon, 08 Jan 2024 10:00:00 GMT</pubDate></item></rss>",
    "<feed xml:base='/a/'><entry><link href='b'/><updated>2024-01-08T10:00:00Z</updated></entry></feed>",
    gzip.compress(urlset(ROOT).encode()),
]
DIRECTIVES = [
    "bot: noindex, unavailable_after: Fri, 25 Jun 2010 15:00:00 +0100",
    "unavailable_after: 2024-01-08T10:00+02:00",
    '</a>; rel="canonical"',
    "User-agent: *\nCrawl-delay: 1\nDisallow: /*?$\nAllow: /é\nSitemap: /s",
]
HTML = """<meta charset=latin1><base href=/x/><title>T</title>
<meta name=robots content="noindex,unavailable_after:2024-01-08">
<meta http-equiv=refresh content="1.5;url=/r"><link rel=canonical href=/c>
<link rel=alternate hreflang=en href=//e.test/><meta name=last-modified content="2024-01-08T10:00+02:00">
<script type=application/ld+json>{"@graph":[{"dateModified":"Mon, 08 Jan 2024 10:00:00 GMT"}]}</script>
<script>'<a href="/s">'</script><header><nav><a href="?é#f;utm_a=1">n</a></nav></header>
<main><h1>a<br>b</h1><div class=x id=menu><img src=i srcset="a 1x,b" width=1>
<form action=http://u:p@[::1]/></form></div></main><footer role=contentinfo><a href=#>"""
TARGETS = {"reader": (reader, SITEMAPS), "directives": (robots, DIRECTIVES), "extractor": (extractor, [HTML])}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="nightmap-fuzz-"))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", "-timeout=10", *sys.argv[2:]], target)
    atheris.Fuzz()
