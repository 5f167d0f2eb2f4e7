"""The site's existing sitemaps, and audits of a list."""

from tests.support.job import nightmap
from tests.support.server import Reply, page, redirect
from tests.support.sitemaps import urlset


def serves_its_web_root(site, job):
    site.fallback = lambda handler: Reply(
        job.files().get(handler.path[1:], ""), 200 if handler.path[1:] in job.files() else 404
    )


def test_last_nights_sitemap_keeps_no_unlinked_page_alive(site, job):
    serves_its_web_root(site, job)
    site.add_section("/kept/", 9)
    site.pages |= {"/old": page("/below"), "/below": page(), "/kept/0": page("/old")}
    job.run()
    site.pages |= {"/kept/0": page(), "/below": page("/only-from-orphans"), "/only-from-orphans": page()}
    job.run("dry-run", dry_run=True)
    orphans = {"/old", "/below", "/only-from-orphans"}
    assert job.reasons() == dict.fromkeys(orphans, "orphan")
    assert {job.path(f["url"]) for f in job.report()["findings"] if f["rule"] == "orphan-page"} == orphans
    assert job.set(sitemap__include_orphans=True).run().added == 1
    assert job.set(sitemap__include_orphans=False).run().removed == 3


def test_orphan_checks_are_capped_and_never_make_a_run_incomplete(site, new_site, job):
    other = new_site()
    site.pages = {"/": page(), "/theirs.xml": urlset(*(f"{site.url}o{n}" for n in range(50)))}
    site.pages["/robots.txt"] = f"Sitemap: {site.url}theirs.xml\nSitemap: {other.url}s.xml"
    site.pages["/o0"] = Reply(status=403, headers={"cf-mitigated": "challenge"})
    site.fallback = lambda handler: page(handler.path + "x", handler.path + "y")
    summary = job.set(crawl__max_orphans=10, crawl__check_external=False, crawl__max_pages=8).run(force=True)
    assert summary.complete
    assert summary.fetched == 8
    assert "max_orphans" in summary.warnings[0]
    assert job.set(crawl__max_pages=99).run("unchanged").fetched == 11
    assert not other.requests


def test_an_audit_of_a_list_fetches_just_those_and_is_never_compared_against(site, job):
    site.add_section("/s/", 5)
    job.audit()
    site.pages |= {"/moved": redirect("/s/3"), "/s/1": page("/s/2", title="")}
    (job.folder / "urls.txt").write_text(
        "\r\n".join(["", site.url + "s/1", "", site.url + "moved", site.url + "gone"]), "utf-8-sig"
    )
    site.requests.clear()
    assert job.json("audit", "--urls", "urls.txt")["complete"]
    assert site.paths_asked() == {"/s/1", "/moved", "/s/3", "/gone"}
    report = job.report()
    assert {(f["rule"], job.path(f["url"])) for f in report["findings"] if f["severity"] == "error"} == {
        ("title-missing", "/s/1"),
        ("broken-link", "/gone"),
    }
    assert report["fixed"] == []
    assert {f["state"] for f in report["gone"]} == {"vanished"}
    assert [f["state"] for f in job.audit()["findings"] if f["rule"] == "title-missing"] == ["new"]
    (job.folder / "nightmap.toml").unlink()
    nightmap("audit", "--urls", "urls.txt", "--fail-on", "error", "--set", "crawl.retries=0", cwd=job.folder, code=4)


def test_a_list_that_windows_saved_is_read_to_its_end(site, job):
    (job.folder / "urls.txt").write_text("\n".join(site.url + name for name in ("a", "café", "gone")), "cp1252")
    job.command("audit", "--urls", "urls.txt")
    assert site.paths_asked() == {"/a", "/caf%C3%A9", "/gone"}


def test_our_own_escaping_of_a_url_makes_no_orphan(site, job):
    serves_its_web_root(site, job)
    paths = ("/a[1]", "/q?f[]=1", "/x|y")
    site.pages = {"/": page(*paths)} | {path: page(title=path) for path in paths}
    assert job.run().urls == 4
    assert job.run("unchanged").fetched == 4
    assert not {"orphan-page", "page-not-in-sitemap"} & {finding["rule"] for finding in job.audit()["findings"]}
