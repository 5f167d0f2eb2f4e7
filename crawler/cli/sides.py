"""Turn OLD, NEW and their flags into two sides. Neither is given the other's credentials or headers."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from crawler.cli.app import Flags
from crawler.cli.locate import files_for, only_store, overrides_for
from crawler.config import Settings, load
from crawler.config.load import split_credentials
from crawler.config.model import UNNAMED_SITE, CrawlSettings
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import may_share_credentials, resolve, typed_url
from crawler.errors import UsageError
from crawler.jobs.compare.sides import SideRequest

_RUN = re.compile(r"run:(.*)", re.IGNORECASE | re.DOTALL)
_FOLDER_NAME = re.compile(r"(?!localhost(/|$))[\w-]+(/.*)?")  # as in dist/site; a host would have a dot or a port


@dataclass(frozen=True)
class _Typed:
    """One side as the command line names it."""

    name: str
    text: str
    files: list[Path]

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.text)  # noqa: PTH112  (never raises)

    @property
    def run(self) -> int | None:
        match = _RUN.fullmatch(self.text)
        if not match or self.is_folder:
            return None
        if not re.fullmatch("[0-9]{1,18}", match[1]):
            raise UsageError(f"{self.name}: run: needs a number, as in run:12.", "`nightmap history` lists the runs.")
        return int(match[1])

    @property
    def url(self) -> str | None:
        """Less its credentials. None for a folder or a run."""
        if self.is_folder or self.run is not None:
            return None
        if _FOLDER_NAME.fullmatch(self.text):
            raise UsageError(
                f"{self.name}: there is no folder {self.text}.", "If it is a host, put https:// before it."
            )
        try:
            return split_credentials(typed_url(self.text))[0]
        except ValueError as error:
            raise UsageError(f"{self.name}: {error}.", "Give a site's URL, a build folder, or run:N.") from None


def side_requests(
    flags: Flags, old: str, new: str, old_config: list[Path] | None, new_config: list[Path] | None
) -> tuple[SideRequest, SideRequest]:
    """Each side has the shared settings, then its own files, then the flags."""
    old_typed, new_typed = _Typed("OLD", old, old_config or []), _Typed("NEW", new, new_config or [])
    old_side, new_side = _request(flags, old_typed, new_typed), _request(flags, new_typed, old_typed)
    return _named_after(old_side, new_side), _named_after(new_side, old_side)


def _request(flags: Flags, side: _Typed, other: _Typed) -> SideRequest:
    files = [*files_for(flags), *side.files]
    if side.run is not None:
        settings = load(files, overrides_for(flags, None), need_secrets=False)
        if not settings.site.url and not settings.site.state_dir:
            settings.site.state_dir = only_store(settings.home)
        return SideRequest(side.name, settings, side.run)

    shared = load(files_for(flags), need_secrets=False)
    own = load(side.files, overrides_for(Flags(), side.text))
    overrides = overrides_for(flags, side.text)
    if not side.is_folder:
        overrides["site.folder"] = None
    if shared.site.url and not own.site.start_urls:
        overrides.setdefault("site.start_urls", _start_paths(shared))
    overrides["site.previous_url"] = None  # a temporary store has no history to carry over

    settings = load(files, overrides, need_secrets=False)

    # Of the shared settings' credentials and headers, a side gets only those that are meant for it.
    if not _is_meant_for(side, other, shared.crawl, shared.site.url):
        files = side.files
    if not _is_meant_for(side, other, load((), overrides_for(flags, None)).crawl, site_url=None):
        flags = Flags()
    entitled = load(files, overrides_for(flags, side.text) | {"site.start_urls": []}).crawl
    settings.crawl = settings.crawl.with_url_secrets(own.crawl.url_secrets or _url_secrets_in(files, side))
    settings.crawl.auth, settings.crawl.headers = entitled.auth, entitled.headers
    return SideRequest(side.name, settings)


def _url_secrets_in(files: list[Path], side: _Typed) -> UrlSecrets:
    """Those of a site.url that names this side's site, and that OLD or NEW takes the place of."""
    written = load(files)
    if written.site.url and side.url and may_share_credentials(written.site.url, side.url):
        return written.crawl.url_secrets
    return UrlSecrets()


def _start_paths(shared: Settings) -> list[str]:
    """So that they hold at another address."""
    site = shared.as_site()
    urls = (site.identity(resolve(site.url, text) or site.url) for text in shared.site.start_urls)
    return [f"./{site.path_below_root(url)}" for url in urls]


def _is_meant_for(side: _Typed, other: _Typed, shared: CrawlSettings, site_url: str | None) -> bool:
    """Whether a side is sent the credentials and headers in shared settings, which may name their site."""
    if not side.url:
        return False
    if site_url:
        return may_share_credentials(site_url, side.url)
    if shared.has_credentials and other.url:
        raise UsageError(
            "The credentials in crawl.auth or crawl.headers would go to both sites.",
            "Put each site's own in a file, and name it with --old-config or --new-config.",
        )
    return True


def _named_after(side: SideRequest, other: SideRequest) -> SideRequest:
    """A build folder that has no name takes the other side's, which its links may well use."""
    if side.settings.site.url != UNNAMED_SITE or not side.settings.site.folder or not other.settings.site.url:
        return side
    settings = side.settings.model_copy(deep=True)
    settings.site.url = settings.site.public_url = other.settings.as_site().root
    return replace(side, settings=settings)
