"""Which browser is chosen."""

import pytest

from crawler.config.model import CrawlSettings
from crawler.crawl.browser.program import find_browser

MAC_CHROME = "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


@pytest.mark.parametrize(
    ("installed", "chosen"),
    [
        (["bin/chromium", "bin/chromium-headless-shell"], "bin/chromium-headless-shell"),
        (["bin/google-chrome", "bin/chrome-headless-shell"], "bin/chrome-headless-shell"),
        ([MAC_CHROME, "bin/chromium"], "bin/chromium"),
        ([MAC_CHROME], MAC_CHROME),
    ],
)
def test_the_fastest_browser_is_found(tmp_path, monkeypatch, installed, chosen):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in installed:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
    assert find_browser(CrawlSettings()).endswith(chosen)
