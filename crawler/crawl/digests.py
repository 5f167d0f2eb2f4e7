"""When one crawl may build on another: digests of the code and the settings behind it."""

import hashlib
from collections.abc import Sequence

from crawler import __version__
from crawler.config import Settings
from crawler.core.urls import Site
from crawler.crawl.extract.content import FINGERPRINT_VERSION
from crawler.crawl.extract.page import EXTRACTOR_VERSION

# The crawl settings that decide which URLs are fetched. The others may change between a kill and its resume.
_SCOPE_KEYS = {
    "enabled",
    "exclude",
    "max_depth",
    "max_pages",
    "follow_nofollow",
    "check_external",
    "robots_file",
    "allow_private",
}


def digests(settings: Settings, site: Site, only: Sequence[str] | None) -> dict[str, str]:
    """Of what shapes fingerprints ("method"), what shapes facts ("shape"), and what a resumed crawl must share."""
    crawl = settings.crawl
    method = (
        FINGERPRINT_VERSION,
        crawl.render,
        settings.sitemap.ignore_selectors,
        crawl.drop_params,
        crawl.keep_params,
    )
    reading = (crawl.user_agent, crawl.max_page_bytes, crawl.actions(site.root), bool(site.public_url))
    shape = (method, EXTRACTOR_VERSION, __version__, reading)
    scope = (
        shape,
        settings.site.url,
        site.public_url,
        settings.site.start_urls,
        only,
        crawl.model_dump(include=_SCOPE_KEYS),
    )
    return {
        "fingerprint_digest": _digest(method),
        "facts_digest": _digest((shape, site.root)),
        "resume_digest": _digest(scope),
    }


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]
