"""Schema.org's types, and which extends which."""

import difflib
import re
from functools import cache, lru_cache
from pathlib import Path

PREFIX = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)", re.IGNORECASE)
MAX_NAME_LENGTH = 60


@cache
def parents() -> dict[str, list[str]]:
    """For every type, those that it extends."""
    lines = Path(__file__).with_name("schema_org_types.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {row[0]: row[1:] for row in rows}


@lru_cache(maxsize=1_024)
def lineage(name: str) -> tuple[str, ...]:
    """A type and all that it extends, the nearest first."""
    names = [name]
    for known in names:
        names += [parent for parent in parents().get(known, ()) if parent not in names]
    return tuple(names)


def short_name(written: str) -> str | None:
    """A term without Schema.org's prefix. None for one of another vocabulary."""
    name = PREFIX.sub("", written.strip()).rstrip("/")
    return name[:MAX_NAME_LENGTH] if name and ":" not in name else None


@lru_cache(maxsize=1_024)
def nearest_type(name: str) -> str | None:
    by_lower_case = {known.lower(): known for known in parents()}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None
