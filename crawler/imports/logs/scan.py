"""Go through the lines of one log, and book the hits of crawlers."""

import time

from crawler.core.crawlers import KnownCrawler
from crawler.core.urls import is_web
from crawler.imports.logs.agents import claimed_crawler
from crawler.imports.logs.formats import MAX_AGENT_LENGTH, USUAL_LINE, AccessLine, LineParser
from crawler.imports.logs.ledger import Booking, Ledger, day_of
from crawler.imports.logs.lines import MAX_LINE_LENGTH
from crawler.imports.logs.tally import LogTally
from crawler.imports.logs.targets import clean_target
from crawler.imports.logs.verify import Verifier
from crawler.imports.logs.whose import SAMPLE_LINES, bare_host

_HOPS_LENGTH = 400
_CLOCK_SLACK_SECONDS = 2 * 86_400  # one line from the future must not age all others out


class LogScan:
    """With no `hosts`, every line is the site's."""

    def __init__(self, parser: LineParser, ledger: Ledger, verifier: Verifier, hosts: frozenset[str]) -> None:
        self.tally = LogTally()
        self.hostless_sample: list[AccessLine] = []
        self._parser, self._ledger, self._verifier, self._hosts = parser, ledger, verifier, hosts
        self._latest_second = time.time() + _CLOCK_SLACK_SECONDS
        self._minute = 0

    def read(self, texts: list[str]) -> None:
        """Once a line has shown that its host and minute are the site's, a visitor's line like it is only counted."""
        tally = self.tally
        known_host_and_minute = None
        for text in texts:
            usual = USUAL_LINE.fullmatch(text)
            if not usual or len(text) > MAX_LINE_LENGTH:
                self._read_line(text)
            elif usual.group(1, 2) == known_host_and_minute and not claimed_crawler(usual[3]):
                tally.lines += 1
            elif self._read_line(text) and tally.lines > SAMPLE_LINES:
                known_host_and_minute = usual.group(1, 2)

    def second_of(self, text: str) -> int | None:
        line = self._parser.parse(text) if len(text) <= MAX_LINE_LENGTH else None
        return line.second if line else None

    def _read_line(self, text: str) -> bool:
        """Whether it is a line of this site, with an agent."""
        tally = self.tally
        if text[0] == "#":
            self._parser.note_directive(text)
            return False
        line = self._parser.parse(text) if len(text) <= MAX_LINE_LENGTH else None
        if line is None or not 0 < line.second < self._latest_second:
            tally.skipped += 1
            return False
        tally.lines += 1
        names_host = line.host or is_web(line.target)
        if names_host and self._is_for_another_host(line):
            return False
        if not names_host and tally.lines <= SAMPLE_LINES:
            self.hostless_sample.append(line)
        if not line.agent or line.agent == "-":
            return False
        tally.has_agents = True
        if line.second // 60 != self._minute:
            self._turn_to(line.second // 60)
        if crawler := claimed_crawler(line.agent[:MAX_AGENT_LENGTH]):
            self._book(line, crawler)
        return True

    def _is_for_another_host(self, line: AccessLine) -> bool:
        host = bare_host(line.host or line.target)
        if not host or not self._hosts or host in self._hosts:
            return False
        self.tally.other_hosts += 1
        self.tally.other_host = self.tally.other_host or host[:100]
        return True

    def _turn_to(self, minute: int) -> None:
        self._minute = minute
        self._ledger.turn_to(minute)
        self.tally.days.add(day_of(minute))

    def _book(self, line: AccessLine, crawler: KnownCrawler) -> None:
        target = clean_target(line.target)
        if target is None:
            return
        verification = self._verifier.verify(
            crawler.key, line.address[-_HOPS_LENGTH:], line.forwarded_for[-_HOPS_LENGTH:]
        )
        match self._ledger.book(line, target, crawler, verification):
            case Booking.NEW:
                self.tally.new_hits[crawler.key, verification] += 1
            case Booking.REPEATED:
                self.tally.repeated_hits[crawler.key, verification] += 1
            case Booking.PAST_THE_LIMIT:
                self.tally.past_the_limit += 1
