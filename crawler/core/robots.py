"""The rules of a robots.txt, read and matched as Google's open-source parser does."""

import re
from dataclasses import dataclass, field

from protego import Protego

from crawler.core.urls import Patterns, target_of, upper_escapes

ROBOTS_FILE = "robots.txt"
TOKEN = "nightmap"
MAX_BYTES = 512_000  # Google reads no further
MAX_CRAWL_DELAY_SECONDS = 30.0

_MAX_LINE_LENGTH = 16_663  # nor further in a line
_SPACE = " \t\v\f"  # a no-break space is none
_BYTE_ORDER_MARK = re.compile(rb"\A\xef(?:\xbb\xbf?)?")  # even a part of one is skipped
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WITHOUT_COLON = re.compile(r"([^ \t]+)[ \t]+([^ \t]+)")
# A field is known by how its name starts, and these misspellings count.
_FIELD = re.compile(
    r"(?P<agent>user[- ]?agent)|(?P<Allow>allow)|(?P<Disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<delay>crawl[- ]delay)|(?P<sitemap>site-?map)",
    re.IGNORECASE | re.ASCII,
)

# Protego decodes and encodes a pattern before it matches and ranks it, where Google takes it as written. So it gets
# every character as a code of three letters and digits, which it leaves alone and which keeps the order of lengths.
_URL_CODES = {number: f"x{number:02x}" for number in range(128)}
_PATTERN_CODES = _URL_CODES | {ord("*"): "***"}
_END_CODE = "zzz"

Rule = tuple[str, str]  # "Allow" or "Disallow", and a pattern


@dataclass
class Group:
    agents: list[str] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    delays: dict[str, float] = field(default_factory=dict)


def decoded(data: bytes) -> str:
    """A byte that is not UTF-8 becomes its escape, which is what it matches in a URL."""
    text = _BYTE_ORDER_MARK.sub(b"", data).decode(errors="surrogateescape")
    return _STRAY_BYTE.sub(lambda match: _escaped(match[0]), text)


class Robots:
    """Protego matches the rules. Groups are found here, since it splits them and matches names unlike Google."""

    def __init__(self, text: str) -> None:
        self.groups: list[Group] = []
        self.sitemaps: list[str] = []
        self.unread_lines: list[tuple[int, str]] = []
        self.is_utf16 = text.count("\0") * 4 > len(text)  # or UTF-32: every other byte of its ASCII is a zero
        lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
        for number, line in enumerate(lines, 1):
            line = line[:_MAX_LINE_LENGTH].partition("#")[0].partition("\0")[0].strip(_SPACE)
            if line:
                self._read(number, line)
        self._matchers: dict[str, Protego | None] = {}
        self._disallowed: dict[str, Patterns] = {}

    def _read(self, number: int, line: str) -> None:
        name, value = _field_of(line)
        if name == "agent":
            if not self.groups or self.groups[-1].rules:
                self.groups.append(Group())
            token = _token_of(value)
            self.groups[-1].agents.append(token)
            if not token:
                self.unread_lines.append((number, line))
        elif name == "sitemap":
            self.sitemaps.append(value)
        elif not name or not self.groups:
            self.unread_lines.append((number, line))
        elif name != "delay":
            self.groups[-1].rules.append((name, value))
        elif re.fullmatch(r"[0-9]*\.?[0-9]+", value):
            for agent in self.groups[-1].agents:  # a delay is meant for the robots named since the last one
                self.groups[-1].delays.setdefault(agent, float(value))

    def _agent(self, token: str) -> str:
        return token if any(token in group.agents for group in self.groups) else "*"

    def rules(self, token: str) -> list[Rule]:
        agent = self._agent(token)
        groups = [group for group in self.groups if agent in group.agents]
        return [(name, pattern) for group in groups for name, pattern in group.rules if pattern]

    def rules_alike(self, other: "Robots") -> bool:
        return all(set(self.rules(token)) == set(other.rules(token)) for token in (TOKEN, "googlebot"))

    def crawl_delay(self) -> float:
        agent = self._agent(TOKEN)
        return max((group.delays.get(agent, 0.0) for group in self.groups), default=0.0)

    def allows(self, url: str, token: str = TOKEN) -> bool:
        if token not in self._matchers:
            rules = _with_folders_of_index_pages(self.rules(token))
            self._matchers[token] = _matcher(rules) if rules else None
        matcher = self._matchers[token]
        return matcher is None or matcher.can_fetch(_coded_url(url), token)

    def blocking_rule(self, url: str, token: str = TOKEN) -> str:
        """For a URL that is not allowed."""
        if token not in self._disallowed:
            self._disallowed[token] = Patterns(pattern for name, pattern in self.rules(token) if name == "Disallow")
        return f"Disallow: {self._disallowed[token].match(url) or '…'}"


def _field_of(line: str) -> tuple[str | None, str]:
    """A line's field, as `_FIELD` names it, and its value. Two words need no colon between them."""
    key, colon, value = line.partition(":")
    if not colon:
        words = _WITHOUT_COLON.fullmatch(line)
        if not words:
            return None, ""
        key, value = words.groups()
    match = _FIELD.match(key)
    return match.lastgroup if match else None, value.strip(_SPACE)


def _token_of(user_agent: str) -> str:
    """`Googlebot/2.1` names googlebot, and `*bot` names no robot."""
    if re.match(r"\*(?:[ \t]|$)", user_agent):
        return "*"
    return re.split("[^a-z_-]", user_agent.lower())[0]


def _with_folders_of_index_pages(rules: list[Rule]) -> list[Rule]:
    """To allow `/d/index.html` is to allow `/d/` itself."""
    folders = []
    for name, pattern in rules:
        folder, slash, last = pattern.rpartition("/")
        if name == "Allow" and slash and last.startswith("index.htm"):
            folders.append((name, f"{folder}/$"))
    return rules + folders


def _matcher(rules: list[Rule]) -> Protego:
    lines = "".join(f"{name}: {_coded_pattern(pattern)}\n" for name, pattern in rules)
    return Protego.parse(f"User-agent: *\n{lines}")


def _coded_pattern(pattern: str) -> str:
    written = upper_escapes(_NOT_ASCII.sub(lambda match: _escaped(match[0]), pattern))
    ending = _END_CODE if written.endswith("$") else ""
    return "/" + written.removesuffix("$").translate(_PATTERN_CODES) + ending


def _coded_url(url: str) -> str:
    return "/" + upper_escapes(target_of(url)).translate(_URL_CODES) + _END_CODE


def _escaped(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogateescape"))
