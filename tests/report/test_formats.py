import csv
import html
import io
import json

import openpyxl
import pytest
from lxml import etree

from tests.support.hostile import FORMULA, SCRIPT, hostile_site
from tests.support.server import Reply


@pytest.fixture
def audited(site, job):
    hostile_site(site)
    job.run()
    return job


def test_json(audited):
    report = json.loads(audited.command("report", "--format", "json").stdout)
    assert report["findings"][0].keys() >= {"rule", "severity", "url", "detail", "linked_from", "state"}
    assert report["pages"][0].keys() >= {"url", "status", "size", "title", "h1", "depth", "listed", "reason"}
    assert report["fixed"] == []
    assert SCRIPT in [page["title"] for page in report["pages"]]


def test_csv_holds_no_formula_and_no_escape(audited):
    tables = {
        name: audited.command("report", "--format", "csv", "--table", name).stdout
        for name in ("pages", "findings", "links")
    }
    cells = [cell for text in tables.values() for row in csv.reader(io.StringIO(text)) for cell in row]
    assert "'" + FORMULA in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@")) or "\x1b" in cell]
    gone = [row for row in csv.DictReader(io.StringIO(tables["links"])) if row["status"] == "404"]
    assert [(row["source"], row["kind"]) for row in gone] == [(audited.url, "link")]


def test_xlsx_holds_text_only(audited):
    audited.command("report", "-o", "audit.xlsx")
    book = openpyxl.load_workbook(audited.folder / "audit.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert book.sheetnames[:3] == ["Summary", "Findings", "Pages"]
    assert FORMULA in [cell.value for cell in cells]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert book["Findings"].max_row == 1 + len(audited.report()["findings"])


def test_junit_and_markdown(audited):
    counts = audited.report()["counts"]
    root = etree.fromstring(audited.command("report", "--format", "junit").stdout.encode())
    assert len(root.findall(".//failure")) == counts["error"] + counts["warning"]
    text = audited.command("report", "--format", "markdown").stdout
    assert f"`{audited.url}gone` `HTTP 404`" in text
    assert f"`{SCRIPT}`" in text
    assert "\x1b" not in text


def test_the_html_report_follows_the_run_and_stays_out_of_the_web_root(site, audited):
    job = audited
    report = job.state / "report.html"
    assert str(report) in job.command("run").stdout
    assert "up to date" in report.read_text()
    assert SCRIPT not in report.read_text()
    assert "report.html" not in job.files()
    site.pages["/many/"] = Reply(status=404)
    job.run("held")
    assert "the gate held it" in report.read_text()
    job.command("publish", "--force")
    assert "was published" in report.read_text()
    site.pages["/"] = Reply(status=503)
    job.run("failed")
    assert "the run failed" in report.read_text()
    assert "HTTP 503" in report.read_text()
    assert "inside publish.dir" in job.command("run", "--set", "report.path=www/r.html", code=2).stderr


def test_title_logo_and_path(site, audited):
    (audited.folder / "logo.svg").write_text("<svg/>")
    audited.set(
        report__title="A & B", report__logo=audited.folder / "logo.svg", report__path=audited.folder / "r/a.html"
    )
    audited.run("unchanged")
    text = (audited.folder / "r/a.html").read_text()
    assert f"<h1>{html.escape('A & B')}</h1>" in text
    assert 'src="data:image/svg+xml;base64,PHN2Zy8+"' in text
