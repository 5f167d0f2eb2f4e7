"""Go through the lines of one log, and book the hits of crawlers."""

import time

from crawler.core.crawlers import KnownCrawler
from crawler.core.urls import is_web
from crawler.imports.logs.agents import claimed_crawler
from crawler.imports.logs.formats import AccessLine, LineParser
from crawler.imports.logs.ledger import Booking, Ledger, day_of
from crawler.imports.logs.lines import MAX_LINE_LENGTH
from crawler.imports.logs.tally import LogTally
from crawler.imports.logs.targets import clean_target
from crawler.imports.logs.verify import Verifier
from crawler.imports.logs.whose import SAMPLE_LINES, bare_host

_CLOCK_SLACK_SECONDS = 2 * 86_400  # one line from the future must not age all others out
_NO_AGENT = (None, "-", "")


class LogScan:
    """With no `hosts`, every line is the site's."""

    def __init__(self, parser: LineParser, ledger: Ledger, verifier: Verifier, hosts: frozenset[str]) -> None:
        self.tally = LogTally()
        self.hostless_sample: list[AccessLine] = []
        self._parser, self._ledger, self._verifier, self._hosts = parser, ledger, verifier, hosts
        self._latest_second = time.time() + _CLOCK_SLACK_SECONDS
        self._minute = 0

    def read(self, texts: list[str]) -> None:
        tally = self.tally
        for text in texts:
            if text[0] == "#":
                self._parser.note_directive(text)
                continue
            line = self._parser.parse(text) if len(text) <= MAX_LINE_LENGTH else None
            if line is None or not 0 < line.second < self._latest_second:
                tally.skipped += 1
                continue
            tally.lines += 1
            if line.host or is_web(line.target):
                if self._is_for_another_host(line):
                    continue
            elif tally.lines <= SAMPLE_LINES:
                self.hostless_sample.append(line)
            if line.agent in _NO_AGENT:
                continue
            tally.with_agent += 1
            if line.second // 60 != self._minute:
                self._turn_to(line.second // 60)
            if crawler := claimed_crawler(line.agent):
                self._book(line, crawler)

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
        verification = self._verifier.verify(crawler.key, line.address, line.forwarded_for[-400:])
        match self._ledger.book(line, target, crawler, verification):
            case Booking.NEW:
                self.tally.new_hits[crawler.key, verification] += 1
            case Booking.REPEATED:
                self.tally.repeated_hits[crawler.key, verification] += 1
            case Booking.PAST_THE_LIMIT:
                self.tally.past_the_limit += 1
