"""The owner's map of old URLs to new ones, as paths below each side's root."""

from collections.abc import Iterable
from pathlib import Path

from crawler.config import Settings
from crawler.core.text import count
from crawler.core.urls import Site, target_of
from crawler.errors import UsageError
from crawler.reader.url_list import Tell
from crawler.reader.url_pairs import read_url_pairs


def read_map(path: Path, settings: Settings, tell: Tell) -> dict[str, str]:
    """Rows without a new URL are left out, and so are suggestions that would get no rule. Raises UsageError."""
    pairs = [pair for pair in read_url_pairs(path, settings, tell) if pair.new]
    if not pairs:
        raise UsageError(f"--map: {path} names no new URL.", "Write an old URL or path on each line, and then the new.")
    mapped: dict[str, str] = {}
    for pair in pairs:
        if pair.new and pair.is_accepted and mapped.setdefault(pair.old, pair.new) != pair.new:
            raise UsageError(f"{path}:{pair.line}: {pair.old} has a second new URL.", "Keep one row for it.")
    if doubtful := [pair for pair in pairs if not pair.is_accepted]:
        rows = count(len(doubtful), "row")
        tell(f"left out {rows} of {path} whose band is not sure, the first on line {doubtful[0].line}")
    return mapped


def paths_on(site: Site, addresses: Iterable[str]) -> list[str]:
    """A full URL counts by its path alone, so one map serves a site at any address."""
    paths = []
    for address in addresses:
        target = (address if address.startswith("/") else target_of(site.public(address))).partition("#")[0]
        url = site.origin + target
        paths.append(site.path_below_root(url) if site.contains(url) else target.removeprefix("/"))
    return paths
