"""Find the browser on this machine."""

import os
import shutil

from crawler.config.model import CrawlSettings
from crawler.errors import UsageError

_MAC_APPS = ("Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome")
# The headless shell is the same engine without the browser around it, and renders about twice as fast.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    *(f"{folder}/{app}" for folder in ("/Applications", "~/Applications") for app in _MAC_APPS),
)
_REMEDY = "Install it (on Debian: apt-get install chromium-headless-shell), or give its path in crawl.browser."


def find_browser(settings: CrawlSettings) -> str:
    if settings.browser:
        if path := _path_of(settings.browser):
            return path
        raise UsageError(f"crawl.browser: there is no program {settings.browser}.", _REMEDY)
    for program in _PROGRAMS:
        if path := _path_of(program):
            return path
    raise UsageError("crawl.render needs Chromium.", _REMEDY)


def _path_of(program: str) -> str | None:
    return shutil.which(os.path.expanduser(program))  # noqa: PTH111
