"""The oldest SQLite that nightmap accepts does the whole job."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.programs import require
from tests.support.server import Reply, page
from tests.support.sitemaps import urlset

PRINT_COLUMN = """
import json, sqlite3, sys

rows = sqlite3.connect(sys.argv[1]).execute(sys.argv[2])
print(json.dumps([row[0] for row in rows]))
"""


def python(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).strip()


@pytest.fixture
def old_sqlite(monkeypatch):
    """Every program that the test starts loads a real SQLite 3.34."""
    what = "SQLite 3.34 in NIGHTMAP_OLD_SQLITE, which tests/support/old_sqlite.sh fetches"
    monkeypatch.setenv("LD_PRELOAD", require(os.environ.get("NIGHTMAP_OLD_SQLITE"), what))
    version = python("import sqlite3; print(sqlite3.sqlite_version)")
    require(version.startswith("3.34."), f"a Python that loads NIGHTMAP_OLD_SQLITE; this one kept {version}")


def column(job, sql):
    """Asked in a new process, since this one has already loaded the system's SQLite."""
    return json.loads(python(PRINT_COLUMN, job.state / "nightmap.db", sql))


def test_a_sites_whole_life_on_sqlite_3_34(old_sqlite, site, new_site, job):
    submitted, engine = [], new_site()
    engine.pages["/indexnow"] = lambda handler: submitted.extend(json.loads(handler.body)["urlList"]) or Reply()
    with closing(sqlite3.connect(job.folder / "shop.db")) as shop:
        shop.executescript("CREATE TABLE products (slug); INSERT INTO products VALUES ('lamp');")
    source = {
        "name": "shop",
        "database": f"sqlite:///{job.folder}/shop.db",
        "query": "SELECT slug FROM products",
        "loc": "/shop/{slug}",
    }
    job.set(source=[source], indexnow__key="0123456789abcdef", indexnow__endpoint=engine.url + "indexnow")
    site.pages = {"/": page("/a[1]", "/broken"), "/a[1]": page(title="Brackets"), "/shop/lamp": page(title="Lamp")}
    first = {"/", "/a%5B1%5D", "/shop/lamp", *site.add_section("/s/", 20)}
    site.fallback = lambda handler: Reply(body) if (body := job.files().get(handler.path[1:])) else Reply(status=404)

    # The first night takes over a sitemap that is already in the web root.
    job.out.mkdir()
    (job.out / "sitemap.xml").write_text(urlset(site.url, site.url + "a%5B1%5D"))
    assert job.json("run", "--force")["outcome"] == "published"
    assert job.listed() == first
    assert f"Sitemap: {site.url}sitemap.xml" in (job.out / "robots.txt").read_text()
    assert site.url + "shop/lamp" in submitted

    submitted.clear()
    site.pages |= {"/s/1": page("/s/new"), "/s/new": page(title="New"), "/s/2": Reply(status=410)}
    second = first - {"/s/2"} | {"/s/new"}
    assert job.json("run")["outcome"] == "published"
    assert job.listed() == second
    assert sorted(map(job.path, submitted)) == ["/s/1", "/s/2", "/s/new"]
    assert not site.asked("/a%5B1%5D"), "the sitemap's spelling was taken for another page"

    findings = job.json("report")["findings"]
    assert site.url + "broken" in {finding["url"] for finding in findings}
    assert site.url in job.command("report", "--format", "html").stdout
    assert job.json("explain", "/s/new")["listed"]
    assert column(job, "SELECT status FROM pages WHERE url LIKE '%/s/2'") == [410]
    assert column(job, "SELECT source FROM links WHERE target LIKE '%/s/new'") == [site.url + "s/1"]
    assert set(map(job.path, column(job, "SELECT loc FROM sitemap"))) == second

    site.pages["/s/"] = page("/s/1")
    assert job.json("run", code=3)["outcome"] == "held"
    assert job.listed() == second
    job.command("publish", "--force")
    assert "/s/3" not in job.listed()
    job.command("rollback")
    assert job.listed() == second
    outcomes = column(job, "SELECT outcome FROM history ORDER BY run")
    assert outcomes == ["published", "published", "held", "published", "rolled-back"]
