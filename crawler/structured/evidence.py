"""A page's judged structured data in words. Each function gives None where there is nothing to say."""

from crawler.core.records import StructuredData
from crawler.structured.requirements import RETIRED
from crawler.structured.vocabulary import nearest_type

_LOST = "it no longer has "


def missing(data: StructuredData) -> str | None:
    return "; ".join(data["missing"]) if "missing" in data else None


def wrong(data: StructuredData) -> str | None:
    return "; ".join(data["wrong"]) if "wrong" in data else None


def advised(data: StructuredData) -> str | None:
    return "; ".join(data["advised"]) if "advised" in data else None


def unknown(data: StructuredData) -> str | None:
    return "; ".join(map(_with_nearest, data["unknown"])) if "unknown" in data else None


def retired(data: StructuredData) -> str | None:
    return "; ".join(f"{name} ({RETIRED[name]})" for name in data["retired"]) if "retired" in data else None


def expired(data: StructuredData, now: float) -> str | None:
    over_at, text = data.get("first_end", (now, None))
    return text if over_at < now else None


def lost(expected_types: list[str], data: StructuredData) -> str | None:
    gone = [name for name in dict.fromkeys(expected_types) if name not in data.get("rich_types", ())]
    return _LOST + ", ".join(gone) if gone and "is_too_large" not in data else None


def lost_types(evidence: str) -> list[str]:
    """The inverse of `lost`. A finding may outlive the crawl that had the types, and is then their only record."""
    return evidence.removeprefix(_LOST).split(", ")


def _with_nearest(name: str) -> str:
    nearest = nearest_type(name)
    return f"{name} (did you mean {nearest}?)" if nearest else name
