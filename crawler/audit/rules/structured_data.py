from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import ERROR, NOTICE, WARNING, Found, content_rule, site_rule
from crawler.core.records import StructuredData
from crawler.store import details
from crawler.structured import evidence

_NONE = StructuredData()


def _data(page: Page) -> StructuredData:
    return page.detail.get("structured", _NONE)


def _types(page: Page) -> list[str] | None:
    return _data(page).get("types")


def _rich_types(page: Page) -> list[str] | None:
    return _data(page).get("rich_types")


@content_rule(ERROR, subject=_types, reads="structured")
def structured_data_required(page: Page, _: float) -> str | None:
    """Structured data without a required property.

    Why: Google shows no rich result for the item.
    Fix: Add each property that the evidence names. Where it says "or", one of them is enough.
    """
    return evidence.missing(_data(page))


@content_rule(ERROR, subject=_types, reads="structured")
def structured_data_value(page: Page, _: float) -> str | None:
    """Structured data with a wrong value.

    Why: Google disregards the value, or the whole item if it is a price, a rating or otherwise required.
    Fix: Write the value for machines, and not as the page shows it: 19.99, EUR, 2027-01-31.
    """
    return evidence.wrong(_data(page))


@content_rule(WARNING, reads="structured")
def structured_data_unknown_type(page: Page, _: float) -> str | None:
    """Structured data of a type that Schema.org does not have.

    Why: Search engines pass over the item.
    Fix: Correct the spelling. Capital letters count.
    """
    return evidence.unknown(_data(page))


@content_rule(NOTICE, subject=_types, reads="structured")
def structured_data_recommended(page: Page, _: float) -> str | None:
    """Structured data without a recommended property.

    Why: The rich result shows less, or the item misses a further one, such as a merchant listing.
    Fix: Add those of the properties that apply.
    """
    return evidence.advised(_data(page))


@content_rule(NOTICE, reads="structured")
def structured_data_retired(page: Page, _: float) -> str | None:
    """Structured data for a rich result that Google has retired.

    Why: It does no harm, but no longer changes how the page looks in Google.
    Fix: Spend no more work on it. Other search engines may still read it.
    """
    return evidence.retired(_data(page))


@content_rule(WARNING, reads="structured")
def structured_data_expired(page: Page, _: float) -> str | None:
    """Offer, job or event that is over.

    Why: A price past its date may hide the rich result, and Google requires that a closed job is withdrawn.
    Fix: Move the date if it still holds, and otherwise take the markup out. For an archive, accept the finding.
    """
    return evidence.expired(_data(page), page.site.crawl.started_at)


@site_rule(ERROR, is_regression=True, subject=_rich_types)
def structured_data_lost(site: Snapshot, _: float) -> Found:
    """Structured data that has gone.

    Why: The page will lose its rich result. A deploy or a plugin may drop the markup with no visible sign.
    Fix: Put it back. If it was meant, accept the finding, or let it end by itself after 30 days.
    """
    for url_id, expected_types in _expected_types(site).items():
        page = site.page(url_id)
        if page and page.is_content and (lost := evidence.lost(expected_types, _data(page))):
            yield page.id, lost


def _expected_types(site: Snapshot) -> dict[int, list[str]]:
    """By page, the types that it lost lately, and those that it had if its markup has changed since the last crawl."""
    standing = site.recent_findings("structured-data-lost")
    expected = {url_id: evidence.lost_types(text) for url_id, text in standing.items()}
    before = site.previous
    if before and before.fingerprint_digest == site.crawl.fingerprint_digest:  # not so when rendering is turned off
        for change in details.changed(site.db, before.id, site.crawl.id, "structured"):
            had = change.before.get("rich_types", [])
            if evidence.lost(had, change.after):
                expected.setdefault(change.url_id, []).extend(had)
    return expected
