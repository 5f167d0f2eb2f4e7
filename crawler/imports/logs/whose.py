"""Whether a line, or a whole log, is about this site."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from crawler.core.urls import Site, host_of, is_web, may_be_a_route
from crawler.imports.logs.formats import AccessLine
from crawler.imports.logs.targets import clean_target
from crawler.store import hits
from crawler.store.db import Store

SAMPLE_LINES = 2_000
_HOST = re.compile(r"(?:https?://)?(?:www\.)?(?:\[([0-9a-f:.]*+)\]|([\w.-]*+))")
_NO_HOST = ("", "-", "_")  # the last is nginx's name for any host
_ENOUGH = 5  # pages, or referers, to judge by
_FEW_KNOWN = 0.05


def hosts_of(site: Site | None) -> frozenset[str]:
    roots = (site.root, site.local_root, site.previous_root) if site else ()
    return frozenset(host_of(root).removeprefix("www.") for root in roots if root)


@lru_cache(maxsize=1024)
def bare_host(text: str) -> str:
    """Of a logged host or URL, with no `www.` or port. It is "" where none is named."""
    match = _HOST.match(text.lower())
    host = (match[1] or match[2] or "").rstrip(".") if match else ""
    return "" if host in _NO_HOST else host


def sign_of_another_site(db: Store, site: Site, sample: Sequence[AccessLine]) -> str | None:
    """For lines that name no host: by the pages that they were served or, before any crawl, by their referers."""
    served = {clean_target(line.target) for line in sample if line.status == "200" and line.method == "GET"}
    pages = {site.origin + target for target in served if target and target != "/" and may_be_a_route(target)}
    known = hits.known_urls(db, pages)
    if known is not None and len(pages) >= _ENOUGH:
        is_foreign = known < min(_ENOUGH, _FEW_KNOWN * len(pages))  # any two sites may both have an /about
        return f"the crawl knows {known} of {len(pages):,} pages that it served" if is_foreign else None
    # A site's images and scripts are asked for by its own pages.
    loads = [line for line in sample if is_web(line.referer) and not may_be_a_route(line.target)]
    referers = Counter(bare_host(line.referer) for line in loads)
    if len(loads) < _ENOUGH or hosts_of(site) & referers.keys():
        return None
    return f"its images and scripts were loaded by {referers.most_common(1)[0][0]}"
