import random
import shlex
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.config.model import GateSettings
from crawler.publish.change import SetChange
from crawler.publish.limits import too_many_added, too_many_removed
from tests.support.job import Job, nightmap
from tests.support.server import Reply, free_port, page


@pytest.fixture
def shop(site, job):
    site.add_section("/shop/", 30)
    site.add_section("/blog/", 30)
    job.run()
    return site


def lose_a_section(site):
    site.pages = {path: html for path, html in site.pages.items() if not path.startswith("/shop/")}


def swap_every_url(site):
    site.pages = {"/": page()}
    site.add_section("/en/shop/", 30)
    site.add_section("/en/blog/", 30)


def noindex_everything(site):
    site.pages = {path: Reply(html, headers={"X-Robots-Tag": "noindex"}) for path, html in site.pages.items()}


def fail_everything(site):
    site.intercept = lambda handler: Reply(status=503, headers={"Retry-After": "3600"})


def fail_all_but_the_home_page(site):
    site.pages = {path: html if path == "/" else Reply(status=503) for path, html in site.pages.items()}


@pytest.mark.parametrize(
    ("disaster", "code", "why"),
    [
        (lose_a_section, 3, "30 no longer found, all under /shop/"),
        (swap_every_url, 3, "62 URLs would be added"),
        (noindex_everything, 3, "63 now noindex"),
        (fail_everything, 1, "HTTP 503"),
        (fail_all_but_the_home_page, 3, "62 now HTTP 503"),
    ],
)
def test_a_bad_night_leaves_the_live_files_and_says_why(shop, job, disaster, code, why):
    before = job.files(), job.stamps()
    disaster(shop)
    for _ in range(2):  # a held night never becomes the baseline
        done = job.command("run", "-q", code=code)
        assert why in done.stdout + done.stderr
        assert (job.files(), job.stamps()) == before


def test_the_printed_command_approves_a_hold_and_rollback_undoes_it(site, tmp_path):
    site.add_section("/shop/", 30)
    site.add_section("/blog/", 30)
    job = Job(tmp_path, site.url)
    run = ["run", site.url, "--out", "www", "--set", "crawl.retry_delay=0", "--set", "sitemap.max_entries=20"]
    nightmap(*run, cwd=tmp_path)
    before = job.files()
    lose_a_section(site)
    approve = shlex.split(nightmap(*run, cwd=tmp_path, code=3).stdout.splitlines()[-1])
    assert approve[:5] == ["nightmap", "publish", "--force", "--run", "2"]
    site.requests.clear()
    nightmap("publish", cwd=tmp_path, code=3)
    nightmap(*approve[1:], cwd=tmp_path)
    assert len(job.listed()) == 32
    assert not site.paths_asked()
    nightmap("rollback", cwd=tmp_path)
    assert job.files() == before
    nightmap(*run, cwd=tmp_path, code=3)  # the restored set is the baseline again
    nightmap("rollback", "--to", "2", cwd=tmp_path)
    assert len(job.listed()) == 32


def test_a_small_section_is_guarded_in_a_large_site_and_moving_is_not_leaving(site, job):
    site.add_section("/big/", 400)
    site.add_section("/small/", 20)
    job.run()
    assert job.set(sitemap__rule=[{"match": "/small/", "section": "small"}]).run().removed == 0
    site.pages["/small/"] = page(*(f"/small/{n}" for n in range(10)))
    assert "in the section small" in job.run("held").reasons[0]


def test_must_keep(shop, job):
    del shop.pages["/shop/3"]
    [reason] = job.set(gate__must_keep=["/shop/3", shop.url]).run("held").reasons
    assert "/shop/3 is in gate.must_keep" in reason
    assert "HTTP 404" in reason


def test_a_dry_run_publishes_nothing(site, job):
    site.add_section("/s/", 3)
    assert job.run("dry-run", dry_run=True).urls == 5
    assert not job.out.exists()


def test_a_foreign_sitemap_is_replaced_only_when_approved_and_can_be_put_back(site, job):
    site.add_section("/s/", 3)
    job.out.mkdir()
    theirs = f"<urlset><url><loc>{site.url}</loc></url></urlset>"
    (job.out / "sitemap.xml").write_text(theirs)
    assert "did not write" in job.run("held").reasons[0]
    job.command("publish", "--force")
    job.command("rollback")
    assert (job.out / "sitemap.xml").read_text() == theirs
    assert "did not write" in "\n".join(job.run("held").reasons)
    assert "a rollback undid" in job.set(publish__replace_foreign=True).run("held").reasons[0]


def test_another_sites_files_are_foreign(shop, new_site, job, tmp_path):
    other = new_site()
    other.pages["/"] = page()
    held = Job(tmp_path / "other", other.url).set(publish__dir=job.out).run("held")
    assert "give each its own publish.dir" in held.reasons[0]


@pytest.mark.parametrize("where", ["folder", "public URL"])
def test_an_empty_store_is_guarded_by_the_published_files(shop, job, where, clock):
    job.set(sitemap__max_entries=20)
    shop.pages["/shop/1"] = page(text="edited")
    del shop.pages["/blog/1"]
    job.run()
    before = job.files()
    clock(days=1)

    def start_afresh():
        shutil.rmtree(job.state)
        if where == "public URL":
            shutil.rmtree(job.out, ignore_errors=True)
            shop.intercept = lambda h: "sitemap" in h.path and h.path[1:] in before and Reply(before[h.path[1:]])

    start_afresh()
    assert job.run(None).added == 0
    assert job.files() == before
    start_afresh()
    lose_a_section(shop)
    assert job.run("held").removed == 31


def test_a_public_url_that_gives_no_answer_holds_a_first_run(site, job):
    site.pages["/"] = page()
    summary = job.set(site__public_url=f"http://127.0.0.1:{free_port()}/").run("held")
    assert "gave no answer" in summary.reasons[0]


@pytest.mark.parametrize(
    ("before", "removed", "added", "holds"),
    [
        (1000, 50, 250, False),
        (1000, 51, 0, True),
        (1000, 0, 251, True),
        (11, 5, 50, False),
        (10, 5, 0, True),
        (10, 0, 51, True),
        (0, 0, 9999, False),
    ],
)
def test_the_limits(before, removed, added, holds):
    change = SetChange(before, removed, added)
    assert bool(too_many_removed(change, GateSettings()) or too_many_added(change, GateSettings())) == holds


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 500), st.integers(0, 500))
def test_losing_more_never_passes_and_losing_half_never_does(before, removed):
    def holds(removed):
        return bool(too_many_removed(SetChange(before, min(removed, before), 0), GateSettings()))

    assert holds(removed + 1) >= holds(removed)
    assert holds(removed) or 2 * removed < before


@pytest.mark.parametrize("seed", range(4))
def test_the_gate_counts_the_urls_that_leave_however_many_arrive(job, seed):
    draw = random.Random(seed)
    before = {f"/{n}" for n in range(200)}
    leaving = set(draw.sample(sorted(before), draw.randrange(11, 45)))
    arriving = {f"/new-{n}" for n in range(len(leaving) + draw.randrange(5))}
    job.set(crawl__enabled=False, source=[{"name": "s", "urls": sorted(before)}]).run()
    summary = job.set(source=[{"name": "s", "urls": sorted(before - leaving | arriving)}]).run("held")
    assert (summary.removed, summary.added) == (len(leaving), len(arriving))
    assert summary.reasons[0].startswith(f"{len(leaving)} of 200 URLs would be removed")


def test_the_live_files_are_the_baseline_after_a_publish_elsewhere_or_by_another_store(shop, job, tmp_path, clock):
    good = dict(shop.pages)
    lose_a_section(shop)
    job.set(publish__dir=tmp_path / "preview").run(force=True)
    assert job.set(publish__dir=job.out).run("held").removed == 31
    shop.pages = good
    job.run("unchanged")
    clock(days=1)
    shop.add_section("/new/", 40)
    Job(tmp_path / "other", shop.url).set(publish__dir=job.out).run()
    shop.pages["/"] = page("/shop/", "/blog/")
    assert job.run("held").removed == 41


@pytest.mark.parametrize("refused", ["/sitemap.xml", "/sitemap-1.xml.gz"])
def test_a_baseline_that_cannot_be_read_holds(shop, job, tmp_path, refused):
    shop.pages |= {"/sitemap.xml": Reply(job.files()["sitemap.xml"]), refused: Reply(status=403)}
    assert "no telling" in Job(tmp_path / "runner", shop.url).run("held").reasons[0]


def test_rollback_skips_the_sitemap_that_each_build_writes(shop, job):
    before = job.files()
    (job.out / "sitemap.xml").write_text("<urlset/>")
    del shop.pages["/shop/1"]
    job.set(publish__replace_foreign=True).run()
    job.command("rollback")
    assert job.files() == before
