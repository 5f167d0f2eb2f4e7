"""What scripts do to a page. These cases need Chromium."""

import re

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import NOINDEX, a, canonical, one

RENDER = {"crawl.render": "always", "crawl.check_external": False}


def scripted(code, head=""):
    return one(f"Whole without scripts<script>{code}</script>", head=head)


def adding(markup):
    return scripted(f"document.body.innerHTML += `{markup}`")


CASES = [
    Fault("rendered-title-differs", scripted("document.title = 'New'"),
          {"/p": '"A title of fair length" before scripts run, "New" after'}, settings=RENDER),
    NearMiss("rendered-title-differs", scripted("document.title += ''"), settings=RENDER),

    Fault("rendered-canonical-differs", scripted("document.querySelector('link').href = '/'", canonical("/p")),
          {"/p": "{site}/p before scripts run"}, settings=RENDER),
    NearMiss("rendered-canonical-differs", scripted("", canonical("/")), settings=RENDER),

    Fault("rendered-noindex-differs", scripted("document.querySelector('meta').remove()", NOINDEX),
          {"/p": "a script removes it"}, settings=RENDER),
    NearMiss("rendered-noindex-differs", scripted("", NOINDEX), settings=RENDER),

    Fault("links-only-after-rendering", adding(a("/")), {"/p": "1, such as {site}/"}, settings=RENDER),
    NearMiss("links-only-after-rendering", adding(a("//example.org")), {"/p": 200, "http://example.org/": None},
             settings=RENDER),

    Fault("script-redirect", scripted("location.replace('/')"), {"/p": "to {site}/"}, settings=RENDER),
    NearMiss("script-redirect", scripted("history.replaceState(0, '', '?page=1#top')"), settings=RENDER),

    Fault("script-error", scripted("missing()"), {"/p": re.compile(".*missing is not defined")}, settings=RENDER),
    NearMiss("script-error", scripted("console.error('only a log')"), settings=RENDER),
]  # fmt: skip
