import json

import pytest

from crawler.imports.logs.ranges import crawlers_named_by, networks_in
from tests.support.logs import BROWSER, GOOGLE, GOOGLES_RANGE, STRANGER, line
from tests.support.server import Reply

CDN = "198.51.100.1"
LIST = json.dumps({"creationTime": "2025-06-16T12:00:00.000000", "prefixes": [{"ipv4Prefix": GOOGLES_RANGE}]})


@pytest.mark.parametrize(
    ("address", "forwarded_for", "state"),
    [
        (GOOGLE, "-", "verified"),
        (f"::ffff:{GOOGLE}", "-", "verified"),
        (STRANGER, "-", "not-in-list"),
        ("2001:db8::1", "-", "not-checked"),  # the list has no IPv6
        ("crawl.host.test", "-", "not-checked"),
        ("10.0.0.1", "-", "not-checked"),
        ("10.0.0.1", f"{GOOGLE}:4711, {CDN}", "verified"),
        ("unix:", GOOGLE, "verified"),
        (CDN, STRANGER, "not-in-list"),
        (STRANGER, GOOGLE, "not-checked"),
        ("10.0.0.1", f"{GOOGLE}, {STRANGER}", "not-checked"),
    ],
)
def test_only_a_proxy_is_believed_about_who_asked(logs, address, forwarded_for, state):
    logs.with_ranges().set(import__proxies=["198.51.100.0/24"])
    logs.read(line(address=address, after=f' "{forwarded_for}"'))
    assert logs.hits("verification") == {state: 1}


def test_a_list_speaks_only_for_its_own_crawlers(logs):
    logs.with_ranges().read(line(agent="bingbot/2.0"))
    assert logs.hits("verification") == {"not-checked": 1}


def test_a_list_of_nobody_in_particular_shows_no_impostor(logs):
    [warning] = logs.with_ranges(name="list.txt").read(line() + line(address=STRANGER)).warnings
    assert logs.hits("verification") == {"verified": 1, "not-checked": 1}
    assert "does not say whose" in warning


@pytest.mark.parametrize(
    ("location", "first"),
    [
        ("https://developers.google.test/ipranges/common-crawlers.json", "googlebot"),
        ("https://developers.google.test/ipranges/user-triggered-fetchers-google.json", "google-agent"),
        ("https://openai.test/searchbot.json", "oai-searchbot"),
        ("https://claude.test/crawling/bots.json", "claude-searchbot"),
        ("/home/google/ranges/Bing_IPv4.txt", "bingbot"),
        ("/srv/googlebot/ipv4.txt", "googlebot"),
    ],
)
def test_a_list_is_known_by_its_name(location, first):
    assert crawlers_named_by(location)[0] == first


@pytest.mark.parametrize(
    ("text", "networks"),
    [
        (LIST, [GOOGLES_RANGE]),
        (LIST.replace("/", "\\/"), [GOOGLES_RANGE]),
        (f"# not {STRANGER}\r\n{GOOGLE}\r\n\r\n2001:db8::/32;\r\n", [f"{GOOGLE}/32", "2001:db8::/32"]),
        (LIST[:-5], []),
        (f"<html>Your address is {STRANGER}</html>", []),
    ],
)
def test_networks_are_read_from_json_or_text(text, networks):
    assert list(map(str, networks_in(text))) == networks


def test_a_list_is_fetched_without_the_sites_credentials(logs, site):
    site.pages["/googlebot.json"] = Reply(LIST, type="application/json")
    logs.set(import__ranges=[f"{site.url}googlebot.json"], crawl__auth="ann:secret").read(line())
    assert logs.hits("verification") == {"verified": 1}
    assert [request.headers["Authorization"] for request in site.asked("/googlebot.json")] == [None]


def test_a_list_that_fails_leaves_its_crawlers_unchecked_until_it_is_back(logs, site):
    partial = logs.write("198.51.100.0/24", "googlebot-more.txt")
    logs.set(import__ranges=[f"{site.url}googlebot.json", str(partial)])
    [warning] = logs.read(line()).warnings
    assert "Cannot fetch" in warning
    assert logs.hits("verification") == {"not-checked": 1}
    site.pages["/googlebot.json"] = Reply(LIST)
    logs.read_news()
    assert logs.hits("verification") == {"verified": 1}


def test_a_log_of_a_cdns_addresses_says_so(logs):
    [warning] = logs.with_ranges().read(line(address=CDN) * 20).warnings
    assert "import.proxies" in warning


@pytest.mark.parametrize(
    ("target", "kept"),
    [
        ("/a?page=2&token=Zx81Kq0pLm", "/a?page=2&token="),
        ("/a;jsessionid=0A1B2C3D4E5F60718293?gclid=1", "/a;jsessionid=?gclid="),
        ("/a?to=ann%40mail.test&X-Amz-Signature=0a1b2c", "/a?to=&X-Amz-Signature="),
        ("/a?token=bitcoin&code=DE", "/a?token=bitcoin&code=DE"),
        ("//blog.test/a", "//blog.test/a"),
        ("/" + "x" * 3_000, ""),
    ],
    ids=range(6),
)
def test_tokens_are_not_kept(logs, target, kept):
    logs.read(line(target))
    assert logs.hits() == {kept: 1}


def test_nothing_of_a_visitor_reaches_the_store(logs):
    visitor = line("/private?q=hush", agent=BROWSER, address=STRANGER)
    impostor = line("/a?q=hush", address=STRANGER) + line("/reset/hush0a1b2c3d4e5f60718293", address=STRANGER)
    logs.with_ranges().read(visitor + impostor + line("/a?q=hush", agent="ChatGPT-User/1.0"))
    stored = b"".join(path.read_bytes() for path in logs.state.iterdir())
    assert [text for text in ("private", "hush", "Firefox", STRANGER, GOOGLE) if text.encode() in stored] == []


def test_a_mark_cannot_tell_which_address_asked(logs):
    for number in range(300):
        logs.write(line(address=f"198.19.{number // 256}.{number % 256}"), f"access.log.{number}")
    logs.read_news()
    assert logs.hits()["/a"] <= 256
