"""Whether a render shows the page. No browser is needed to say so."""

import subprocess
import sys

import pytest

from crawler.crawl.browser.judge import Lack, RenderEvidence, Shortfall, Shown, judge_render, unreadable
from crawler.crawl.browser.mishaps import Mishap, MishapKind, mishap_of_silence
from crawler.http import Answer

API = "https://e.test/api"
FORBIDDEN = Mishap(MishapKind.FAILED, "gave HTTP 403", API, 403)
DOWN = Mishap(MishapKind.FAILED, "gave HTTP 500", API, 500, Answer(API, 500))
DOWN_ELSEWHERE = Mishap(MishapKind.FAILED, "gave HTTP 503", "https://other.test/x", 503)
SILENT = mishap_of_silence(API, is_own=True)
BLOCKED = Mishap(MishapKind.REFUSED, "is blocked by robots.txt", API)
LOGIN = Mishap(MishapKind.UNAUTHORISED, "gave HTTP 401", API, 401)
GONE = Mishap(MishapKind.GONE, "gave HTTP 404", "https://e.test/w.js", 404)
PAGE_FOR_DATA = Mishap(MishapKind.PAGE_FOR_DATA, "gave a whole HTML page in its place", API, 200)
STYLE_DOWN = Mishap(MishapKind.STYLE_FAILED, "gave HTTP 500", "https://e.test/s.css", 500, Answer(API, 500))
THROWN = Mishap(MishapKind.THROWN, "ReferenceError: x")
LOGGED = Mishap(MishapKind.LOGGED, "TypeError: y")


def text(words, h1=None, **more):
    return Shown(words, text_hash=hash((words, h1)), h1=h1, has_headings=h1 is not None, **more)


def shell(shown, *mishaps, **more):
    return RenderEvidence(shown, was_shell=True, mishaps=mishaps, **more)


def whole(shown, *mishaps, **more):
    return RenderEvidence(shown, was_shell=False, mishaps=mishaps, **more)


LONG = text(150, "Fine")

PAGES = {
    "a short one": shell(text(2)),
    "only a picture": shell(text(0, has_images=True)),
    "only a canvas": shell(text(0, has_embeds=True)),
    "a heading above a spinner": shell(text(2, "Map"), is_loading=True),
    "enough words beside a spinner": shell(text(8), is_loading=True),
    "a failed widget": shell(text(25), FORBIDDEN),
    "a failed widget while the site fails": shell(text(80), DOWN),
    "another site's failure": shell(text(25), DOWN_ELSEWHERE),
    "a failed stylesheet": shell(text(3), STYLE_DOWN),
    "words in spite of a refusal": shell(text(8), BLOCKED),
    "words in spite of a login": shell(text(8), LOGIN),
    "words in spite of an error": shell(text(8), THROWN),
    "a heading in spite of a missing script": shell(text(2, "Contact"), GONE),
    "an app's own not-found": shell(text(0, is_noindex=True), FORBIDDEN),
    "the same text as before": shell(text(8), DOWN, last=text(8)),
    "an edit that cuts most of it": shell(text(4, "Concert"), last=text(41, "Concert")),
    "an edit to a page that was short": shell(text(2), last=text(24)),
    "an edit with a new logged error": shell(text(19, "Hours"), LOGGED, last=text(20, "Hours")),
    "an edit to half, with a new error": shell(text(75, "Fine"), LOGGED, last=LONG),
    "another h1 over enough words": shell(text(25, "New"), LOGGED, last=text(30, "Old")),
    "a cut with no more errors than before": shell(text(16, "Oh"), LOGGED, last=LONG, last_doubts=1),
    "a cut with a refusal, which is no accident": shell(text(16, "Oh"), BLOCKED, last=LONG),
    "no shell, and empty": whole(text(0), THROWN, last=LONG),
    "no shell, and a request is forbidden": whole(text(3), FORBIDDEN),
    "no shell, and enough words while the site fails": whole(text(25), DOWN),
}

FAILURES = {
    "blank": (shell(text(0)), Lack.EMPTY, None),
    "blank under a spinner": (shell(text(0), is_loading=True), Lack.EMPTY, None),
    "a spinner": (shell(text(7), is_loading=True), Lack.LOADING, None),
    "a spinner where there was text": (shell(text(1, "Fine"), is_loading=True, last=LONG), Lack.SHRANK, None),
    "bare where there was text": (shell(text(7), last=text(25)), Lack.SHRANK, None),
    "forbidden data": (shell(text(24), FORBIDDEN), Lack.STOPPED, FORBIDDEN),
    "another site is down": (shell(text(0), DOWN_ELSEWHERE), Lack.STOPPED, DOWN_ELSEWHERE),
    "a long error screen while the site fails": (shell(text(79), DOWN), Lack.STOPPED, DOWN),
    "the same, as only a stylesheet shows": (shell(text(79), STYLE_DOWN, FORBIDDEN), Lack.STOPPED, FORBIDDEN),
    "the first failure is the cause": (shell(text(0), FORBIDDEN, DOWN), Lack.STOPPED, FORBIDDEN),
    "unless it waited in vain": (shell(text(0), FORBIDDEN, SILENT), Lack.STOPPED, SILENT),
    "a not-found while the site fails": (shell(text(3, is_noindex=True), DOWN), Lack.STOPPED, DOWN),
    "next to nothing, as before": (shell(text(7), FORBIDDEN, last=text(7)), Lack.STOPPED, FORBIDDEN),
    "a refusal": (shell(text(7), BLOCKED), Lack.STOPPED, BLOCKED),
    "a login, before the error that follows": (shell(text(0), THROWN, LOGIN), Lack.STOPPED, LOGIN),
    "an error": (shell(text(7, "App"), THROWN), Lack.STOPPED, THROWN),
    "a missing script": (shell(text(0), GONE), Lack.STOPPED, GONE),
    "under half, with a new error": (shell(text(74, "Fine"), LOGGED, last=LONG), Lack.ERROR_SCREEN, LOGGED),
    "another h1, with a new error": (shell(text(24, "Oh"), LOGGED, last=text(30, "Hi")), Lack.ERROR_SCREEN, LOGGED),
    "a page for data": (shell(text(17, "Oh"), LOGGED, PAGE_FOR_DATA, last=LONG), Lack.ERROR_SCREEN, PAGE_FOR_DATA),
    "a failure before an error": (shell(text(60), FORBIDDEN, LOGGED, last=LONG), Lack.ERROR_SCREEN, FORBIDDEN),
    "no shell, and few words while the site fails": (whole(text(24), DOWN), Lack.STOPPED, DOWN),
}


@pytest.mark.parametrize("case", PAGES)
def test_what_counts_as_the_page(case):
    assert judge_render(PAGES[case]) is None


@pytest.mark.parametrize("case", FAILURES)
def test_what_does_not_count_as_the_page(case):
    evidence, lack, cause = FAILURES[case]
    assert judge_render(evidence) == Shortfall(lack, cause)


@pytest.mark.parametrize(
    ("evidence", "why", "status"),
    [
        (shell(text(0)), "it is still empty after its scripts ran", None),
        (shell(text(1), is_loading=True), "it still showed that it was loading", None),
        (shell(text(1), last=LONG), "its 150 words shrank to 1, as if it were still loading", None),
        (shell(text(0), THROWN), "its script failed: ReferenceError: x", None),
        (shell(text(0), FORBIDDEN), f"{API}, which it needs, gave HTTP 403", 403),
        (shell(text(0), LOGIN), f"{API}, which it needs, gave HTTP 401", 401),
        (shell(text(0), GONE), "https://e.test/w.js gave HTTP 404", 404),
        (shell(text(0), BLOCKED), f"{API}, which it needs, is blocked by robots.txt", None),
        (shell(text(0), DOWN, SILENT), f"{API}, which it needs, had not answered at crawl.render_timeout", None),
        (shell(text(30), LOGGED, last=LONG), "its text changed to 30 words, and its script logged TypeError: y", None),
        (shell(text(30), LOGIN, last=LONG), f"its text changed to 30 words, and {API} gave HTTP 401", 401),
        (
            shell(text(30), FORBIDDEN, last=LONG),
            f"its text changed to 30 words, and {API}, which it needs, gave HTTP 403",
            403,
        ),
    ],
)
def test_the_cause_is_told_with_its_status(evidence, why, status):
    assert unreadable(judge_render(evidence), evidence) == (why, status)


def test_judging_imports_no_playwright():
    code = "import sys, crawler.crawl.browser.task; sys.exit('playwright' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
