import json

import pytest

from crawler.imports.logs.job import LogImporter
from crawler.jobs.imports import import_files
from tests.support.job import nightmap
from tests.support.logs import BROWSER, STRANGER, LogJob, line
from tests.support.server import page


@pytest.fixture
def job(site, tmp_path):
    site.pages = {"/": page("/a"), "/a": page(title="Another")}
    return LogJob(tmp_path / "job [1]", site.url)


def test_the_command_works_before_any_run_and_each_run_goes_on_from_it(job):
    job.write(line() + line(agent=BROWSER) + line(address=STRANGER) + "junk\n")
    job.with_ranges().set(import__files=["*.log"], import__ranges=["googlebot.txt"])
    result = job.json("import", "access.log")
    assert (result["lines"], result["skipped"], result["crawlers"]) == (3, 1, {"googlebot": 1})
    assert result["verification"] == {"googlebot": {"verified": 1, "not-in-list": 1, "not-checked": 0}}

    job.write(line() + line("/"))
    assert job.json("run")["outcome"] == "published"
    assert job.hits() == {"/a": 2, "/": 1}


def test_the_command_finds_the_only_store_and_goes_on_past_a_bad_file(job):
    job.write(line())
    nightmap("import", "--site", job.url, "access.log", cwd=job.folder)
    done = nightmap("import", "missing.log", "access.log", "--json", cwd=job.folder, code=2)
    assert "Cannot read missing.log" in done.stderr
    assert json.loads(done.stdout)["repeated"] == 1


def test_an_export_of_search_console_is_told_from_a_log(job):
    export = job.write(f"Top pages,Clicks,Impressions,CTR,Position\n{job.url}a,3,10,30%,2", "one")
    log = job.write(line(), "two")
    imported = import_files(job.settings, [export, log])
    assert (list(imported.exports), list(imported.logs)) == ([export], [log])


def test_files_that_fail_do_not_block_a_publish(job, tmp_path):
    (tmp_path / "junk.log").write_text("junk")
    summary = job.set(import__files=[str(tmp_path / "*.log"), str(tmp_path / "*.gz")]).run()
    assert [warning.split()[0] for warning in summary.warnings] == ["import.files:", "Cannot"]


def test_a_bug_in_the_import_does_not_block_a_publish(job, tmp_path, monkeypatch):
    (tmp_path / "access.log").write_text(line())
    monkeypatch.setattr(LogImporter, "read", None)
    summary = job.set(import__files=[str(tmp_path / "*.log")]).run(expect=None)
    assert summary.outcome == "published"
    assert "The import failed" in summary.problems[0]


def test_without_files_no_list_is_fetched_and_nothing_is_said(job, site):
    summary = job.set(import__ranges=[f"{site.url}googlebot.json"]).run()
    assert summary.warnings == []
    assert not site.asked("/googlebot.json")


def test_a_log_of_pages_that_the_crawl_never_met_is_doubted(job):
    job.run()
    [warning] = job.read("".join(line(f"/other/{number}") for number in range(9))).warnings
    assert "may be a log of another site: the crawl knows 0 of 9 pages" in warning


def test_hits_move_with_the_site_and_are_not_counted_again(job, site, new_site, tmp_path):
    (tmp_path / "access.log").write_text(line("/old/a"))
    site.pages = {"/old/": page("a"), "/old/a": page(title="Another")}
    job.set(site__url=f"{site.url}old/", import__files=[str(tmp_path / "*.log")]).run()

    moved = new_site()
    moved.pages = {"/new/": page("a"), "/new/a": page(title="Another")}
    job.set(site__url=f"{moved.url}new/", site__previous_url=f"{site.url}old/").run(None)
    import_files(job.settings, [tmp_path / "access.log"])
    assert job.hits() == {"/new/a": 1}
