"""For each rule there is a `Fault`, a site where it fires, and a `NearMiss`, a site much like it where it does not.

`pages` maps paths to replies. A faultless home page links every path that does not end in "_", ".txt" or ".xml".
Anywhere in a case, {site} stands for the site's origin, and {other} for an outside one whose path is its status.
"""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

PUBLIC = {"site.public_url": "https://www.example.com/", "crawl.check_external": False}
NAMED = "http://moths.example"


@dataclass
class Case:
    rule: str
    pages: dict | Callable[[], dict]  # a function, where the replies have a state
    _: KW_ONLY
    settings: dict = field(default_factory=dict)
    exports: list[dict] = field(default_factory=list)  # of Search Console, each as the members of its zip
    nights: int = 1
    tls: bool = False
    then: dict = field(default_factory=dict)  # the pages that are different on one more night
    hits: list = field(default_factory=list)  # in an access log that is imported first
    certificate: tuple[float, float] | None = None  # its days since it was issued, and its days left
    is_named: bool = False  # the site is NAMED, behind a proxy on loopback, and a key of `pages` may be a whole URL


@dataclass
class Fault(Case):
    finds: dict[str, str | re.Pattern]  # every finding of the rule: its path or URL, and its evidence


@dataclass
class NearMiss(Case):
    # What comes near to the fault, by path or URL, and its status in the crawl: None if it is met but not fetched.
    crawled: dict[str, int | None] = field(default_factory=lambda: {"/p": 200})
