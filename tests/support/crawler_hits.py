"""Give a job an access log of crawlers' requests, through the real import."""

import time
from typing import NamedTuple

from crawler.jobs.imports import import_files

IN_THE_LIST, IMPOSTOR = "66.249.66.1", "93.184.216.34"  # they only stand in logs


class Asked(NamedTuple):
    target: str
    status: int = 200
    days_ago: int = 1
    times: int = 1
    agent: str = "Googlebot"
    address: str = IN_THE_LIST


def daily(target, days=30, last=1, **options):
    return [Asked(target, days_ago=ago, **options) for ago in range(last, last + days)]


def import_hits(job, hits, verified=True):
    lines = []
    for hit in sorted(hits, key=lambda hit: -hit.days_ago):
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(time.time() - hit.days_ago * 86_400))
        agent = f"Mozilla/5.0 (compatible; {hit.agent}/2.1)"
        lines += [f'{hit.address} - - [{stamp}] "GET {hit.target} HTTP/1.1" {hit.status} 9 "-" "{agent}"\n'] * hit.times
    log, ranges = job.folder / "access.log", job.folder / "googlebot.txt"
    log.write_text("".join(lines))
    ranges.write_text("66.249.64.0/19\n")
    job.set(import__ranges=[str(ranges)] if verified else [])
    assert import_files(job.settings, [log]).refusals == []
