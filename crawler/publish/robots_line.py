"""The one `Sitemap:` line in robots.txt."""

import re

from crawler.core.urls import origin_of
from crawler.http import BlockingClient
from crawler.publish.web_root import WebRoot

NAME = "robots.txt"
_READ_BYTES = 512_000  # Google reads no further
_BOM = b"\xef\xbb\xbf"


def names_sitemap(robots: bytes, index_url: str) -> bool:
    lines = re.split(rb"[\r\n]", robots.removeprefix(_BOM))
    named = (re.fullmatch(rb"(?i)\s*sitemap\s*:\s*([^\s#]+)\s*(#.*)?", line) for line in lines)
    return any(match and match[1] == index_url.encode() for match in named)


def with_sitemap_line(robots: bytes, index_url: str) -> bytes:
    """Every other byte stays, and the new line ends as the file's other lines do."""
    if names_sitemap(robots, index_url):
        return robots
    first_break = re.search(rb"\r\n|\r|\n", robots)
    newline = first_break[0] if first_break else b"\n"
    line = b"Sitemap: " + index_url.encode() + newline
    rules = robots.removeprefix(_BOM)
    if len(robots) + len(line) > _READ_BYTES:
        return robots[: len(robots) - len(rules)] + line + rules
    return robots + (newline if rules and not rules.endswith((b"\n", b"\r")) else b"") + line


def announce(
    folder: WebRoot, client: BlockingClient, site_root: str, files_url: str, index_name: str, is_whole_site: bool
) -> str | None:
    """Add the line where that is safe. Otherwise return what to tell the owner, if anything."""
    index_url, robots_url = files_url + index_name, f"{origin_of(site_root)}/{NAME}"
    is_web_root = files_url + NAME == robots_url
    robots = folder.read(NAME) if is_web_root else None
    if robots is None and not (is_web_root and is_whole_site):
        # A new file would hide the rules that a CMS generates, so the site must say that it has none.
        served = client.get(robots_url, max_bytes=_READ_BYTES)
        if served.ok and names_sitemap(served.body, index_url):
            return None
        if not is_web_root or served.status not in (404, 410):
            return f"Add this line to {robots_url}: Sitemap: {index_url}"
    elif robots and b"\0" in robots:
        return f"{NAME} is not UTF-8 text, which crawlers need. Save it as that, and add: Sitemap: {index_url}"
    edited = with_sitemap_line(robots or b"", index_url)
    try:
        if edited != robots:
            folder.prepare(NAME, edited)
            folder.commit(NAME)
    finally:
        folder.discard([NAME])
    return None
