"""The rules of a robots.txt, as RFC 9309 groups them."""

import re
from dataclasses import dataclass, field

from protego import Protego

from crawler.core.urls import Patterns

ROBOTS_FILE = "robots.txt"
TOKEN = "nightmap"
MAX_BYTES = 512_000  # Google reads no further
MAX_CRAWL_DELAY_SECONDS = 30.0

_LINE = re.compile(r"(user[- ]?agent|allow|dis+al+[oa]w|crawl[- ]delay|site-?map)\s*[:\s]\s*(.*)", re.IGNORECASE)


@dataclass
class Group:
    agents: list[str] = field(default_factory=list)
    rules: list[tuple[str, str]] = field(default_factory=list)  # "Allow" or "Disallow", and a pattern
    delays: dict[str, float] = field(default_factory=dict)


class Robots:
    """Protego matches the rules. Groups are found here, since it splits them and matches names unlike Google."""

    def __init__(self, text: str) -> None:
        self.groups: list[Group] = []
        self.sitemaps: list[str] = []
        self.unread_lines: list[tuple[int, str]] = []
        lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
        for number, line in enumerate(lines, 1):
            if line := line.partition("#")[0].strip():
                self._read(number, line)
        self._matchers: dict[str, Protego | None] = {}

    def _read(self, number: int, line: str) -> None:
        match = _LINE.fullmatch(line)
        if not match:
            self.unread_lines.append((number, line))
            return
        name = match[1].lower()
        value = match[2]
        if name.startswith("user"):
            if not self.groups or self.groups[-1].rules:
                self.groups.append(Group())
            self.groups[-1].agents.append(_token_of(value))
        elif name.startswith("site"):
            self.sitemaps.append(value)
        elif not self.groups:
            self.unread_lines.append((number, line))
        elif not name.startswith("crawl"):
            self.groups[-1].rules.append(("Allow" if name == "allow" else "Disallow", value))
        elif re.fullmatch(r"[0-9]*\.?[0-9]+", value):
            for agent in self.groups[-1].agents:  # a delay is meant for the robots named since the last one
                self.groups[-1].delays.setdefault(agent, float(value))

    def _agent(self, token: str) -> str:
        return token if any(token in group.agents for group in self.groups) else "*"

    def rules(self, token: str) -> list[tuple[str, str]]:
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
            lines = "".join(f"{name}: {pattern}\n" for name, pattern in self.rules(token))
            self._matchers[token] = Protego.parse(_keep_escapes(f"User-agent: *\n{lines}")) if lines else None
        matcher = self._matchers[token]
        return matcher is None or matcher.can_fetch(_keep_escapes(url), token)

    def blocking_rule(self, url: str, token: str = TOKEN) -> str:
        disallowed = (pattern for name, pattern in self.rules(token) if name == "Disallow")
        return f"Disallow: {Patterns(disallowed).match(url) or '…'}"


def _token_of(user_agent: str) -> str:
    """`Googlebot/2.1` names googlebot."""
    if user_agent.startswith("*"):
        return "*"
    return re.split("[^a-z_-]", user_agent.lower())[0]


def _keep_escapes(text: str) -> str:
    """Protego takes `%3F` for `?`, so that `Disallow: /*?` would block a path with an escaped question mark."""
    return re.sub("(?i)%3F", "%253F", text) if "%" in text else text
