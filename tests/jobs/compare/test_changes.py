"""What counts as a change between paired pages, which findings are new, and how that is written."""

import secrets
from dataclasses import replace

import pytest

from crawler.audit.losses import LossCause
from crawler.jobs.compare.changes import counts_differ
from crawler.report.comparison.as_markdown import MAX_BYTES
from crawler.report.comparison.data import Comparison, LostRow
from tests.support.server import page, redirect

PRICE = '[[field]]\nname = "price"\ncss = "{}"'
PERSON = '<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Person"}</script>'


def test_each_aspect_of_a_page_is_compared(relaunch):
    head = '<meta name="description" content="Before"><link rel="canonical" href="/a">'
    head += f'<link rel="alternate" hreflang="de" href="/b">{PERSON}'
    relaunch.old.pages = {
        "/": page("/a", "/b", "/c", "/copy"),
        "/a": page(title="Old", text="word " * 100, head=head, body="<h1>One</h1><b>$5</b>"),
        "/b": page("/a", title="b"),
        "/c": page("/a", title="c"),
        "/copy": page(head='<link rel="canonical" href="/b">'),
    }
    relaunch.new.pages = {
        "/": page("/b", "/c", "/copy"),
        "/a": page(title="New", text="word " * 50, body="<h1>Two</h1><i>$6</i>"),
        "/b": page("/a", title="b"),
        "/c": page("/", title="c"),
        "/copy": page(head='<link rel="canonical" href="/c">'),
    }
    comparison = relaunch.compare(
        old_config=relaunch.file("old.toml", PRICE.format("b")), new_config=relaunch.file("new.toml", PRICE.format("i"))
    )
    changed = {
        relaunch.path(row["url"]): {change["what"]: (change["before"], change["after"]) for change in row["changes"]}
        for row in relaunch.written(comparison, "json")["changed"]
    }
    assert changed["/a"] == {
        "title": ("Old", "New"),
        "description": ("Before", None),
        "h1": ("One", "Two"),
        "canonical": ("itself", None),
        "hreflang": (f"de {relaunch.old.url}b", None),
        "structured-data": ("Person", None),
        "field": ("$5", "$6"),
        "words": (102, 52),
        "depth": (1, 2),
        "links-in": (3, 1),
    }
    assert changed["/copy"] == {"canonical": (relaunch.old.url + "b", relaunch.new.url + "c")}
    assert not comparison.fails()


def test_equal_copies_have_nothing_to_report_whatever_their_noise(relaunch):
    for views, site in enumerate((relaunch.old, relaunch.new), 9):
        token = f"a1{secrets.token_hex(12)}"
        head = f'<meta name="description" content="{views} views, build {token}">'
        head += f'<link rel="canonical" href="{site.url}a"><link rel="alternate" hreflang="de" href="{site.url}b">'
        logins = [f"/login?next={site.url}{number}" for number in range(3)]
        site.pages = {
            "/": page("/a", "/b", "/broken", "/random", *logins[:: 1 if site is relaunch.old else -1]),
            "/a": page("/b", title=f"A on {site.url}", text=f"{'word ' * (90 + views)} {token}", head=head),
            "/b": page("/a", "/random", body=f"<h1>{site.origin.removeprefix('http://')}</h1>"),
            "/random": redirect("/a" if site is relaunch.old else "/b", 302),
            **dict.fromkeys(logins, page(head='<meta name="robots" content="noindex">')),
        }
    comparison = relaunch.compare()
    assert relaunch.written(comparison, "text").startswith("Nothing to report: 3 indexable pages compared.")
    assert not comparison.fails("notice")


def test_a_finding_is_not_new_for_having_moved_with_its_page(relaunch):
    relaunch.old.pages = {"/": page("/a", "/old-fault"), "/a": page(title="")}
    relaunch.new.pages = {"/": page("/b", "/old-fault", "/new-fault"), "/a": redirect("/b"), "/b": page(title="")}
    comparison = relaunch.compare()
    findings = [(row["rule"], relaunch.path(row["url"])) for row in relaunch.written(comparison, "json")["findings"]]
    assert findings == [("broken-link", "/new-fault")]
    assert not comparison.fails()
    assert comparison.fails("error")


@pytest.mark.parametrize(
    ("before", "after", "differ"),
    [(100, 81, False), (100, 80, True), (20, 29, False), (20, 30, True), (3, 0, True), (0, 0, False)],
)
def test_counts_differ_by_a_fifth_and_a_least_number(before, after, differ):
    assert counts_differ(before, after, fewest=10) is differ


EMPTY = Comparison("old", "new", ("http://old.test/", "http://new.test/"), 0, [], [], [], [], [], [], {}, [])


def test_markdown_stays_short_and_keeps_every_group(relaunch):
    lost = [
        LostRow(f"http://old.test/{'庭' * 500}{number}", cause, "庭" * 500, accepted=False)
        for cause in LossCause
        for number in range(100)
    ]
    text = relaunch.written(replace(EMPTY, lost=lost), "markdown")
    assert len(text.encode()) <= MAX_BYTES
    assert text.count(": 100**") == len(LossCause)


@pytest.mark.parametrize(
    ("form", "safe"),
    [("html", "&lt;b&gt;`@team\ufffd"), ("markdown", "`` <b>`@team\ufffd ``"), ("text", "@team\ufffd")],
)
def test_text_from_a_site_stays_text(relaunch, form, safe):
    lost = [LostRow("http://old.test/a", LossCause.GONE, "<b>`@team\x1b", accepted=False)]
    assert safe in relaunch.written(replace(EMPTY, lost=lost), form)
