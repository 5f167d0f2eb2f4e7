import io
import json

import pytest

from crawler.cli.app import Flags
from crawler.cli.sides import side_requests
from crawler.jobs.compare import job as compare_job
from crawler.report.comparison import write


class Relaunch:
    """Two sites on loopback, compared in this process from an empty folder."""

    def __init__(self, old, new, folder):
        self.old, self.new, self.folder = old, new, folder

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return [self.folder / name]

    def compare(self, old=None, new=None, *, old_config=None, new_config=None, mapped=None, settings=(), **flags):
        shared = Flags(set=["crawl.retries=0", "crawl.retry_delay=0", *settings], **flags)
        requests = side_requests(shared, str(old or self.old.url), str(new or self.new.url), old_config, new_config)
        return compare_job.compare(*requests, mapped)

    @staticmethod
    def path(url):
        return "/" + url.split("/", 3)[3]

    def lost(self, comparison):
        return {self.path(row.url): row.cause for row in comparison.lost}

    @staticmethod
    def written(comparison, form):
        write(comparison, form, file := io.BytesIO())
        text = file.getvalue().decode()
        return json.loads(text) if form == "json" else text


@pytest.fixture
def relaunch(new_site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Relaunch(new_site(), new_site(), tmp_path)
