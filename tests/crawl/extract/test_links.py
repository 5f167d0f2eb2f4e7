import pytest

from crawler.core.actions import Actions
from crawler.core.urls import Site
from crawler.crawl.extract.links import Resolver, Target

SITE = Site("https://e.test/", drop_params=("utm_*",))


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("c.html#Part-2.1", Target("https://e.test/a/c.html", "#Part-2.1")),
        ("/c?utm_source=x#top", Target("https://e.test/c", "?utm_source#top")),
        ("?page=2#top", Target("https://e.test/a/b?page=2", "#top")),
        ("c#one#two", Target("https://e.test/a/c", "#one#two")),
        ("c#caf%C3%A9", Target("https://e.test/a/c", "#café")),
        ("http://e.test]/#top", Target("http://e.test]/#top", is_malformed=True)),
        ("mailto:a@e.test#top", None),
    ],
)
def test_a_link_with_a_fragment(href, expected):
    assert Resolver(SITE, Actions(), "https://e.test/a/b").target(href) == expected
