from collections.abc import Iterator
from functools import lru_cache

from crawler.audit.facts import Page, Snapshot, VersionFault, VersionFaults
from crawler.audit.rule import ERROR, NOTICE, WARNING, content_rule
from crawler.audit.rules.canonicals import is_unfit
from crawler.core.records import Reason, digest64
from crawler.core.urls import normal_form, same_url
from crawler.sitemap.hreflang import is_valid_hreflang

_normal_form = lru_cache(maxsize=4_096)(normal_form)  # each version of a page names all the others


def _internal_alternates(page: Page) -> Iterator[Page]:
    """The site's other versions that it names, where the crawl met them."""
    for url in dict.fromkeys(url for _, url in page.detail.get("hreflang", ())):
        other = page.site.page(url) if not same_url(url, page.url) else None
        if other and other.is_internal:
            yield other


def _faulty_alternates(page: Page) -> list[VersionFault]:
    """The versions of a page are read once for all of them, and only their faults are kept."""
    named = dict.fromkeys([url for _, url in page.detail["hreflang"]])
    group = sorted({page.url, *named})
    faults = page.site.version_faults.get(digest64("\n".join(group).encode()), lambda: _faults_in(page.site, group))
    if not faults:
        return []
    return [faults[url] for url in named if url in faults and not same_url(url, page.url)]


def _faults_in(site: Snapshot, group: list[str]) -> VersionFaults:
    members = frozenset(map(_normal_form, group))
    faults = {}
    for url in group:
        version = site.page(url)
        if version is None:
            continue
        if is_unfit(version) or version.reason == Reason.CANONICALISED:
            faults[url] = VersionFault(version.url, version.state, frozenset())
        elif version.is_content:
            named = [url, *(other for _, other in version.detail.get("hreflang", ()))]
            if unnamed := members.difference(map(_normal_form, named)):
                faults[url] = VersionFault(version.url, None, unnamed)
    return faults


@content_rule(ERROR, partners=_internal_alternates, reads="hreflang")
def hreflang_invalid_code(page: Page, _: float) -> str | None:
    """Invalid hreflang code.

    Why: Google ignores that version, and may show visitors the wrong language.
    Fix: Use a two-letter language, with an optional script and country: en, en-GB, zh-Hant. Not en-UK, nor en_GB.
    """
    return ", ".join(code for code, _ in page.detail["hreflang"] if not is_valid_hreflang(code)) or None


@content_rule(WARNING, partners=_internal_alternates, reads="hreflang")
def hreflang_no_return(page: Page, _: float) -> str | None:
    """Language version that does not link back.

    Why: A pair that does not name each other is ignored.
    Fix: List the same set of versions on every one of them.
    """
    silent = (fault.url for fault in _faulty_alternates(page) if _normal_form(page.url) in fault.unnamed)
    return ", ".join(silent) or None


@content_rule(WARNING, partners=_internal_alternates, reads="hreflang")
def hreflang_no_self(page: Page, _: float) -> str | None:
    """Page missing from its own hreflang set.

    Why: Google expects each version to list itself as well as the others.
    Fix: Add a link with the page's own language and URL.
    """
    return None if any(same_url(url, page.url) for _, url in page.detail["hreflang"]) else ""


@content_rule(ERROR, partners=_internal_alternates, reads="hreflang")
def hreflang_target_not_indexable(page: Page, _: float) -> str | None:
    """Language version that cannot be indexed.

    Why: It cannot be shown in place of this page, so the pairing is lost.
    Fix: Name each version's final, canonical URL.
    """
    unfit = (fault for fault in _faulty_alternates(page) if fault.unfit_state)
    return "; ".join(f"{fault.url} {fault.unfit_state}" for fault in unfit) or None


@content_rule(WARNING, partners=_internal_alternates, reads="hreflang")
def hreflang_conflict(page: Page, _: float) -> str | None:
    """One language, two URLs.

    Why: Search engines cannot tell which version is meant.
    Fix: Name one URL for each code.
    """
    first_urls: dict[str, str] = {}
    for code, url in page.detail["hreflang"]:
        first_url = first_urls.setdefault(code.lower(), url)
        if first_url != url:
            return f"{code} is both {first_url} and {url}"
    return None


@content_rule(NOTICE, partners=_internal_alternates, reads="hreflang")
def hreflang_no_default(page: Page, _: float) -> str | None:
    """No x-default version.

    Why: Visitors whose language is not listed get whichever version a search engine picks.
    Fix: Add hreflang="x-default" for the version, or the language chooser, that they should see.
    """
    return None if any(code.lower() == "x-default" for code, _ in page.detail["hreflang"]) else ""
