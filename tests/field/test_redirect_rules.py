"""Real servers load the rules, and `redirects check` passes against them."""

import csv
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.job import nightmap
from tests.support.programs import apache, nginx
from tests.support.server import page

# Each old URL, and the file of its new page.
MOVES = {
    "/Page": "upper.html",
    "/page": "lower.html",
    "/page/": "slash.html",
    "/über uns/日本語.html": "ü/日本.html",
    "/caf%e9": "latin.html",
    ("/" + "long-" * 40) * 12: "long.html",
    "/shop.html?id=1": "one.html",
    "/shop.html?id=10": "ten.html",
    "/shop.html?q=a+b&r=%26;$x\\'": "query.html",
    "/?p=7": "seven.html",
    "/price$1${host}%25{HTTP_HOST}": "$1 ${host} %{HTTP_HOST}.html",
    '/it\'s "quoted";a=1': 'it\'s "so";.html',
    "/star*/:name/(a|b)+[c]^": "star*:name.html",
    "/back%5Cslash%0Aline%23hash": "back\\slash#.html",
    "/what%3F": "what?.html",
    "/dir/index.html": "dir/index.html",
}
LIVE = ["/", "/shop.html", "/shop.html?id=2", "/dir/"]
NOT_REDIRECTED = ["/PAGE", "/page/x", "/pages", "/x/page", "/star/x/a"]


def address(file):
    escaped = file.replace("%", "%25").replace("#", "%23").replace("?", "%3F").replace("\\", "%5C")
    return "/" + escaped.removesuffix("index.html")


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for file in ("index.html", "shop.html", *MOVES.values()):
            path = folder / "www" / file
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_text(page(text="Some text"))
        with (folder / "map.csv").open("w") as table:
            rows = [(old, address(file)) for old, file in MOVES.items()]
            csv.writer(table).writerows([("old", "new"), *rows, ("/part", "/one.html?a=%20#top"), ("/hop", "/Page")])
        yield folder


@contextmanager
def serving(server, folder):
    form = "nginx" if server == "nginx" else "apache"
    rules = folder / ("www/.htaccess" if server == "htaccess" else "rules.conf")
    done = nightmap("redirects", "suggest", folder / "map.csv", "--format", form, "-o", rules)
    assert done.stderr == ""
    if server == "nginx":
        with nginx(f"root {folder}/www; include {rules};") as (url, _):
            yield url
    else:
        use = "<Directory />\nAllowOverride All\n</Directory>" if server == "htaccess" else f"Include {rules}"
        with apache(f"DocumentRoot {folder}/www\n{use}") as url:
            yield url
    rules.unlink()


@pytest.fixture(scope="module", params=["nginx", "apache", "htaccess"])
def url(request, folder):
    with serving(request.param, folder) as url:
        yield url.removesuffix("/")


def test_every_old_url_reaches_its_page_in_one_hop(url, folder):
    done = nightmap("redirects", "check", folder / "map.csv", "--site", url, "--format", "json", code=None)
    rows = json.loads(done.stdout)
    assert {row["hops"] for row in rows} == {1}
    # The file sends /hop to a URL that has itself moved, and its rule goes straight to the end.
    assert [(row["old"], row["final"]) for row in rows if row["verdict"] != "ok"] == [("/hop", f"{url}/upper.html")]


def test_no_other_url_is_caught(url):
    with httpx.Client(base_url=url) as client:
        statuses = {path: client.get(path).status_code for path in LIVE + NOT_REDIRECTED}
    assert statuses == dict.fromkeys(LIVE, 200) | dict.fromkeys(NOT_REDIRECTED, 404)


def test_other_spellings_are_caught_and_a_campaign_is_passed_on(url):
    expected = {
        "/page?utm_source=a%20b": "/lower.html?utm_source=a%20b",
        "/caf%E9": "/latin.html",
        "/part?x=1": "/one.html?a=%20#top",
        "/what%3f?x=1": "/what%3F.html?x=1",
    }
    with httpx.Client(base_url=url) as client:
        found = {path: client.get(path).headers.get("location", "").removeprefix(url) for path in expected}
    assert found == expected
