"""The one `Sitemap:` line in robots.txt."""

import re

from crawler.core.moves import current_url
from crawler.core.robots import MAX_BYTES, ROBOTS_FILE
from crawler.core.urls import Site
from crawler.publish.destination import Destination

_BOM = b"\xef\xbb\xbf"
_LINE = re.compile(rb"\s*sitemap\s*:\s*([^\s#]+)\s*(#.*)?", re.IGNORECASE | re.DOTALL)


def names_sitemap(robots: bytes, index_url: str) -> bool:
    lines = re.split(rb"[\r\n]", robots.removeprefix(_BOM))
    named = (_LINE.fullmatch(line) for line in lines)
    return any(match and match[1] == index_url.encode() for match in named)


def with_sitemap_line(robots: bytes, index_url: str) -> bytes:
    """Every other byte stays, and the new line ends as the file's other lines do."""
    if names_sitemap(robots, index_url):
        return robots
    first_break = re.search(rb"\r\n|\r|\n", robots)
    newline = first_break[0] if first_break else b"\n"
    line = b"Sitemap: " + index_url.encode() + newline
    rules = robots.removeprefix(_BOM)
    if len(robots) + len(line) > MAX_BYTES:  # at the end, Google would not come to it
        return robots[: len(robots) - len(rules)] + line + rules
    return robots + (newline if rules and not rules.endswith((b"\n", b"\r")) else b"") + line


def with_moved_line(robots: bytes, index_url: str, site: Site) -> bytes:
    """A line that names the index at an earlier address of the site gets the new one, or goes if another has it."""
    bom = _BOM if robots.startswith(_BOM) else b""
    is_named = names_sitemap(robots, index_url)
    lines = []
    for line in robots.removeprefix(_BOM).splitlines(keepends=True):
        match = _LINE.fullmatch(line)
        named = match[1].decode(errors="replace") if match else ""
        if not match or named == index_url or current_url(site, named) != index_url:
            lines.append(line)
        elif not is_named:
            lines.append(line.replace(match[1], index_url.encode(), 1))
            is_named = True
    return bom + b"".join(lines)


def announce(destination: Destination) -> str | None:
    """Add the line where that is safe. Otherwise return what to tell the owner, if anything."""
    settings, web_root = destination.settings, destination.web_root
    index_url, robots_url = destination.files_url + settings.sitemap.index, f"{destination.site.origin}/{ROBOTS_FILE}"
    is_site_root = destination.files_url + ROBOTS_FILE == robots_url
    is_whole_site = is_site_root and str(settings.site.folder) == str(web_root)
    robots = web_root.read(ROBOTS_FILE) if is_site_root else None
    if robots is None and not is_whole_site:
        # A new file would hide the rules that a CMS generates, so the site must say that it has none.
        with destination.client() as http:
            served = http.get(robots_url, max_bytes=MAX_BYTES)
        if served.ok and names_sitemap(served.body, index_url):
            return None
        if not is_site_root or served.status not in (404, 410):
            return f"Add this line to {robots_url}: Sitemap: {index_url}"
    if robots and b"\0" in robots:
        return f"{ROBOTS_FILE} is not UTF-8 text, which crawlers need. Save it as that, and add: Sitemap: {index_url}"
    edited = with_sitemap_line(with_moved_line(robots or b"", index_url, destination.site), index_url)
    if edited != robots:
        try:
            web_root.prepare(ROBOTS_FILE, edited)
            web_root.commit(ROBOTS_FILE)
        finally:
            web_root.discard([ROBOTS_FILE])
    return None
