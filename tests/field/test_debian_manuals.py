"""Debian's documentation packages, served by nginx and crawled through the installed command."""

import subprocess

import pytest

from tests.support.job import Job, parts_in
from tests.support.programs import debian_docs, nginx, program


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    with nginx(f"root {debian_docs('postgresql-doc-15')};") as (url, folder):
        job = Job(tmp_path_factory.mktemp("manual"), url).set(sitemap__max_entries=500, crawl__check_external=False)
        job.command("run")
        yield job, folder / "access.log"


def test_the_postgresql_manual_gives_the_pages_that_wget_finds(manual, tmp_path):
    job, _ = manual
    subprocess.run([program("wget"), "-q", "-r", "-l", "inf", "-nH", "--no-proxy", job.url], cwd=tmp_path, check=False)
    theirs = {f"/{path.relative_to(tmp_path)}" for path in tmp_path.rglob("*.html")}
    assert len(theirs) > 1_000
    assert job.listed() == theirs - {"/index.html"} | {"/"}
    assert [len(part) for part in parts_in(job.out).values()] == [500, 500, len(theirs) - 1_000]


def test_its_files_pass_the_schemas(manual, check_schemas):
    check_schemas(manual[0].out)


def test_a_second_run_gets_304s_and_touches_no_file(manual):
    job, log = manual
    before, logged = job.stamps(), log.stat().st_size
    result = job.json("run")
    assert result["outcome"] == "unchanged"
    assert result["not_modified"] >= result["urls"]
    assert job.stamps() == before
    assert "200 GET" not in log.read_text()[logged:]


@pytest.mark.parametrize("package", ["python3.11-doc", "postgresql-doc-15"])
def test_broken_internal_links_agree_with_wget(package, tmp_path):
    with nginx(f"root {debian_docs(package)};") as (url, folder):
        subprocess.run([program("wget"), "-q", "-r", "-l", "inf", "--no-proxy", url], cwd=tmp_path, check=False)
        log = (folder / "access.log").read_text().splitlines()
        job = Job(tmp_path, url)
        job.command("audit", "--no-external")
    theirs = {line.split()[2] for line in log if line.startswith("404")} - {"/robots.txt"}
    ours = {job.path(f["url"]) for f in job.report()["findings"] if f["rule"] in ("broken-link", "broken-resource")}
    # wget also follows <link rev="made">, which the PostgreSQL manual gives a bare mail address. No visitor can.
    assert ours == theirs - {"/pgsql-docs@lists.postgresql.org"}
