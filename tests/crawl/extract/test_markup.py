"""Markup is read as a browser reads it."""

import json

import pytest

from crawler.core.records import Directive, Unreadable
from crawler.core.urls import Site
from crawler.crawl.extract.page import extract
from crawler.crawl.extract.records import Body, BodyForm, Recipe

ORIGIN = "https://e.test"
BLANK = "data:image/gif;base64,R0lGOD"


def parse(text, form=BodyForm.HTML):
    return extract(Body(ORIGIN + "/a/b", form, text.encode(), "text/html; charset=utf-8"), Recipe(Site(ORIGIN + "/")))


def loaded(parsed):
    return {url.removeprefix(ORIGIN) for links in (parsed.links, parsed.menu) if links for url in links.urls}


def images(parsed):
    return [url.removeprefix(ORIGIN) for url in json.loads(parsed.facts.detail).get("images", [])]


@pytest.mark.parametrize(
    "html",
    [
        "<script>x = '" + "<div><div><div>card<\\/div><\\/div><\\/div>" * 700 + "'</script>",
        "<!--" + "<div>" * 9_000 + "-->",
        "<textarea>" + "<div>" * 3_000 + "</textarea>",
        '<p data-row="<div>">x</p>' * 3_000,
        "<ul>" + "<li><div>card</li>" * 3_000 + "</ul>",
        "<table>" + "<tr><td><div>card" * 3_000 + "</table>",
    ],
    ids=["script", "comment", "textarea", "attribute", "items", "cells"],
)
def test_tags_that_do_not_nest_make_no_page_too_deep(html):
    assert parse(f"<title>Shop</title>{html}").facts.title == "Shop"


def test_real_nesting_after_a_script_is_still_refused():
    assert isinstance(parse("<script>" + "<div>" * 3_000 + "</script>" + "<div>" * 50_000), Unreadable)


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/real.png" data-src="/i_{width}x.png">',
        '<img src="/real.png" data-src="/i_%7Bwidth%7Dx.png">',
        '<img src="/real.png" data-src="{{ item.image }}" data-lazy="true">',
        f'<img src="/real.png" data-src="{BLANK}">',
        *(
            f'<img src="/small.png" {name}="/real.png">'
            for name in ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo", "data-cfsrc")
        ),
        f'<img src="{BLANK}" data-srcset="/real.png 800w">',
        '<img src="/img/blank.gif" data-lazy-srcset="/real.png 2x">',
        '<img src="/spacer.gif" data-made-up="/real.png">',
        '<img srcset="/real.png">',
        f'<img src="{BLANK}"><noscript><img src="/real.png"></noscript>',
        '<img data-src="/real.png"><noscript><img src="/real.png" alt="A moth"></noscript>',
    ],
)
def test_a_lazy_image_is_the_real_one(html):
    parsed = parse(f"<p>Text</p>{html}")
    assert images(parsed) == ["/real.png"]
    assert loaded(parsed) == {"/real.png"}


def test_the_widest_is_listed_where_there_is_only_a_choice():
    assert images(parse('<img data-srcset="/1.png 90w, /2.png 800w, /3.png 400w">')) == ["/2.png"]
    assert images(parse('<img data-src="/i_{width}x.png" data-widths="[180, 1080, 360]">')) == ["/i_1080x.png"]


@pytest.mark.parametrize("before", ["<head><title>T</title>", "<body><p>Text</p>"])
@pytest.mark.parametrize(
    "tracker",
    [
        '<noscript><img src="https://t.test/tr?id=1"></noscript>',
        '<noscript><p><img src="/matomo.php?idsite=1" style="border:0" alt=""></p></noscript>',
        '<noscript><div><img src="https://t.test/1/0/" alt="Web analytics"></div></noscript>',
        '<noscript><img src="/t.gif" width="1" height="1"></noscript>',
        '<noscript><iframe src="https://t.test/ns.html" height="0" width="0"></iframe></noscript>',
        '<img src="https://t.test/p.gif" style="width:1px;height:1px">',
        '<img src="https://t.test/p" style="display: none">',
    ],
)
def test_a_tracker_is_neither_listed_nor_checked(before, tracker):
    parsed = parse(f'{before}{tracker}<p>More</p><img src="/real.png">')
    assert images(parsed) == ["/real.png"]
    assert loaded(parsed) == {"/real.png"}


@pytest.mark.parametrize(
    ("attributes", "is_listed"),
    [
        ('src="/u/7.jpg" class="avatar avatar-96 photo"', False),
        ('src="https://secure.gravatar.com/avatar/ab"', False),
        ('src="https://avatars.e.test/u/7"', False),
        ('src="/1f600.png" class="emoji"', False),
        ('src="/films/avatar-poster.jpg"', True),
        ('src="https://cdn.test/slide-2.jpg" style="display:none"', True),
    ],
)
def test_avatars_are_checked_but_not_listed(attributes, is_listed):
    parsed = parse(f"<p>Text</p><img {attributes}>")
    assert bool(images(parsed)) == is_listed
    assert len(loaded(parsed)) == 1


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("a{background:url(x.png)}", {"/a/x.png"}),
        ("""a{background:URL( "/x y.png" ),url('/(z).png')}""", {"/x%20y.png", "/(z).png"}),
        (r"a{cursor:url(/x\(1\).cur), url(/\78 .png)}", {"/x(1).cur", "/x.png"}),
        ('@import "/1.css"; @import url(/2.css) print;', {"/1.css", "/2.css"}),
        ('a{background:image-set("/1.avif" type("image/avif"), url(/2.png) 2x)}', {"/1.avif", "/2.png"}),
        ("@media print{a{mask:url(/m.svg#icon)}}", {"/m.svg"}),
        ("@font-face{src:url(/f.eot);src:url(/f.eot?#iefix),local('F'),url(/f.woff2),url(/f.ttf)}", {"/f.woff2"}),
        ('/* url(/no.png) */ a{content:"url(/no.png)"} .it\\\'s{background:url(/x.png)}', {"/x.png"}),
        ("@namespace svg url(http://www.w3.org/2000/svg); @supports (mask:url(/no.png)){}", set()),
        ("a{fill:url(#g);behavior:url(/ie.htc);background:url(),url(data:image/png;base64,AA==)}", set()),
        ("""a{background:url("data:image/svg+xml,<a fill='url(/no)'/>")}""", set()),
    ],
)
def test_css_loads_what_a_browser_would(css, expected):
    assert loaded(parse(css, BodyForm.STYLE)) == expected
    assert loaded(parse(f"<style>{css}</style>")) == expected


@pytest.mark.parametrize(
    "html",
    [
        """<span style="background: url(&quot;/f.x&quot;)">""",
        '<nav><a style="background:url(/f.x)">',
        '<div data-bg="/f.x">',
        '<body background="/f.x">',
        '<object data="/f.x"></object>',
        '<embed src="/f.x">',
        '<video><track src="/f.x"></video>',
        '<video data-poster="/f.x"></video>',
        '<picture><source data-srcset="/f.x 2x"></picture>',
        '<iframe src="about:blank" data-src="/f.x"></iframe>',
        '<input type="image" src="/f.x"><input src="/no.x">',
        '<svg><image href="/f.x"/></svg>',
        '<svg><use xlink:href="/f.x#icon"/><use href="#own"/></svg>',
        '<link rel="preload" as="font" href="/f.x"><link rel="preconnect" href="https://o.test">',
        *(f'<link rel="{rel}" href="/f.x">' for rel in ("modulepreload", "manifest", "apple-touch-icon")),
    ],
)
def test_other_ways_to_load_a_file(html):
    assert loaded(parse(html)) == {"/f.x"}


@pytest.mark.parametrize("attribute", ['property="robots"', 'itemprop="googlebot"', 'http-equiv="X-Robots-Tag"'])
def test_only_a_named_meta_tag_speaks_to_robots(attribute):
    tag = f'<meta {attribute} content="noindex">'
    facts = parse(tag).facts
    assert not facts.robots & Directive.NOINDEX
    assert json.loads(facts.detail)["ignored_robots"] == tag


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("私は毎日学校で日本語を勉強します", 9),
        ("我们今天下午去图书馆看书", 6),
        ("วันนี้อากาศดีมากเราจะไปเที่ยวทะเล", 9),
        ("ຂ້ອຍມັກກິນເຂົ້າໜຽວ", 4),
        ("ខ្ញុំចូលចិត្តអានសៀវភៅ", 4),
        ("ကျွန်တော်စာအုပ်ဖတ်တယ်", 4),
        ("मुझे किताबें पढ़ना पसंद है ", 5),
        ("Tôi thích đọc sách ", 4),
        ("나는 책을 읽는다 ", 3),
    ],
)
def test_words_are_counted_to_suit_the_script(sentence, words):
    assert parse(f"<p>{sentence * 100}</p>").facts.words == pytest.approx(100 * words, rel=0.3)


SHADOW = '<div><template shadowrootmode="open">{}</template></div>'


@pytest.mark.parametrize(
    ("html", "urls"),
    [
        (SHADOW.format('<a href="/x">x</a>' + SHADOW.format('<img src="/y.png">')), {"/x", "/y.png"}),
        ("<nav>" + SHADOW.format('<a href="x">x</a>') + "</nav>", {"/a/x"}),
        ('<template><a href="/x">x</a></template>', set()),
        ('<svg><a xlink:href="/x"><text>x</text></a></svg>', {"/x"}),
        ('<iframe srcdoc="<a href=x>x</a><a href=#y>y</a>"></iframe>', {"/a/x"}),
        ('<iframe srcdoc="<base href=/c/><a href=x>x</a>"></iframe>', {"/c/x"}),
        ('<link rel=preload as=image imagesrcset="/1.png 1x, /2.png 2x">', {"/1.png", "/2.png"}),
        ('<script type="text/plain" src="/x.js"></script><script type="text/template" src="/y"></script>', set()),
        ('<img src="/real.png" data-src="/i-__WIDTH__.png">', {"/real.png"}),
        ('<video src="/real.mp4" data-src="/v-%SIZE%.mp4"></video>', {"/real.mp4"}),
        ('<img src="/blank.gif" data-src="/%d0%b4%C3%A9S%20x.png">', {"/%d0%b4%C3%A9S%20x.png"}),
        *[(f"<script>'<a href=\"/x/{field}\">'</script>", set()) for field in (":id", "%s", "%d", "__ID__", "$1")],
    ],
)
def test_only_what_a_browser_would_use_is_a_link(html, urls):
    assert loaded(parse(html)) == urls


def test_a_shadow_root_gives_images_and_leaves_the_text_as_it_was():
    parsed = parse("<p>Moths</p>" + SHADOW.format('Lamps<img src="/y.png">'))
    assert images(parsed) == ["/y.png"]
    assert parsed.facts.text_hash == parse("<p>Moths</p>").facts.text_hash
