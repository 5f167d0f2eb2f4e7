"""A site's earlier addresses: its own under another scheme or `www.`, and site.previous_url."""

import re
from dataclasses import dataclass
from functools import cached_property

from crawler.core.urls import Site, is_web, origin_of, same_site, target_of


def current_url(site: Site, url: str) -> str:
    """What a URL at one of the site's earlier addresses is now. Any other URL stays as it is."""
    if url.startswith(site.root) or not is_web(url):
        return url
    for root in (site.previous_root, site.root):
        if root and same_site(url, root) and target_of(url).startswith(target_of(root)):
            return site.root + target_of(url).removeprefix(target_of(root))
    return url


def without_origin(site: Site, url: str) -> str:
    """A URL of the site as a path, so that it reads the same after a move, even where a page keeps the old address."""
    return current_url(site, url).removeprefix(site.origin)


def is_or_was_at(site: Site, root: str) -> bool:
    return current_url(site, root) == site.root


@dataclass(frozen=True)
class Move:
    old_root: str
    new_root: str

    @property
    def keeps_paths(self) -> bool:
        return target_of(self.old_root) == target_of(self.new_root)

    @cached_property
    def prefixes(self) -> tuple[str, str]:
        """The old one and the new one. Where paths stay, what lies outside the site's folder moves along."""
        if self.keeps_paths:
            return f"{origin_of(self.old_root)}/", f"{origin_of(self.new_root)}/"
        return self.old_root, self.new_root

    @cached_property
    def _either_prefix(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self.prefixes)))

    def swapped(self, text: str | None) -> str | None:
        """With the two addresses exchanged. A site may have linked to its new address, and no two URLs may merge."""
        old, new = self.prefixes
        return text and self._either_prefix.sub(lambda match: new if match[0] == old else old, text)
