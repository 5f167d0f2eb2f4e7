import pytest

from crawler.jobs.redirects.export import ExportOptions, export
from crawler.reader.url_pairs import UrlPair

OLD, NEW = "https://www.shop.test", "https://staging.shop.test"


def exported(rows, server="cloudflare", live=(), **options):
    """The rules, and why each other row has none."""
    file = export([UrlPair(*row) for row in rows], ExportOptions(server, **options), live)
    return file.text.splitlines()[1:], {pair.old: why for pair, why in file.unwritten}


def test_every_row_with_a_target_is_written_or_named():
    bands = {"/a": "sure", "/b": "review", "/c": "none", "/d": "", "/e": "no"}
    rules, unwritten = exported([*((old, "/x", band) for old, band in bands.items()), ("/f", None, "none")])
    assert rules == ["/a /x 301", "/c /x 301", "/d /x 301"]
    assert list(unwritten) == ["/b", "/e"]


def test_a_suggestion_that_was_turned_down_gets_no_rule():
    rules, _ = exported([("/turned-down", "/x", "none", 2, 0.9), ("/filled-in", "/x", "none", 3, 0.1)])
    assert rules == ["/filled-in /x 301"]


def test_review_rows_are_taken_on_request():
    assert exported([("/b", "/x", "review")], with_review=True) == (["/b /x 301"], {})


@pytest.mark.parametrize(("full_urls", "host"), [(False, ""), (True, NEW)])
def test_the_new_site_is_named_only_on_request(full_urls, host):
    rows = [(f"{OLD}/a", f"{NEW}/x", "sure"), (f"{OLD}/b", "https://partner.test/y", "none")]
    assert exported(rows, full_urls=full_urls)[0] == [f"/a {host}/x 301", "/b https://partner.test/y 301"]


def test_a_path_may_stay_the_same_on_a_new_domain():
    assert exported([("/a", f"{NEW}/a")], full_urls=True) == ([f"/a {NEW}/a 301"], {})


def test_a_chain_is_cut_short():
    rules, _ = exported([("/a", "/b"), ("/b", "/c"), ("/c", "/d"), ("/d", "/d"), ("/z", "/a")])
    assert rules == ["/a /d 301", "/b /d 301", "/c /d 301", "/z /d 301"]


@pytest.mark.parametrize(
    ("server", "rows", "cause"),
    [
        ("nginx", [("/a", "/b"), ("/b", "/c"), ("/c", "/b")], "loop"),
        ("nginx", [("/a", f"{OLD}/a"), ("/b", f"{OLD}/c"), ("/c", f"{OLD}/b")], "would loop"),
        ("nginx", [("/%c3%bc", "/%C3%BC#top")], "itself"),
        ("nginx", [("/a", "/x"), ("/%61", "/y")], "another target"),
        ("nginx", [("/a", "//x.test/")], "starts with //"),
        ("nginx", [("/a", "https://$host/")], "host"),
        ("nginx", [("/100%", "/x")], "lone %"),
        ("nginx", [("/" + "a" * 4_000, "/x")], "too long"),
        ("apache", [("/a%2fb", "/x")], "%2F"),
        ("netlify", [("/a?id=1", "/x")], "query"),
        ("netlify", [("/a", "/a?id=1")], "would also catch"),
        ("netlify", [("/a", "/a/")], "slash"),
        ("netlify", [("/b", "/x"), ("/b/", "/y")], "slash"),
        ("netlify", [("/a*", "/x"), ("/:name", "/x")], "wildcard"),
        ("cloudflare", [("/" + "a" * 1_000, "/x")], "1,000 characters"),
    ],
)
def test_a_rule_that_would_be_wrong_is_left_out(server, rows, cause):
    _, unwritten = exported(rows, server)
    assert [old for old, why in unwritten.items() if cause in why] == [old for old, _ in rows]


def test_an_old_url_on_another_host_gets_no_rule():
    rules, _ = exported([(f"{OLD}/a", "/x"), ("http://shop.test/b", "/x"), ("https://blog.shop.test/c", "/x")])
    assert rules == ["/a /x 301", "/b /x 301"]


def test_a_live_page_with_a_query_is_not_caught():
    [*_, rule], _ = exported([("/a", "/x")], "nginx", live=[f"{NEW}/a?page=2"])
    assert rule == 'if ($request_uri = "/a") { return 301 "/x"; }'


def test_a_target_holds_no_placeholder():
    assert exported([("/a", "/:splat/*")])[0] == ["/a /%3Asplat/%2A 301"]


def test_cloudflare_gets_the_first_rules_that_it_takes():
    _, unwritten = exported([(f"/{number}", "/x") for number in range(2_001)])
    assert list(unwritten) == ["/2000"]
