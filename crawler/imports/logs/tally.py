"""What the reading of a log came to, and what its owner should hear of it."""

from collections import Counter
from dataclasses import dataclass, field

from crawler.core.crawlers import Verification
from crawler.core.text import count
from crawler.imports.logs.ledger import MAX_HITS_A_MINUTE

_FEW_SKIPPED = 0.01  # of the lines
_FEW_HITS = 20


@dataclass
class LogTally:
    lines: int = 0  # that were understood
    skipped: int = 0
    other_hosts: int = 0  # of `lines`
    has_agents: bool = False  # in any of the site's own lines
    other_host: str = ""  # the first
    new_hits: Counter[tuple[str, Verification]] = field(default_factory=Counter)  # by crawler
    repeated_hits: Counter[tuple[str, Verification]] = field(default_factory=Counter)
    past_the_limit: int = 0
    days: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def doubts(name: str, tally: LogTally) -> list[str]:
    found = []
    if tally.lines and tally.other_hosts == tally.lines:
        found.append(
            f"{name} is a log of another site: its lines are for hosts such as {tally.other_host}. Nothing was counted."
        )
    elif tally.lines and not tally.has_agents:
        found.append(
            f"{name} has no user agents, so it shows no crawlers. "
            "Log in the combined format, or have the proxy keep the User-Agent header."
        )
    if tally.skipped > max(1, _FEW_SKIPPED * tally.lines):
        found.append(f"{count(tally.skipped, 'line')} of {name} could not be read.")
    if tally.past_the_limit:
        found.append(
            f"{name} has over {MAX_HITS_A_MINUTE:,} hits of crawlers in one minute, "
            f"and {tally.past_the_limit:,} were not counted."
        )
    googlebot = {state: tally.new_hits["googlebot", state] for state in Verification}
    if googlebot[Verification.NOT_IN_LIST] >= _FEW_HITS and not googlebot[Verification.VERIFIED]:
        found.append(
            f"No hit of Googlebot in {name} came from an address in its list. "
            "If the log has a CDN's addresses, log the visitor's own, or X-Forwarded-For with import.proxies."
        )
    return found
