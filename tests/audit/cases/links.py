"""Links, URLs and security."""

import re

from tests.audit.cases.case import PUBLIC, Fault, NearMiss
from tests.audit.markup import a, html, one
from tests.support.server import Reply, redirect


def chain(length):
    """/p links to /1_, that to /2_, and so on."""
    pages = one(a("/1_"))
    for number in range(1, length):
        pages[f"/{number}_"] = html(a(f"/{number + 1}_"))
    return pages | {f"/{length}_": html("")}


def with_links(count):
    return one("".join(a("/", number) for number in range(count)))


def form(action):
    return one(f'<form method="post" action="{action}"></form>')


LOCALHOST = "http://localhost:3000/"
ELSEWHERE = "http://example.org/"
LONG_PATH = "/" + "x" * 110
ESCAPED_PATH = "/" + "%C3%A9" * 50

CASES = [
    Fault("link-not-crawlable", one("""<span onclick="location.href='/a'">A</span><a routerLink="/b">B</a>"""),
          {"/p": "only a script leads to {site}/a, {site}/b"}),
    NearMiss("link-not-crawlable",
             one(f"""<div onclick="location='/'">{a("/")}</div>{a("javascript:void(0)", "Menu")}""")),

    Fault("malformed-url", one(a("http://e.test]")), {"http://e.test]": ""}),
    NearMiss("malformed-url", one(a("mailto:a@e.test") + a("javascript:void(0)"))),

    Fault("deep-page", chain(4), {"/4_": "5 clicks"}),
    NearMiss("deep-page", chain(3), {"/3_": 200}),

    Fault("dead-end-page", one(a("/p") + a("{other}/200")), {"/p": ""}),
    NearMiss("dead-end-page", one(f"<nav>{a('/')}</nav>")),

    Fault("single-inlink", one(a("/p")), {"/p": ""}),
    NearMiss("single-inlink", one(a("/q")) | {"/q": html(a("/r_")), "/r_": redirect("/p")}, {"/p": 200, "/r_": 301}),

    Fault("internal-nofollow", one(a("/", extra="rel=nofollow")), {"/": ""}),
    NearMiss("internal-nofollow",
             one(a("/p?replytocom=7", "Reply", "rel=nofollow") + a("/login", extra="rel=nofollow"))),
    NearMiss("internal-nofollow", one(a("{other}/200", extra="rel=nofollow")), {"/p": 200, "{other}/200": None}),

    Fault("anchor-text-empty", one(a("/", "<img>")), {"/": ""}),
    NearMiss("anchor-text-empty", one(a("/", '<img alt="Home">') + a("/p", "", 'aria-label="Here"'))),

    Fault("link-to-localhost", one(a(LOCALHOST)), {LOCALHOST: ""}, settings=PUBLIC),
    NearMiss("link-to-localhost", one(a(LOCALHOST)), {LOCALHOST: None}, settings={"crawl.check_external": False}),

    Fault("too-many-links", with_links(1001), {"/p": "1,001 links"}),
    NearMiss("too-many-links", with_links(1000)),

    Fault("url-long", {LONG_PATH: html()}, {LONG_PATH: re.compile(r"13\d characters")}),  # the port's length varies
    NearMiss("url-long", {ESCAPED_PATH: html()}, {ESCAPED_PATH: 200}),

    Fault("url-spaces", {"/a%20b": html()}, {"/a%20b": ""}),
    NearMiss("url-spaces", {"/a?q=a%20b": html()}, {"/a?q=a%20b": 200}),

    Fault("url-uppercase", {"/About": html()}, {"/About": ""}),
    NearMiss("url-uppercase", {"/%C3%A9?Q=1": html()}, {"/%C3%A9?Q=1": 200}),

    Fault("url-double-slash", {"/a//b": html()}, {"/a//b": ""}),
    NearMiss("url-double-slash", {"/a?to=http://b": html()}, {"/a?to=http://b": 200}),

    Fault("url-tracking-parameter", one(a("/?utm_source=x")), {"/": "utm_source"}),
    NearMiss("url-tracking-parameter", one(a("{other}/200?utm_source=x") + a("/?replytocom=1"))),

    Fault("url-variants", one() | {"/P/": html()}, {"/p": "also at {site}/P/", "/P/": "also at {site}/p"}),
    NearMiss("url-variants", one() | {"/P/": html("Other")}, {"/p": 200, "/P/": 200}),

    Fault("http-page", one(), {"/": "", "/p": ""}, settings=PUBLIC | {"site.public_url": "http://www.example.com/"}),
    NearMiss("http-page", one()),

    Fault("mixed-content", one('<script src="http://cdn.example.com/a.js"></script>'),
          {"http://cdn.example.com/a.js": ""}, settings=PUBLIC),
    NearMiss("mixed-content", one(a(ELSEWHERE)), {ELSEWHERE: None}, settings=PUBLIC),

    Fault("insecure-form", form(ELSEWHERE), {ELSEWHERE: "the action of a form on https://www.example.com/p"},
          settings=PUBLIC),
    NearMiss("insecure-form", form("/send"), settings=PUBLIC),

    Fault("https-links-to-http", one(a("http://www.example.com/")), {"http://www.example.com/": ""}, settings=PUBLIC),
    NearMiss("https-links-to-http", one(a(ELSEWHERE)), {ELSEWHERE: None}, settings=PUBLIC),

    Fault("hsts-missing", {}, {"/": ""}, tls=True),
    NearMiss("hsts-missing", {"/": Reply(html(), headers={"Strict-Transport-Security": "max-age=9"})}, {"/": 200},
             tls=True),
]  # fmt: skip
