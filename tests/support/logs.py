"""Write access logs, import them, and read the hits back. Every address is one that is kept for documentation."""

import time

from crawler.jobs.imports import import_files
from tests.support.job import Job

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
GOOGLE, STRANGER = "192.0.2.7", "203.0.113.9"
GOOGLES_RANGE = "192.0.2.0/24"
NOON = 1_750_075_200  # 2025-06-16
DAY = 86_400


def line(target="/a", at=NOON, agent=GOOGLEBOT, address=GOOGLE, status=200, referer="-", before="", after=""):
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(at))
    return f'{before}{address} - - [{stamp}] "GET {target} HTTP/1.1" {status} 512 "{referer}" "{agent}"{after}\n'


def lines(start, stop):
    """A hit on /a every ten seconds."""
    return "".join(line(at=NOON + 10 * number) for number in range(start, stop))


class LogJob(Job):
    def write(self, content, name="access.log"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, content, name="access.log"):
        return import_files(self.settings, [self.write(content, name)])

    def tally(self, content):
        [tally] = self.read(content).logs.values()
        return tally

    def read_news(self):
        """As a night does, and how many lines that read."""
        self.set(import__files=[str(self.folder / "access.log*")])
        return sum(tally.lines for tally in import_files(self.settings, []).logs.values())

    def with_ranges(self, text=GOOGLES_RANGE, name="googlebot.txt"):
        return self.set(import__ranges=[str(self.write(text, name))])

    def hits(self, by="target"):
        return dict(self.query(f"SELECT {by}, sum(hits) FROM hits GROUP BY 1"))
