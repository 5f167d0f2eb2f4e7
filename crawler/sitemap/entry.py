"""What a sitemap says about one URL, and the protocol's names and limits."""

from dataclasses import dataclass
from datetime import datetime

from crawler.core.dates import DAY_SECONDS, as_datetime, parse_date

MAX_ENTRIES = 50_000  # in one file, and in one index
MAX_BYTES = 52_428_800  # of one file, before gzip
MAX_IMAGES = 1_000  # of one URL
MAX_NEWS_ENTRIES = 1_000
NEWS_SECONDS = 2 * DAY_SECONDS  # for how long an article is news
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSIONS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "mobile": "http://www.google.com/schemas/sitemap-mobile/1.0",
    "xhtml": "http://www.w3.org/1999/xhtml",
}


@dataclass(slots=True)
class Image:
    loc: str
    caption: str | None = None
    geo_location: str | None = None
    title: str | None = None
    license: str | None = None


@dataclass(slots=True)
class Video:
    """The fields stand in the order that the schema demands."""

    thumbnail_loc: str = ""
    title: str = ""
    description: str = ""
    content_loc: str | None = None
    player_loc: str | None = None
    duration: int | None = None
    expiration_date: str | None = None
    rating: float | None = None
    view_count: int | None = None
    publication_date: str | None = None
    tags: tuple[str, ...] = ()
    family_friendly: bool | None = None
    restriction: str | None = None  # "allow IE GB" or "deny CA"
    requires_subscription: bool | None = None
    uploader: str | None = None
    platform: str | None = None  # "allow web tv" or "deny mobile"
    live: bool | None = None


@dataclass(slots=True)
class News:
    name: str = ""
    language: str = ""
    publication_date: str = ""
    title: str = ""


@dataclass(slots=True)
class Alternate:
    hreflang: str
    href: str


@dataclass(slots=True)
class Entry:
    loc: str
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    images: tuple[Image, ...] = ()
    videos: tuple[Video, ...] = ()
    news: News | None = None
    alternates: tuple[Alternate, ...] = ()
    mobile: bool = False
    sitemap: str = ""  # where it was read

    @property
    def modified(self) -> datetime | None:
        """`lastmod` as a time with a zone, or None if it is missing or unreadable."""
        moment = parse_date(self.lastmod) if self.lastmod else None
        return as_datetime(moment) if moment else None
