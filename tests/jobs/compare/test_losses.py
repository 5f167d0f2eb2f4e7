"""Which pages are lost, moved and added, in `compare` and against a baseline."""

import json

import pytest

from crawler import nightly
from crawler.audit.baseline import Baseline
from crawler.config import load
from crawler.jobs.compare.owners_map import read_map
from tests.support.job import Job, nightmap
from tests.support.server import Reply, page, redirect

NOINDEX = '<meta name="robots" content="noindex">'


def article(name, head=""):
    return page(title=name, text=f"All about {name}", head=head)


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


# What NEW answers for a path that nothing there links to, and the cause if that loses the page.
FATES = {
    "/unlinked": (article("/unlinked"), None),
    "/moved": (redirect("/target"), None),
    "/moved-twice": (redirect("/moved", 308), None),
    "/refreshed": (article("Moved", NOINDEX + '<meta http-equiv="refresh" content="0; url=/target">'), None),
    "/slash": (article("/slash", canonical("/slash/")), None),
    "/deleted": (Reply("Not found", 404), "gone"),
    "/moved-to-nothing": (redirect("/nothing"), "gone"),
    "/noindex": (article("/noindex", NOINDEX), "noindex"),
    "/moved-to-noindex": (redirect("/noindex"), "noindex"),
    "/canonicalised": (article("/canonicalised", canonical("/")), "canonicalised"),
    "/category/a": (article("/category/a"), "blocked"),
    "/to-home": (redirect("/"), "to-home"),
    "/to-index": (redirect("/index.html"), "to-home"),
    "/for-now": (redirect("/target", 302), "temporary-redirect"),
    "/away": (redirect("http://127.0.0.2:1/x"), "off-site"),
    "/loop": (redirect("/loop"), "failing"),
    "/broken": (Reply("Oops", 500), "failing"),
}
LOST = {path: cause for path, (_, cause) in FATES.items() if cause}


def release(relaunch):
    relaunch.old.pages = {"/": page(*FATES)} | {path: article(path) for path in FATES}
    relaunch.new.pages = {path: reply for path, (reply, _) in FATES.items()} | {
        "/": page("/target", "/fresh"),
        "/index.html": page("/target", "/fresh"),
        "/robots.txt": "User-agent: *\nDisallow: /category/",
        **{path: article(path) for path in ("/target", "/fresh", "/slash/")},
    }


def test_each_old_page_is_lost_for_its_cause_or_paired(relaunch):
    release(relaunch)
    comparison = relaunch.compare(no_external=True, settings=["crawl.max_orphans=0"])
    assert relaunch.lost(comparison) == LOST
    assert {relaunch.path(row.url) for row in comparison.moved} == {"/moved", "/moved-twice", "/refreshed"}
    assert [row.url for row in comparison.added] == [relaunch.new.url + "fresh"]
    assert not relaunch.new.asked("/category/a")


def test_a_baseline_gives_the_same_losses_as_findings(relaunch, tmp_path):
    release(relaunch)
    [saved] = relaunch.file("saved.json", json.dumps(Job(tmp_path / "live", relaunch.old.url).audit()))
    staging = Job(tmp_path / "staging", relaunch.new.url)
    staging.set(crawl__retries=0, crawl__check_external=False, crawl__max_orphans=0)
    summary = nightly.audit(staging.settings, baseline=Baseline.read(saved))
    findings = staging.report(baseline=Baseline.read(saved))["findings"]
    assert {staging.path(row["url"]) for row in findings if row["rule"] == "became-unindexable"} == LOST.keys()
    assert summary.fails("error", new_only=True)


@pytest.mark.parametrize("is_named", [False, True])
def test_canonicals_may_name_the_baselines_address_unless_the_site_has_a_public_url(relaunch, tmp_path, is_named):
    live = relaunch.old.url
    relaunch.old.pages = relaunch.new.pages = {"/": page("/a"), "/a": article("a", canonical(live + "a"))}
    [saved] = relaunch.file("saved.json", json.dumps(Job(tmp_path / "live", live).audit()))
    staging = Job(tmp_path / "staging", relaunch.new.url).set(crawl__check_external=False)
    if is_named:
        staging.set(site__public_url="https://renamed.test/")
    summary = nightly.audit(staging.settings, baseline=Baseline.read(saved))
    assert summary.fails("error" if is_named else "notice", new_only=True) is is_named


def test_a_build_without_a_name_may_use_the_baselines_address(tmp_path):
    (tmp_path / "index.html").write_text(article("home", canonical("https://live.test/")))
    settings = load(overrides={"site.folder": tmp_path, "site.state_dir": tmp_path / "state"})
    settings.crawl.check_external = False
    assert not nightly.audit(settings, baseline=Baseline("saved.json", "https://live.test/", [], [""])).fails("error")


def test_a_later_audit_does_not_keep_the_baselines_address(relaunch, tmp_path):
    live = relaunch.old.url
    relaunch.new.etags = True
    relaunch.new.pages = {"/": page("/a"), "/a": article("a", canonical(live + "a"))}
    staging = Job(tmp_path / "staging", relaunch.new.url).set(crawl__check_external=False)
    nightly.audit(staging.settings, baseline=Baseline("saved.json", live, []))
    assert "canonical-other-origin" in {row["rule"] for row in staging.audit()["findings"]}


def test_a_baseline_without_pages_still_serves_and_says_what_it_cannot_tell(job, site):
    site.pages["/"] = page()
    (job.folder / "old.json").write_text('{"findings": []}')
    assert "names no indexable page" in job.command("audit", "--baseline", "old.json").stderr


def test_the_home_page_may_move(relaunch):
    relaunch.old.pages = {"/": redirect("/en/", 302), "/en/": page("/a"), "/a": article("a")}
    relaunch.new.pages = {"/": page("/a"), "/en/": redirect("/"), "/a": article("a")}
    assert relaunch.compare().lost == []


def test_a_map_pairs_what_no_path_or_redirect_does(relaunch, job):
    relaunch.old.pages = {"/": page("/a", "/b", "/c", "/caf%C3%A9")} | {
        path: article(path) for path in ("/a", "/b", "/c", "/caf%C3%A9")
    }
    relaunch.new.pages = {"/": page(), "/a": redirect("/x")} | {path: article(path) for path in ("/x", "/y", "/z")}
    rows = f"old;new\n/a;/y\n{relaunch.old.url}b;{relaunch.new.url}y\n/c;/nothing\n/café;/z#top\n/d;\n"
    [file] = relaunch.file("map.csv", rows)
    comparison = relaunch.compare(mapped=read_map(file, job.settings, print))
    moved = {relaunch.path(row.url): (relaunch.path(row.new_url), row.by) for row in comparison.moved}
    assert moved == {"/a": ("/x", "redirect"), "/b": ("/y", "map"), "/caf%C3%A9": ("/z", "map")}
    assert relaunch.lost(comparison) == {"/c": "gone"}


def test_a_map_takes_only_the_suggestions_that_would_get_a_rule(relaunch, job):
    rows = "old,new,score,band\n/a,/x,0.9,sure\n/b,/x,0.8,review\n/c,/y,0.1,none\n/d,/y,0.8,none\n/e,/z,0.5,\n"
    [file] = relaunch.file("map.csv", rows)
    notes = []
    assert read_map(file, job.settings, notes.append) == {"/a": "/x", "/c": "/y", "/e": "/z"}
    assert notes == [f"left out 2 rows of {file} whose band is not sure, the first on line 3"]


def test_a_loss_that_is_accepted_is_shown_and_does_not_fail(relaunch):
    relaunch.old.pages = {"/": page("/a"), "/a": article("a")}
    relaunch.new.pages = {"/": page()}
    relaunch.file("nightmap.toml", '[[audit.accept]]\nrule = "became-unindexable"\nmatch = "/a"\nreason = "Retired"')
    comparison = relaunch.compare()
    assert [row.accepted for row in comparison.lost] == [True]
    assert not comparison.fails()


def test_the_command_names_each_group_and_writes_each_format(relaunch, tmp_path):
    release(relaunch)
    outputs = ["-o", "c.html", "-o", "c.md", "-o", "c.json", "--no-external", "--set", "crawl.retries=0", "-q"]
    done = nightmap("compare", relaunch.old.url, relaunch.new.url, *outputs, code=4)
    for group in ("Gone: 2", "Marked noindex: 2", "Canonicalised to another page: 1", "Blocked by robots.txt: 1"):
        assert group in done.stdout
        assert group in (tmp_path / "c.md").read_text()
        assert group.partition(":")[0] in (tmp_path / "c.html").read_text()
    assert {relaunch.path(row["url"]) for row in json.loads((tmp_path / "c.json").read_text())["lost"]} == LOST.keys()
    assert not (tmp_path / ".nightmap").exists()
