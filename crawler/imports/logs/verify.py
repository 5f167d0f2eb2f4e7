"""Whether a request came from the crawler that it names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from crawler.core.crawlers import LOGGED_CRAWLERS, Verification
from crawler.imports.logs.ranges import AddressList, Network

_Address = IPv4Address | IPv6Address

# No crawler comes from one of these, so it is a proxy's.
_PRIVATE = (
    "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16",
    "::1/128", "fc00::/7", "fe80::/10",
)  # fmt: skip
_MOST_HOPS = 8


class _Networks:
    """Looks an address up once for each length of prefix, however many networks there are."""

    def __init__(self, networks: Iterable[Network]) -> None:
        self._prefixes: dict[tuple[int, int], set[int]] = defaultdict(set)  # by IP version and bits of the host
        for network in networks:
            host_bits = network.max_prefixlen - network.prefixlen
            self._prefixes[network.version, host_bits].add(int(network.network_address) >> host_bits)

    def __contains__(self, address: _Address) -> bool:
        return any(
            version == address.version and int(address) >> host_bits in prefixes
            for (version, host_bits), prefixes in self._prefixes.items()
        )


class Verifier:
    def __init__(self, lists: Sequence[AddressList], proxies: Iterable[Network]) -> None:
        self._proxies = _Networks([*map(ip_network, _PRIVATE), *proxies])
        self._listed: dict[str, _Networks] = {}
        self._judged: set[tuple[str, int]] = set()  # the crawlers and IP versions whose lists are all at hand
        unnamed = [network for found in lists if found.crawlers is None for network in found.networks]
        for key in LOGGED_CRAWLERS:
            own_lists = [found for found in lists if key in (found.crawlers or ())]
            own = [network for found in own_lists for network in found.networks]
            self._listed[key] = _Networks(own + unnamed)
            if not any(found.problem for found in own_lists):
                self._judged |= {(key, network.version) for network in own}
        self.verify = lru_cache(maxsize=8192)(self._verify)

    def _verify(self, crawler: str, address: str, forwarded_for: str) -> Verification:
        """Go back from the server through its proxies. What lies before the first other hop could be made up."""
        texts = f"{forwarded_for},{address}".split(",")[-_MOST_HOPS:]
        hops = [_address_in(text) for text in texts if text.strip() not in ("", "-", "unix:")]
        listed = self._listed[crawler]
        while hops:
            hop = hops.pop()
            if hop is None:
                break
            if hop in listed:
                return Verification.VERIFIED
            if hop in self._proxies:
                continue
            may_be_proxy = any(earlier in listed for earlier in hops if earlier)
            if (crawler, hop.version) in self._judged and not may_be_proxy:
                return Verification.NOT_IN_LIST
            break
        return Verification.NOT_CHECKED


def _address_in(text: str) -> _Address | None:
    """It may have a port."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
