"""What each value in a sitemap may be, by sitemaps.org and by Google. Each check gives the fault, or None."""

import re
from collections.abc import Iterator

from crawler.core.dates import parse_date
from crawler.core.urls import MAX_URL_LENGTH, resolve
from crawler.sitemap.entry import CHANGEFREQS, News, Video

MAX_VIDEO_TITLE = 100
MAX_VIDEO_DESCRIPTION = 2_048
MAX_VIDEO_TAGS = 32

_DATE = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?P<time>T[0-9]{2}:[0-9]{2}(?P<seconds>:[0-9]{2}(\.[0-9]+)?)?(Z|[+-](0[0-9]|1[0-4]):[0-9]{2}))?"
)
_DECIMAL = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)")
_ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_PLAIN_ORIGIN = re.compile(r"https?://[a-z][a-z0-9.-]*[a-z]", re.IGNORECASE)
_UNESCAPED = re.compile(r"""[\x00-\x20\x7f"<>\[\]\\^`{|}]|%(?![0-9A-Fa-f]{2})""")
_NEWS_LANGUAGE = re.compile(r"[a-z]{2,3}|zh-cn|zh-tw")
_RESTRICTION = re.compile(r"(allow|deny)( [A-Z]{2})+")
_PLATFORM = re.compile(r"(allow|deny)( (web|mobile|tv))+")


def url_fault(url: str) -> str | None:
    origin = _ORIGIN.match(url)
    if not origin or not (_PLAIN_ORIGIN.fullmatch(origin[0]) or resolve(origin[0], "/")):
        return f'"{url[:100]}" is not a full http or https URL'
    if len(url) > MAX_URL_LENGTH:
        return f"the URL has {len(url):,} characters; the limit is {MAX_URL_LENGTH:,}"
    if bad := _UNESCAPED.search(url, origin.end()):
        return f"{bad[0]!r} must be percent-encoded in {url[:100]}"
    return None


def date_fault(text: str, seconds_optional: bool = False) -> str | None:
    if match := _DATE.fullmatch(text):
        lacks_seconds = match["time"] and not match["seconds"]
        if (seconds_optional or not lacks_seconds) and parse_date(text):
            return None
    return f'"{text[:50]}" is not a date that every reader takes: write 2024-01-08 or 2024-01-08T10:00:00+00:00'


def changefreq_fault(text: str) -> str | None:
    return None if text in CHANGEFREQS else f'"{text[:50]}" is not one of {", ".join(CHANGEFREQS)}'


def priority_fault(text: str) -> str | None:
    return None if _DECIMAL.fullmatch(text) and float(text) <= 1 else f'"{text[:50]}" is not a number from 0.0 to 1.0'


def video_faults(video: Video, page_url: str) -> Iterator[str]:
    for name in ("thumbnail_loc", "title", "description"):
        if not getattr(video, name):
            yield f"a video needs a {name}"
    if not (video.content_loc or video.player_loc):
        yield "a video needs a content_loc or a player_loc"
    if page_url in (video.content_loc, video.player_loc):
        yield "a video's content_loc or player_loc must not be the page's own URL"
    for url in (video.thumbnail_loc, video.content_loc, video.player_loc):
        if url and (fault := url_fault(url)):
            yield fault
    for date in (video.expiration_date, video.publication_date):
        if date and (fault := date_fault(date)):
            yield fault
    for name, value, least, most in (
        ("description's length", len(video.description), 0, MAX_VIDEO_DESCRIPTION),
        ("uploader's length", len(video.uploader or ""), 0, 255),
        ("number of tags", len(video.tags), 0, MAX_VIDEO_TAGS),
        ("duration", video.duration, 1, 28_800),
        ("rating", video.rating, 0, 5),
        ("view_count", video.view_count, 0, 2**63),
    ):
        if value is not None and not least <= value <= most:
            yield f"a video's {name} must be from {least} to {most:,}, not {value}"
    if video.restriction and not _RESTRICTION.fullmatch(" ".join(video.restriction.split())):
        yield 'a video\'s restriction must allow or deny two-letter countries, as in "allow IE GB"'
    if video.platform and not _PLATFORM.fullmatch(" ".join(video.platform.split())):
        yield 'a video\'s platform must allow or deny web, mobile or tv, as in "deny tv"'


def news_faults(news: News) -> Iterator[str]:
    for name in ("name", "language", "publication_date", "title"):
        if not getattr(news, name):
            yield f"news needs a {name}"
    if news.language and not _NEWS_LANGUAGE.fullmatch(news.language):
        yield f'the news language "{news.language[:20]}" must be two or three letters, zh-cn or zh-tw'
    if news.publication_date and (fault := date_fault(news.publication_date, seconds_optional=True)):
        yield fault
