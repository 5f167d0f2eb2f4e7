"""Run nightmap on a site, and read what it published without using nightmap's own reader."""

import gzip
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

from lxml import etree

from crawler import nightly
from crawler.config import load
from crawler.jobs.report import stored_report
from crawler.report.formats import as_json

COMMAND = str(Path(sys.executable).with_name("nightmap"))
NS = {"s": "http://www.sitemaps.org/schemas/sitemap/0.9"}


def nightmap(*arguments, cwd=None, code=0, **options):
    """The installed command."""
    done = subprocess.run([COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options)
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done


def xml_of(path):
    data = path.read_bytes()
    return etree.fromstring(gzip.decompress(data) if path.name.endswith(".gz") else data)


def parts_in(folder, index="sitemap.xml"):
    """Each part's name and `<url>` elements, by way of the index if there is one."""
    if etree.QName(root := xml_of(folder / index)).localname == "urlset":
        return {index: list(root)}
    names = [loc.rpartition("/")[2] for loc in xml_of(folder / index).xpath("//s:loc/text()", namespaces=NS)]
    return {name: list(xml_of(folder / name)) for name in names}


def field(url, name):
    return url.findtext(f"s:{name}", namespaces=NS)


class Job:
    """One site's settings and folders. Keyword settings are written `crawl__delay=1`."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self.out, self.state = folder / "www", folder / "state"
        folder.mkdir(exist_ok=True)
        self.overrides = {
            "site.url": url,
            "site.state_dir": self.state,
            "publish.dir": self.out,
            "crawl.retry_delay": 0,
        }

    def set(self, **settings):
        self.overrides |= {key.replace("__", "."): value for key, value in settings.items()}
        return self

    @property
    def settings(self):
        return load(overrides=self.overrides)

    def run(self, expect="published", **options):
        summary = nightly.run(self.settings, **options)
        assert expect is None or summary.outcome == expect, summary
        assert not summary.problems or expect is None, summary
        return summary

    def audit(self, **options):
        """Audit the site, and give the JSON report."""
        summary = nightly.audit(self.settings, **options)
        assert summary.outcome == "audited", summary
        assert not summary.problems, summary
        return self.report()

    def report(self, **options):
        with stored_report(self.settings, **options) as report:
            as_json.write(report, file := io.BytesIO())
        return json.loads(file.getvalue())

    def write_settings(self):
        def toml(value):
            if isinstance(value, dict):
                return (
                    "{"
                    + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items() if item is not None)
                    + "}"
                )
            if isinstance(value, date):
                return value.isoformat()
            return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value, default=str)

        lines = [f"{key} = {toml(value)}\n" for key, value in self.overrides.items() if value is not None]
        (self.folder / "nightmap.toml").write_text("".join(lines))

    def command(self, *arguments, code=0, **options):
        self.write_settings()
        return nightmap(*arguments, cwd=self.folder, code=code, **options)

    def json(self, *arguments, code=0):
        return json.loads(self.command(*arguments, "--json", code=code).stdout)

    def start(self, *arguments):
        self.write_settings()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([COMMAND, *arguments], cwd=self.folder, text=True, **pipes)

    def path(self, url):
        return "/" + url.split("/", 3)[3]

    def entries(self):
        urls = [url for part in parts_in(self.out).values() for url in part]
        entries = {self.path(field(url, "loc")): url for url in urls}
        assert len(entries) == len(urls), "a URL is listed twice"
        return entries

    def listed(self):
        return set(self.entries())

    def lastmods(self):
        return {path: field(url, "lastmod") for path, url in self.entries().items()}

    def files(self):
        return {path.name: path.read_bytes() for path in self.out.glob("*") if path.is_file()}

    def stamps(self):
        return {path.name: (path.stat().st_mtime_ns, path.stat().st_ino) for path in self.out.iterdir()}

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.state / "nightmap.db")) as db:
            return db.execute(sql, values).fetchall()

    def reasons(self):
        """Why each URL is left out: by path for the site's own, else by URL."""
        rows = self.query("SELECT url, reason FROM pages WHERE NOT listed")
        return {self.path(url) if url.startswith(self.url) else url: reason for url, reason in rows}
