"""A real WordPress is moved to another port as a staging copy, first unchanged and then with a bad release."""

import json
import re

import pytest

from tests.support.cms import WordPress, free_pair_of_ports
from tests.support.job import Job

pytestmark = pytest.mark.timeout(900)

BAD_RELEASE = """<?php
function post_between($first, $last) {
    return is_single() && preg_match('/^post-(\\d+)$/', get_queried_object()->post_name, $m)
        && $m[1] >= $first && $m[1] <= $last;
}
add_filter('wp_robots', fn($robots) => post_between(1, 40) ? ['noindex' => true] : $robots);
add_filter('get_canonical_url', fn($url) => post_between(41, 80) ? home_url('/') : $url);
add_filter('robots_txt', fn($text) => "User-agent: *\\nDisallow: /category/\\n$text");
add_action('init', function () {
    if (preg_match('~^/post-12[1-8]/$~', $_SERVER['REQUEST_URI'])) { wp_redirect(home_url('/'), 301); exit; }
});
"""


def posts(first, last):
    return {f"/post-{number}/" for number in range(first, last + 1)}


def test_an_unchanged_copy_passes_and_a_bad_release_fails(tmp_path):
    with WordPress.started(tmp_path / "wordpress") as site:
        job = Job(tmp_path / "job", site.url).set(crawl__check_external=False)
        job.command("audit")
        site.port = free_pair_of_ports()
        site.url = f"http://127.0.0.1:{site.port}/"
        site.control()
        unchanged = job.command("compare", "run:1", site.url).stdout

        (site.folder / "www/wp-content/mu-plugins/release.php").write_text(BAD_RELEASE)
        site.php('foreach (range(131, 139) as $n) wp_delete_post(get_page_by_path("post-$n", OBJECT, "post")->ID, 1);')
        site.php('wp_update_post(["ID" => get_page_by_path("post-101", OBJECT, "post")->ID, "post_name" => "moved"]);')
        result = json.loads(job.command("compare", "run:1", site.url, "--json", code=4).stdout)

    def lost(cause):
        return {job.path(page["url"]) for page in result["lost"] if page["cause"] == cause}

    assert re.fullmatch(r"Nothing to report: 2\d\d indexable pages compared\.\n  OLD .*\n  NEW .*\n", unchanged)
    assert lost("noindex") == posts(1, 40)
    assert lost("canonicalised") == posts(41, 80)
    assert lost("to-home") == posts(121, 128)
    assert lost("gone") == posts(131, 139)
    assert {path.split("/")[1] for path in lost("blocked")} == {"category"}
    assert [job.path(page["new_url"]) for page in result["moved"]] == ["/moved/"]
