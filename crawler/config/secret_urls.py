"""Take the secrets out of the URLs in the settings, before anything stores, shows or publishes those."""

from typing import Any, NamedTuple
from urllib.parse import quote

from crawler.config.settings import Settings
from crawler.config.variables import VARIABLE, expand
from crawler.core.url_secrets import UrlSecrets, is_named_secret, is_unlike_a_page, may_be_secret, split_query
from crawler.core.urls import resolve, target_of

_URL_KEYS = ("site.url", "site.start_urls", "site.public_url", "site.previous_url", "publish.url", "gate.must_keep")
_SAFE_IN_A_VALUE = "%+/=:@,;!$*()"


class SplitUrl(NamedTuple):
    url: str  # with its variables filled in
    secrets: list[str]


Taken = dict[str, list[SplitUrl]]  # by setting


def take_secrets(layer: dict[str, Any], need_secrets: bool) -> Taken:
    """This changes the layer's URLs. Without `need_secrets`, the variables of secrets need not be set."""
    taken = Taken()
    for key in _URL_KEYS:
        name, field = key.split(".")
        table = layer.get(name)
        value = table.get(field) if isinstance(table, dict) else None
        if isinstance(value, str):
            taken[key] = [_split(value, key, need_secrets, is_in_list=False)]
            layer[name][field] = taken[key][0].url
        elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            taken[key] = [_split(item, key, need_secrets, is_in_list=True) for item in value]
            layer[name][field] = [split.url for split in taken[key]]
    return taken


def url_secrets(settings: Settings, taken: Taken) -> UrlSecrets:
    if not settings.site.url:
        return UrlSecrets()
    site = settings.as_site()
    of_site = tuple(pair for split in taken.get("site.url", ()) for pair in split.secrets)
    of_starts = {
        target_of(site.local(site.identity(resolve(site.url, text) or site.url))): tuple(secrets)
        for text, secrets in taken.get("site.start_urls", ())
        if secrets
    }
    return UrlSecrets(of_site, of_starts)


def _split(text: str, key: str, need_secrets: bool, is_in_list: bool) -> SplitUrl:
    template, with_variables = split_query(text, lambda name, value: bool(VARIABLE.search(name + value)))
    if "?" not in text:
        is_secret = may_be_secret
    elif is_in_list:
        is_secret = is_unlike_a_page
    else:
        is_secret = is_named_secret
    url, pairs = split_query(expand(template, key), is_secret)
    for pair in with_variables if need_secrets else ():
        # A variable that is one value may hold an ampersand. Any other may hold several parameters.
        safe = _SAFE_IN_A_VALUE if "=" in pair else _SAFE_IN_A_VALUE + "&"
        pairs += quote(expand(pair, key), safe).split("&")
    return SplitUrl(url, [pair for pair in pairs if pair.split("=", 1)[-1]])  # an empty value is no secret
