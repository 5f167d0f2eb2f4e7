"""When one crawl may build on another: digests of the code and the settings behind it."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from crawler import __version__
from crawler.config import Settings
from crawler.core.urls import Site
from crawler.crawl.extract.page import EXTRACTOR_VERSION
from crawler.crawl.extract.text import FINGERPRINT_VERSION
from crawler.structured.requirements import AS_OF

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


class Digests(NamedTuple):
    fingerprint_digest: str  # two fingerprints can be compared only under the same one
    facts_digest: str  # a 304 can reuse stored facts only under the same one
    resume_digest: str  # a crawl is resumed only under the same one


def digests(settings: Settings, site: Site, only: Sequence[str] | None) -> Digests:
    """They are taken of a `repr`, and stored: to reorder or retype an input is to change them for every user."""
    crawl = settings.crawl
    fingerprint_inputs = (
        FINGERPRINT_VERSION,
        crawl.render,
        settings.sitemap.ignore_selectors,
        crawl.drop_params,
        crawl.keep_params,
    )
    reading_inputs = (crawl.user_agent, crawl.max_page_bytes, crawl.actions(site.root), bool(site.public_url))
    facts_inputs = (fingerprint_inputs, EXTRACTOR_VERSION, AS_OF, __version__, reading_inputs, *site.copy_roots)
    field_keys = sorted({field.own_field.key for field in settings.field})
    resume_inputs = (
        facts_inputs,
        field_keys,
        settings.site.url,
        site.public_url,
        settings.site.start_urls,
        only,
        crawl.model_dump(include=_SCOPE_KEYS),
    )
    return Digests(
        fingerprint_digest=_digest(fingerprint_inputs),
        facts_digest=_digest((facts_inputs, field_keys, site.root, site.page_params)),
        resume_digest=_digest(resume_inputs),
    )


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]
