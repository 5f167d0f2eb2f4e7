"""What nightmap reads on one page, now."""

import time
from dataclasses import dataclass

from crawler.config import Settings
from crawler.config.model import SiteSettings
from crawler.core.dates import w3c
from crawler.core.records import Detail, Flag, Reason, StructuredData, from_json
from crawler.core.urls import Patterns, origin_of, resolve, typed_url, without_credentials
from crawler.crawl.one_page import OnePage, read_one_page
from crawler.errors import UsageError
from crawler.jobs.readings import FieldReading, field_readings
from crawler.structured import evidence


@dataclass(frozen=True)
class Inspection:
    """Its fields are the keys of `inspect --json`."""

    url: str
    status: int | None  # None if it was not requested, and 0 for no answer
    content_type: str | None
    rendered: bool
    reason: str | None  # why it would not be listed, as far as the page alone can show
    why: str
    title: str | None
    own_date: str | None
    last_modified: str | None  # the header, if it is believable
    schema_types: list[str]
    rich_results: list[str]
    structured_data: dict[str, str]  # the evidence of each kind of fault
    fields: list[FieldReading]


def inspect_page(settings: Settings, text: str) -> Inspection:
    """`text` is a URL, or a path on the site."""
    url = _url_of(settings, text)
    page = read_one_page(_settings_for(settings, url), url)
    visit, facts = page.visit, page.facts
    detail: Detail = from_json(facts.detail) if facts else {}
    structured = detail.get("structured", {})
    reason, why = _verdict(page, settings)
    return Inspection(
        url=page.url,
        status=visit.status,
        content_type=visit.content_type,
        rendered=bool(visit.flags & Flag.RENDERED),
        reason=reason,
        why=why,
        title=facts.title if facts else None,
        own_date=facts.modified if facts else None,
        last_modified=w3c(visit.header_date) if visit.header_date else None,
        schema_types=structured.get("types", []),
        rich_results=structured.get("eligible", []),
        structured_data=_faults(structured, detail.get("bad_json_ld")),
        fields=field_readings(settings.field, detail.get("fields", {})),
    )


def _url_of(settings: Settings, text: str) -> str:
    if text.startswith("/"):
        return resolve(settings.as_site().root, text) or settings.as_site().root
    try:
        url = typed_url(text)
    except ValueError as error:
        raise UsageError(f"Cannot inspect {without_credentials(text)}: {error}.") from None
    if url != without_credentials(url):
        raise UsageError("The URL must not hold a user name or password.", "Put those in crawl.auth.")
    return url


def _settings_for(settings: Settings, url: str) -> Settings:
    """A page outside the site is read as part of its own origin. Another origin gets none of the site's secrets."""
    crawl = settings.crawl.model_copy(update={"scheduler": None})
    site = settings.as_site() if settings.site.url else None
    if site and site.contains(site.identity(url)):
        return settings.model_copy(update={"crawl": crawl})
    if site and origin_of(site.url) != origin_of(url):
        crawl = crawl.without_credentials().model_copy(update={"robots_file": None})
    return settings.model_copy(update={"crawl": crawl, "site": SiteSettings(url=f"{origin_of(url)}/")})


def _verdict(page: OnePage, settings: Settings) -> tuple[Reason | None, str]:
    if page.visit.reason:
        reason, note = Reason(page.visit.reason), page.redirect or page.visit.note
    elif note := Patterns(settings.sitemap.exclude).match(page.url):
        reason = Reason.SITEMAP_EXCLUDED
    else:
        return None, "It answers 200, may be indexed, and matches no exclusion."
    return reason, f"It {reason.text} ({note})." if note else f"It {reason.text}."


def _faults(data: StructuredData, parse_error: str | None) -> dict[str, str]:
    faults = {
        "invalid": parse_error,
        "unread": "it is too large to be judged" if "is_too_large" in data else None,
        "required": evidence.missing(data),
        "value": evidence.wrong(data),
        "unknown-type": evidence.unknown(data),
        "expired": evidence.expired(data, time.time()),
        "retired": evidence.retired(data),
        "recommended": evidence.advised(data),
    }
    return {kind: text for kind, text in faults.items() if text}
