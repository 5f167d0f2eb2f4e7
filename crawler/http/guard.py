"""Keep links and redirects from a public site away from private addresses."""

import ipaddress
import socket
from collections.abc import Iterable

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver, ResolveResult

from crawler.core.urls import host_of, origin_of

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".test", ".lan", ".home.arpa")
_IPV4_IN_IPV6 = [ipaddress.ip_network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
_CLOUD_METADATA = {ipaddress.ip_address("fd00:ec2::254"), ipaddress.ip_address("100.100.100.200")}


class PrivateAddressError(Exception):
    pass


def _address(host: str) -> Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address) and not address.is_loopback:
        if any(address in network for network in _IPV4_IN_IPV6):
            return ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        return address.sixtofour or address
    return address


def is_local(url: str) -> bool:
    """Whether a URL's own text shows that it is not on the public internet."""
    host = host_of(url).rstrip(".")
    if address := _address(host):
        return not address.is_global
    return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def is_this_machine(url: str) -> bool:
    host = host_of(url).rstrip(".")
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


class Guard(AbstractResolver):
    """A resolver that refuses private addresses, so that the address checked is the address called.

    The hosts that the operator named may be anywhere. Whether the site counts as public goes by its name and not by
    its address, because a public site's name often points at loopback on its own server.
    """

    def __init__(self, named: Iterable[str], allow_private: bool, resolver: AbstractResolver | None = None) -> None:
        self._named = {(host_of(url), _port(url)) for url in named}
        self._allow_private = allow_private
        self._resolver = resolver or ThreadedResolver()

    def trust(self, url: str) -> None:
        self._named.add((host_of(url), _port(url)))

    async def check(self, url: str, look_up: bool) -> None:
        """Literal addresses never reach a resolver, and nor do names behind a proxy, so they are checked here."""
        host = host_of(url)
        port = _port(url)
        if _address(host):
            self._admit(host, port, host)
        elif look_up:
            try:
                await self.resolve(host, port, socket.AF_UNSPEC)
            except OSError:
                # Behind a firewall, only the proxy may be able to look up public names.
                if is_local(url):
                    self._admit(host, port, "127.0.0.1")

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await self._resolver.resolve(host, port, family)
        for result in results:
            self._admit(host, port, result["host"])
        return results

    async def close(self) -> None:
        await self._resolver.close()

    def _admit(self, host: str, port: int, text: str) -> None:
        address = _address(text)
        is_public = address is not None and address.is_global and not address.is_multicast
        if is_public or (host, port) in self._named:
            return
        is_never_allowed = address is None or address.is_link_local or address in _CLOUD_METADATA
        if is_never_allowed or not self._allow_private:
            raise PrivateAddressError(f"{host} is a private address, so it was not called")


def _port(url: str) -> int:
    _, colon, port = origin_of(url).rpartition(":")
    if colon and port.isdigit():
        return int(port)
    return 443 if url.startswith("https") else 80
