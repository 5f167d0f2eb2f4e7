import pytest

from crawler.config.model import CrawlSettings
from crawler.crawl.host_queue import retry_delay_seconds
from crawler.http import Answer, Failure


def status(code, retry_after=None):
    return Answer("", code, {"retry-after": retry_after} if retry_after else {})


def failure(kind):
    return Answer("", failure=kind)


@pytest.mark.parametrize(
    ("answer", "asked_for", "retries", "delays"),
    [
        (status(200), "page", 3, []),
        (status(301), "page", 3, []),
        (status(304), "page", 3, []),
        (status(999), "page", 3, []),
        (status(500), "page", 3, [5, 10, 20]),
        (status(500), "resource", 3, [5, 10, 20]),
        (status(500), "start", 3, [5, 10, 20]),
        (status(500), "page", 0, []),
        (status(408), "resource", 2, [5, 10]),
        (status(429), "page", 2, [5, 10]),
        (status(404), "page", 3, [5]),
        (status(403), "start", 3, [5]),
        (status(404), "page", 0, []),
        (status(404), "resource", 3, []),
        (status(503, retry_after="120"), "start", 2, [5, 10]),
        (status(503, retry_after="121"), "start", 2, []),
        (status(503, retry_after="121"), "page", 2, [5, 10]),
        (failure(Failure.TIMEOUT), "page", 2, [5, 10]),
        (failure(Failure.CONNECTION), "resource", 2, [5, 10]),
        (failure(Failure.DNS), "page", 2, [5, 10]),
        (failure(Failure.BAD_BODY), "page", 2, [5, 10]),
        (failure(Failure.TLS), "page", 2, []),
        (failure(Failure.PRIVATE_ADDRESS), "page", 2, []),
    ],
)
def test_the_waits_before_an_answer_stands(answer, asked_for, retries, delays):
    settings = CrawlSettings(retries=retries, retry_delay=5, max_retry_after=120)
    facts = {"doubts_4xx": asked_for != "resource", "is_start": asked_for == "start"}
    found = [retry_delay_seconds(answer, attempts, settings, **facts) for attempts in range(1, len(delays) + 2)]
    assert found == [*delays, None]
