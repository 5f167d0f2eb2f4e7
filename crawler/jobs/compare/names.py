"""The two sides have other addresses, and some pages have moved. Say what one side says in the other's terms."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from crawler.core.sessions import SHORTEST_SESSION_ID, looks_random
from crawler.core.urls import Site, is_web, normal_form, origin_of, target_of
from crawler.crawl.extract.ticking import without_ticking

_LONG_WORD = re.compile(rf"[A-Za-z0-9-]{{{SHORTEST_SESSION_ID},}}")


class Names:
    def __init__(self, old: Site, new: Site, moved: Mapping[str, str]) -> None:
        """`moved` gives NEW's URL for each of OLD's that is paired with another path."""
        self._old = old
        self._new = new
        self._moved = moved
        origins = {origin_of(root) for site in (old, new) for root in (site.root, site.local_root)}
        spellings = {*origins, *(origin.partition("//")[2] for origin in origins)}
        spellings |= {quote(spelling, safe="") for spelling in spellings}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._any_address = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)

    def at_same_path(self, old_url: str) -> str:
        if not is_web(old_url):
            return old_url
        if self._old.contains(old_url):
            return self._new.root + self._old.path_below_root(old_url)
        return self._new.origin + target_of(old_url) if self._old.on_origin(old_url) else old_url

    def on_new(self, old_url: str) -> str:
        """Where it has moved to, or else the same path."""
        url, mark, fragment = old_url.partition("#")
        return (self._moved.get(url) or self.at_same_path(url)) + mark + fragment

    def comparable_url(self, new_url: str) -> str:
        """A query may repeat the site's address, as a link to log in does."""
        return self._any_address.sub("\x01", normal_form(new_url) if is_web(new_url) else new_url)

    def comparable_text(self, text: str | None) -> str:
        """Less what differs between equal copies: their addresses, counters, relative dates and tokens."""
        text = without_ticking(self._any_address.sub("\x01", text or ""))
        return _LONG_WORD.sub(lambda word: "\x02" if looks_random(word[0]) else word[0], text)
