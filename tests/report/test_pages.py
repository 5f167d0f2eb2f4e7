"""What the report and the exports say of each page."""

import base64
import csv
import gzip
import io
import json

from lxml import etree

from tests.audit.markup import a, canonical, html
from tests.support.server import Reply


def embedded_pages(job):
    """The rows of the HTML report's table by path, as the reason for leaving it out and the rules that it breaks."""
    data = json.loads(etree.HTML((job.state / "report.html").read_bytes()).findtext(".//script[@id='data']"))
    _, *rows = json.loads(gzip.decompress(base64.b64decode(data["pages"])))
    return {path: (reason, {data["rules"][number][0] for number in rules}) for path, *_, reason, rules in rows}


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
    shown = {path: reason for path, (reason, _) in embedded_pages(job).items()}
    assert shown == {"/": None, "/failing": None, "/excluded": "sitemap-excluded"}


def test_each_row_of_the_table_has_the_rules_that_its_page_breaks(site, job):
    site.pages = {"/": html(a("/gone") + '<img src="/logo">' + a("/p")), "/p": html(title=None)}
    report = job.audit()
    expected = {job.path(row["url"]): set() for row in report["pages"]}
    for finding in report["findings"]:
        if finding["url"] != site.url + "logo":
            expected[job.path(finding["url"])].add(finding["rule"])
    assert {path: rules for path, (_, rules) in embedded_pages(job).items()} == expected
