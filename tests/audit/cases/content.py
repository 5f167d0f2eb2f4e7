"""Titles, descriptions, headings, content and images."""

import gzip
import re

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import NOINDEX, PAIR, TEXT, a, canonical, described, html, img, one, words
from tests.support.server import Reply


def json_ld(text):
    return one(f'<script type="application/ld+json">{text}</script>')


def png_of(size_bytes):
    return Reply(b"x" * size_bytes, type="image/png")


BOTH = {"/p": 200, "/q": 200}
IMAGE = {"/p": 200, "/i_": 200}
EACH_THE_OTHER = {"/p": "the same as {site}/q", "/q": "the same as {site}/p"}
EDITED = TEXT[:900] + " changed " + TEXT[920:]
HALF_THE_SAME = TEXT[:1500] + words(150, 1)
ICON = "<svg><title>Icon</title></svg>"
GZIPPED = Reply(gzip.compress(html(TEXT).encode()), headers={"Content-Encoding": "gzip"})


def asking_for(rule):
    return {f"audit.rules.{rule}.severity": "notice"}


PHP_WARNING = "<b>Warning</b>:  Undefined variable $x in <b>/srv/a.php</b> on line <b>7</b>"

CASES = [
    Fault("server-message-in-text", {"/p": PHP_WARNING + html("<main>Text</main>")},
          {"/p": "Warning: Undefined variable $x in /srv/a.php on line 7"}),
    NearMiss("server-message-in-text", one(f"<pre>{PHP_WARNING}</pre> Warning: buy on line 24 hours a day")),

    Fault("template-code-in-text", one("<footer>© {{ site.name }}</footer>"), {"/p": "{{ site.name }}"}),
    NearMiss("template-code-in-text", one("<code>{{ name }}</code><script>f('{{ name }}')</script>")),

    Fault("lorem-ipsum", one("Lorem ipsum dolor sit amet."), {"/p": "Lorem ipsum dolor sit amet."}),
    NearMiss("lorem-ipsum", one('<input placeholder="Lorem ipsum dolor"> Printers call it lorem ipsum.')),

    NearMiss("thin-content", one("".join(f"<p>{a(f'/?{name}', name)}</p>" for name in ("Moths", "Bees", "Ants")))),
    NearMiss("h1-duplicate", one(a("/p/2")) | {"/p/2": html("The rest")}),

    Fault("title-missing", one(ICON, title=None), {"/p": ""}),
    NearMiss("title-missing", one(title=None, head=NOINDEX)),

    Fault("title-multiple", one(head="<title>Two</title>"), {"/p": "2 titles"}),
    NearMiss("title-multiple", one(ICON)),

    Fault("title-short", one(title="x" * 14), {"/p": "14 characters: " + "x" * 14}),
    NearMiss("title-short", one(title="x" * 15)),

    Fault("title-long", one(title="é" * 61), {"/p": "61 characters: " + "é" * 61}),
    NearMiss("title-long", one(title="é" * 60)),

    Fault("title-duplicate", one() | {"/q": html("Other")}, EACH_THE_OTHER),
    NearMiss("title-duplicate", one(head=PAIR) | {"/q": html("Other", head=PAIR), "/r": html(head=canonical("/p"))},
             BOTH | {"/r": 200}),

    Fault("description-missing", one(head=described(" ")), {"/p": "the description is empty"}),
    NearMiss("description-missing", one(head=described("Some"))),

    Fault("description-multiple", one(head=described("a") * 2), {"/p": "2 descriptions"}),
    NearMiss("description-multiple", one(head=described("a") + '<meta property="og:description" content="a">')),

    Fault("description-short", one(head=described("x" * 49)), {"/p": "49 characters: " + "x" * 49}),
    NearMiss("description-short", one(head=described("x" * 50))),

    Fault("description-long", one(head=described("x" * 161)), {"/p": "161 characters: " + "x" * 161}),
    NearMiss("description-long", one(head=described("x" * 160))),

    Fault("description-duplicate", one(head=described("a")) | {"/q": html(head=described("a"))}, EACH_THE_OTHER),
    NearMiss("description-duplicate", one() | {"/q": html()}, BOTH),

    Fault("h1-missing", one(h1="<h2>Two</h2>"), {"/p": ""}),
    NearMiss("h1-missing", one(h1='<header><h1><img alt="Logo"></h1></header>')),

    Fault("h1-multiple", one("<h1>Again</h1>"), {"/p": "2 h1 headings"}),
    NearMiss("h1-multiple", one("<h2>Two</h2>")),

    Fault("h1-duplicate", one() | {"/q": html()}, EACH_THE_OTHER),
    NearMiss("h1-duplicate", one(h1="") | {"/q": html(h1="")}, BOTH),

    Fault("h1-long", one(h1=f"<h1>{'x' * 71}</h1>"), {"/p": "71 characters: " + "x" * 71}),
    NearMiss("h1-long", one(h1=f"<h1>{'x' * 70}</h1>")),

    Fault("h2-missing", one(), {"/p": ""}),
    NearMiss("h2-missing", one("<h2>Two</h2>")),

    Fault("h3-missing", one("<h2>Two</h2>"), {"/p": ""}, settings=asking_for("h3-missing")),
    NearMiss("h3-missing", one("<h3>Three</h3>"), settings=asking_for("h3-missing")),
    NearMiss("h3-missing", one("<h2>Two</h2>")),

    Fault("heading-order", one("<h3>Three</h3>"), {"/p": "h1 is followed by h3"}),
    NearMiss("heading-order", one("<h2>a</h2><h3>b</h3><h2>c</h2><footer><h5>d</h5></footer>")),

    Fault("duplicate-content", one(TEXT) | {"/q": html(TEXT, title="Another")},
          {"/p": "the same text as {site}/q", "/q": "the same text as {site}/p"}),
    NearMiss("duplicate-content", one(TEXT) | {"/q": html(EDITED)}, BOTH),

    Fault("near-duplicate-content", one(TEXT) | {"/q": html(EDITED)},
          {"/p": re.compile(r"about 9\d% like {site}/q"), "/q": re.compile(r"about 9\d% like {site}/p")}),
    NearMiss("near-duplicate-content", one(TEXT) | {"/q": html(HALF_THE_SAME), "/r": html(TEXT)}, BOTH | {"/r": 200}),

    # The heading is one more word.
    Fault("thin-content", one(words(198) + f"<nav>{TEXT}</nav>"), {"/p": "199 words"}),
    NearMiss("thin-content", one(words(199))),

    Fault("page-large", one("x" * 154_000), {"/p": "150 KiB"}),
    NearMiss("page-large", one("x" * 153_000)),

    Fault("page-over-google-limit", one("x" * 2_000_000), {"/p": "2.0 MB"}),
    NearMiss("page-over-google-limit", {"/p": Reply(b"%PDF-" * 500_000, type="application/pdf")}),

    Fault("not-compressed", one(TEXT), {"/p": ""}),
    NearMiss("not-compressed", {"/p": GZIPPED, "/q": html()}, BOTH),

    Fault("viewport-missing", one(), {"/p": ""}),
    NearMiss("viewport-missing", one(head='<meta name="Viewport" content="width=device-width">')),

    Fault("lang-missing", one(lang='lang=""'), {"/p": ""}),
    NearMiss("lang-missing", one(lang='lang="en"')),

    Fault("structured-data-invalid", json_ld('{"a": 1,}'), {"/p": re.compile(r".*line 1,? column \d.*")}),
    NearMiss("structured-data-invalid", json_ld('//<![CDATA[\n[{"a": 1}]\n//]]>')),

    Fault("open-graph-missing", one(), {"/p": ""}),
    NearMiss("open-graph-missing", one(head='<meta property="og:title" content="x">')),

    Fault("needs-javascript", one('<div id="root"></div><script>go()</script>', h1=""),
          {"/p": "0 words before scripts run"}),
    NearMiss("needs-javascript", one("<ul></ul><script>count()</script>", h1="<h1>Categories</h1>")),
    NearMiss("needs-javascript", one("Short, but whole.<script>count()</script>")),

    Fault("image-alt-missing", img(), {"/i_": ""}),
    NearMiss("image-alt-missing", img('alt=""'), IMAGE),

    Fault("image-alt-long", img(f'alt="{"x" * 101}"'), {"/i_": "x" * 101}),
    NearMiss("image-alt-long", img(f'alt="{"x" * 100}"'), IMAGE),

    Fault("image-title-missing", img('alt="x"'), {"/i_": ""}, settings=asking_for("image-title-missing")),
    NearMiss("image-title-missing", img('alt="x" title="y"'), IMAGE, settings=asking_for("image-title-missing")),
    NearMiss("image-title-missing", img('alt="x"'), IMAGE),

    Fault("image-large", img(reply=png_of(200_001)), {"/i_": "200 KB"}),
    NearMiss("image-large", img(reply=png_of(200_000)), IMAGE),

    Fault("image-size-missing", img('width="9"'), {"/i_": ""}),
    NearMiss("image-size-missing", img('width="9" height="9"'), IMAGE),
]  # fmt: skip
