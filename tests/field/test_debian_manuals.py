"""Debian's documentation packages, served by nginx and crawled through the installed command."""

import re
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser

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
    in_full = {line.split()[-1] for line in log.read_text()[logged:].splitlines() if line.startswith("200 GET")}
    # A 304 never confirms what left a page out. The start page and one more show that the headers are as they were.
    assert len(in_full - job.reasons().keys()) == 2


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


def two_builds(package, folder):
    """The html folders of the oldest and the newest build that the package lists offer."""
    offered = subprocess.run([program("apt-cache"), "madison", package], capture_output=True, text=True, check=True)
    versions = list(dict.fromkeys(line.split("|")[1].strip() for line in offered.stdout.splitlines()))
    if len(versions) < 2:
        pytest.skip(f"Debian offers only one build of {package} at present")
    for name, version in (("old", versions[-1]), ("new", versions[0])):
        (folder / name).mkdir()
        subprocess.run(["apt-get", "-qq", "download", f"{package}={version}"], cwd=folder / name, check=True)
        subprocess.run(["dpkg", "-x", *(folder / name).glob("*.deb"), folder / name], check=True)
        yield folder / name / "usr/share/doc" / package / "html"


def words_of(file):
    """Less the version and the year."""
    tree = LexborHTMLParser(file.read_text())
    for bar in tree.css(".navheader, .navfooter"):
        bar.decompose()
    return re.sub(r"\b15\.\d+\b|\b20\d\d\b|\s", "", tree.body.text())


def test_no_edit_is_lost_between_two_builds_of_the_postgresql_manual(site, tmp_path):
    old, new = two_builds("postgresql-doc-15", tmp_path)
    job = Job(tmp_path, site.url).set(crawl__check_external=False)

    def publish(build):
        site.pages = {f"/{file.name}": file.read_text() for file in build.glob("*.html")}
        site.pages["/"] = site.pages["/index.html"]
        job.command("run")
        return job.lastmods()

    before, after = publish(old), publish(new)
    in_both = before.keys() & after.keys() - {"/"}
    moved = {path for path in in_both if before[path] != after[path]}
    edited = {path for path in in_both if words_of(old / path[1:]) != words_of(new / path[1:])}
    assert edited
    assert edited <= moved
    assert len(moved) <= 1.2 * len(edited) + 5
