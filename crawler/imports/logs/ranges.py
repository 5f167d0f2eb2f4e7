"""Read the operators' lists of addresses, from files or URLs."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import NamedTuple

import orjson

from crawler.config.load import read_text
from crawler.config.model import CrawlSettings
from crawler.core.crawlers import LOGGED_CRAWLERS
from crawler.core.urls import is_web, resolve, without_credentials
from crawler.errors import NightmapError

Network = IPv4Network | IPv6Network

_MAX_BYTES = 4 << 20
_NETWORK = re.compile(r"(?<![\w.:/-])[0-9a-fA-F]*+[.:][0-9a-fA-F.:]++(?:/[0-9]++)?(?![\w-])")
_COMMENT = re.compile("#.*")


def _crawlers_of(operator: str) -> tuple[str, ...]:
    return tuple(key for key, crawler in LOGGED_CRAWLERS.items() if crawler.operator == operator)


_COMMON_CRAWLERS = ("googlebot", "googleother", "google-inspectiontool", "storebot-google")
# No list says whose it is, so its name must. The first of these words that the name holds decides.
_CRAWLERS_BY_WORD: dict[str, tuple[str, ...]] = {
    "common-crawlers": _COMMON_CRAWLERS,
    "googlebot": _COMMON_CRAWLERS,
    "special-crawlers": ("adsbot-google",),
    "user-triggered": ("google-agent", "google-notebooklm"),
    **{key: (key,) for key in LOGGED_CRAWLERS if key != "googlebot"},
    "searchbot": ("oai-searchbot",),
    "adsbot": (),  # OpenAI's, which is not counted
    **{
        crawler.operator.lower().replace(" ", ""): _crawlers_of(crawler.operator)
        for crawler in LOGGED_CRAWLERS.values()
    },
    "bing": _crawlers_of("Microsoft"),
    "claude": _crawlers_of("Anthropic"),
}


class AddressList(NamedTuple):
    name: str  # fit to be shown
    crawlers: tuple[str, ...] | None  # None: its name does not say
    networks: list[Network]
    problem: str = ""  # why it has no networks


def read_list(location: str, crawl: CrawlSettings) -> AddressList:
    name = without_credentials(location).partition("?")[0]
    crawlers = crawlers_named_by(name)
    try:
        text = _download(location, crawl) if is_web(location) else read_text(Path(location), _MAX_BYTES)
    except NightmapError as error:
        return AddressList(name, crawlers, [], str(error))
    networks = networks_in(text)
    return AddressList(name, crawlers, networks, "" if networks else f"{name} holds no address ranges.")


def crawlers_named_by(location: str) -> tuple[str, ...] | None:
    """By the file's name; or else by the rest of its URL, or by its folder."""
    place, _, file = location.lower().replace("_", "-").rpartition("/")
    for text in (file, place if is_web(location) else place.rpartition("/")[2]):
        for word, crawlers in _CRAWLERS_BY_WORD.items():
            if re.search(f"(?<![a-z]){word}", text):
                return crawlers
    return None


def networks_in(text: str) -> list[Network]:
    """From JSON of any shape, or from lines of text. An error page in place of the list gives none."""
    text = text.lstrip("\ufeff \r\n\t")
    if text.startswith("<"):
        return []
    if text.startswith(("{", "[")):
        try:
            text = orjson.dumps(orjson.loads(text)).decode()  # it is whole, and no slash is escaped
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            return []
    else:
        text = _COMMENT.sub("", text)
    networks = []
    for candidate in _NETWORK.findall(text):
        try:
            networks.append(ip_network(candidate, strict=False))
        except ValueError:  # such as a time of day
            continue
    return networks


def _download(location: str, crawl: CrawlSettings) -> str:
    from crawler.http import BlockingClient  # a local file needs none of it

    url = resolve(location, location)
    if not url:
        raise NightmapError("import.ranges holds a URL that is not valid.")
    with BlockingClient(crawl.without_credentials(), url) as http:
        answer = http.get(url, max_bytes=_MAX_BYTES)
    if not answer.ok or answer.truncated:
        cause = f"it is over {_MAX_BYTES >> 20} MB" if answer.ok else answer.describe()
        raise NightmapError(f"Cannot fetch {url.partition('?')[0]}: {cause}.")
    return answer.body.decode(errors="replace")
