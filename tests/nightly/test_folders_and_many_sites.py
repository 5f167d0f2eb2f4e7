import json
import shutil

from tests.support.job import Job, nightmap
from tests.support.server import Reply, page


def build(folder, text="One"):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "docs").mkdir(parents=True)
    (folder / "index.html").write_text(page("/about", "docs", "/caf%C3%A9.html", "/gone"))
    for name in ("about.html", "docs/index.html", "café.html", "unlinked.html"):
        (folder / name).write_text(page(title=name, text=text if "docs" in name else name))


def test_a_build_folder_is_published_into_itself_and_a_rebuild_moves_no_date(site, tmp_path):
    job = Job(tmp_path, site.url)
    run = ["run", "./www", "--public-url", site.url, "--json"]
    build(job.out)
    assert "--public-url" in nightmap("run", "./www", cwd=tmp_path, code=2).stderr
    nightmap(*run, cwd=tmp_path)
    assert job.listed() == {"/", "/about", "/docs/", "/caf%C3%A9.html"}
    assert not site.paths_asked()
    before = job.files()
    site.pages["/robots.txt"] = Reply(before["robots.txt"])
    build(job.out)
    nightmap(*run, cwd=tmp_path)
    assert job.files() == before
    build(job.out, "Two")
    assert json.loads(nightmap(*run, cwd=tmp_path).stdout)["changed"] == 1
    assert json.loads(nightmap("publish", "--json", cwd=tmp_path).stdout)["outcome"] == "unchanged"


def test_audits_of_a_folder_are_compared_though_its_port_changes(tmp_path):
    build(tmp_path / "public")
    audit = ["audit", "public", "--fail-on", "error", "--new-only"]
    assert "broken-link" in nightmap(*audit, cwd=tmp_path, code=4).stdout
    nightmap(*audit, cwd=tmp_path)
    assert not (tmp_path / "public/sitemap.xml").exists()


def test_status_of_sites_layered_over_shared_defaults(new_site, tmp_path):
    (tmp_path / "defaults.toml").write_text("crawl.retries = 0")
    sites = sorted((new_site() for _ in range(2)), key=lambda site: site.url)
    for number, (site, reply) in enumerate(zip(sites, (page("/gone"), Reply(status=500)), strict=True)):
        site.pages["/"] = reply
        (tmp_path / f"{number}.toml").write_text(f'site.url = "{site.url}"\npublish.dir = "www{number}"')
        nightmap("run", "-c", "defaults.toml", "-c", f"{number}.toml", cwd=tmp_path, code=number)
    (tmp_path / ".nightmap/zz").mkdir()
    (tmp_path / ".nightmap/zz/nightmap.db").write_text("junk" * 999)
    rows = json.loads(nightmap("status", tmp_path, "--json").stdout)
    assert [(row["outcome"], row["new_errors"]) for row in rows] == [
        ("published", 1),
        ("failed", None),
        ("unreadable", None),
    ]
    assert "0 min ago" in nightmap("status", cwd=tmp_path).stdout
    assert rows[0]["report"].endswith("report.html")


def test_a_build_for_a_subfolder_resolves_links_as_it_will_when_deployed(site, tmp_path):
    site.pages = {"/about.html": page(), "/robots.txt": "User-agent: *\nDisallow: /proj/d"}
    (build := tmp_path / "www").mkdir()
    (build / "index.html").write_text(page("a.html", "d.html", "/proj/c.html", "/proj", "/b.html", "../about.html"))
    (build / "c.html").write_text(page(head='<link rel="canonical" href="/c.html">'))
    for name in ("a.html", "b.html", "d.html"):
        (build / name).write_text(page(title=name))
    job = Job(tmp_path, site.url)
    nightmap("run", "./www", "--public-url", site.url + "proj/", cwd=tmp_path)
    assert job.listed() == {"/proj/", "/proj/a.html"}
    findings = json.loads(nightmap("report", "--format", "json", cwd=tmp_path).stdout)["findings"]
    assert [job.path(one["url"]) for one in findings if one["rule"] == "broken-link"] == ["/b.html"]
