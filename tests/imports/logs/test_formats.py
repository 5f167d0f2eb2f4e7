import bz2
import gzip
import json

import pytest

from crawler.core.crawlers import LOGGED_CRAWLERS
from crawler.imports.logs.agents import claimed_crawler
from crawler.imports.logs.whose import SAMPLE_LINES
from crawler.jobs.imports import import_files
from tests.support.logs import BROWSER, DAY, GOOGLE, GOOGLEBOT, NOON, line, lines
from tests.support.programs import corpora

TARGET = "/caf%C3%A9?p=2"
ISO = "2025-06-16T12:00:00"
IIS = "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port c-ip cs(User-Agent) sc-status\n"
CLOUDFRONT = (
    "#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-method cs(Host) cs-uri-stem sc-status cs(User-Agent) "
    "cs-uri-query x-host-header\n"
)
CADDY = {"remote_ip": GOOGLE, "method": "GET", "host": "shop.test", "uri": TARGET}
FORMATS = {
    "combined": line(TARGET),
    "escaped bytes": line(r"/caf\xC3\xA9?p=2"),
    "raw bytes": line("/café?p=2"),
    "lower-case escapes": line("/caf%c3%a9?p=2"),
    "Apache's quotes": line(TARGET, referer=r"say \" \\", agent=GOOGLEBOT + r" \"x\""),
    "a user with a space": line(TARGET).replace(" - - ", " - Ann Lee "),
    "vhost_combined": line(TARGET, before="shop.test:443 "),
    "a host at the end": line(TARGET, after=' "-" "www.shop.test" 0.012'),
    "Docker's nginx": line(TARGET, address="172.17.0.1", after=f' "{GOOGLE}"'),
    "X-Forwarded-For first": line(TARGET, address=f"{GOOGLE}, 10.0.0.1"),
    "Traefik": line(TARGET, after=' 7 "web@docker" "http://10.0.0.2:80" 12ms'),
    "another zone": line(TARGET).replace("16/Jun/2025:12:00:00 +0000", "17/Jun/2025:01:00:00 +1300"),
    "CRLF and a BOM": "\ufeff" + line(TARGET).replace("\n", "\r\n\r\n"),
    "UTF-16": line(TARGET).encode("utf-16"),
    "CR alone": (line(agent=BROWSER) + line(TARGET)).replace("\n", "\r"),
    "gzip": gzip.compress(line(TARGET).encode()),
    "after a hole": "\0" * 70_000 + line(TARGET),
    "Caddy": json.dumps(
        {"ts": NOON + 0.5, "request": CADDY | {"headers": {"User-Agent": [GOOGLEBOT], "Status": ["1"]}}, "status": 200}
    ),
    "Traefik's JSON": json.dumps(
        {"StartUTC": f"{ISO}.123456789Z", "ClientHost": GOOGLE, "RequestMethod": "GET", "RequestHost": "shop.test"}
        | {"RequestPath": TARGET, "DownstreamStatus": 200, "request_User-Agent": GOOGLEBOT}
    ),
    "Cloudflare": json.dumps(
        {"EdgeStartTimestamp": NOON * 10**9, "ClientIP": GOOGLE, "ClientRequestMethod": "GET"}
        | {"ClientRequestURI": TARGET, "EdgeResponseStatus": 200, "ClientRequestUserAgent": GOOGLEBOT}
    ),
    "nginx's JSON": json.dumps(
        {"time_iso8601": "2025-06-16T14:00:00+02:00", "remote_addr": GOOGLE, "request": f"GET {TARGET} HTTP/2.0"}
        | {"status": "200", "http_user_agent": GOOGLEBOT}
    ),
    "IIS, with fields that change": f"#Fields: date time\n{IIS}"
    f"2025-06-16 12:00:00 10.0.0.1 GET /café p=2 443 {GOOGLE} {GOOGLEBOT.replace(' ', '+')} 200\n",
    "CloudFront": f"{CLOUDFRONT}2025-06-16\t12:00:00\tLHR3\t{GOOGLE}\tGET\td1.cdn.test\t/caf%25C3%25A9\t200\t"
    f"{GOOGLEBOT.replace(' ', '%2520')}\tp=2\tshop.test\n",
    "ALB": f"h2 {ISO}.186641Z app/lb/50dc {GOOGLE}:2817 10.0.0.1:80 0.000 0.001 0.000 200 200 34 366 "
    f'"GET https://shop.test:443{TARGET} HTTP/2.0" "{GOOGLEBOT}" - - arn "Root=1" "-"\n',
}


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_each_format_gives_the_same_hit(logs, content):
    logs.with_ranges().read(content)
    assert logs.query("SELECT * FROM hits") == [("2025-06-16", TARGET, "googlebot", 200, "verified", 1)]
    assert logs.query("SELECT minute FROM counted_hits") == [(NOON // 60,)]


BAD_LINES = {
    "junk": "\x16\x03\x01 junk\n",
    "no closing quote": line()[:-2] + "\n",
    "no such day": line().replace("16/Jun", "31/Jun"),
    "from the future": line(at=NOON + 36_500 * DAY),
    "too long": line("/" + "x" * 2_000_000),
    "cut JSON": '{"ts": 1\n',
    "JSON of another kind": '{"ts": 1e400, "request": [], "status": {}}\n',
    "JSON with no time": '{"ts": null, "uri": "/", "status": 200}\n',
    "deep JSON": '{"a":' * 5_000 + "\n",
}


@pytest.mark.parametrize("bad", BAD_LINES.values(), ids=BAD_LINES)
def test_a_bad_line_costs_that_line(logs, bad):
    tally = logs.tally(line("/before") + bad + line("/after"))
    assert (tally.lines, tally.skipped) == (2, 1)
    assert logs.hits() == {"/before": 1, "/after": 1}


def test_a_long_log_is_counted_like_a_short_one(logs):
    def block(at):
        visitor = line(at=at, agent=BROWSER, before="shop.test ")
        return visitor * 2 + line(at=at, before="shop.test ") + line(at=at, agent=BROWSER, before="blog.test ") + "x\n"

    tally = logs.tally("".join(block(NOON + 20 * number) for number in range(SAMPLE_LINES)))
    assert (tally.lines, tally.other_hosts, tally.skipped) == (4 * SAMPLE_LINES, SAMPLE_LINES, SAMPLE_LINES)
    assert logs.hits() == {"/a": SAMPLE_LINES}


REFUSED = {
    "a gzip bomb": (lambda: gzip.compress(line(agent="x" * 30_000).encode() * 40) * 100, "gzip bomb"),
    "a bomb of short lines": (lambda: gzip.compress(b"\n" * (8 << 20)), "gzip bomb"),
    "an endless line": (lambda: b"x" * (34 << 20), "a line of over 32 MB"),
    "prose": (lambda: b"Dear diary\n", "neither an export"),
    "endless junk": (lambda: b"x\n" * 60_000, "neither an export"),
    "bzip2": (lambda: bz2.compress(line().encode()), "bzip2"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(logs, content, cause):
    [refusal] = logs.read(content()).refusals
    assert cause in refusal
    assert logs.hits() == {}


DOUBTED = {
    "the common format": (line().partition(' "-"')[0], "no user agents"),
    "dropped headers": (line(agent="-"), "no user agents"),
    "another host": (line(before="blog.test:80 "), "another site: its lines are for hosts such as blog.test"),
    "another site's referers": (line("/a.png", referer="https://blog.test/") * 9, "were loaded by blog.test"),
    "a cut gzip": (gzip.compress(lines(0, 500).encode())[:-8], "read only in part"),
    "many bad lines": (line() + "x\n" * 3, "3 lines of"),
}


@pytest.mark.parametrize(("content", "words"), DOUBTED.values(), ids=DOUBTED)
def test_a_doubtful_log_says_so(logs, content, words):
    [warning] = logs.read(content).warnings
    assert words in warning


def test_other_hosts_in_a_shared_log_are_left_out_quietly(logs):
    others = line("/b", before="blog.shop.test:443 ") + line("/c", after=" host=blog.test") + line("http://blog.test/d")
    imported = logs.read(line(before="WWW.shop.test:443 ") + others)
    assert logs.hits() == {"/a": 1}
    assert imported.warnings == []


def test_every_crawler_is_known_by_its_agent():
    found = {key: claimed_crawler(f"Mozilla/5.0 (compatible; {one.name}/1.0)") for key, one in LOGGED_CRAWLERS.items()}
    assert found == LOGGED_CRAWLERS


@pytest.mark.parametrize("agent", [BROWSER, "Feedly/1.0 (like Googlebot)", "x (+http://x.test/googlebot)", "NotGPTBot"])
def test_a_mention_is_no_claim(agent):
    assert claimed_crawler(agent) is None


def test_a_real_log_of_2015(logs):
    folder = corpora() / "logs"
    logs.set(import__ranges=[str(path) for path in folder.glob("*.txt")])
    [tally] = import_files(logs.settings, [folder / "apache-semicomplete-2015.log.gz"]).logs.values()
    hits = logs.hits("crawler || ' ' || verification")
    assert (tally.lines, tally.skipped) == (9_999, 1)
    assert (hits["googlebot verified"], hits["googlebot not-in-list"], hits["bingbot not-in-list"]) == (539, 3, 58)
