"""URL identity, a site's extent, and patterns written as in robots.txt."""

import fnmatch
import mimetypes
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from urllib.parse import quote, unquote

from ada_url import join_url, normalize_url

from crawler.core.sessions import SESSION_SEGMENT, SHORTEST_SESSION_ID, is_session_name, looks_random, names_a_visitor

MAX_URL_LENGTH = 2047  # sitemaps.org: shorter than 2,048 characters

_INDEX_PAGE = re.compile(r"(.*/)(?:index|default)\.(?:html?|php|aspx?|shtml|jsp)", re.IGNORECASE)
PLAIN_PATH = re.compile(r"(?:/[A-Za-z0-9_~-][A-Za-z0-9_~.-]*+)++/?")  # a path that serialises as it is

_LOWER_ESCAPE = re.compile(r"%(?:[a-f][0-9a-fA-F]|[0-9A-F][a-f])")
_UNRESERVED_ESCAPE = re.compile(r"%(?:2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)")  # letters, digits and -._~
_USERINFO = re.compile(r"(?<=//)[^/?#]*@")
_NOT_RFC3986 = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?%]|%(?![0-9A-Fa-f]{2})")
_MATCHES_NOTHING = "(?!)"
_PATH_PARAMETER = re.compile(r";([^/;=]+=[^/;]*)")
_SEMICOLON_BEFORE_A_NAME = re.compile(r";(?=[\w.-]+=)")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def origin_of(url: str) -> str:
    """`https://example.com:8443` for a serialised URL."""
    return url[: url.find("/", 8)]


def target_of(url: str) -> str:
    """The path and query of a serialised URL."""
    return url[url.find("/", 8) :]


def host_of(url: str) -> str:
    authority = origin_of(url).partition("//")[2]
    if authority.startswith("["):  # IPv6
        return authority[1 : authority.find("]")]
    return authority.partition(":")[0]


def same_site(one: str, other: str) -> bool:
    """Whether two URLs differ in origin by no more than their scheme or a leading `www.`."""
    if one[:5] != other[:5]:  # another scheme brings its own port
        return host_of(one).removeprefix("www.") == host_of(other).removeprefix("www.")
    return origin_of(one).replace("//www.", "//") == origin_of(other).replace("//www.", "//")


def may_share_credentials(home: str, url: str) -> bool:
    """Whether the credentials of the site at `home` may go to a URL: on that site, and never from https to http."""
    is_downgrade = home.startswith("https") and not url.startswith("https")
    return same_site(home, url) and not is_downgrade


def without_credentials(url: str) -> str:
    return _USERINFO.sub("", url, 1) if "@" in url else url


def resolve(base: str, reference: str) -> str | None:
    """The WHATWG serialisation of a reference, or None if it is malformed."""
    try:
        url: str = join_url(base, reference)
    except ValueError:
        return None
    return without_credentials(url) if "@" in url and "@" in origin_of(url) else url


def typed_url(text: str) -> str:
    """A URL as a person types it, credentials and all: no scheme means https. Raises ValueError."""
    text = text.strip()
    if not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:/", text):
        if text.startswith(("/", ".")) and not text.startswith("//"):
            raise ValueError("it is neither a folder that exists nor a web address such as https://www.example.com/")
        text = "https://" + text.removeprefix("//")
    try:
        url: str = normalize_url(text)
    except ValueError:
        raise ValueError("it is not a valid web address such as https://www.example.com/") from None
    if not is_web(url):
        raise ValueError("it must start with https:// or http://")
    return url.partition("#")[0]


def upper_escapes(text: str) -> str:
    return _LOWER_ESCAPE.sub(lambda match: match[0].upper(), text) if "%" in text else text


def _normal_escapes(text: str) -> str:
    """RFC 3986, section 6.2.2: in upper case, and only where a character needs one."""
    if "%" not in text:
        return text
    return _UNRESERVED_ESCAPE.sub(lambda match: unquote(match[0]), upper_escapes(text))


def rfc3986(url: str) -> str:
    """A serialised URL as a sitemap must state it. WHATWG leaves `[`, `|` and a lone `%` as they are."""
    start = url.find("/", 8)
    if not _NOT_RFC3986.search(url, start):
        return url
    return url[:start] + _NOT_RFC3986.sub(lambda match: quote(match[0], safe=""), url[start:])


def normal_form(url: str) -> str:
    """What all equal spellings of a serialised URL have in common. It is compared, and never requested or listed."""
    return _normal_escapes(rfc3986(url))


def same_url(one: str, other: str) -> bool:
    if one == other:
        return True
    return ("%" in one or "%" in other) and normal_form(one) == normal_form(other)


def _wildcard(pattern: str) -> str:
    anchored = pattern.endswith("$")
    literal = _normal_escapes(quote(pattern.removesuffix("$"), safe="!#$%&'()*+,/:;=?@[]|"))
    first, *rest = (re.escape(piece) for piece in literal.split("*"))
    last = ""
    if anchored and rest:
        ending = rest.pop()
        last = rf".*{ending}\Z"
    elif anchored:
        last = r"\Z"
    # Atomic groups keep matching linear, however many stars a pattern has.
    return first + "".join(f"(?>.*?{piece})" for piece in rest) + last


def may_be_a_route(url: str) -> bool:
    """Whether a URL or a path may be a page of an app. A missing image or script is missing in an app too."""
    media_type, _ = mimetypes.guess_type(url.partition("?")[0].rpartition("/")[2])
    return media_type in (None, "text/html")


def folder_of_index(url: str) -> str:
    """`dir/` for `dir/index.html` and its like. Any other URL stays as it is."""
    match = _INDEX_PAGE.fullmatch(url)
    return match[1] if match else url


class Patterns:
    """Path prefixes, with `*` for any run of characters and `$` for the end."""

    def __init__(self, patterns: Iterable[str]) -> None:
        longest_first = sorted(patterns, key=len, reverse=True)
        self._longest_first = [(pattern, re.compile(_wildcard(pattern))) for pattern in longest_first]

    def __bool__(self) -> bool:
        return bool(self._longest_first)

    def match(self, url: str) -> str | None:
        """The longest pattern that matches the URL's path and query."""
        if self._longest_first:
            url = _normal_escapes(url)
        for pattern, compiled in self._longest_first:
            if compiled.match(url, url.find("/", 8)):
                return pattern
        return None


@dataclass(frozen=True)
class Site:
    """What is crawled, and under which names.

    Every URL is stored under its public name. `local` gives the address to ask, which differs only when a staging
    origin is crawled in place of the public one.
    """

    url: str
    public_url: str | None = None
    drop_params: tuple[str, ...] = ()
    keep_params: tuple[str, ...] | None = None
    is_folder: bool = False  # a build, which is no copy of the rest of the public origin
    previous_root: str | None = None  # site.previous_url
    drops_sessions: bool = False  # whether click ids, and what looks like a session id, are dropped too
    page_params: tuple[str, ...] = ()  # those that look like one, but are known to name pages
    other_roots: tuple[str, ...] = ()  # where another copy of it is. Links to there are taken to mean this copy

    @cached_property
    def key(self) -> str:
        """Stands for the site in a cache, and is quicker to hash."""
        return repr(self)

    @cached_property
    def as_named(self) -> "Site":
        """For URLs that a source or a sitemap names. Only links carry session ids."""
        return replace(self, drops_sessions=False)

    @cached_property
    def local_root(self) -> str:
        return folder_of(self.url)

    @cached_property
    def root(self) -> str:
        """The public folder that limits the crawl. It ends in a slash."""
        return folder_of(self.public_url or self.url)

    @cached_property
    def _normal_root(self) -> str:
        return _normal_escapes(self.root)

    @cached_property
    def origin(self) -> str:
        return origin_of(self.root)

    @cached_property
    def public_folder(self) -> str | None:
        """The public path, where the local one is neither that nor below it."""
        path = target_of(self.root)
        return None if target_of(self.local_root).startswith(path) else path

    @cached_property
    def start(self) -> str:
        return self.identity(self.url)

    @cached_property
    def _aliases(self) -> list[tuple[str, str]]:
        """Pairs of local and public prefixes, most specific first."""
        if self.local_root == self.root:
            return []
        return [(self.local_root, self.root), (origin_of(self.url) + "/", self.origin + "/")]

    @cached_property
    def copy_roots(self) -> list[str]:
        """Those of the `other_roots` that are not its own."""
        return [root for root in self.other_roots if not same_site(root, self.root) and not same_site(root, self.url)]

    @cached_property
    def _all_aliases(self) -> list[tuple[str, str]]:
        """With those of other copies, which are never asked. Where the folder is the same, so is the whole origin."""
        aliases = list(self._aliases)
        for other in self.copy_roots:
            has_same_folder = target_of(other) == target_of(self.root)
            aliases.append((origin_of(other) + "/", self.origin + "/") if has_same_folder else (other, self.root))
        return aliases

    @cached_property
    def _listed_params(self) -> re.Pattern[str]:
        names = self.drop_params if self.keep_params is None else self.keep_params
        any_name = "|".join(map(fnmatch.translate, names))
        return re.compile(any_name or _MATCHES_NOTHING, re.IGNORECASE)

    def contains(self, url: str) -> bool:
        if url.startswith(self.root):
            return True
        url = _normal_escapes(url)
        return url.startswith(self._normal_root) or url.partition("?")[0] == self._normal_root[:-1]

    def path_below_root(self, url: str) -> str:
        """For a URL that the site contains: what follows the root, however that is spelt."""
        path, mark, query = target_of(url).partition("?")
        return "/".join(path.split("/")[target_of(self.root).count("/") :]) + mark + query

    def on_origin(self, url: str) -> bool:
        return origin_of(url) == self.origin

    def serves(self, url: str) -> bool:
        """Whether the server that is crawled can answer for a URL."""
        return self.contains(url) if self.is_folder else self.on_origin(url)

    def local(self, url: str) -> str:
        for local, public in self._aliases:
            if url.startswith(public) and self.serves(url):
                return local + url[len(public) :]
        return url

    def public(self, url: str) -> str:
        for local, public in self._all_aliases:
            if url.startswith(local) and not url.startswith(self.root):
                return public + url[len(local) :]
        return url

    def identity(self, url: str) -> str:
        """A serialised URL under its public name, with no fragment and no dropped parameters. Its escapes stay."""
        url = self.public(url.partition("#")[0])
        if self.drops_sessions and "/(" in url and self.on_origin(url):
            url = SESSION_SEGMENT.sub("", url)
        if "?" not in url and ";" not in url:
            return url
        path, _, query = url.partition("?")
        if self.on_origin(path):  # another site's parameters are not ours to drop
            # Taking a parameter out of a path can leave a dot segment behind, so the path is serialised again.
            if ";" in path:
                path = normalize_url(_PATH_PARAMETER.sub(lambda m: "" if self._drops(m[1]) else m[0], path))
            query = self._kept_of(query)
        return f"{path}?{query}" if query else path

    def _kept_of(self, query: str) -> str:
        pairs = query.split("&")
        if ";" in query and self.keep_params is None:  # some programs part their parameters with semicolons
            kept = [";".join(filterfalse(self._drops, _SEMICOLON_BEFORE_A_NAME.split(pair))) for pair in pairs]
        else:
            kept = [pair for pair in pairs if not self._drops(pair)]
        return query if kept == pairs else "&".join([pair for pair in kept if pair])

    def may_be_session(self, name: str) -> bool:
        """Whether it is the value that decides if this parameter is dropped."""
        is_settled = self.keep_params is not None or name in self.page_params or self._listed_params.match(name)
        return self.drops_sessions and not is_settled and is_session_name(name)

    def _drops(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        if len(value) >= SHORTEST_SESSION_ID and self.may_be_session(name) and looks_random(value):
            return True
        is_listed = self._listed_params.match(unquote(name)) is not None
        if self.keep_params is not None:
            return not is_listed
        return is_listed or (self.drops_sessions and names_a_visitor(name))


def folder_of(url: str) -> str:
    """The folder that a start URL stands for: `/docs` and `/docs/intro.html` both mean `/docs/`."""
    folder, _, last = url.partition("?")[0].rpartition("/")
    is_file = re.search(r"\.[A-Za-z][A-Za-z0-9]{1,4}$", last)
    return f"{folder}/{last}/" if last and not is_file else f"{folder}/"
