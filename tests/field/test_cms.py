"""Real WordPress and MediaWiki, under default settings."""

import os
import re
import subprocess
from html import unescape

import pytest

from crawler.core.dates import epoch
from tests.support.cms import MediaWiki, WordPress
from tests.support.job import Job

pytestmark = pytest.mark.timeout(900)

# Under plain permalinks, every unknown path shows the home page: robots.txt, and the links that posts make by name.
WORDPRESS_WARNINGS = {
    "description-missing", "title-long", "broken-fragment", "image-alt-missing", "orphan-page", "lorem-ipsum",
    "canonical-to-comments", "soft-404", "robots-txt-problem", "structured-data-unknown-type",
}  # fmt: skip


@pytest.fixture(scope="module")
def wordpress(tmp_path_factory):
    with WordPress.started(tmp_path_factory.mktemp("wordpress")) as site:
        yield site


def night(job):
    """The paths whose dates it moves."""
    before = job.lastmods() if job.out.exists() else {}
    job.command("run", "--no-external")
    return {path for path, lastmod in job.lastmods().items() if path in before and before[path] != lastmod}


def check_audit(site, job, warning_rules):
    """After a quiet night. Of `warning_rules`, the site has true faults (model-labelled)."""
    report = job.report()
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    warned = {finding["rule"] for finding in report["findings"] if finding["severity"] == "warning"}
    for error in errors:
        answer = site.get(job.path(error["url"])[1:])
        if error["rule"] == "server-message-in-text":
            assert "Undefined variable" in answer.text
        elif error["rule"].startswith("structured-data"):
            assert "£19,99" in answer.text
        else:
            assert (error["rule"], answer.status_code) in {("broken-link", 404), ("broken-resource", 404)}
    assert 1 <= len(errors) <= 6
    assert {error["state"] for error in errors} == {"ongoing"}
    assert warned - {"slow-response"} <= warning_rules  # which depends on how busy the machine is
    assert sum(cause["severity"] != "notice" for cause in report["causes"]) < 25
    assert "internal-nofollow" not in {finding["rule"] for finding in report["findings"]}


def test_the_planted_product_gives_its_faults(wordpress, tmp_path):
    [url] = wordpress.php('echo get_permalink(get_page_by_path("spade-product"));').split()
    report = Job(tmp_path, wordpress.url).set(crawl__check_external=False).audit(urls=[url])
    faults = [finding for finding in report["findings"] if finding["severity"] != "notice"]
    assert {fault["rule"]: fault["detail"] for fault in faults if fault["rule"].startswith("structured-data")} == {
        "structured-data-required": "Product.name; Product.aggregateRating.ratingCount or reviewCount",
        "structured-data-value": 'Product.offers.price: "£19,99" is not a plain number such as 19.99; '
        'Product.aggregateRating.ratingValue: "9" is outside 1 to 5',
        "structured-data-unknown-type": "Prodcut (did you mean Product?)",
    }


def own_sitemap(site, job):
    def locs(path):
        return [job.path(unescape(loc)) for loc in re.findall("<loc>(.*?)</loc>", site.get(path).text)]

    index = "wp-sitemap.xml" if site.get("wp-sitemap.xml").text.startswith("<?xml") else "?sitemap=index"
    return {path for part in locs(index) for path in locs(part[1:])}


def posts(site, job):
    """By path, when each was published and last modified."""
    code = """foreach (get_posts(["numberposts" => -1]) as $p)
                  echo get_permalink($p), " ", get_the_date("c", $p), " ", get_the_modified_date("c", $p), "\\n";"""
    return {job.path(url).lower(): dates for url, *dates in map(str.split, site.php(code).splitlines())}


def set_up(site, theme, permalinks):
    site.php(f'switch_theme("{theme}"); $wp_rewrite->set_permalink_structure("{permalinks}");')
    site.php("flush_rewrite_rules(false);")


@pytest.mark.parametrize("permalinks", ["/%postname%/", ""], ids=["names", "plain"])
@pytest.mark.parametrize("theme", ["twentytwentyone", "twentytwentytwo", "twentytwentythree"])
def test_wordpress_is_listed_and_dated_as_it_would_be_by_itself(wordpress, tmp_path, theme, permalinks):
    set_up(wordpress, theme, permalinks)
    job = Job(tmp_path, wordpress.url)
    requests_before = len(wordpress.requests())
    night(job)
    requests = len(wordpress.requests()) - requests_before
    theirs = {path.lower() for path in own_sitemap(wordpress, job)}
    lastmods = {path.lower(): lastmod for path, lastmod in job.lastmods().items()}
    reasons = {path.lower(): reason for path, reason in job.reasons().items()}
    assert requests <= 650
    assert {reasons.get(path, "orphan") for path in theirs - lastmods.keys()} <= {"orphan"}
    assert len(theirs - lastmods.keys()) <= 5
    assert len(lastmods.keys() - theirs) <= 0.05 * len(theirs)
    for path, dates in posts(wordpress, job).items():
        assert epoch(lastmods[path]) in map(epoch, dates), path
    assert night(job) == set()
    check_audit(wordpress, job, WORDPRESS_WARNINGS)


def test_wordpress_dates_follow_an_edit_and_a_comment_and_not_a_new_theme(wordpress, tmp_path):
    set_up(wordpress, "twentytwentyone", "/%postname%/")
    job = Job(tmp_path, wordpress.url)
    night(job)
    wordpress.php("""$p = get_page_by_path("post-149", OBJECT, "post");
        wp_update_post(["ID" => $p->ID, "post_content" => $p->post_content . "<p>One more line.</p>"]);
        wp_insert_comment(["comment_post_ID" => get_page_by_path("post-147", OBJECT, "post")->ID,
                           "comment_author" => "Cy", "comment_content" => "Thanks", "comment_approved" => 1]);""")
    assert night(job) == {"/post-149/", "/post-147/"}
    post_paths = posts(wordpress, job).keys()
    for theme in ("twentytwentytwo", "twentytwentythree"):
        set_up(wordpress, theme, "/%postname%/")
        before = job.lastmods()
        job.command("run", "--no-external", "--force")
        moved = {path for path, lastmod in job.lastmods().items() if before.get(path, lastmod) != lastmod}
        assert len(moved & post_paths) < 0.05 * len(post_paths)


def test_mediawiki_lists_its_linked_articles_and_dates_an_edit(tmp_path):
    with MediaWiki.started(tmp_path / "site") as site:
        job = Job(tmp_path / "job", site.url)
        night(job)
        names = ["Main_Page", "Talk:Plant_1", *(f"Plant_{n}" for n in range(1, 26))]
        names += [f"Category:Group_{n}" for n in range(3)]
        assert job.listed() == {f"/index.php/{name}" for name in names}
        assert night(job) == set()
        check_audit(site, job, {"description-missing"})
        text = (site.folder / "pages" / "Plant 7.txt").read_text().replace("Revision", "Version")
        environment = os.environ | {"MW_CONFIG_FILE": str(site.folder / "LocalSettings.php")}
        edit = ["php", "/usr/share/mediawiki/maintenance/edit.php", "-u", "Admin", "Plant 7"]
        subprocess.run(edit, input=text, text=True, env=environment, check=True)
        assert night(job) == {"/index.php/Plant_7"}
