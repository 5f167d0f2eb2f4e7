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
    assert len(theirs) > 1_000 and job.listed() == theirs - {"/index.html"} | {"/"}
    assert [len(part) for part in parts_in(job.out).values()] == [500, 500, len(theirs) - 1_000]


def test_its_files_pass_the_schemas(manual, check_schemas):
    check_schemas(manual[0].out)


def test_a_second_run_gets_304s_and_touches_no_file(manual):
    job, log = manual
    before, logged = job.stamps(), log.stat().st_size
    result = job.json("run")
    assert result["outcome"] == "unchanged" and result["not_modified"] >= result["urls"] and job.stamps() == before
    assert "200 GET" not in log.read_text()[logged:]
