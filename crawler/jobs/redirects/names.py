"""The names under which a file may write the URLs of the site that is checked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crawler.core.urls import Site, is_web, origin_of, target_of
from crawler.jobs.redirects.spelling import server_form
from crawler.reader.url_pairs import UrlPair, full_url


@dataclass(frozen=True)
class SiteNames:
    site: Site
    aliases: frozenset[str] = frozenset()  # origins that stand for the site, besides its public one

    def local(self, address: str) -> str:
        """Where to ask for a path or a URL."""
        url = full_url(address, self.site.root).partition("#")[0]
        if origin_of(url) in self.aliases:
            url = self.site.origin + target_of(url)
        return self.site.local(url)

    def page(self, address: str) -> str:
        """What all addresses of one page have in common. It is compared, and never requested."""
        url = self.site.identity(self.local(address))
        return origin_of(url) + server_form(target_of(url))


def is_form_of(url: str, site_url: str) -> bool:
    """Whether two origins differ by no more than their scheme or `www.`. A copy of a site may be at another port."""
    one, other = (origin_of(address).partition("//")[2].removeprefix("www.") for address in (url, site_url))
    return one == other


def commonest_origin(addresses: Iterable[str]) -> str | None:
    """None if paths are commoner than any."""
    counts = Counter(origin_of(address) if is_web(address) else None for address in addresses)
    return counts.most_common(1)[0][0] if counts else None


def names_in(pairs: Sequence[UrlPair], site: Site) -> SiteNames:
    """The origin of most old URLs stands for the site, under either scheme and with or without `www.`.

    The other forms of the very origin that is checked are no aliases: their redirects are worth checking.
    """
    commonest = commonest_origin(pair.old for pair in pairs if is_web(pair.old))
    meant = [f"{name}/" for name in (commonest, site.origin) if name and not is_form_of(f"{name}/", site.url)]
    written = {origin_of(url) for pair in pairs for url in (pair.old, pair.new) if url and is_web(url)}
    aliases = {origin for origin in written if any(is_form_of(f"{origin}/", name) for name in meant)}
    return SiteNames(site, frozenset(aliases - {site.origin}))
