"""Run the real job on a small bundled site with planted faults."""

import shutil
from importlib import resources
from pathlib import Path

from crawler import nightly
from crawler.config import load
from crawler.core.files import check_writable
from crawler.core.progress import OnProgress
from crawler.core.summary import Summary
from crawler.errors import UsageError
from crawler.http import folder_server
from crawler.store.db import check_sqlite

_HEADING = "# Written by `nightmap demo`, which replaces this folder's www and state when it runs again."
_SETTINGS = """
[site]
url = "{url}"   # served only while the demo runs
state_dir = "state"

[crawl]
retry_delay = 0.1
check_external = false

[[sitemap.rule]]
match = "/guides/"
section = "guides"
priority = 0.8

[publish]
dir = "www"
"""


def demo(folder: Path, on_progress: OnProgress = lambda _: None) -> Summary:
    """Leaves the site with its sitemaps in `folder/www`, beside a settings file and the store."""
    check_sqlite()
    check_writable(folder, "the demo's folder", create=True)
    settings_file = folder / "nightmap.toml"
    if settings_file.is_file() and settings_file.read_bytes().startswith(_HEADING.encode()):
        for name in ("www", "state"):
            shutil.rmtree(folder / name, ignore_errors=True)
    elif taken := [name for name in ("www", "state", settings_file.name) if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} is in the way.", "Name an empty folder: nightmap demo --out DIR")
    settings_file.write_text(_HEADING, encoding="utf-8")
    shutil.copytree(str(resources.files(__name__) / "site"), folder / "www", copy_function=shutil.copyfile)
    with folder_server.serving(folder / "www") as url:
        settings_file.write_text(_HEADING + _SETTINGS.format(url=url), encoding="utf-8")
        return nightly.run(load([settings_file]), on_progress=on_progress)
