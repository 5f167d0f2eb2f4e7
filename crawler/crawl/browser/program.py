"""Find the browser on this machine."""

import os
import shutil

from crawler.config.model import CrawlSettings
from crawler.errors import UsageError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_REMEDY = "Install it (on Debian: apt-get install chromium), or give its path in crawl.browser."


def find_browser(settings: CrawlSettings) -> str:
    if settings.browser:
        if path := shutil.which(os.path.expanduser(settings.browser)):  # noqa: PTH111
            return path
        raise UsageError(f"crawl.browser: there is no program {settings.browser}.", _REMEDY)
    for name in _NAMES:
        if path := shutil.which(name):
            return path
    raise UsageError("crawl.render needs Chromium.", _REMEDY)
