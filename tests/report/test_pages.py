"""What the report and the exports say of each page."""

import csv
import io

from tests.audit.markup import a, canonical, html
from tests.support.embedded import Embedded
from tests.support.server import Reply


def test_the_canonical_column_tells_itself_from_none(site, job):
    site.pages = {"/none": html(), "/own": html(head=canonical("/own")), "/other": html(head=canonical("/own"))}
    site.pages["/"] = html("".join(map(a, site.pages)))
    own = site.url + "own"
    pages = job.audit()["pages"]
    in_json = {job.path(row["url"]): row["canonical"] for row in pages}
    assert in_json == {"/": None, "/none": None, "/own": own, "/other": own}
    table = csv.DictReader(io.StringIO(job.command("report", "--format", "csv", "--table", "pages").stdout))
    assert {job.path(row["url"]): row["canonical"] or None for row in table} == in_json


def test_listed_is_what_the_sitemap_holds(site, job):
    site.pages = {"/": html(a("/failing") + a("/excluded")), "/failing": html(), "/excluded": html()}
    job.set(sitemap__grace_days=3, sitemap__exclude=["/excluded"]).run()
    site.pages["/failing"] = Reply(status=500)
    job.run(None)
    assert job.listed() == {"/", "/failing"}
    exported = {job.path(row["url"]): (row["listed"], row["reason"]) for row in job.report()["pages"]}
    assert exported == {"/": (True, None), "/failing": (True, None), "/excluded": (False, "sitemap-excluded")}
    shown = {job.path(row["url"]): row["left_out"] for row in Embedded(job).table("urls")}
    assert shown == {"/": None, "/failing": None, "/excluded": "sitemap-excluded"}


def test_the_section_is_in_the_exports_whether_or_not_the_page_is_listed(site, job):
    site.pages = {"/": html(a("/shop/cap") + a("/shop/gone")), "/shop/cap": html(), "/offer": html(title=None)}
    job.set(
        sitemap__rule=[{"match": "/shop/", "section": "shop"}],
        source=[{"name": "offers", "urls": [site.url + "offer"]}],
        site__start_urls=[site.url + "offer"],
    ).run()
    expected = {"/": "", "/shop/cap": "shop", "/shop/gone": "shop", "/offer": "offers"}
    report = job.report()
    assert {job.path(row["url"]): row["section"] for row in report["pages"]} == expected
    assert {job.path(row["url"]): row["section"] for row in report["findings"]} == expected
    assert {job.path(row["url"]): row["section"] for row in Embedded(job).table("urls")} == expected
    for name, column in (("findings", "url"), ("links", "source")):
        rows = csv.DictReader(io.StringIO(job.command("report", "--format", "csv", "--table", name).stdout))
        assert {(job.path(row[column]), row["section"]) for row in rows} <= expected.items()
