"""Indexing, canonicals, languages and sitemaps."""

import random

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import NOINDEX, PAIR, a, canonical, directives, html, img, languages, one, robots
from tests.support.server import Reply
from tests.support.sitemaps import urlset


def mapped(path):
    return {"/sitemap.xml": urlset("{site}" + path)}


def source_of(path):
    return {"source": [{"name": "s", "urls": [path]}]}


def churning(form):
    """Twelve pages that put new words into `form` for each request."""
    return {
        f"/{number}": lambda handler: html(form.format("".join(random.choices("abcdef", k=30)))) for number in range(12)
    }


LOG_INS = {f"/in?from={number}": html(head=NOINDEX) for number in range(4)}
BOTH = {"/p": 200, "/q": 200}
IS_NOINDEX = "is marked noindex (robots meta tag)"
IGNORING_NOINDEX = {"audit.ignore_noindex": True}

CASES = [
    Fault(
        "robots-meta-ignored",
        {"/p": html(head='<meta property="robots" content="noindex">')},
        finds={"/p": '<meta property="robots" content="noindex">'},
    ),
    NearMiss("robots-meta-ignored", {"/p": html(head='<meta property="robots" content="index, follow">')}),
    Fault("noindex", one(head=NOINDEX), {"/p": "robots meta tag"}),
    Fault("noindex", LOG_INS, {"/in?from=0": "robots meta tag (one of 4 variants of its path)"}),
    NearMiss("noindex", one(head=NOINDEX), settings=IGNORING_NOINDEX),

    Fault("site-mostly-noindex", one(head=NOINDEX) | {"/q": html(head=NOINDEX)}, {"/": "2 of 3 pages"}),
    NearMiss("site-mostly-noindex", one() | LOG_INS),
    NearMiss("site-mostly-noindex", one(head=NOINDEX)),

    Fault("blocked-by-robots", one() | robots("User-agent: *", "Disallow: /p"), {"/p": "Disallow: /p"}),
    NearMiss("blocked-by-robots", one() | robots("User-agent: x", "Disallow: /p")),

    Fault("resource-blocked-by-robots", img() | robots("User-agent: *", "Disallow: /i"), {"/i_": "Disallow: /i"}),
    NearMiss("resource-blocked-by-robots",
             one('<img src="/i_">', head=NOINDEX) | robots("User-agent: *", "Disallow: /i"), {"/i_": None}),
    NearMiss("resource-blocked-by-robots", img() | {"/q": html()} | robots("User-agent: *", "Disallow: /q"),
             {"/i_": 200, "/q": None}),

    Fault("blocked-for-googlebot", one() | robots("User-agent: googlebot", "Disallow: /p"), {"/p": "Disallow: /p"}),
    NearMiss("blocked-for-googlebot", one() | robots("User-agent: googlebot-news", "Disallow: /p")),

    Fault("conflicting-directives", one(head=NOINDEX + directives("index")), {"/p": "both index and noindex"}),
    NearMiss("conflicting-directives", one(head=directives("noindex,follow"))),

    Fault("nofollow-page", one(head=directives("nofollow")), {"/p": ""}),
    NearMiss("nofollow-page", one(a("/", extra="rel=nofollow"))),

    Fault("robots-txt-problem", robots("User-agent: *", "Crawl-delay: 0", "User-agent: bad", "Disallow: /x"),
          {"/robots.txt": "Crawl-delay does not end a group, so * and bad share their rules"}),
    NearMiss("robots-txt-problem",
             robots("# hi", "User-agent: a", "User-agent: *", "Crawl-delay: 0", "Disallow:", "Host: e.test"),
             {"/": 200}),

    Fault("crawl-trap", one(a("/a" * 11)),
          {"/a" * 11: "it repeats its own path or a page above it, as relative links do without end"}),
    NearMiss("crawl-trap", {"/a/a/a/a/": html()}, {"/a/a/a/a/": 200}),

    Fault("canonical-missing", one(), {"/p": ""}),
    NearMiss("canonical-missing", one(head=canonical("/p"))),

    Fault("canonicalised", one(head=canonical("/")), {"/p": "{site}/"}),
    NearMiss("canonicalised", one(head=canonical("/p?utm_source=x"))),

    Fault("canonical-conflict", {"/p": Reply(html(head=canonical("/p")), headers={"Link": "</>; rel=canonical"})},
          {"/p": "{site}/ and {site}/p"}),
    NearMiss("canonical-conflict", one(head=canonical("/p") + canonical("{site}/p"))),

    Fault("canonical-invalid", one(head=canonical("file:///p")), {"/p": "file:///p"}),
    NearMiss("canonical-invalid", one(head=canonical("p"))),

    Fault("canonical-relative", one(head=canonical("/p")), {"/p": "/p"}),
    NearMiss("canonical-relative", one(head=canonical("{site}/p"))),

    Fault("canonical-target-not-indexable", one(head=canonical("/q_")),
          {"/p": "{site}/q_ answers with an error (HTTP 404)"}),
    NearMiss("canonical-target-not-indexable", one(head=canonical("{other}/200")), {"/p": 200, "{other}/200": 200}),

    Fault("canonical-chain", one(head=canonical("/q")) | {"/q": html(head=canonical("/"))},
          {"/p": "{site}/q → {site}/"}),
    NearMiss("canonical-chain", one(head=canonical("/q")) | {"/q": html(head=canonical("/q"))}, BOTH),

    Fault("canonical-to-comments", one(head=canonical("/p?cpage=2")) | {"/p?cpage=2": html()},
          {"/p": "{site}/p?cpage=2"}),
    NearMiss("canonical-to-comments", one(head=canonical("/p?page=2")) | {"/p?page=2": html()}),

    Fault("canonical-outside-head", one(head="<img>" + canonical("/p")), {"/p": "{site}/p"}),
    NearMiss("canonical-outside-head", one(head="<noscript><img></noscript>" + canonical("/p"))),

    Fault("canonical-other-origin", one(head=canonical("{other}/200")), {"/p": "{other}/200"}),
    NearMiss("canonical-other-origin", one(head=canonical("{site}/"))),

    Fault("hreflang-invalid-code", one(head=languages(en_UK="/p")), {"/p": "en-UK"}),
    NearMiss("hreflang-invalid-code", one(head=languages(en_GB="/p", zh_Hant="/p", x_default="/p"))),

    Fault("hreflang-no-return", one(head=PAIR) | {"/q": html()}, {"/p": "{site}/q"}),
    NearMiss("hreflang-no-return", one(head=PAIR) | {"/q": html(head=PAIR)}, BOTH),

    Fault("hreflang-no-self", one(head=languages(de="/")), {"/p": ""}),
    NearMiss("hreflang-no-self", one(head=PAIR)),

    Fault("hreflang-target-not-indexable", one(head=PAIR) | {"/q": html(head=NOINDEX)},
          {"/p": "{site}/q " + IS_NOINDEX}),
    NearMiss("hreflang-target-not-indexable", one(head=languages(de="{other}/403")), {"/p": 200, "{other}/403": 403}),

    Fault("hreflang-conflict", one(head=PAIR + languages(EN="/")), {"/p": "EN is both {site}/p and {site}/"}),
    NearMiss("hreflang-conflict", one(head=PAIR + PAIR)),

    Fault("hreflang-no-default", one(head=PAIR), {"/p": ""}),
    NearMiss("hreflang-no-default", one(head=PAIR + languages(x_default="/p"))),

    Fault("orphan-page", mapped("/o_") | {"/o_": html()}, {"/o_": "it is in the sitemap"}),
    NearMiss("orphan-page", mapped("/p") | one()),

    Fault("sitemap-url-not-indexable", mapped("/p") | one(head=NOINDEX), {"/p": "it " + IS_NOINDEX}),
    NearMiss("sitemap-url-not-indexable", mapped("/") | one(head=NOINDEX)),

    Fault("page-not-in-sitemap", mapped("/") | one(), {"/p": ""}),
    NearMiss("page-not-in-sitemap", mapped("/") | one(), settings={"sitemap.exclude": ["/p"]}),
    Fault("page-not-in-sitemap", mapped("/") | one(head=NOINDEX) | {"/q": html(head=NOINDEX)}, {"/p": ""},
          settings=IGNORING_NOINDEX | {"sitemap.exclude": ["/q"]}),

    Fault("source-url-not-indexable", one(head=NOINDEX), {"/p": "it " + IS_NOINDEX}, settings=source_of("/p")),
    NearMiss("source-url-not-indexable", one(head=NOINDEX), settings=source_of("/")),

    Fault("lastmod-churn", churning("<p>{}</p>"), {"/": "12 of 13 pages changed since the last crawl"}, nights=2),
    NearMiss("lastmod-churn", churning("Text<footer>{}</footer>"), {"/0": 200, "/11": 200}, nights=2),
]  # fmt: skip
