"""All the settings of one site, the checks that span tables, and what follows from them."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, Self, cast

from pydantic import Field, PrivateAttr, model_validator

from crawler.config.fields import Table
from crawler.config.model import (
    UNNAMED_SITE,
    AuditSettings,
    CrawlSettings,
    GateSettings,
    ImportSettings,
    IndexNowSettings,
    NotifySettings,
    PublishSettings,
    ReportSettings,
    Section,
    ServeSettings,
    SitemapSettings,
    SiteSettings,
    WarmSettings,
    part_name,
)
from crawler.config.own_fields import FieldSettings
from crawler.config.sources import SourceSettings
from crawler.core.files import BACKUPS, STORE_FILE
from crawler.core.urls import Site, folder_of, is_web, resolve, same_site, target_of
from crawler.errors import UsageError

STATE_FOLDERS = ".nightmap"


def _with_other_www(folder: Path) -> Path:
    name = folder.name
    return folder.with_name(name.removeprefix("www.") if name.startswith("www.") else f"www.{name}")


class Addresses(Protocol):
    @property
    def url(self) -> str: ...

    @property
    def public_url(self) -> str | None: ...


class Settings(Table):
    site: SiteSettings = Field(default_factory=SiteSettings)
    crawl: CrawlSettings = Field(default_factory=CrawlSettings)
    sitemap: SitemapSettings = Field(default_factory=SitemapSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    publish: PublishSettings = Field(default_factory=PublishSettings)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    imports: ImportSettings = Field(default_factory=ImportSettings, alias="import")
    warm: WarmSettings = Field(default_factory=WarmSettings)
    serve: ServeSettings = Field(default_factory=ServeSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    indexnow: IndexNowSettings = Field(default_factory=IndexNowSettings)
    source: list[SourceSettings] = []
    field: list[FieldSettings] = []

    _records_terms: bool = PrivateAttr(default=False)
    _home: Path = PrivateAttr(default_factory=Path.cwd)
    _given: dict[str, object] = PrivateAttr(default_factory=dict)
    _withheld: frozenset[str] = PrivateAttr(default=frozenset())
    _other_roots: tuple[str, ...] = PrivateAttr(default=())

    @model_validator(mode="after")
    def _files_have_their_own_names(self) -> Self:
        owners = {self.sitemap.index.lower(): "sitemap.index"}
        for section in self.sections:
            key = f"sitemap.section.{section}.file" if section else "sitemap.file"
            for number in range(1, 100):
                name = part_name(self.sitemap.file_pattern(section), number)
                owner = owners.setdefault(name.lower(), key)
                if owner != key:
                    raise ValueError(f"{key} and {owner} would both write {name}: change one of them")
        return self

    @model_validator(mode="after")
    def _urls_are_on_the_site(self) -> Self:
        if self.site.url:
            site = self.as_site()
            for text in self.site.start_urls:
                url = resolve(site.url, text)
                if not url or not is_web(url) or not site.contains(site.identity(url)):
                    raise ValueError(f"site.start_urls: {url or text} is not under site.url, so it cannot be crawled")
            for text in self.gate.must_keep:
                if not is_web(resolve(site.root, text) or ""):
                    raise ValueError(f'gate.must_keep: "{text}" is neither a path such as /pricing nor a full URL')
        return self

    @model_validator(mode="after")
    def _previous_url_is_apart(self) -> Self:
        site = self.as_site() if self.site.url else None
        if site and site.previous_root and same_site(site.root, site.previous_root):
            shorter, longer = sorted(map(target_of, (site.root, site.previous_root)), key=len)
            if longer != shorter and longer.startswith(shorter):
                raise ValueError("site.previous_url: a move into or out of the site's own folder is not followed")
        return self

    @model_validator(mode="after")
    def _sources_are_whole(self) -> Self:
        names = [source.name for source in self.source]
        for source in self.source:
            if names.count(source.name) > 1:
                raise ValueError(f"source: two are named {source.name}")
            is_sql = source.database and source.query and source.urls is None
            is_list = source.urls is not None and not source.database and not source.query
            if not (is_sql or is_list):
                raise ValueError(f"source {source.name}: it needs either database and query, or urls")
        return self

    @model_validator(mode="after")
    def _fields_have_their_own_names(self) -> Self:
        names = [field.name for field in self.field]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"field: two are named {name}")
        return self

    @model_validator(mode="after")
    def _paths_name_the_site(self) -> Self:
        if self.site.url:
            name = self._name_for_files(self.as_site().root)
            if self.notify.metrics_file:
                self.notify.metrics_file = Path(str(self.notify.metrics_file).replace("{site}", name))
            if self.report.path:
                self.report.path = Path(str(self.report.path).replace("{site}", name))
        return self

    @property
    def sections(self) -> list[str]:
        return sorted(
            {
                "",
                *self.sitemap.section,
                *(source.section_name for source in self.source),
                *(rule.section for rule in self.sitemap.rule if rule.section),
            }
        )

    @property
    def home(self) -> Path:
        """The folder of the settings file, or else the current one."""
        return self._home

    @property
    def given(self) -> dict[str, object]:
        """How these settings were asked for, less any secret, so that a later `publish` can do the same."""
        return self._given

    @property
    def withheld(self) -> frozenset[str]:
        """The dotted keys that were left out because a variable in them is not set here."""
        return self._withheld

    def as_flags(self) -> str:
        """Flags that lead another command, typed in any folder, to this site's store and so to these settings."""
        files = cast(list[str], self._given.get("files", []))
        if not files or self._given.get("overrides"):
            return shlex.join(["--state", str(self.state_dir)])
        return " ".join(shlex.join(["-c", file]) for file in files)

    def with_sections(self, names: Iterable[str]) -> Self:
        """A copy that knows these sections too, so that their files are recognised."""
        copy = self.model_copy(deep=True)
        copy.sitemap.section = {name: Section() for name in names if name} | self.sitemap.section
        return copy

    def with_other_roots(self, roots: Iterable[str]) -> Self:
        """A copy under which a link to the site at one of these addresses is a link to this site."""
        copy = self.model_copy(deep=True)
        copy._other_roots = tuple(roots)
        return copy

    def as_site(self, url: str | None = None) -> Site:
        """The site, or the same site at the `url` that it redirects to."""
        if not self.site.url:
            raise UsageError("No site is named.", "Give its URL, or write a settings file with `nightmap init URL`.")
        return self.site_of(Site(url or self.site.url, self.site.public_url))

    def site_of(self, crawl: Addresses) -> Site:
        """The site at the addresses that a stored crawl used."""
        keep = self.crawl.keep_params
        return Site(
            crawl.url,
            crawl.public_url,
            drop_params=tuple(self.crawl.drop_params),
            keep_params=None if keep is None else tuple(keep),
            is_folder=bool(self.site.folder),
            previous_root=folder_of(self.site.previous_url) if self.site.previous_url else None,
            other_roots=self._other_roots,
        )

    def with_terms(self) -> Self:
        """A copy under which a crawl also records the words of each page. No nightly crawl pays for that."""
        copy = self.model_copy(deep=True)
        copy._records_terms = True
        return copy

    @property
    def records_terms(self) -> bool:
        return self._records_terms

    @property
    def state_dir(self) -> Path:
        """A site that has moved goes on with the folder of its earlier address."""
        if self.site.state_dir:
            return self.site.state_dir
        own = self.default_state_dir
        folders = [own, _with_other_www(own)]
        if previous_root := self.as_site().previous_root:
            previous = self._state_dir_for(previous_root)
            folders += [previous, _with_other_www(previous)]
        have_published = [folder for folder in folders if os.path.isdir(folder / BACKUPS)]  # noqa: PTH112
        have_run = [folder for folder in folders if os.path.isfile(folder / STORE_FILE)]  # noqa: PTH113  (never raise)
        return (have_published or have_run or folders)[0]

    @property
    def default_state_dir(self) -> Path:
        return self._state_dir_for(self.as_site().local_root)

    def _state_dir_for(self, root: str) -> Path:
        return self.home / STATE_FOLDERS / self._name_for_files(root)

    def _name_for_files(self, root: str) -> str:
        if self.site.folder and self.site.url == UNNAMED_SITE:
            return f"folder_{self.site.folder.name}"[:200]
        return re.sub(r"[^A-Za-z0-9.-]+", "_", root.partition("//")[2]).strip("_")[:200]

    def files_url(self, site: Site) -> str:
        """The folder URL at which publish.dir is served."""
        return self.publish.url.rstrip("/") + "/" if self.publish.url else site.root
