"""Stores that the released code wrote open whole, and an upgrade alone changes nothing."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import filelock
import pytest

from tests.support.job import Job
from tests.support.released import FORMAT_1, unpack
from tests.support.server import Reply, Site, page

pytestmark = pytest.mark.xdist_group("migration")

KILLER = Path(__file__).parents[1] / "support/killer.py"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(FORMAT_1, tmp_path_factory.mktemp("released"))


class Life:
    """A site that version 0.1.0 published twice, held once, and then left half crawled."""

    def __init__(self, released, folder):
        self.site, self.engine = site, engine = Site(), Site()
        self.job = job = Job(folder, site.url)
        engine.pages["/indexnow"] = Reply(status=429)
        job.set(indexnow__key="0123456789abcdef", indexnow__endpoint=engine.url + "indexnow", sitemap__grace_days=3)
        job.set(source=[{"name": "shop", "urls": ["/lamp", "/s/7"]}], sitemap__exclude=["/s/9"])
        site.add_section("/s/", 20)
        site.add_section("/t/", 10)
        site.pages["/s/1"] = page("/broken", head='<link rel="canonical" href="/s/1">')
        released.command(job, "run")
        self.first_files = job.files()
        site.pages["/s/2"] = page(text="An edit")
        site.pages["/s/3"] = Reply(status=500)
        released.command(job, "run")
        self.good_pages = dict(site.pages)
        self.second_folder = shutil.copytree(folder, folder.with_name("second"))
        site.pages["/t/"] = page()
        released.command(job, "run", code=3)
        site.intercept = lambda _: time.sleep(0.1)
        released.command(job, "run", "--set", "crawl.max_minutes=0.001", code=3)
        site.intercept = None
        self.held_pages = dict(site.pages)
        self.held_folder = shutil.copytree(folder, folder.with_name("held"))

    def go_back_to(self, saved, pages):
        shutil.rmtree(self.job.folder)
        shutil.copytree(saved, self.job.folder)
        self.site.pages = dict(pages)
        self.engine.pages["/indexnow"] = Reply(status=429)
        return self.job


@pytest.fixture(scope="module")
def life(released, tmp_path_factory):
    life = Life(released, tmp_path_factory.mktemp("life") / "job")
    yield life
    life.site.close()
    life.engine.close()


@pytest.fixture
def published(life):
    return life.go_back_to(life.second_folder, life.good_pages)


@pytest.fixture
def held(life):
    return life.go_back_to(life.held_folder, life.held_pages)


def version_of(job):
    return job.query("PRAGMA user_version")[0][0]


def layout_of(job):
    names = job.query("SELECT type, name FROM sqlite_master ORDER BY name")
    return {name: job.query("SELECT name, type, pk FROM pragma_table_info(?)", name) for _, name in names}


def warnings_in(report):
    """And errors. Some notices are no longer given, and a finding has gained fields."""
    fields = ("rule", "severity", "url", "detail", "state", "first_seen", "linked_from", "linked_from_count")
    return [[finding[name] for name in fields] for finding in report["findings"] if finding["severity"] != "notice"]


def test_the_history_and_the_report_are_as_before(released, held):
    before = {name: json.loads(released.command(held, name, "--json").stdout) for name in ("history", "report")}
    assert version_of(held) == 1
    assert held.json("history") == before["history"]
    assert warnings_in(held.json("report")) == warnings_in(before["report"])
    assert version_of(held) == 2


def test_the_layout_is_that_of_a_new_store(held, site, tmp_path):
    site.pages["/"] = page()
    new = Job(tmp_path, site.url)
    new.run()
    held.command("history")
    assert layout_of(held) == layout_of(new)


def test_explain_and_the_views_agree_with_the_live_files(published):
    assert published.json("explain", "/s/3")["listed"]
    assert published.json("explain", "/lamp")["listed"]
    assert published.json("explain", "/s/9")["reason"] == "sitemap-excluded"
    in_view = {published.path(url) for (url,) in published.query("SELECT url FROM pages WHERE listed")}
    assert in_view == published.listed() - {"/lamp"}
    assert published.query("SELECT canonical FROM pages WHERE canonical NOT NULL") == [(published.url + "s/1",)]


def test_the_next_run_moves_no_date_and_calls_no_finding_new(published):
    before = published.files()
    result = published.json("run")
    assert result["outcome"] == "unchanged"
    assert published.files() == before
    assert sum(result["findings"].values()) > 0
    assert sum(result["new_findings"].values()) == 0
    assert published.report()["fixed"] == []


def test_an_edit_across_the_upgrade_moves_its_date_alone(life, published):
    before = published.lastmods()
    life.site.pages["/s/4"] = page(title="/s/4", text="Edited on the night of the upgrade")
    published.command("run")
    assert {path for path, date in published.lastmods().items() if date != before[path]} == {"/s/4"}


def test_a_held_run_can_be_approved_and_rolled_back(life, held):
    before = held.files()
    held.command("publish", "--force", "--run", "3")
    assert "/t/1" not in held.listed()
    assert "/lamp" in held.listed()
    held.command("rollback")
    assert held.files() == before
    held.command("rollback")
    assert held.files() == life.first_files


def test_a_half_done_crawl_ends_well_and_the_indexnow_queue_is_sent(life, held):
    submitted = []
    life.engine.pages["/indexnow"] = lambda handler: submitted.extend(json.loads(handler.body)["urlList"]) or Reply()
    life.site.pages = dict(life.good_pages)
    assert held.json("run")["outcome"] == "unchanged"
    assert set(map(held.path, submitted)) == held.listed()


def test_a_kill_in_the_migration_leaves_the_old_store_whole(released, held, tmp_path):
    def killed_at(step):
        subprocess.run([sys.executable, KILLER, str(step), tmp_path / "log", "history"], cwd=held.folder, check=False)
        return (tmp_path / "log").read_text().splitlines()

    history = json.loads(released.command(held, "history", "--json").stdout)
    saved = shutil.copytree(held.state, tmp_path / "state")
    commit = killed_at(0).index("COMMIT;") + 1
    for step in (commit - 1, commit):
        shutil.rmtree(held.state)
        shutil.copytree(saved, held.state)
        killed_at(step)
        assert version_of(held) == 1
        assert json.loads(released.command(held, "history", "--json").stdout) == history
    assert held.json("history") == history


def test_a_store_in_use_is_not_migrated(held):
    with filelock.FileLock(held.state / "lock"):
        held.command("history", code=5)
    assert version_of(held) == 1


def test_a_view_of_the_users_own_survives(held):
    with closing(sqlite3.connect(held.state / "nightmap.db")) as db:
        db.execute("CREATE VIEW mine AS SELECT loc FROM sitemap")
    held.command("history")
    assert len(held.query("SELECT * FROM mine")) == len(held.listed())


def test_reading_more_of_the_markup_moves_no_date_and_makes_no_error_new(released, site, job):
    body = (
        '<img src="/small.png" data-original="/real.png"><img class="avatar" src="/small.png">'
        '<noscript><img src="/count.php"></noscript><p style="background:url(/gone.png)">วันนี้อากาศดีมาก</p>'
    )
    site.pages = {"/": page(body=body), "/small.png": Reply(type="image/png"), "/real.png": Reply(type="image/png")}
    released.command(job, "run")
    dates = job.lastmods()
    summary = job.run()
    assert job.lastmods() == dates
    assert summary.findings["error"] == 1
    assert summary.new_findings["error"] == 0
    site.pages["/"] = page(body=body + '<img src="/lost.png">')
    assert job.run().new_findings["error"] == 1
