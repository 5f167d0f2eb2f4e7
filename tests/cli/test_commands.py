import json
import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.job import COMMAND, nightmap
from tests.support.server import Reply, free_port, page, wait_until

KEYS = "run outcome complete reasons warnings fetched not_modified urls added removed changed files findings duration"
ROOT = Path(__file__).parents[2]


def test_json_is_one_object_on_success_and_on_failure(site, job):
    site.add_section("/s/", 3)
    results = [job.json("run"), job.json("publish"), job.json("run", "--set", "crawl.nope=1", code=2)]
    results.append(job.json("run", f"http://127.0.0.1:{free_port()}/", code=1))
    assert [result["outcome"] for result in results] == ["published", "unchanged", "failed", "failed"]
    assert all(result.keys() >= set(KEYS.split()) for result in results)
    assert (results[0]["run"], results[0]["urls"], results[0]["added"], results[0]["fetched"]) == (1, 5, 5, 5)


def test_quiet_prints_nothing_on_success_and_a_pipe_gets_no_animation(site, job):
    site.pages["/"] = page()
    done = job.command("run", "-q")
    assert done.stdout == done.stderr == ""
    done = job.command("run")
    assert "Unchanged: 1 URL" in done.stdout
    assert done.stderr == ""


def test_a_terminal_shows_progress(site, job):
    site.add_section("/s/", 20)
    job.set(crawl__delay=0.05).write_settings()
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([COMMAND, "run"], cwd=job.folder, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    assert re.search(rb"done .* queued .*/s .* errors", shown)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "/proc/none"], "publish.dir: cannot write"),
        (["--state", "/proc/none"], "site.state_dir: cannot write"),
        (["--out", ".", "--state", "inside"], "inside publish.dir"),
        (["--set", "crawl.dellay=1"], "Did you mean crawl.delay?"),
        (["--public-url", "ftp://x"], "site.public_url"),
        (["-c", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_usage_is_refused_before_the_crawl(site, job, arguments, message):
    assert message in job.command("run", *arguments, code=2).stderr
    assert not site.requests


def test_a_second_run_meets_the_lock(site, job):
    site.pages["/"] = lambda handler: site.closing.wait(20) and page()
    with job.start("run") as first:
        wait_until(lambda: site.asked("/"))
        assert "Another nightmap run" in job.command("run", code=5).stderr
        site.closing.set()
        assert "Published" in first.communicate()[0]


def test_a_store_from_a_newer_version_is_refused_untouched(site, job):
    site.pages["/"] = page()
    job.run()
    with closing(sqlite3.connect(job.state / "nightmap.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (job.state / "nightmap.db").read_bytes()
    for command in ("run", "history"):
        assert "newer nightmap" in job.command(command, code=2).stderr
    assert (job.state / "nightmap.db").read_bytes() == before


def test_explain_and_history_find_the_site_by_themselves(site, new_site, tmp_path):
    site.pages = {"/": page("/a"), "/a": page("/b", title="\x1b[31m[red]A"), "/b": page()}
    nightmap("run", site.url, cwd=tmp_path)
    site.pages["/b"] = Reply(status=410)
    nightmap("run", site.url, "--set", "crawl.retries=0", cwd=tmp_path)
    told = nightmap("explain", "/b", cwd=tmp_path).stdout
    assert "Not listed" in told
    assert "HTTP 410" in told
    assert "before that: HTTP 200" in told
    assert '/a  "to /b"' in told
    told = nightmap("explain", site.url + "a?utm_source=x", cwd=tmp_path).stdout
    assert "sitemap-1.xml.gz" in told
    assert "[red]A" in told
    assert "\x1b" not in told
    assert "No crawled page links" in nightmap("explain", "/none", cwd=tmp_path).stdout
    assert nightmap("history", cwd=tmp_path).stdout.count("published") == 2
    other = new_site()
    other.pages["/"] = page()
    nightmap("run", other.url, "--out", "other", cwd=tmp_path)
    assert "several sites" in nightmap("history", cwd=tmp_path, code=2).stderr
    assert json.loads(nightmap("explain", site.url + "b", "--json", cwd=tmp_path).stdout)["depth"] == 2


def test_init_writes_settings_that_run_and_overwrites_nothing(site, tmp_path):
    site.pages["/"] = page()
    nightmap("init", site.url, "--out", "web root", cwd=tmp_path)
    nightmap("run", cwd=tmp_path)
    assert (tmp_path / "web root/sitemap.xml").exists()
    assert "exists already" in nightmap("init", "example.com", cwd=tmp_path, code=2).stderr


def test_the_demo_runs_again_and_its_hints_work(tmp_path):
    for _ in range(2):
        lines = nightmap("demo", cwd=tmp_path).stdout.splitlines()
    hints = [line.split()[1:] for line in lines if line.startswith("  nightmap ")]
    assert hints
    assert all(nightmap(*hint, cwd=tmp_path).stdout for hint in hints)
    assert "broken-link (error" in nightmap(*hints[1], cwd=tmp_path).stdout
    assert (tmp_path / "nightmap-demo/www/sitemap.xml").exists()


def test_every_command_has_an_example_and_is_in_the_manual():
    commands = re.findall(r"(?m)^  ([a-z]+)  ", nightmap("--help").stdout)
    manual = (ROOT / "docs/commands.md").read_text()
    assert len(commands) >= 7
    for name in commands:
        text = nightmap(name, "--help").stdout
        assert f"Example: nightmap {name}" in text
        assert f"`{name}" in manual
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


def test_a_command_never_acts_on_another_site_or_folder(site, tmp_path, monkeypatch):
    site.add_section("/s/", 9)
    (tmp_path / "a.toml").write_text('crawl.auth = "u:${PASSWORD}"\ncrawl.retries = 0')
    monkeypatch.setenv("PASSWORD", "p")
    for path in ("/s/1", "/s/2"):
        del site.pages[path]
        nightmap("run", site.url, "-c", "a.toml", "--out", "www", cwd=tmp_path)
    nightmap("run", site.url, "--dry-run", "--set", "crawl.retries=0", cwd=tmp_path)
    monkeypatch.delenv("PASSWORD")
    for command in ("publish", "rollback", "history"):
        assert "no store" in nightmap(command, "http://127.0.0.2:9/", cwd=tmp_path, code=2).stderr
    assert "public_url" in nightmap("publish", "--public-url", "http://127.0.0.2:9/", cwd=tmp_path, code=2).stderr
    assert json.loads(nightmap("rollback", "--json", cwd=tmp_path).stdout)["location"] == str(tmp_path / "www")
