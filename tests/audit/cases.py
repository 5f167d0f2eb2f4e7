"""For each rule, a site where it fires and a near miss where it does not.

A case maps paths to replies. The home page links every path that does not end in "_". Keys that start with neither "/"
nor "{" are settings. In a reply, {site} and {other} stand for the site's origin and an outside one.
"""

import gzip
import random
import time

from tests.support.server import Reply, in_turn, redirect
from tests.support.sitemaps import urlset

PUBLIC = {"site.public_url": "https://www.example.com/", "crawl.check_external": False}
NOINDEX = '<meta name="robots" content="noindex">'
PNG = Reply(b"png", type="image/png")


def words(count, seed=0):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("etaoinshrdlucm", k=draw.randint(2, 8))) for _ in range(count))


def html(body="Text", head="", title="A title of fair length", h1="<h1>Heading</h1>", lang=""):
    title = "" if title is None else f"<title>{title}</title>"
    return f"<html {lang}><head>{title}{head}</head><body>{h1}{body}</body></html>"


def one(body="Text", **parts):
    return {"/p": html(body, **parts)}


def a(href, text="Link", extra=""):
    return f'<a href="{href}" {extra}>{text}</a>'


def img(attributes):
    return one(f'<img src="/i_" {attributes}>') | {"/i_": PNG}


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def described(text):
    return f'<meta name="description" content="{text}">'


def languages(**paths):
    return "".join(
        f'<link rel="alternate" hreflang="{code.replace("_", "-")}" href="{path}">' for code, path in paths.items()
    )


def robots(text):
    return {"/robots.txt": Reply(text, type="text/plain")}


def chain(length):
    return {"/p": html(a("/1_")), **{f"/{n}_": html(a(f"/{n + 1}_") * (n < length)) for n in range(1, length + 1)}}


def slow(seconds):
    return {
        "/p": lambda handler: time.sleep(seconds) or html(),
        "audit.rules.slow-response.limit": 0.9 if not seconds else 0.1,
    }


def flaky(*statuses):
    return lambda: {"/p": in_turn(*(Reply(html(), status) for status in statuses))}


def mapped(path):
    return {"/sitemap.xml": urlset("{site}" + path)}


def churning(form):
    return {f"/{n}": lambda handler: html(form.format(time.time())) for n in range(12)} | {"nights": 2}


def scripted(code, head=""):
    return one(f"Whole without scripts<script>{code}</script>", head=head) | {
        "crawl.render": "always",
        "crawl.check_external": False,
    }


PAIR = languages(en="/p", de="/q")
TEXT = words(400)
EDITED = TEXT[:900] + " changed " + TEXT[920:]
FAR = Reply(status=404)

CASES = {
    "broken-link": ({"/p": FAR}, one('<form action="/search_"></form>')),
    "server-error": ({"/p": Reply(status=500)}, {"/p": FAR}),
    "no-response": ({"/p": lambda handler: None}, {"/p": Reply(status=500)}),
    "broken-resource": (one('<video src="/v_"></video>'), one('<img src="{other}/403">')),
    "broken-external-link": (one(a("{other}/404")), one(a("{other}/403"))),
    "unverified-external-link": (one(a("{other}/403")), one(a("{other}/404"))),
    "broken-fragment": (one(a("/q#no")) | {"/q": html('<p id="yes">')}, one(a("/q#%C3%A9") + a("/q#top") + a("#") + a("/q#!/x") + a("/q#n")) | {"/q": html('<p id="é"><a name="n">')}),
    "soft-404": (one(h1="<h1>Oops! That page can’t be found.</h1>"), one(title="How to handle 404 Not Found errors")),
    "empty-page": ({"/p": Reply("")}, {"/p": html('<img src="/i_">', h1=""), "/i_": PNG}),
    "slow-response": (slow(0.2), slow(0)),
    "flaky-page": (flaky(500, 200), flaky(500, 500)),
    "link-to-redirect": ({"/p": redirect("/")}, one('<img src="/r_">') | {"/r_": redirect("/i_"), "/i_": PNG}),
    "redirect-chain": ({"/p": redirect("/q_"), "/q_": redirect("/")}, {"/p": redirect("/")}),
    "redirect-loop": ({"/p": redirect("/q_"), "/q_": redirect("/p")}, {"/p": redirect("/q_"), "/q_": redirect("/")}),
    "redirect-to-error": ({"/p": redirect("/q_")}, {"/p": redirect("{other}/403")}),
    "temporary-redirect": ({"/p": redirect("/", 302)}, {"/p": redirect("/", 308)}),
    "meta-refresh": (one(head='<meta http-equiv="refresh" content="3;url=/">'), one(head='<meta http-equiv="refresh" content="300">')),
    "noindex": (one(head=NOINDEX), one(head=NOINDEX) | {"audit.ignore_noindex": True}),
    "site-mostly-noindex": (one(head=NOINDEX) | {"/q": html(head=NOINDEX)}, one(head=NOINDEX)),
    "blocked-by-robots": (one() | robots("User-agent: *\nDisallow: /p"), one() | robots("User-agent: x\nDisallow: /p")),
    "resource-blocked-by-robots": (img("") | robots("User-agent: *\nDisallow: /i"), img("") | robots("User-agent: *\nDisallow: /p")),
    "blocked-for-googlebot": (one() | robots("User-agent: googlebot\nDisallow: /p"), one() | robots("User-agent: googlebot-news\nDisallow: /p")),
    "conflicting-directives": (one(head=NOINDEX + NOINDEX.replace("noindex", "index")), one(head=NOINDEX.replace("noindex", "noindex,follow"))),
    "nofollow-page": (one(head=NOINDEX.replace("noindex", "nofollow")), one(a("/", extra="rel=nofollow"))),
    "robots-txt-problem": (robots("User-agent: *\nCrawl-delay: 0\nUser-agent: bad\nDisallow: /x"), robots("# hi\nUser-agent: a\nUser-agent: *\nCrawl-delay: 0\nDisallow:\nHost: e.test")),
    "crawl-trap": (one(a("/a/a/a/a/")), {"/a/a/a/": html()}),
    "canonical-missing": (one(), one(head=canonical("/p"))),
    "canonicalised": (one(head=canonical("/")), one(head=canonical("/p?utm_source=x"))),
    "canonical-conflict": ({"/p": Reply(html(head=canonical("/p")), headers={"Link": "</>; rel=canonical"})}, one(head=canonical("/p") + canonical("{site}/p"))),
    "canonical-invalid": (one(head=canonical("file:///p")), one(head=canonical("p"))),
    "canonical-relative": (one(head=canonical("/p")), one(head=canonical("{site}/p"))),
    "canonical-target-not-indexable": (one(head=canonical("/q_")), one(head=canonical("{other}/200"))),
    "canonical-chain": (one(head=canonical("/q")) | {"/q": html(head=canonical("/"))}, one(head=canonical("/q")) | {"/q": html(head=canonical("/q"))}),
    "canonical-outside-head": (one(head="<img>" + canonical("/p")), one(head="<noscript><img></noscript>" + canonical("/p"))),
    "canonical-other-origin": (one(head=canonical("{other}/200")), one(head=canonical("{site}/"))),
    "title-missing": (one("<svg><title>Icon</title></svg>", title=None), one(title=None, head=NOINDEX)),
    "title-multiple": (one(head="<title>Two</title>"), one("<svg><title>Icon</title></svg>")),
    "title-short": (one(title="x" * 14), one(title="x" * 15)),
    "title-long": (one(title="é" * 61), one(title="é" * 60)),
    "title-duplicate": (one() | {"/q": html("Other")}, one(head=PAIR) | {"/q": html("Other", head=PAIR), "/r": html(head=canonical("/p"))}),
    "description-missing": (one(head=described(" ")), one(head=described("Some"))),
    "description-multiple": (one(head=described("a") * 2), one(head=described("a") + '<meta property="og:description" content="a">')),
    "description-short": (one(head=described("x" * 49)), one(head=described("x" * 50))),
    "description-long": (one(head=described("x" * 161)), one(head=described("x" * 160))),
    "description-duplicate": (one(head=described("a")) | {"/q": html(head=described("a"))}, one() | {"/q": html()}),
    "h1-missing": (one(h1="<h2>Two</h2>"), one(h1='<header><h1><img alt="Logo"></h1></header>')),
    "h1-multiple": (one("<h1>Again</h1>"), one("<h2>Two</h2>")),
    "h1-duplicate": (one() | {"/q": html()}, one(h1="") | {"/q": html(h1="")}),
    "h1-long": (one(h1=f"<h1>{'x' * 71}</h1>"), one(h1=f"<h1>{'x' * 70}</h1>")),
    "h2-missing": (one(), one("<h2>Two</h2>")),
    "h3-missing": (one("<h2>Two</h2>"), one("<h3>Three</h3>")),
    "heading-order": (one("<h3>Three</h3>"), one("<h2>a</h2><h3>b</h3><h2>c</h2><footer><h5>d</h5></footer>")),
    "duplicate-content": (one(TEXT) | {"/q": html(TEXT, title="Another")}, one(TEXT) | {"/q": html(EDITED)}),
    "near-duplicate-content": (one(TEXT) | {"/q": html(EDITED)}, one(TEXT) | {"/q": html(TEXT[:1500] + words(150, 1)), "/r": html(TEXT)}),
    "thin-content": (one(words(198) + f"<nav>{TEXT}</nav>"), one(words(199))),
    "page-large": (one("x" * 154_000), one("x" * 153_000)),
    "page-over-google-limit": (one("x" * 2_000_000), {"/p": Reply(b"%PDF-" * 500_000, type="application/pdf")}),
    "not-compressed": (one(TEXT), {"/p": Reply(gzip.compress(html(TEXT).encode()), headers={"Content-Encoding": "gzip"}), "/q": html()}),
    "viewport-missing": (one(), one(head='<meta name="Viewport" content="width=device-width">')),
    "lang-missing": (one(lang='lang=""'), one(lang='lang="en"')),
    "structured-data-invalid": (one('<script type="application/ld+json">{"a": 1,}</script>'), one('<script type="application/ld+json">//<![CDATA[\n[{"a": 1}]\n//]]></script>')),
    "open-graph-missing": (one(), one(head='<meta property="og:title" content="x">')),
    "needs-javascript": (one('<div id="root"></div><script>go()</script>', h1=""), one("Short, but whole.<script>count()</script>")),
    "image-alt-missing": (img(""), img('alt=""')),
    "image-alt-long": (img(f'alt="{"x" * 101}"'), img(f'alt="{"x" * 100}"')),
    "image-title-missing": (img('alt="x"'), img('alt="x" title="y"')),
    "image-large": (img("") | {"/i_": Reply(b"x" * 200_001, type="image/png")}, img("") | {"/i_": Reply(b"x" * 200_000, type="image/png")}),
    "image-size-missing": (img('width="9"'), img('width="9" height="9"')),
    "malformed-url": (one(a("http://e.test]")), one(a("mailto:a@e.test") + a("javascript:void(0)"))),
    "deep-page": (chain(4), chain(3)),
    "dead-end-page": (one(a("/p") + a("{other}/200")), one(f"<nav>{a('/')}</nav>")),
    "single-inlink": (one(a("/p")), one(a("/q")) | {"/q": html(a("/r_")), "/r_": redirect("/p")}),
    "internal-nofollow": (one(a("/", extra="rel=nofollow")), one(a("{other}/200", extra="rel=nofollow"))),
    "anchor-text-empty": (one(a("/", "<img>")), one(a("/", '<img alt="Home">') + a("/p", "", 'aria-label="Here"'))),
    "link-to-localhost": (one(a("http://localhost:3000/")) | PUBLIC, one(a("http://localhost:3000/")) | {"crawl.check_external": False}),
    "too-many-links": (one("".join(a("/", n) for n in range(1001))), one("".join(a("/", n) for n in range(1000)))),
    "url-long": ({"/" + "x" * 110: html()}, {"/" + "%C3%A9" * 50: html()}),
    "url-spaces": ({"/a%20b": html()}, {"/a?q=a%20b": html()}),
    "url-uppercase": ({"/About": html()}, {"/%C3%A9?Q=1": html()}),
    "url-double-slash": ({"/a//b": html()}, {"/a?to=http://b": html()}),
    "url-tracking-parameter": (one(a("/?utm_source=x")), one(a("{other}/200?utm_source=x") + a("/?replytocom=1"))),
    "url-variants": (one() | {"/P/": html()}, one() | {"/P/": html("Other")}),
    "hreflang-invalid-code": (one(head=languages(en_UK="/p")), one(head=languages(en_GB="/p", zh_Hant="/p", x_default="/p"))),
    "hreflang-no-return": (one(head=PAIR) | {"/q": html()}, one(head=PAIR) | {"/q": html(head=PAIR)}),
    "hreflang-no-self": (one(head=languages(de="/")), one(head=PAIR)),
    "hreflang-target-not-indexable": (one(head=PAIR) | {"/q": html(head=NOINDEX)}, one(head=languages(de="{other}/403"))),
    "hreflang-conflict": (one(head=PAIR + languages(EN="/")), one(head=PAIR + PAIR)),
    "hreflang-no-default": (one(head=PAIR), one(head=PAIR + languages(x_default="/p"))),
    "http-page": (one() | PUBLIC | {"site.public_url": "http://www.example.com/"}, one()),
    "mixed-content": (one('<script src="http://cdn.example.com/a.js"></script>') | PUBLIC, one(a("http://example.org/")) | PUBLIC),
    "insecure-form": (one('<form method="post" action="http://example.org/"></form>') | PUBLIC, one('<form method="post" action="/send"></form>') | PUBLIC),
    "https-links-to-http": (one(a("http://www.example.com/")) | PUBLIC, one(a("http://example.org/")) | PUBLIC),
    "orphan-page": (mapped("/o_") | {"/o_": html()}, mapped("/p") | one()),
    "sitemap-url-not-indexable": (mapped("/p") | one(head=NOINDEX), mapped("/") | one(head=NOINDEX)),
    "page-not-in-sitemap": (mapped("/") | one(), mapped("/") | one() | {"sitemap.exclude": ["/p"]}),
    "source-url-not-indexable": (one(head=NOINDEX) | {"source": [{"name": "s", "urls": ["/p"]}]}, one(head=NOINDEX) | {"source": [{"name": "s", "urls": ["/"]}]}),
    "lastmod-churn": (churning("<p>{}</p>"), churning("Text<footer>{}</footer>")),
    "rendered-title-differs": (scripted("document.title = 'New'"), scripted("document.title += ''")),
    "rendered-canonical-differs": (scripted("document.querySelector('link').href = '/'", canonical("/p")), scripted("", canonical("/"))),
    "rendered-noindex-differs": (scripted("document.querySelector('meta').remove()", NOINDEX), scripted("", NOINDEX)),
    "links-only-after-rendering": (scripted(f"document.body.innerHTML += `{a('/')}`"), scripted("document.body.innerHTML += `<a href=//example.org>x</a>`")),
    "script-redirect": (scripted("location.replace('/')"), scripted("history.replaceState(0, '', '?page=1#top')")),
    "script-error": (scripted("missing()"), scripted("console.error('only a log')")),
    "hsts-missing": ({"tls": True}, {"tls": True, "/": Reply(html(), headers={"Strict-Transport-Security": "max-age=9"})}),
}  # fmt: skip
