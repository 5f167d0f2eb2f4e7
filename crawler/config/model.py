"""Every setting, with its type and default. config.example.toml explains each one."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, IPvAnyNetwork, PrivateAttr, field_validator, model_validator

from crawler import __version__
from crawler.config.fields import (
    AnyCase,
    Changefreq,
    Count,
    ExistingFile,
    FileName,
    FilePattern,
    HeaderName,
    HeaderValue,
    Line,
    MaxEntries,
    Name,
    Pattern,
    PatternOrKind,
    Priority,
    Seconds,
    Table,
    Url,
)
from crawler.core.actions import Actions
from crawler.core.records import PAGE_KINDS
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import is_web, resolve, target_of

UNNAMED_SITE = "http://localhost/"

_OPENS_NOTHING = re.compile(r"host|user-agent|from|referer|accept.*|(x-)?forwarded.*|cache-control|pragma", re.I)


def hold_credentials(headers: Iterable[str]) -> bool:
    """Whether any of these header names may log a request in."""
    return not all(map(_OPENS_NOTHING.fullmatch, headers))


class SiteSettings(Table):
    url: Url | None = None
    public_url: Url | None = None
    previous_url: Url | None = None
    folder: Path | None = None
    fallback: str | None = None
    start_urls: list[str] = []
    state_dir: Path | None = None
    keep_runs: Annotated[int, Field(ge=2)] = 5

    @model_validator(mode="after")
    def _folder_has_a_name(self) -> Self:
        """A folder is served at a new port each time, so its pages go by the public URL, or else by a stand-in."""
        if self.folder:
            if not (self.folder / "index.html").is_file():
                raise ValueError(f"the folder {self.folder} has no index.html to start from")
            self.url = self.public_url = self.public_url or self.url or UNNAMED_SITE
        return self

    @model_validator(mode="after")
    def _fallback_is_in_the_folder(self) -> Self:
        if self.folder and self.fallback:
            self.fallback = self.fallback.lstrip("/")
            if ".." in Path(self.fallback).parts or not (self.folder / self.fallback).is_file():
                raise ValueError(f"site.fallback names no file in the folder {self.folder}")
        return self


class CrawlSettings(Table):
    enabled: bool = True
    concurrency: Annotated[int, Field(ge=1, le=256)] = 8
    delay: Seconds = 0.0
    timeout: Annotated[float, Field(gt=0)] = 30.0
    retries: Annotated[int, Field(ge=0, le=10)] = 2
    retry_delay: Seconds = 5.0
    max_retry_after: Seconds = 120.0
    max_pages: Annotated[int, Field(ge=1)] = 5_000_000
    budget: Annotated[int, Field(ge=10)] | None = None
    max_orphans: Count = 1_000
    max_page_bytes: Annotated[int, Field(ge=1)] = 16_777_215
    max_depth: Count | None = None
    max_minutes: Annotated[float, Field(gt=0)] | None = None
    exclude: list[Pattern] = []
    drop_params: list[str] = [
        "utm_*", "gclid", "fbclid", "msclkid", "phpsessid", "jsessionid", "add-to-cart", "replytocom",
    ]  # fmt: skip
    keep_params: list[str] | None = None
    follow_nofollow: bool = False
    allow_actions: list[Pattern] = []
    check_external: bool = True
    external_wait: Seconds = 15.0
    allow_private: bool = False
    render: Annotated[Literal["never", "auto", "always"], AnyCase] = "never"
    render_timeout: Annotated[float, Field(gt=0)] = 20.0
    browser: str | None = None
    browser_sandbox: bool = True
    scheduler: str | None = None
    scheduler_timeout: Annotated[float, Field(ge=1)] = 60.0
    scheduler_ca: ExistingFile | None = None
    scheduler_cert: ExistingFile | None = None
    scheduler_key: ExistingFile | None = None
    user_agent: HeaderValue = f"nightmap/{__version__}"
    auth: Line | None = Field(default=None, repr=False)
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    proxy: str | None = Field(default=None, repr=False)
    ca_file: ExistingFile | None = None
    robots_file: ExistingFile | None = None

    _url_secrets: UrlSecrets = PrivateAttr(default_factory=UrlSecrets)

    @property
    def url_secrets(self) -> UrlSecrets:
        """What was taken out of the queries of site.url and site.start_urls."""
        return self._url_secrets

    @property
    def has_credentials(self) -> bool:
        return bool(self.auth or self.url_secrets or hold_credentials(self.headers))

    def with_url_secrets(self, secrets: UrlSecrets) -> Self:
        copy = self.model_copy()
        copy._url_secrets = secrets
        return copy

    def without_credentials(self) -> Self:
        return self.with_url_secrets(UrlSecrets()).model_copy(update={"auth": None, "headers": {}})

    def actions(self, root_url: str) -> Actions:
        return Actions(tuple(self.allow_actions), self.has_credentials, target_of(root_url))

    @field_validator("auth")
    @classmethod
    def _has_user_and_password(cls, auth: str | None) -> str | None:
        if auth is not None and ":" not in auth:
            raise ValueError('it must look like "user:password"')
        return auth

    @field_validator("proxy")
    @classmethod
    def _is_http_proxy(cls, proxy: str | None) -> str | None:
        if proxy is not None and not (is_web(proxy) and resolve(proxy, "/")):
            raise ValueError("it must look like http://proxy.example.com:3128")
        return proxy


class Section(Table):
    file: FilePattern | None = None
    max_entries: MaxEntries | None = None


class SitemapRule(Table):
    match: Pattern
    priority: Priority | None = None
    changefreq: Changefreq | None = None
    section: Name | None = None


def part_name(pattern: str, number: int) -> str:
    return pattern.replace("{n}", str(number)).replace("{n?}", str(number) if number > 1 else "")


def part_number(pattern: str, name: str) -> int:
    """The number that gives this name, or 0."""
    before, optional, after = re.split(r"\{n(\??)\}", pattern)
    match = re.fullmatch(f"{re.escape(before)}([1-9][0-9]{{0,4}}){optional}{re.escape(after)}", name)
    return int(match[1] or 1) if match else 0


class SitemapSettings(Table):
    index: FileName = "sitemap.xml"
    file: FilePattern = "sitemap-{n}.xml.gz"
    single: bool | None = None  # None: as the file that it replaces is
    max_entries: MaxEntries = 50_000
    exclude: list[Pattern] = []
    always_list: list[PatternOrKind] = []
    default_priority: Priority = 0.5
    changefreq: bool = True
    images: bool = True
    hreflang: bool = True
    include_orphans: bool = False
    grace_days: Annotated[float, Field(ge=0)] = 3
    ignore_selectors: list[str] = []
    section: dict[Name, Section] = {}
    rule: list[SitemapRule] = []

    @field_validator("ignore_selectors")
    @classmethod
    def _are_css(cls, selectors: list[str]) -> list[str]:
        for selector in selectors:
            from selectolax.lexbor import LexborHTMLParser, SelectolaxError

            try:
                LexborHTMLParser("<p>").css(selector)
            except SelectolaxError:
                raise ValueError(f'"{selector}" is not a CSS selector') from None
        return selectors

    @property
    def always_listed_patterns(self) -> list[str]:
        return [text for text in self.always_list if text not in PAGE_KINDS]

    def file_pattern(self, section: str) -> str:
        """How a section's files are named. The section "" holds every URL that no rule places."""
        if not section:
            return self.file
        return self.section.get(section, Section()).file or f"sitemap-{section}-{{n}}.xml.gz"

    def entry_limit(self, section: str) -> int:
        return self.section.get(section, Section()).max_entries or self.max_entries


class Allowance(Table):
    """Turnover that is normal for part of a site."""

    model_config = ConfigDict(frozen=True)

    match: Pattern
    cause: Literal["gone", "added"]
    percent: Annotated[float, Field(gt=0)]  # of the listed URLs that match, each night


class GateSettings(Table):
    max_removed_percent: Annotated[float, Field(ge=0, le=100)] = 5.0
    max_added_percent: Annotated[float, Field(ge=0)] = 25.0
    max_lost_clicks_percent: Annotated[float, Field(ge=0, le=100)] = 5.0
    free_removals: Count = 5
    free_additions: Count = 50
    must_keep: list[str] = []
    allow: list[Allowance] = []


class PublishSettings(Table):
    dir: Annotated[str, Field(min_length=1)] = "sitemaps"
    url: Url | None = None
    robots: bool = True
    verify: bool = False
    storage_options: dict[str, Any] = Field(default={}, repr=False)
    replace_foreign: bool = False
    keep_backups: Count | Literal["all"] = 14


class RuleSettings(Table):
    limit: Annotated[float, Field(ge=0)] | None = None
    severity: Annotated[Literal["error", "warning", "notice", "off"], AnyCase] | None = None
    ignore: list[Pattern] = []


class Acceptance(Table):
    """Findings that the owner has decided to live with."""

    rule: str = "all"
    match: Pattern
    reason: Annotated[Line, Field(min_length=1)]
    until: date | None = None


class AuditSettings(Table):
    ignore_noindex: bool = False
    rules: dict[str, RuleSettings] = {}
    accept: list[Acceptance] = []


class ReportSettings(Table):
    title: Line | None = None
    logo: ExistingFile | None = None
    path: Path | None = None

    @field_validator("logo")
    @classmethod
    def _is_small_image(cls, path: Path | None) -> Path | None:
        is_image = path and path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".svg")
        if path and not (is_image and path.stat().st_size <= 1_000_000):
            raise ValueError("it must be a PNG, JPEG, GIF or SVG file of at most 1 MB")
        return path


class ImportSettings(Table):
    files: list[Annotated[Line, Field(min_length=1)]] = []  # globs
    ranges: list[Annotated[Line, Field(min_length=1)]] = []  # files or URLs
    proxies: list[IPvAnyNetwork] = []
    keep_days: Annotated[int, Field(ge=1, le=36_500)] = 90


class WarmSettings(Table):
    after_publish: bool = False
    concurrency: Annotated[int, Field(ge=1, le=256)] = 2
    sleep: Seconds = 0.0
    by_priority: bool = False
    any_host: bool = False
    variants: list[dict[HeaderName, HeaderValue]] = Field(default=[], repr=False)


class ServeSettings(Table):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8000
    keep_emptied_hours: Annotated[float, Field(ge=0)] = 24.0
    key: str | None = Field(default=None, repr=False)


class NotifySettings(Table):
    urls: list[str] = Field(default=[], repr=False)
    ping_url: Url | None = Field(default=None, repr=False)
    metrics_file: Path | None = None


class IndexNowSettings(Table):
    key: str | None = Field(default=None, repr=False)
    endpoint: Url = "https://api.indexnow.org/indexnow"

    @field_validator("key")
    @classmethod
    def _is_well_formed(cls, key: str | None) -> str | None:
        if key is not None and not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key):
            raise ValueError("it must be 8 to 128 letters, digits and dashes; `openssl rand -hex 16` makes one")
        return key
