"""robots.txt, as Google's parser reads it."""

import pytest

from crawler.core.robots import Robots, decoded
from tests.support.server import Reply, page

ORIGIN = "https://e.test"


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Allow: /shop/\nDisallow: /*?p=", "/shop/?p=2", True),
        ("Allow: /*?p=\nDisallow: /admin", "/admin?p=1", False),
        ("Allow: /a=b\nDisallow: /a=b", "/a=b", True),
        ("Allow: /a*\nDisallow: /a**", "/a", False),
        ("Allow: /$\nDisallow: /", "/", True),
        ("Allow: /$\nDisallow: /", "/?a", False),
        ("Allow: /page\nDisallow: /*.htm", "/page.htm", False),
        ("Allow: /page\nDisallow: /*.ph", "/page.php", True),
        ("Allow: /é\nDisallow: /*abcd", "/%C3%A9abcd", True),
        ("Disallow: /*+", "/c%2B%2B", True),
        ("Disallow: /*+", "/c++", False),
        ("Disallow: /*%2B", "/c++", True),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /*=", "/a%3Db", True),
        ("Disallow: /%62", "/b", True),
        ("Disallow: /%B2%E2", "/%B0%A1", True),
        ("Disallow: /%B2%E2", "/%B2%E2", False),
        ("Disallow: /%d0%b4", "/%D0%B4", False),
        ("Disallow: /д", "/%d0%b4", False),
        ("Disallow: /a b", "/a%20b", True),
        ("Disallow: /a$b", "/a$b", False),
        ("Disallow: /a$", "/a$", True),
        ("Disallow: /a$", "/a%24", True),
        ("Disallow: /a%2A", "/ab", True),
        ("Disallow: /*;x", "/a;x=1", False),
        ("Disallow: //a", "/a", True),
        ("Disallow: //a", "//a", False),
        ("Disallow: *.pdf$", "/a.pdf", False),
        ("Disallow: a", "/a", True),
        ("Disallow: https://e.test/a", "/a", True),
        ("Disallow: /\nAllow: /d/index.htm", "/d/", True),
        ("Disallow: /\nAllow: /d/index.html", "/d/x", False),
        ("Disallow: /\nAllow: /d/index.php", "/d/", False),
        ("Disallow /a", "/a", False),
        ("Disallow /a /b", "/a", True),
        ("Disallowed: /a", "/a", False),
        ("Diasllow: /a", "/a", False),
        ("Dissalow : /a", "/a", False),
        ("\xa0Disallow: /a", "/a", True),
        ("Disallow: /a\xa0", "/a", True),
    ],
)
def test_rules_match_and_rank_as_written(rules, path, allowed):
    assert Robots(f"User-agent: *\n{rules}").allows(ORIGIN + path) == allowed


@pytest.mark.parametrize(
    ("line", "applies"),
    [
        ("User-agent: *bot", False),
        ("User-agent: **", False),
        ("User-agent: *,other", False),
        ("User-agent:", False),
        ("User-agent: other, nightmap", False),
        ("User-agent: * other", True),
        ("User-agent: nightmap*", True),
        ("User-agents: *", True),
        ("User agent: *", True),
        ("useragent *", True),
    ],
)
def test_whom_a_group_names(line, applies):
    assert Robots(f"{line}\nDisallow: /").allows(ORIGIN + "/a") != applies


@pytest.mark.parametrize("mark", [b"", b"\xef", b"\xef\xbb", b"\xef\xbb\xbf"])
def test_bytes_that_are_not_utf_8_match_their_escapes(mark):
    robots = Robots(decoded(mark + b"User-agent: *\nDisallow: /caf\xe9"))
    assert not robots.allows(ORIGIN + "/caf%E9")
    assert robots.allows(ORIGIN + "/caf%E8")


def test_a_crawl_follows_the_ranking(site, job):
    rules = "User-agent: *\nAllow: /shop/\nDisallow: /*?p=\nAllow: /*?q=\nDisallow: /admin"
    site.pages = {
        "/robots.txt": Reply(rules, type="text/plain"),
        "/": page("/shop/?p=shoes", "/admin?q=1"),
        "/shop/?p=shoes": page(title="Shoes"),
    }
    job.run()
    assert job.listed() == {"/", "/shop/?p=shoes"}
    assert job.reasons() == {"/admin?q=1": "blocked-by-robots"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *[("User-agent: *\r\nDisallow: /a\r\n".encode(name), "UTF-16") for name in ("utf-16", "utf-16-be", "utf-32")],
        (b"User-agent: *bot\nDisallow: /", "*bot"),
        (b"User-agent: *\nDisallow: /a /b", "matches no URL"),
    ],
)
def test_the_audit_names_why_rules_have_no_effect(site, job, data, cause):
    site.pages = {"/robots.txt": Reply(data, type="text/plain"), "/": page("/a"), "/a": page(title="A")}
    [finding] = [finding for finding in job.audit()["findings"] if finding["rule"] == "robots-txt-problem"]
    assert cause in finding["detail"]
