"""Whether what a browser showed is the page, or a spinner, an error screen or a blank in its place."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, assert_never

from crawler.core.records import Detail, Directive, Facts, Unreadable, from_json
from crawler.core.stand_ins import FEW_WORDS, MOST_WORDS_OF_AN_ERROR, NEXT_TO_NO_WORDS
from crawler.core.text import count
from crawler.crawl.browser.mishaps import Mishap, MishapKind, doubts, first_of, one_line, site_trouble, told

_OF_NEEDED_REQUESTS = (MishapKind.FAILED, MishapKind.UNANSWERED, MishapKind.REFUSED, MishapKind.UNAUTHORISED)


class Shown(NamedTuple):
    """The main content of one render."""

    words: int
    text_hash: int
    h1: str | None = None
    is_noindex: bool = False
    has_headings: bool = False
    has_images: bool = False
    has_embeds: bool = False


class RenderEvidence(NamedTuple):
    shown: Shown
    was_shell: bool  # its raw HTML had nothing to read
    mishaps: Sequence[Mishap] = ()
    is_loading: bool = False
    last: Shown | None = None  # when it was last rendered well
    last_doubts: int = 0


class Lack(Enum):
    STOPPED = auto()  # a mishap kept its content from coming
    ERROR_SCREEN = auto()
    SHRANK = auto()
    LOADING = auto()
    EMPTY = auto()


class Shortfall(NamedTuple):
    lack: Lack
    cause: Mishap | None = None


def shown_in(facts: Facts) -> Shown:
    detail: Detail = from_json(facts.detail)
    return Shown(
        facts.words,
        facts.text_hash,
        facts.h1,
        is_noindex=bool(facts.robots & Directive.NOINDEX),
        has_headings="levels" in detail,
        has_images="images" in detail,
        has_embeds="embeds" in detail,
    )


def judge_render(evidence: RenderEvidence) -> Shortfall | None:
    """Why what was shown is not the page, or None. What failed may be only a widget, if there is text without it."""
    shown = evidence.shown
    last = evidence.last
    mishaps = evidence.mishaps

    is_short = shown.words < MOST_WORDS_OF_AN_ERROR
    has_few_words = shown.words < FEW_WORDS
    has_next_to_no_words = shown.words < NEXT_TO_NO_WORDS
    had_text = last is not None and last.words >= FEW_WORDS
    has_halved = last is not None and shown.words < last.words / 2

    is_unchanged = last is not None and shown.text_hash == last.text_hash
    has_other_h1 = last is not None and shown.h1 != last.h1
    is_site_failing = site_trouble(mishaps) is not None
    failed = first_of(mishaps, MishapKind.UNANSWERED) or first_of(mishaps, MishapKind.FAILED)

    # Signs that it is the page, whatever went wrong.
    if shown.is_noindex and not is_site_failing:  # as an app marks its own "not found"
        return None
    if is_unchanged and not has_next_to_no_words:
        return None

    # A page that has content of its own can lose it only to a failing site.
    if not evidence.was_shell:
        return Shortfall(Lack.STOPPED, failed) if failed and is_site_failing and has_few_words else None
    if failed and (has_few_words or (is_short and is_site_failing)):
        return Shortfall(Lack.STOPPED, failed)

    # An error screen, in whatever language: more goes wrong than before, and other, shorter text has taken its place.
    doubtful = doubts(mishaps)
    is_replaced = not is_unchanged and (has_halved or (has_few_words and has_other_h1))
    if is_replaced and len(doubtful) > evidence.last_doubts:
        return Shortfall(Lack.ERROR_SCREEN, failed or doubtful[-1])

    if has_next_to_no_words:
        return _judge_near_blank(shown, mishaps, evidence.is_loading, had_text)
    return None


def _judge_near_blank(shown: Shown, mishaps: Sequence[Mishap], is_loading: bool, had_text: bool) -> Shortfall | None:
    """A shell that shows next to no words may be a short page, so it takes a further sign to leave it out."""
    is_bare = not (shown.has_headings or shown.has_images)
    denied = first_of(mishaps, MishapKind.REFUSED, MishapKind.UNAUTHORISED)
    thrown = first_of(mishaps, MishapKind.THROWN)
    gone = first_of(mishaps, MishapKind.GONE)
    if denied or thrown:
        return Shortfall(Lack.STOPPED, denied or thrown)
    if had_text and (is_bare or is_loading):
        return Shortfall(Lack.SHRANK)
    if is_bare and gone:
        return Shortfall(Lack.STOPPED, gone)
    if is_bare and shown.words and is_loading:
        return Shortfall(Lack.LOADING)
    if not (shown.words or shown.has_images or shown.has_embeds):
        return Shortfall(Lack.EMPTY)
    return None


def unreadable(shortfall: Shortfall, evidence: RenderEvidence) -> Unreadable:
    """The judgement, as it is stored and told."""
    cause = shortfall.cause
    return Unreadable(_why(shortfall, evidence), needed_status=cause.status if cause else None)


def _why(shortfall: Shortfall, evidence: RenderEvidence) -> str:
    cause = shortfall.cause
    words = evidence.shown.words
    match shortfall.lack:
        case Lack.STOPPED:
            assert cause
            return _as_needed(cause) if cause.kind in _OF_NEEDED_REQUESTS else told(cause)
        case Lack.ERROR_SCREEN:
            assert cause
            has_failed = cause.kind in (MishapKind.FAILED, MishapKind.UNANSWERED)
            reason = _as_needed(cause) if has_failed else one_line(told(cause))
            return f"its text changed to {count(words, 'word')}, and {reason}"
        case Lack.SHRANK:
            assert evidence.last
            return f"its {evidence.last.words:,} words shrank to {words}, as if it were still loading"
        case Lack.LOADING:
            return "it still showed that it was loading"
        case Lack.EMPTY:
            return "it is still empty after its scripts ran"
        case _:
            assert_never(shortfall.lack)


def _as_needed(request: Mishap) -> str:
    return f"{request.url}, which it needs, {request.what}"
