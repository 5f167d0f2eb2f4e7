import json

import pytest

from crawler.core.records import Directive, Trait
from crawler.core.urls import Site
from crawler.crawl.extract.directives import directives
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Recipe
from crawler.crawl.extract.shell import ShellSigns, is_shell

ORIGIN = "https://e.test"


def parse(html, path="/a/b", content_type="text/html", link_header="", ignore=()):
    data = html.encode() if isinstance(html, str) else html
    return extract(
        Body(ORIGIN + path, BodyForm.HTML, data, content_type, link_header), Recipe(Site(ORIGIN + "/"), ignore)
    )


def links(parsed):
    sets = [one for one in (parsed.links, parsed.menu) if one]
    return {(url.removeprefix(ORIGIN), kind) for one in sets for url, kind in zip(one.urls, one.kinds, strict=True)}


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<<meta", set()),
        ('<base href="/"><a href="c">', {("/c", "a")}),
        ('<a href="?x=1"></a><a href="c"></a><a href>', {("/a/b?x=1", "a"), ("/a/c", "a")}),
        ('<a href="mailto:a@e.test"></a><a href="JavaScript:go()"></a><a href="tel:1">', set()),
        ('<a href="http://e.test]">', {("http://e.test]", "x")}),
        ('<a rel="ugc NoFollow" href="/n">', {("/n", "n")}),
        ('<map><area href="/m"></map><iframe src="/f"></iframe>', {("/m", "a"), ("/f", "f")}),
        ('<frameset><frame src="/left"></frameset>', {("/left", "f")}),
        ('<form action="/get"></form><form method="POST" action="/post"></form>', {("/get", "g")}),
        ('<link rel="next" href="/2"><link rel="stylesheet" href="/s.css">', {("/2", "p"), ("/s.css", "y")}),
        ('<meta http-equiv="Refresh" content="5; URL=\'/r\'">', {("/r", "r")}),
        (
            '<img src="data:," data-src="/1.png" srcset="/2.png 2x, /3,4.png 3x">',
            {("/1.png", "i"), ("/2.png", "i"), ("/3,4.png", "i")},
        ),
        ('<img src="https://ads.test/p" width="1" height="1">', set()),
        (
            "<script>w('<a href=\"/whole\">'); w('<a href=\"/p/' + id + '\">'); w(`<a href=\"/${x}\">`)</script>",
            {("/whole", "j")},
        ),
        ('<script>x = "<a class=\\"k\\" href=\\"\\/json\\">"</script>', {("/json", "j")}),
        ('<body><noscript><a href="/plain">', {("/plain", "a")}),
        ('<!-- <a href="/old"> --><template><a href="/t"></template>', set()),
    ],
)
def test_links(html, expected):
    assert links(parse(html)) == expected


def test_a_shared_menu_is_resolved_for_each_folder_and_page():
    def menu(first):
        return f'<nav><a href="{first}">x</a>' + "".join(f'<a href="/{n}">{n}</a>' for n in range(9)) + "</nav>"

    assert parse(menu("/0"), "/a/").menu.digest == parse(menu("/0"), "/b/").menu.digest
    for path in ("/a/1", "/a/2", "/b/1"):
        assert (path[:3] + "near", "a") in links(parse(menu("near"), path))
        assert (path + "?print", "a") in links(parse(menu("?print"), path))


def test_a_query_is_in_the_pages_encoding():
    html = '<meta charset="windows-1252"><title>é</title><a href="/é?q=é&#9731;">'.encode("cp1252")
    assert parse(html).facts.title == "é"
    assert links(parse(html)) == {("/%C3%A9?q=%E9%26%239731%3B", "a")}
    assert links(parse('<a href="?q=é">'.encode("utf-16"))) == {("/a/b?q=%C3%A9", "a")}


def test_xhtml_scripts_close_themselves():
    parsed = parse('<script src="/x.js"/><a href="/after">', content_type="application/xhtml+xml")
    assert ("/after", "a") in links(parsed)


@pytest.mark.parametrize(
    ("html", "header", "canonical"),
    [
        ('<link rel="Canonical" href="/c">', "", "/c"),
        ('<link rel="canonical" href="/a/b#x">', "", None),
        ('<link rel="canonical" href="file:///tmp/x">', "", None),
        ('<link rel="canonical" href="/c" media="print">', "", None),
        ('<body><link rel="canonical" href="/c">', "", None),
        ('<head><noscript><img src="/p"></noscript><link rel="canonical" href="/c"></head>', "", "/c"),
        ("<p>", '</x,y>; rel=preload, </c>; rel="canonical"', "/c"),
    ],
)
def test_canonical(html, header, canonical):
    assert parse(html, link_header=header).facts.canonical == (canonical and ORIGIN + canonical)


def test_facts_of_a_page():
    parsed = parse(
        """<html lang="de"><title> Der\n Titel </title><meta name="Description" content="Kurz.">
        <link rel="alternate" hreflang="en" href="/en"><svg><title>Icon</title></svg>
        <script type="application/ld+json">{"@graph": [{"dateModified": "2024-01-08T10:00+0200"}]}</script>
        <h1>Eins</h1><h3>Drei</h3><a href="/x"><img src="/i.png" alt="Bild"></a>"""
    )
    facts = parsed.facts
    detail = json.loads(facts.detail)
    assert facts.title == "Der Titel"
    assert facts.description == "Kurz."
    assert facts.h1 == "Eins"
    assert facts.modified == "2024-01-08T10:00:00+02:00"
    assert "titles" not in detail
    assert detail["levels"] == "13"
    assert detail["lang"] == "de"
    assert detail["hreflang"] == [["en", ORIGIN + "/en"]]
    assert detail["images"] == [ORIGIN + "/i.png"]
    assert dict(zip(parsed.links.urls, json.loads(parsed.links.anchors), strict=True))[ORIGIN + "/x"] == "Bild"


@pytest.mark.parametrize(
    ("html", "moves"),
    [
        ('<p>Text<input type="hidden" name="csrf" value="N"><script nonce="N">t=N</script><!--N-->', False),
        ("<p>Text</p><footer>N</footer><nav><a href=/N>N</a></nav><header>N</header><style>N</style>", False),
        ('<p>Text</p><div class="footer">N</div><div id="header">N</div>', False),
        ("<div>N</div><main>Text<nav>N</nav></main>", False),
        ('<p>Text <a href="/x?_wpnonce=N">x</a><div class="related">N</div>', False),
        (
            'Text<section id="footer">N</section><div id="colophon">N</div>'
            '<div class="x elementor-location-footer">N</div>',
            False,
        ),
        ('<div class="header">N</div>Text<div id="menu"><a href="/">Link N</a></div><img src="/i.png?v=N">', False),
        (
            '<main>Text<footer role="contentinfo">N</footer><aside id="sidebar">N</aside>'
            '<img src="/N" width=1 height=1>',
            False,
        ),
        ('Text<div id="menu">Soup: N</div>', True),
        ('Text<header class="entry-header">N</header>', True),
        ("<header>Site</header>Text<header>N</header>", True),
        ('Text<div class="has-sticky-footer">N</div>', True),
        ('<main><a href="/get?ver=N">Download</a>', True),
        ("<p>Text N", True),
        ("<title>N</title><p>Text", True),
        ('<p>Text <a href="/N">link</a>', True),
        ('<p>Text <img src="/N.png">', True),
        ("<article><header>N</header>Text</article>", True),
        ("<main>Text<footer>N</footer></main>", True),
        ('<div class="sidebar"><main>N</main></div>', True),
        ("<header>never closed<p>N", True),
    ],
)
def test_what_the_fingerprint_covers(html, moves):
    one, other = (parse(html.replace("N", n), ignore=(".related",)).facts.fingerprint for n in ("1", "2"))
    assert (one != other) == moves


@pytest.mark.parametrize(
    ("lines", "noindex", "nofollow"),
    [
        ("noindex, follow", True, False),
        ("NONE", True, True),
        ("otherbot: noindex, nofollow", False, False),
        ("otherbot: noindex\nnofollow", False, True),
        ("otherbot: nofollow, googlebot: noindex", True, False),
        ("max-image-preview:none", False, False),
        ("max-snippet: 20, noindex", True, False),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 PST", True, False),
        ("unavailable_after: 2999-01-01, nofollow", False, True),
    ],
)
def test_directives(lines, noindex, nofollow):
    found = directives(lines)
    assert bool(found & Directive.NOINDEX) == noindex
    assert bool(found & Directive.NOFOLLOW) == nofollow


def test_pages_share_a_menu_though_a_few_of_its_links_repeat_their_address():
    def of(path, escaped):
        hrefs = [*(f"/m{n}" for n in range(20)), f"/en{path}", f"/fr{path}", f"/login?next=%2Fen{escaped}"]
        parsed = parse("<nav>" + "".join(f'<a href="{href}">x</a>' for href in hrefs) + "</nav><p>Text", f"/en{path}")
        assert links(parsed) == {(href, "a") for href in hrefs}
        return parsed.menu

    assert of("/one/", "%2Fone%2F") == of("/p/two.html", "%2Fp%2Ftwo.html")


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        (ShellSigns(has_scripts=False, words=0, has_links=False, has_empty_mount_point=True), False),
        (ShellSigns(has_scripts=True, words=2, has_links=False), True),
        (ShellSigns(has_scripts=True, words=3, has_links=False), False),
        (ShellSigns(has_scripts=True, words=0, has_links=True), False),
        (ShellSigns(has_scripts=True, words=24, has_links=True, asks_for_javascript=True), True),
        (ShellSigns(has_scripts=True, words=25, has_links=False, asks_for_javascript=True), False),
        (ShellSigns(has_scripts=True, words=79, has_links=True, has_empty_mount_point=True), True),
        (ShellSigns(has_scripts=True, words=80, has_links=False, has_empty_mount_point=True), False),
    ],
)
def test_which_signs_make_a_shell(signs, expected):
    assert is_shell(signs) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<script></script><div id="root">Loading, please wait</div>', True),
        ('<script></script><main>Four words of text<div id="app"></div></main>', True),
        ("<script></script><p>Some text<noscript>Please turn on JavaScript</noscript>", True),
        ('<script></script><div id="root"><a href="/a">Home</a></div>', False),
        ('<script type="application/ld+json">{}</script><div id="root"></div>', False),
    ],
)
def test_the_signs_of_a_shell_are_found(html, expected):
    assert bool(parse(html).facts.traits & Trait.SHELL) == expected
