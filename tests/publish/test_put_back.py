"""A web root that a deploy has wiped."""

import shutil

import pytest

from tests.support.job import Job
from tests.support.server import Reply, page


@pytest.fixture
def before(site, job):
    site.add_section("/s/", 30)
    job.set(sitemap__max_entries=20).run()
    files = job.files()
    shutil.rmtree(job.out)
    return files


def lose_pages(site, job):
    del site.pages["/s/"]


def fail_at_the_start(site, job):
    site.pages["/"] = Reply(status=503)


def stop_early(site, job):
    job.set(crawl__max_pages=5)


@pytest.mark.parametrize(
    ("tonight", "outcome"), [(lose_pages, "held"), (fail_at_the_start, "failed"), (stop_early, "held")]
)
def test_the_last_good_set_comes_back_whatever_tonight_is(site, job, before, tonight, outcome):
    tonight(site, job)
    summary = job.run(None)
    assert summary.outcome == outcome
    assert job.files() == before
    assert "were put back" in summary.problems[0]


def test_a_good_night_counts_the_files_as_written(job, before):
    summary = job.run(None)
    assert (summary.outcome, summary.written) == ("published", summary.files)


def test_files_that_go_during_the_crawl_come_back(site, job, before):
    job.run(None)
    site.pages["/s/"] = lambda handler: shutil.rmtree(job.out) or page()
    assert job.run(None).outcome == "held"
    assert job.files() == before


def test_a_dry_run_puts_nothing_back(job, before):
    job.run(None, dry_run=True)
    assert not job.out.exists()


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-2.xml.gz"])
def test_no_file_is_replaced_and_no_index_names_a_strangers(site, job, before, name):
    job.out.mkdir()
    (job.out / name).write_text("<urlset/>")
    lose_pages(site, job)
    job.run(None)
    assert job.files() == {name: b"<urlset/>"}


def test_one_missing_part_comes_back(site, job, before):
    job.run(None)
    (job.out / "sitemap-2.xml.gz").unlink()
    lose_pages(site, job)
    job.run(None)
    assert job.files() == before


def test_a_damaged_backup_is_not_published(site, job, before):
    next(job.state.glob("backups/*/sitemap-2.xml.gz")).write_text("damaged")
    lose_pages(site, job)
    assert "is damaged" in job.run(None).problems[0]
    assert not job.out.exists()


def test_a_held_build_ships_with_the_last_good_set(site, tmp_path):
    job = Job(tmp_path, site.url).set(site__folder=tmp_path / "www")

    def build(names):
        shutil.rmtree(job.out, ignore_errors=True)
        job.out.mkdir()
        for name in ("index.html", *names):
            (job.out / name).write_text(page(*names, title=name))

    build([f"{number}.html" for number in range(20)])
    job.run()
    build(["0.html"])
    job.run("held")
    assert len(job.listed()) == 21
