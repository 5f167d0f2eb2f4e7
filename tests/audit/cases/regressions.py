"""What changed for the worse since the night before."""

import re

from tests.audit.cases.case import NAMED, Fault, NearMiss
from tests.audit.markup import GONE, NOINDEX, a, canonical, described, html, languages, one, robots, words
from tests.support.server import Reply, redirect

WWW = "http://www.moths.example/"
FOUR = ("/p", "/q", "/r", "/s")


def four(**parts):
    return dict.fromkeys(FOUR, html(**parts))


def rewritten(changed, lost, before, after):
    return {"/": f"{changed} changed and {lost} lost, of 5 pages; {{site}}/p had {before}, and now has {after}"}


CASES = [
    Fault("moved-without-redirect", one(words(200)) | {"/q_": GONE}, {"/p": "its likely successor is {site}/q_"},
          then={"/p": GONE, "/q_": html(words(200)), "/": html(a("/p") + a("/q_"), title="Home")}),
    NearMiss("moved-without-redirect", one(words(200)) | {"/q": html(words(200, seed=1))},
             then={"/p": GONE}, crawled={"/p": 404}),

    Fault("became-unindexable", four(),
          {"/p": "it is marked noindex (robots meta tag)",
           "/q": re.compile("it names another URL as its canonical.*"),
           "/r": "it is blocked by robots.txt (Disallow: /r)"},
          then=one(head=NOINDEX) | {"/q": html(head=canonical("/s"))} | robots("User-agent: *", "Disallow: /r")),
    Fault("became-unindexable", four() | {"/s": html(head=NOINDEX)},
          {"/p": "it redirects (HTTP 302) to the home page",
           "/q": "it redirects (HTTP 301) to {site}/s, which is marked noindex (robots meta tag)"},
          then={"/p": redirect("/", 302), "/q": redirect("/s", 301)}),
    NearMiss("became-unindexable", one(head=NOINDEX), nights=2),
    NearMiss("became-unindexable", four(), then={"/p": redirect("/q", 301)}, crawled={"/p": 301}),

    Fault("robots-txt-changed", one() | robots("User-agent: *", "Disallow: /a"),
          {"/robots.txt": 'added "Disallow: /" for gptbot; removed "Disallow: /a" for *'},
          then=robots("User-agent: GPTBot", "Disallow: /")),
    NearMiss("robots-txt-changed", one() | robots("User-agent: *", "Disallow: /a"),
             then=robots("# Ours", "User-agent: *", "Disallow: /a", "Sitemap: {site}/sitemap.xml")),

    Fault("search-crawler-blocked", one(), {"/robots.txt#bingbot": "bingbot may crawl no page (Disallow: /)"},
          then=robots("User-agent: bingbot", "Disallow: /")),
    NearMiss("search-crawler-blocked", one(), then=robots("User-agent: GPTBot", "Disallow: /")),

    Fault("search-crawler-lost-pages", one(),
          {"/robots.txt#bingbot": "bingbot has lost 1 of 2 pages checked, such as {site}/p (Disallow: /p)"},
          then=robots("User-agent: bingbot", "Disallow: /p")),
    NearMiss("search-crawler-lost-pages", one() | robots("User-agent: bingbot", "Disallow: /p"),
             then=robots("User-agent: bingbot", "User-agent: CCBot", "Disallow: /p")),

    Fault("certificate-expiring", one(), {"/": re.compile("it expires on .+")}, tls=True, certificate=(80, 10)),
    Fault("certificate-expiring", one(), {"/": re.compile("it expires on .+")}, tls=True, certificate=(5, 1)),
    NearMiss("certificate-expiring", one(), tls=True, certificate=(3, 3)),
    NearMiss("certificate-expiring", one(), tls=True, certificate=(345, 20)),

    Fault("host-redirect-lost", one() | {WWW: redirect(f"{NAMED}/")}, {WWW: "it now gives HTTP 200"},
          is_named=True, then={WWW: html()}),
    NearMiss("host-redirect-lost", one() | {WWW: Reply(status=404)}, is_named=True, nights=2),

    Fault("titles-changed", four(title="Old"), rewritten(4, 0, '"Old"', '"New"'), then=four(title="New")),
    NearMiss("titles-changed", four(title="Old"), then=one(title="New")),

    Fault("descriptions-changed", four(head=described("Old")), rewritten(0, 4, '"Old"', "none"), then=four()),
    NearMiss("descriptions-changed", four(), then=four(head=described("New"))),

    Fault("h1-changed", four(), rewritten(4, 0, '"Heading"', '"Site"'), then=four(h1="<h1>Site</h1>")),
    NearMiss("h1-changed", four(), then=four(title="New")),

    Fault("hreflang-changed", four(head=languages(de="/q")), rewritten(0, 4, '"de {site}/q"', "none"), then=four()),
    NearMiss("hreflang-changed", four(head=languages(en="/p", de="/q")), then=four(head=languages(de="/q", en="/p"))),
]  # fmt: skip
