"""An SQLite that is too old, or lacks JSON, is refused before any work."""

import os
import sqlite3

import pytest

from crawler import nightly
from crawler.errors import UsageError
from tests.support.server import Reply, page
from tests.support.sitemaps import index, urlset

TOO_OLD = 'import sqlite3; sqlite3.sqlite_version, sqlite3.sqlite_version_info = "3.33.0", (3, 33, 0)'
WITHOUT_JSON = """
import sqlite3

def connect(*arguments, real=sqlite3.connect, **options):
    db = real(*arguments, **options)
    db.set_authorizer(lambda action, _, name, *rest: action == sqlite3.SQLITE_FUNCTION and name.startswith("json"))
    return db

sqlite3.connect = connect
"""


@pytest.fixture
def pretend(monkeypatch, tmp_path_factory):
    """Every Python that the test starts runs this code first."""

    def install(code):
        folder = tmp_path_factory.mktemp("pretend")
        (folder / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    return install


@pytest.mark.parametrize(
    "command",
    [
        "run",
        "run --dry-run",
        "audit",
        "audit --urls index.xml",
        "publish",
        "rollback",
        "report",
        "explain /",
        "history",
        "status",
        "demo",
        "validate index.xml --check-urls",
    ],
)
def test_an_older_sqlite_is_refused_before_any_work(pretend, site, job, command):
    job.set(notify__ping_url=site.url + "ping", notify__metrics_file=job.folder / "metrics.prom")
    (job.folder / "index.xml").write_text(index(site.url + "sitemap.xml"))
    pretend(TOO_OLD)
    told = job.command(*command.split(), code=2).stderr
    assert "uses SQLite 3.33.0, and nightmap needs 3.34.0 or newer. Upgrade" in told
    assert not site.requests
    assert {path.name for path in job.folder.iterdir()} == {"index.xml", "nightmap.toml"}


def test_a_build_without_json_is_refused_before_any_work(pretend, site, job):
    pretend(WITHOUT_JSON)
    told = job.command("run", code=2).stderr
    assert "without its JSON functions, and nightmap needs 3.34.0 or newer with them. Upgrade" in told
    assert not site.requests
    assert {path.name for path in job.folder.iterdir()} == {"nightmap.toml"}


@pytest.mark.parametrize("call", [nightly.run, nightly.audit, nightly.publish, nightly.rollback])
def test_a_call_from_python_is_refused_too(monkeypatch, job, call):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 33, 0))
    with pytest.raises(UsageError, match=r"needs 3\.34\.0"):
        call(job.settings)


@pytest.mark.parametrize("command", ["read", "validate", "warm"])
def test_a_command_that_needs_no_store_works_on_an_older_sqlite(pretend, site, job, command):
    site.pages = {"/": page(), "/sitemap.xml": Reply(urlset(site.url), type="application/xml")}
    pretend(TOO_OLD)
    job.command(command, site.url + "sitemap.xml")
    assert site.asked("/sitemap.xml")
