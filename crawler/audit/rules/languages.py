from collections.abc import Iterator

from crawler.audit.facts import Page
from crawler.audit.rule import ERROR, NOTICE, WARNING, content_rule
from crawler.audit.rules.canonicals import is_unfit
from crawler.core.records import Reason
from crawler.core.urls import same_url
from crawler.sitemap.hreflang import is_valid_hreflang


def _alternates(page: Page) -> Iterator[Page]:
    """The other versions that it names, where the crawl met them."""
    for url in dict.fromkeys(url for _, url in page.detail.get("hreflang", ())):
        other = page.site.page(url) if not same_url(url, page.url) else None
        if other:
            yield other


def _internal_alternates(page: Page) -> Iterator[Page]:
    return (other for other in _alternates(page) if other.is_internal)


def _names(page: Page, url: str) -> bool:
    return any(same_url(named, url) for _, named in page.detail.get("hreflang", ()))


@content_rule(ERROR, partners=_internal_alternates)
def hreflang_invalid_code(page: Page, _: float) -> str | None:
    """Invalid hreflang code.

    Why: Google ignores that version, and may show visitors the wrong language.
    Fix: Use a two-letter language, with an optional script and country: en, en-GB, zh-Hant. Not en-UK, nor en_GB.
    """
    if "hreflang" not in page.detail:
        return None
    return ", ".join(code for code, _ in page.detail["hreflang"] if not is_valid_hreflang(code)) or None


@content_rule(WARNING, partners=_internal_alternates)
def hreflang_no_return(page: Page, _: float) -> str | None:
    """Language version that does not link back.

    Why: A pair that does not name each other is ignored.
    Fix: List the same set of versions on every one of them.
    """
    if "hreflang" not in page.detail:
        return None
    silent = (other.url for other in _alternates(page) if other.is_content and not _names(other, page.url))
    return ", ".join(silent) or None


@content_rule(WARNING, partners=_internal_alternates)
def hreflang_no_self(page: Page, _: float) -> str | None:
    """Page missing from its own hreflang set.

    Why: Google expects each version to list itself as well as the others.
    Fix: Add a link with the page's own language and URL.
    """
    return "" if "hreflang" in page.detail and not _names(page, page.url) else None


@content_rule(ERROR, partners=_internal_alternates)
def hreflang_target_not_indexable(page: Page, _: float) -> str | None:
    """Language version that cannot be indexed.

    Why: It cannot be shown in place of this page, so the pairing is lost.
    Fix: Name each version's final, canonical URL.
    """
    if "hreflang" not in page.detail:
        return None
    unfit = (other for other in _alternates(page) if is_unfit(other) or other.reason == Reason.CANONICALISED)
    return "; ".join(f"{other.url} {other.state}" for other in unfit) or None


@content_rule(WARNING, partners=_internal_alternates)
def hreflang_conflict(page: Page, _: float) -> str | None:
    """One language, two URLs.

    Why: Search engines cannot tell which version is meant.
    Fix: Name one URL for each code.
    """
    if "hreflang" not in page.detail:
        return None
    first_urls: dict[str, str] = {}
    for code, url in page.detail["hreflang"]:
        first_url = first_urls.setdefault(code.lower(), url)
        if first_url != url:
            return f"{code} is both {first_url} and {url}"
    return None


@content_rule(NOTICE, partners=_internal_alternates)
def hreflang_no_default(page: Page, _: float) -> str | None:
    """No x-default version.

    Why: Visitors whose language is not listed get whichever version a search engine picks.
    Fix: Add hreflang="x-default" for the version, or the language chooser, that they should see.
    """
    if "hreflang" not in page.detail:
        return None
    return None if any(code.lower() == "x-default" for code, _ in page.detail["hreflang"]) else ""
