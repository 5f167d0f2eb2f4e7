"""Each quick test that spares a slow one must give the slow one's answer."""

import random

import pytest

from crawler.core.actions import Actions
from crawler.core.urls import Site
from crawler.crawl.extract import ticking
from crawler.crawl.extract.links import Resolver, Target

SITE = Site("https://e.test/", drop_params=("utm_*",))
WORDS = [
    *("3", "12k", "1,5", "٣", "no", "One", "a", "few"),
    *("days", "Tagen", "дня", "días", "日前", "일 전", "week", "times"),
    *("ago", "vor", "il y a", "HÁ", "назад", "Today", "aujourd’hui", "ВЧЕРА", "last", "viewed", "just now"),
    *("views", "Comments", "wyświetleń", "Просмотров", "read", "über", "«", "—", ":", "(", ")", "_"),
]


def test_no_ticking_phrase_is_passed_over():
    rng = random.Random(0)
    lines = [rng.choice(["", " "]).join(rng.choices(WORDS, k=rng.randint(1, 4))) for _ in range(20_000)]
    expected = [ticking._TICKING.sub("\x02", line) for line in lines]
    assert sum(line != steady for line, steady in zip(lines, expected, strict=True)) > 2_000
    assert list(map(ticking.without_ticking, lines)) == expected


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
