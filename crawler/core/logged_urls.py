"""What a URL from an access log looks like. Anyone can put one there, and no page of the site vouches for it."""

import re
from urllib.parse import unquote

from crawler.core.sessions import looks_random
from crawler.core.url_secrets import is_unlike_a_page
from crawler.core.urls import target_of

_FILE = re.compile(
    r"""\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|heic|css|m?js|map|wasm|json|webmanifest|xml|xsl|rss|atom|txt|csv
    |woff2?|ttf|otf|eot|mp[34]|m4[av]|webm|og[gv]|wav|mov|avi|m3u8|vtt|ics|docx?|xlsx?|pptx?|epub
    |zip|gz|tgz|bz2|xz|tar|rar|7z|exe|dmg|msi|apk|iso|deb|rpm|jar|gem|swf|c|h|py|rb|sh|tex|diff|patch)$""",
    re.IGNORECASE | re.VERBOSE,
)
# What scanners ask for under a crawler's name: hidden files, backups, and scripts that do work when they are requested.
_INTERNAL = re.compile(
    r"""/\.|~$|\.(bak|old|orig|swp|sql|db|sqlite3?|log|env|ini|conf|config|ya?ml|pem|key)$
    |/(wp-cron|cron|xmlrpc|install|setup|upgrade|update|phpinfo|wp-config)\.php(/|$)|/wp-(json|includes)/|^/cron(/|$)""",
    re.IGNORECASE | re.VERBOSE,
)


def names_a_file(url: str) -> bool:
    """Such as an image or a script. A PDF may be listed, so it counts as a page."""
    return _FILE.search(_path_of(url)) is not None


def may_be_private(url: str) -> bool:
    """Whether it is among the server's own workings, or has a secret. The import leaves only the name of one."""
    if _INTERNAL.search(_path_of(url)):
        return True
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return any(is_unlike_a_page(name, value) or (equals and not value) for name, equals, value in pairs)


def may_hold_a_key(url: str) -> bool:
    """As a link does that shares a document, confirms an address or logs someone in."""
    return any(map(looks_random, re.split("[/?&=;.]", unquote(target_of(url)))))


def _path_of(url: str) -> str:
    return unquote(target_of(url).partition("?")[0])
