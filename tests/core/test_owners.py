import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from crawler import nightly
from crawler.core.files import replacing
from crawler.core.owners import Owner, hand_back
from tests.support.job import Job
from tests.support.server import page

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")

USER = Owner(4321, 4321)


@contextmanager
def as_usual_user():
    os.setresgid(USER.gid, USER.gid, 0)
    os.setresuid(USER.uid, USER.uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)


@contextmanager
def as_strict_root():
    usual_mask = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(usual_mask)


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        os.chown(name, *USER)
        yield Path(name)


def job_in(folder, site):
    return Job(folder, site.url).set(
        notify__metrics_file=folder / "metrics/site.prom",
        report__path=folder / "reports/site.html",
        publish__keep_backups=1,
    )


def roots_files(folder):
    return [path for path in folder.rglob("*") if path.lstat().st_uid == 0]


def test_the_usual_user_carries_on_after_root_has_run_approved_and_rolled_back(site, home):
    site.add_section("/s/", 30)
    job = job_in(home, site)
    with as_strict_root():
        job.run()
    assert roots_files(home) == []
    site.pages["/s/"] = page("/s/1")
    with as_strict_root():
        job.run("held")
        shutil.rmtree(job.out)
        assert nightly.publish(job.settings, force=True).outcome == "published"
        assert nightly.rollback(job.settings).outcome == "rolled-back"
    assert roots_files(home) == []
    by_root = set((job.state / "backups").iterdir())
    with as_usual_user():
        for folder in ("/t/", "/u/", "/v/"):
            site.add_section(folder, 2)
            job.run(force=True)
    assert by_root.isdisjoint((job.state / "backups").iterdir())


def test_a_site_that_is_roots_own_stays_so(site, job):
    site.pages["/"] = page()
    job.run()
    assert {path.stat().st_uid for path in job.folder.rglob("*")} == {0}


def test_nothing_that_a_link_leads_to_is_given_away(home, tmp_path):
    (tmp_path / "file").touch()
    (home / "soft").symlink_to(tmp_path)
    (home / "hard").hardlink_to(tmp_path / "file")
    (home / "dangling").symlink_to(tmp_path / "new")
    with replacing(home / "dangling", owner=USER):
        pass
    hand_back(home, USER)
    assert [path.stat().st_uid for path in (tmp_path, tmp_path / "file", tmp_path / "new")] == [0, 0, 0]
