"""From a source's rows to what a sitemap says. A bad field is dropped with a warning, and a row only for a bad loc."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from crawler.config.sources import COLUMNS, EXTENSION_COLUMNS, IMAGE_FIELDS, NEWS_FIELDS, VIDEO_FIELDS, SourceSettings
from crawler.core.dates import DAY_SECONDS, epoch, w3c
from crawler.core.records import SourceItem
from crawler.core.text import without_passwords
from crawler.core.urls import MAX_URL_LENGTH, PLAIN_PATH, Site, is_web, resolve, rfc3986
from crawler.sitemap import fields
from crawler.sitemap.entry import NEWS_SECONDS, Alternate, Entry, Image, News, Video
from crawler.sitemap.hreflang import is_valid_hreflang
from crawler.sitemap.write import rest_xml
from crawler.sources import values
from crawler.sources.base import Slice, SourceError, Url

T = TypeVar("T")

_BAD_VALUE = (ValueError, TypeError, AttributeError, OverflowError)
_VIDEO_ESSENTIALS = ("thumbnail_loc", "title", "description", "content_loc", "player_loc")
_URL_COLUMNS = ("loc", "image_loc", "image_license", "video_thumbnail_loc", "video_content_loc", "video_player_loc")


class _NotYetError(ValueError):
    """A row that is sound, and whose time is still to come."""


class Converter:
    def __init__(self, settings: SourceSettings, site: Site, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._site = site
        self._warn = warn
        self._now = time.time()
        self._yesterday = w3c(self._now - DAY_SECONDS)[:10]
        self._reader = lru_cache(maxsize=64)(self._make_reader)
        self._dropped: list[str] = []  # the fields of the row in hand that will not do, and why
        self._escaped_columns: set[str] = set()
        self.has_news = False
        self.lost_rows = 0  # skipped, though they were meant to be listed
        self.first_loss = ""

    def items(self, piece: Slice) -> list[SourceItem]:
        if piece.warning:
            self._warn(f"Source {self._settings.name}: {piece.warning}.")
        read = self._reader(tuple(piece.columns)) if piece.columns else self._read_given
        items = []
        for place, row in enumerate(piece.rows):
            try:
                if item := read(row):
                    items.append(item)
            except _BAD_VALUE as error:
                self._warn(f"Source {self._settings.name}, {self._name(piece, place)}: skipped, since {error}.")
                if not isinstance(error, _NotYetError):
                    self.lost_rows += 1
                    self.first_loss = self.first_loss or f"{self._name(piece, place)}: {error}"
            while self._dropped:
                self._warn(f"Source {self._settings.name}, {self._name(piece, place)}: {self._dropped.pop(0)}.")
        return items

    def _field(self, name: str, read: Callable[..., T], *given: Any) -> T | None:
        """None for a value that will not do. Its URL is listed without it."""
        try:
            return read(*given)
        except _BAD_VALUE as error:
            self._dropped.append(f"its {name} was left out, since {error}")
            return None

    def _note_escaped(self, column: str) -> None:
        if column not in self._escaped_columns:
            self._escaped_columns.add(column)
            self._warn(
                f"Source {self._settings.name}: {column} has values that are percent-encoded already, and they were "
                f"encoded again. If they are ready for a URL, write {{{column}:raw}} in the template."
            )

    def _name(self, piece: Slice, place: int) -> str:
        """A row by its key, or else by its number."""
        key = self._settings.key or ""
        columns = [name.lower() for name in piece.columns or ()]
        if key.lower() in columns:
            value = piece.rows[place][columns.index(key.lower())]
            return f"{key} = {str(value)[:80]}"
        return f"row {piece.offset + place + 1}"

    def _getters(self, names: tuple[str, ...]) -> dict[str, values.Getter]:
        """For each field that rows with these columns can fill, the function that takes it from a row."""
        columns = {name.lower(): place for place, name in enumerate(names)}
        templates = {name: f"{{{name}}}" for name in COLUMNS if name in columns} | self._settings.templates
        try:
            getters = {
                name: values.template_getter(text, columns, name in _URL_COLUMNS, self._note_escaped)
                for name, text in templates.items()
            }
        except KeyError as error:
            raise SourceError(
                f"a template names {{{error.args[0]}}}, which is not among its columns ({', '.join(names)})"
            ) from None
        counts = Counter(name.lower().removesuffix(":1") for name in names)  # SQLite's name for the second of two
        for name, count in counts.items():
            if count > 1 and any("{" + name in text.lower() for text in templates.values()):
                raise SourceError(f"two of its columns are named {name}; rename one with AS")
        if "loc" not in getters:
            raise SourceError('it has no column named loc, and no template such as loc = "/p/{slug}"')
        return getters

    def _make_reader(self, names: tuple[str, ...]) -> Callable[[Sequence[Any]], SourceItem | None]:
        """A function for rows with these columns. It does no work for a field that they lack."""
        getters = self._getters(names)
        get_loc = getters["loc"]
        has_lastmod = "lastmod" in getters
        get_changefreq = getters.get("changefreq")
        get_priority = getters.get("priority")
        extensions = {name: getters[name] for name in EXTENSION_COLUMNS if name in getters}
        if any(name.startswith("news_") for name in extensions):
            self.has_news = True
        settings = self._settings

        def read_lastmod(row: Sequence[Any]) -> str | None:
            return self._page_date(getters["lastmod"](row))

        def read(row: Sequence[Any]) -> SourceItem | None:
            url = self._page_url(get_loc(row))
            lastmod = self._field("lastmod", read_lastmod, row) if has_lastmod else None
            xml = ""
            news_at = None
            if extensions:
                given = self._from_columns(
                    {name: self._field(name, getter, row) for name, getter in extensions.items()}
                )
                extras = self._extensions(url, given)
                if extras is None:
                    return None
                xml, news_at = extras
            changefreq = (
                self._field("changefreq", values.changefreq_of, get_changefreq(row)) if get_changefreq else None
            )
            priority = self._field("priority", values.priority_of, get_priority(row)) if get_priority else None
            if priority is None:
                priority = settings.priority
            return url, lastmod, changefreq or settings.changefreq, priority, xml, news_at

        return read

    def _read_given(self, given: object) -> SourceItem | None:
        if given is None:
            return None
        if isinstance(given, Exception):
            raise ValueError(f"its entry could not be made ({without_passwords(repr(given))})")
        if isinstance(given, Mapping):
            if "loc" not in given:
                raise ValueError("it has no loc")
            read = self._reader(tuple(given.keys()))
            return read(tuple(given.values()))
        if isinstance(given, str):
            given = Url(given)
        if not isinstance(given, Url | Entry):
            raise ValueError(f"a {type(given).__name__} is not a URL, a Url or a mapping")
        if given.news is not None:
            self.has_news = True
        url = self._page_url(given.loc)
        priority = self._field("priority", values.priority_of, given.priority)
        if priority is None:
            priority = self._settings.priority
        extras = self._extensions(url, given)
        if extras is None:
            return None
        xml, news_at = extras
        changefreq = self._field("changefreq", values.changefreq_of, given.changefreq) or self._settings.changefreq
        return url, self._field("lastmod", self._page_date, given.lastmod), changefreq, priority, xml, news_at

    def _page_url(self, value: Any) -> str:
        site = self._site
        if type(value) is str and len(value) < 1_500 and PLAIN_PATH.fullmatch(value):
            url = site.origin + value
        else:
            url = rfc3986(site.identity(self._any_url(value, "loc")))
        if not site.contains(url):
            raise ValueError(f"{url[:100]} is outside {site.root}")
        return url

    def _any_url(self, value: Any, name: str) -> str:
        text = values.text_of(value)
        if not text:
            raise ValueError(f"its {name} is empty, or lacks a value")
        url = resolve(self._site.root, text)
        if not url or not is_web(url):
            raise ValueError(f'its {name} "{text[:80]}" is not an http or https URL')
        url, mark, fragment = url.partition("#")
        url = rfc3986(self._site.public(url))
        if len(url) > MAX_URL_LENGTH:
            raise ValueError(f"its {name} is over {MAX_URL_LENGTH:,} characters")
        return url + mark + fragment if fragment.isalnum() else url

    def _page_date(self, value: Any) -> str | None:
        text = values.date_of(value)
        # Comparing the text first spares nearly every row the parsing.
        if text and text >= self._yesterday and (epoch(text) or 0) > self._now:
            return None
        return text

    def _extensions(self, url: str, given: Url | Entry) -> tuple[str, float | None] | None:
        """The XML of its images, videos and so on, and the time of its news. None for news that is too old."""
        entry = Entry(url, mobile=given.mobile)
        news_at = None
        if given.news:
            entry.news = self._field("news", _checked_news, given.news)
        if entry.news:
            news_at = epoch(entry.news.publication_date) or 0
            if news_at < self._now - NEWS_SECONDS:
                return None
            if news_at > self._now + DAY_SECONDS:
                raise _NotYetError(f"its news is dated {entry.news.publication_date}, in the future")
        images = [given.images] if isinstance(given.images, str | Image) else given.images
        entry.images = self._each("image", self._image, images or ())
        entry.videos = self._each("video", partial(self._video, page_url=url), given.videos or ())
        entry.alternates = self._each("alternate", self._alternate, given.alternates or ())
        xml = rest_xml(entry)
        if len(xml) > 4_000_000:
            raise ValueError("its entry is over 4 MB")
        return xml, news_at

    def _each(self, name: str, read: Callable[[Any], T], given: Sequence[Any]) -> tuple[T, ...]:
        fields_read = [self._field(name, read, value) for value in given if value]
        return tuple(value for value in fields_read if value)

    def _alternate(self, alternate: Alternate) -> Alternate:
        if not is_valid_hreflang(alternate.hreflang):
            raise ValueError(f'"{alternate.hreflang[:20]}" is not an hreflang code')
        return Alternate(alternate.hreflang, self._any_url(alternate.href, "alternate"))

    def _image(self, image: Image | str) -> Image:
        if isinstance(image, str):
            image = Image(image)
        loc = self._any_url(image.loc, "image_loc")
        license_url = image.license and self._field("image_license", self._any_url, image.license, "image_license")
        return replace(image, loc=loc, license=license_url or None)

    def _video(self, given: Video, page_url: str) -> Video:
        """It must have its essentials. Each further field is added only if the video is still sound with it."""
        written = {name: getattr(given, name) for name in ("thumbnail_loc", "content_loc", "player_loc")}
        urls: dict[str, Any] = {name: self._any_url(url, f"video_{name}") for name, url in written.items() if url}
        title = given.title[: fields.MAX_VIDEO_TITLE]
        video = Video(title=title, description=given.description[: fields.MAX_VIDEO_DESCRIPTION], **urls)
        _check_video(video, page_url)
        for name in VIDEO_FIELDS:
            value = getattr(given, name)
            if name not in _VIDEO_ESSENTIALS and value not in (None, ()):
                video = self._field(f"video_{name}", _video_with, video, name, value, page_url) or video
        return video

    def _from_columns(self, row: dict[str, Any]) -> Url:
        text = {name: self._field(name, values.text_of, value) or "" for name, value in row.items()}
        url = Url("", mobile=bool(values.flag_of(text.get("mobile"))))
        about: dict[str, Any] = {name: text.get(f"image_{name}") or None for name in IMAGE_FIELDS[1:]}
        url.images = [
            Image(loc, **about) for loc in self._field("image_loc", values.list_of, row.get("image_loc")) or ()
        ]
        # Fixed values and titles stand in every row, so a row has a video only if it says where one is.
        if text.get("video_content_loc") or text.get("video_player_loc"):
            url.videos = [self._video_from_columns(row, text)]
        if text.get("news_title") or row.get("news_publication_date"):
            news: dict[str, Any] = {name: text.get(f"news_{name}", "") for name in NEWS_FIELDS}
            news["publication_date"] = row.get("news_publication_date")
            url.news = News(**news)
        return url

    def _video_from_columns(self, row: dict[str, Any], text: dict[str, str]) -> Video:
        given = {name: f"video_{name}" for name in VIDEO_FIELDS if text.get(f"video_{name}")}
        read: dict[str, Any] = {
            name: self._field(column, _video_value, name, row[column]) for name, column in given.items()
        }
        return Video(**{name: value for name, value in read.items() if value is not None})


def _video_with(video: Video, name: str, value: Any, page_url: str) -> Video:
    if name == "tags":
        value = (value,) if isinstance(value, str) else tuple(value[: fields.MAX_VIDEO_TAGS])
    elif name in ("duration", "view_count"):
        value = round(value)
    elif name == "rating":
        value = round(float(value), 2)
    elif name.endswith("_date"):
        value = values.date_of(value)
    video = replace(video, **{name: value})
    _check_video(video, page_url)
    return video


def _check_video(video: Video, page_url: str) -> None:
    if fault := next(fields.video_faults(video, page_url), None):
        raise ValueError(fault)


def _checked_news(news: News) -> News:
    language = news.language.lower().replace("_", "-")
    language = {"zh-hans": "zh-cn", "zh-hant": "zh-tw", "zh-hk": "zh-tw"}.get(language, language)
    if language not in ("zh-cn", "zh-tw"):  # the only two for which Google wants a region
        language = language.partition("-")[0]
    news = replace(news, language=language, publication_date=values.date_of(news.publication_date) or "")
    if fault := next(fields.news_faults(news), None):
        raise ValueError(fault)
    return news


def _video_value(name: str, value: Any) -> Any:
    if name in ("duration", "view_count"):
        return round(values.number_of(value, f"video_{name}") or 0)
    if name == "rating":
        return values.number_of(value, "video_rating")
    if name == "tags":
        return tuple(tag.strip() for line in values.list_of(value) for tag in line.split(",") if tag.strip())
    if name in ("family_friendly", "requires_subscription", "live"):
        return values.flag_of(value)
    return values.date_of(value) if name.endswith("_date") else values.text_of(value)
