import pytest

from crawler.crawl.browser.mishaps import (
    Mishap,
    MishapKind,
    PageRequest,
    doubts,
    mishap_of_answer,
    mishap_of_refusal,
    mishap_of_silence,
    script_errors,
    site_trouble,
)
from crawler.http import Answer, Failure

SITE = "https://e.test/"
OTHER = "https://other.test/"
HTML = {"content-type": "text/html"}


def mishap(resource_type, url, **answer):
    is_own = url.startswith(SITE)
    request = PageRequest(url, resource_type, is_own)
    return mishap_of_answer(request, Answer(url, **answer), is_own, raw_html=b'<script src="/widget.js"></script>')


@pytest.mark.parametrize(
    ("resource_type", "url", "answer", "kind"),
    [
        ("fetch", SITE + "api", {"status": 200}, None),
        ("fetch", SITE + "part", {"status": 200, "headers": HTML, "body": b"<p>A fragment"}, None),
        ("fetch", SITE + "api", {"status": 200, "headers": HTML, "body": b"<!DOCTYPE html>"}, MishapKind.PAGE_FOR_DATA),
        ("fetch", SITE + "api", {"status": 401}, MishapKind.UNAUTHORISED),
        ("fetch", SITE + "api", {"status": 403}, MishapKind.FAILED),
        ("fetch", SITE + "api", {"status": 404}, MishapKind.FAILED),
        ("xhr", OTHER + "api", {"status": 503}, MishapKind.FAILED),
        ("xhr", SITE + "api", {"failure": Failure.TIMEOUT}, MishapKind.FAILED),
        ("script", SITE + "widget.js?v=2", {"status": 404}, MishapKind.GONE),
        ("script", SITE + "widget.js", {"status": 200, "headers": HTML}, MishapKind.GONE),
        ("script", SITE + "widget.js", {"status": 500}, MishapKind.FAILED),
        ("script", OTHER + "chunk.js", {"status": 410}, MishapKind.GONE),
        ("script", SITE + "chunk.js", {"status": 404}, MishapKind.FAILED),
        ("script", SITE + "chunk.js", {"status": 200, "headers": HTML}, MishapKind.FAILED),
        ("stylesheet", SITE + "s.css", {"status": 404}, None),
        ("stylesheet", OTHER + "s.css", {"status": 500}, None),
        ("stylesheet", SITE + "s.css", {"status": 500}, MishapKind.STYLE_FAILED),
    ],
)
def test_what_an_answer_means(resource_type, url, answer, kind):
    found = mishap(resource_type, url, **answer)
    assert (found.kind if found else None) is kind


def test_a_mishap_has_the_status_and_the_url_without_its_query():
    found = mishap("fetch", SITE + "api?token=secret", status=403)
    assert found == Mishap(MishapKind.FAILED, "gave HTTP 403", SITE + "api", 403)


def test_a_request_with_no_answer_has_no_status():
    assert mishap("fetch", SITE + "api", failure=Failure.TIMEOUT).status is None


def test_a_refusal_counts_unless_it_is_of_a_stylesheet():
    assert mishap_of_refusal(PageRequest(SITE + "a", "fetch", True), "is blocked").kind is MishapKind.REFUSED
    assert mishap_of_refusal(PageRequest(SITE + "a", "stylesheet", True), "is blocked") is None


@pytest.mark.parametrize(
    ("mishaps", "status"),
    [
        ([mishap("fetch", SITE, status=403)], None),
        ([mishap("fetch", OTHER, status=503), mishap_of_silence(OTHER, is_own=False)], None),
        ([mishap("fetch", SITE, status=500), mishap("stylesheet", SITE, status=429)], 429),
        ([mishap_of_silence(SITE, is_own=True)], 408),
        ([mishap("fetch", SITE, status=500), mishap_of_silence(SITE, is_own=True)], 500),
    ],
)
def test_which_failure_the_crawl_hears_of(mishaps, status):
    trouble = site_trouble(mishaps)
    assert (trouble.status if trouble else None) == status


def test_repeats_count_once_and_endless_errors_are_cut_short():
    errors = [Mishap(MishapKind.THROWN, f"Error: {number // 2}") for number in range(100)]
    assert script_errors(errors) == ["Error: 0", "Error: 1", "Error: 2"]
    assert doubts(errors) == errors[:40:2]
