import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.config.model import CrawlSettings
from crawler.core.dates import parse_date, w3c
from crawler.core.urls import Patterns, Site, folder_of, is_web, resolve, rfc3986, same_url, typed_url

SITE = Site("https://e.test/", drop_params=tuple(CrawlSettings().drop_params))


@pytest.mark.parametrize(
    ("href", "identity"),
    [
        ("HTTPS://E.test:443/a/../B#top", "/B"),
        ("/a?", "/a"),
        ("/%c3%a9?x=%2f", "/%c3%a9?x=%2f"),
        ("/a?UTM_Source=x&b=2&a=1&gclid=7", "/a?b=2&a=1"),
        ("/a;JSESSIONID=12/b;v=1?utm_medium=", "/a/b;v=1"),
        ("/a/?b=1&&c=a+b%20c", "/a/?b=1&&c=a+b%20c"),
        ("https://user:secret@e.test/a", "/a"),
        (" \t/a\n/b ", "/a/b"),
    ],
)
def test_identity(href, identity):
    assert SITE.identity(resolve(SITE.url, href)) == "https://e.test" + identity


@pytest.mark.parametrize(
    ("one", "other", "are_equal"),
    [
        ("/%d0%b4", "/%D0%B4", True),
        ("/~joe", "/%7ejoe", True),
        ("/a-b_c.d9?Z=z", "/%61%2Db%5Fc%2Ed%39?%5A=%7A", True),
        ("/?a[]=1|2", "/?a%5b%5D=1%7C2", True),
        ("/100%", "/100%25", True),
        ("/a/b", "/a%2Fb", False),
        ("/?a=b+c", "/?a=b%2Bc", False),
        ("/a@b", "/a%40b", False),
        ("/%2561", "/a", False),
    ],
)
def test_equal_spellings(one, other, are_equal):
    assert same_url(SITE.origin + one, SITE.origin + other) == are_equal


def test_a_site_contains_its_folder_in_any_spelling():
    assert Site("https://e.test/%d0%b4/").contains("https://e.test/%D0%B4/a")


def test_keep_params_keeps_what_looks_like_a_session_id():
    url = "https://e.test/?sid=" + "a1" * 16
    assert Site("https://e.test/", keep_params=("sid",), drops_sessions=True).identity(url) == url


def test_keep_params_drops_all_others():
    site = Site("https://e.test/", keep_params=("page",))
    assert site.identity("https://e.test/a?sort=1&Page=2") == "https://e.test/a?Page=2"
    assert site.identity("https://other.test/watch?v=1") == "https://other.test/watch?v=1"


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*"/.?&=#%;aé []|^\\", "%2e", "%c3", "utm_x", ";jsessionid=1", ".."])).map("".join))
def test_identity_is_stable_and_its_loc_is_rfc_3986(href):
    url = resolve(SITE.url, "/x" + href)
    identity = SITE.identity(url)
    assert is_web(identity)
    assert "#" not in identity
    assert not identity.endswith("/x?")
    assert SITE.identity(resolve(SITE.url, identity)) == identity
    loc = rfc3986(identity)
    assert rfc3986(loc) == loc
    assert not set(loc) & set(' "<>[]|^\\`{}')
    assert loc.isascii()


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/a", "/ab", True),
        ("/a", "/A", False),
        ("/a$", "/ab", False),
        ("/*.pdf$", "/a.pdf/b.pdf", True),
        ("/*.pdf$", "/a.pdf?x", False),
        ("*?sort=", "/a?sort=1", True),
        ("/café", "/caf%c3%a9", True),
        ("/~joe", "/%7Ejoe", True),
        ("/café", "/caf%C3%A9/x", True),
        ("/" + "*a" * 30 + "b", "/" + "a" * 2000, False),
    ],
)
def test_patterns(pattern, path, matches):
    assert bool(Patterns([pattern]).match("https://e.test" + path)) == matches


def test_typed_urls():
    assert typed_url(" example.com ") == "https://example.com/"
    assert typed_url("localhost:8000/a") == "https://localhost:8000/a"
    for bad in ("ftp://e.test/", "http://", "not a url", "./missing"):
        with pytest.raises(ValueError):
            typed_url(bad)


@pytest.mark.parametrize(
    ("path", "folder"), [("/", "/"), ("/docs", "/docs/"), ("/docs/a.html?x=/y", "/docs/"), ("/v1.2", "/v1.2/")]
)
def test_a_start_url_stands_for_a_folder(path, folder):
    assert folder_of("https://e.test" + path) == "https://e.test" + folder


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("2024-01-08", "2024-01-08"),
        ("2024-01-08T10:00:00", "2024-01-08T10:00:00+00:00"),
        ("2024-01-08T10:00Z", "2024-01-08T10:00:00+00:00"),
        ("2024-01-08T10:00:00+0200", "2024-01-08T10:00:00+02:00"),
        ("2024-01-08 10:00:00.123 UTC", "2024-01-08T10:00:00+00:00"),
        ("Mon, 08 Jan 2024 10:00:00 GMT", "2024-01-08T10:00:00+00:00"),
        ("2024/1/8", "2024-01-08"),
        ("January 8, 2024", "2024-01-08"),
        ("2024", "2024-01-01"),
    ],
)
def test_dates_are_written_in_the_two_safe_forms(text, written):
    assert w3c(parse_date(text)) == written


@pytest.mark.parametrize("text", ["01/02/2024", "soon", "2024-13-01", ""])
def test_unclear_dates_are_not_guessed(text):
    assert parse_date(text) is None
