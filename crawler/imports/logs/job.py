"""Import access logs: lines, then formats, then the scan, which verifies each hit and books it in the ledger."""

import os
from hashlib import blake2b
from pathlib import Path
from typing import IO

from crawler.config import Settings
from crawler.imports.logs import bookmark
from crawler.imports.logs.bookmark import Bookmark
from crawler.imports.logs.formats import LineParser
from crawler.imports.logs.ledger import Ledger
from crawler.imports.logs.lines import CutLogError, RefusedLogError, batches
from crawler.imports.logs.ranges import AddressList, read_list
from crawler.imports.logs.scan import LogScan
from crawler.imports.logs.seams import stretches
from crawler.imports.logs.tally import LogTally, doubts
from crawler.imports.logs.verify import Verifier
from crawler.imports.logs.whose import hosts_of, sign_of_another_site
from crawler.store import hits
from crawler.store.db import Store

_MOST_BAD_LINES = 50_000  # more than there were good ones
_NOT_A_LOG = (
    "it is neither an export of Search Console nor an access log in a known format "
    "(combined, JSON of Caddy, Traefik or Cloudflare, W3C or ALB)"
)


class LogImporter:
    """Making one reads the lists of addresses, and fetches those that are URLs."""

    def __init__(self, db: Store, settings: Settings) -> None:
        self._db, self._keep_days = db, settings.imports.keep_days
        self._site = settings.as_site() if settings.site.url else None
        self._hosts = hosts_of(self._site)
        lists = [read_list(location, settings.crawl) for location in settings.imports.ranges]
        self._verifier = Verifier(lists, settings.imports.proxies)
        terms = [*self._hosts, *map(str, settings.imports.proxies), *(one.name for one in lists if one.networks)]
        self._terms = [blake2b(os.fsencode(term), digest_size=6).hexdigest() for term in terms]
        self.warnings = [warning for one in lists if (warning := _warning_of(one))]

    def read(self, path: Path, only_news: bool) -> LogTally:
        """With `only_news`, what an earlier reading covered is passed over. Raises RefusedLogError and OSError."""
        with path.open("rb") as file:
            stat = os.fstat(file.fileno())
            earlier = bookmark.find(self._db, path, file, stat, self._terms) if only_news else None
            if earlier and earlier.is_end_of(stat):
                bookmark.keep(self._db, path, stat, earlier)
                return LogTally()
            file.seek(0)
            if earlier:
                earlier.resume(file)
            parser = LineParser(earlier.columns if earlier else [])
            tally = self._scan(str(path), file, parser)
            bookmark.keep(self._db, path, stat, Bookmark.at_end(file, stat, parser.columns, self._terms))
        return tally

    def _scan(self, name: str, file: IO[bytes], parser: LineParser) -> LogTally:
        ledger = Ledger(self._db)
        scan = LogScan(parser, ledger, self._verifier, self._hosts)
        tally = scan.tally
        try:
            for stretch in stretches(batches(file), scan.second_of):
                if stretch.follows_seam:
                    ledger.start_again()
                scan.read(stretch.texts)
                if tally.skipped > tally.lines + _MOST_BAD_LINES:
                    raise RefusedLogError(_NOT_A_LOG)
                if ledger.is_full:
                    ledger.save(tally.days, self._keep_days)
        except CutLogError as error:
            tally.warnings.append(f"{name} was read only in part: {error}.")
        if tally.skipped and not tally.lines:
            raise RefusedLogError(_NOT_A_LOG)
        ledger.save(tally.days, self._keep_days)

        tally.warnings += doubts(name, tally)
        if self._site and (sign := sign_of_another_site(self._db, self._site, scan.hostless_sample)):
            tally.warnings.append(f"{name} may be a log of another site: {sign}. Its hits were counted.")
        if tally.days and max(tally.days) < hits.first_kept_day(self._db, self._keep_days):
            tally.warnings.append(
                f"{name} ends over {self._keep_days} days before the newest log, so its hits are not kept "
                "(import.keep_days)."
            )
        return tally


def _warning_of(addresses: AddressList) -> str | None:
    if addresses.problem:
        return f"{addresses.problem} The crawlers that it lists were not checked."
    if addresses.crawlers is None:
        return (
            f"The name of {addresses.name} does not say whose addresses it lists, so it can show no impostor. "
            "Give it a name such as googlebot.json."
        )
    return None
