"""Adopt what real Hugo and real MkDocs Material build."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from tests.support.job import field, xml_of
from tests.support.programs import program, require

POSTS = 30
LANDING_PAGES = 6

HUGO_SETTINGS = """
defaultContentLanguage = "en"
disableKinds = ["taxonomy", "term", "RSS"]
[languages.en]
weight = 1
[languages.de]
weight = 2
"""
# As in most themes, the pages state neither a date nor hreflang. Only Hugo's sitemap does.
HUGO_LAYOUT = """<!doctype html><html lang="{{ .Lang }}"><head><title>{{ .Title }}</title></head><body>
<nav>{{ range .Site.Home.AllTranslations }}<a href="{{ .RelPermalink }}">{{ .Lang }}</a> {{ end }}</nav>
<main><h1>{{ .Title }}</h1>{{ .Content }}
{{ range where .Pages "Params.unlinked" "!=" true }}<p><a href="{{ .RelPermalink }}">{{ .Title }}</a></p>{{ end }}
</main></body></html>"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def versions(url):
    return {(link.get("hreflang"), link.get("href")) for link in url.iter("{*}link")}


def described(urls):
    """Each URL's date and language versions."""
    return {field(url, "loc"): (field(url, "lastmod"), versions(url)) for url in urls}


class Hugo:
    def __init__(self, folder, url, out):
        self.folder, self.url, self.out = folder, url, out
        write(folder / "config.toml", HUGO_SETTINGS)
        write(folder / "static/moth.png", "A picture")
        for layout in ("list", "single"):
            write(folder / f"layouts/_default/{layout}.html", HUGO_LAYOUT)
        for number in range(POSTS):
            self.add(f"posts/post-{number}", f"{2021 + number // 12}-{number % 12 + 1:02}-15")
        for number in range(LANDING_PAGES):
            self.add(f"offer-{number}", f"2020-{number + 1:02}-01", "unlinked: true")

    def add(self, name, date, more="", text="Moths come to a lamp."):
        for language in ("en", "de"):
            front = f"title: {name} in {language}\ndate: {date}\n{more}"
            write(self.folder / f"content/{name}.{language}.md", f"---\n{front}\n---\n{text} ![A moth](/moth.png)\n")

    def build(self):
        """Return what Hugo's own sitemaps say."""
        shutil.rmtree(self.out, ignore_errors=True)
        command = [program("hugo"), "--quiet", "--baseURL", self.url, "--destination", self.out]
        subprocess.run([*command, "--cacheDir", self.folder / "cache"], cwd=self.folder, check=True)
        return described(url for language in ("en", "de") for url in xml_of(self.out / language / "sitemap.xml"))


@pytest.fixture
def hugo(site, job, tmp_path):
    job.set(site__folder=job.out, crawl__check_external=False)
    return Hugo(tmp_path / "hugo", site.url, job.out)


def test_hugo_is_held_with_the_unlinked_pages_named_and_the_advice_loses_nothing(hugo, job):
    theirs = hugo.build()
    reasons = "\n".join(job.run("held").reasons)
    assert f"The existing sitemap is the baseline: {len(theirs)} URLs" in reasons
    assert f"{2 * LANDING_PAGES} would go (orphan)" in reasons
    assert "set sitemap.include_orphans = true" in reasons
    job.set(sitemap__include_orphans=True, publish__replace_foreign=True).run()
    assert described(job.entries().values()) == theirs
    assert len(list(job.entries()["/de/offer-1/"].iter("{*}image"))) == 1


def test_hugos_empty_category_page_does_not_need_javascript(hugo, job):
    write(hugo.folder / "config.toml", HUGO_SETTINGS.replace('"taxonomy", "term", ', ""))
    layout = HUGO_LAYOUT.replace("</nav>", '<a href="/categories/">All</a></nav><script>toggleTheme()</script>')
    write(hugo.folder / "layouts/_default/list.html", layout)
    hugo.build()
    report = job.audit()
    assert {job.path(page["url"]): page["words"] for page in report["pages"]}["/categories/"] == 1
    assert "needs-javascript" not in {finding["rule"] for finding in report["findings"]}


@pytest.mark.parametrize("keeps_store", [True, False])
def test_later_hugo_builds_lose_nothing_either(hugo, site, job, tmp_path, keeps_store):
    hugo.build()
    job.set(sitemap__include_orphans=True, publish__replace_foreign=True).run()
    site.serve_folder(shutil.copytree(job.out, tmp_path / "deployed"))
    if not keeps_store:
        shutil.rmtree(job.state)
    hugo.add("posts/late", "2022-06-20")
    hugo.add("offer-late", "2020-12-01", "unlinked: true")
    theirs = hugo.build()
    assert job.run().added == 4
    ours = described(job.entries().values())
    assert {loc for loc in theirs if ours[loc] != theirs[loc]} <= {f"{site.url}posts/", f"{site.url}de/posts/"}


@pytest.fixture
def material(site, job, tmp_path):
    """The URLs in its own sitemap."""
    require(importlib.util.find_spec("material"), "mkdocs-material")
    settings = f"""
site_name: Moths
site_url: {site.url}
theme: {{name: material, font: false, features: [navigation.instant]}}
"""
    write(tmp_path / "mkdocs.yml", settings)
    for name in ("index", *(f"guide-{number}" for number in range(12))):
        write(tmp_path / f"docs/{name}.md", f"# {name}\n\nHow to keep a trap, in part {name}.\n")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", job.out], cwd=tmp_path, check=True)
    site.serve_folder(job.out)
    job.set(site__folder=job.out, crawl__check_external=False, publish__replace_foreign=True)
    return set(described(xml_of(job.out / "sitemap.xml")))


def test_material_keeps_its_urls_and_its_plain_file_and_not_the_build_date(material, job):
    summary = job.run()
    assert summary.files == ["sitemap.xml"]
    assert set(described(job.entries().values())) == material
    assert set(job.lastmods().values()) == {None}
    assert f"all the time of one build: {len(material)}" in "\n".join(summary.warnings)


def navigates_without_a_reload(url):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        tab.goto(url, wait_until="networkidle")
        tab.evaluate("window.isFirstLoad = true")
        tab.locator(".md-nav--primary a[href$='guide-3/']").first.click()
        tab.wait_for_selector("h1#guide-3")
        return tab.evaluate("window.isFirstLoad === true")


@pytest.mark.parametrize(("single", "works"), [(None, True), (False, False)])
def test_materials_instant_navigation_needs_the_plain_file(material, site, job, single, works):
    job.set(sitemap__single=single).run()
    assert navigates_without_a_reload(site.url) == works
