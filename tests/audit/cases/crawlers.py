"""What the access logs show of search crawlers."""

import re
from datetime import date

from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import GONE, html, one
from tests.support.crawler_hits import IMPOSTOR, Asked, daily

DAY = r"\d{4}-\d\d-\d\d"
NEW = f'<meta property="article:modified_time" content="{date.today()}">'
SORTED = [Asked(f"/{path}?sort={number}") for path in "pq" for number in range(15)]

CASES = [
    Fault("error-served-to-crawler", {"/p": html(), "/q": GONE},
          {"/p": re.compile(f"Googlebot got HTTP 403 3 times, last on {DAY}; nightmap gets 200"),
           "/q": re.compile(f"bingbot got HTTP 404 once, on {DAY}; nightmap gets 404"),
           "/old": re.compile(f"Googlebot got HTTP 404 once, on {DAY}"),
           "/robots.txt": re.compile("Googlebot got HTTP 503 .*")},
          hits=[Asked("/p", days_ago=5), Asked("/p", 403, times=3), Asked("/q", 404, 20, agent="bingbot"),
                Asked("/old", 404), Asked("/robots.txt", 503)]),
    NearMiss("error-served-to-crawler", {path: html() for path in ("/p", "/q", "/r", "/s", "/t")},
             hits=[Asked("/p", 500, 3), Asked("/p"), Asked("/q", 500, 20), Asked("/r", 404),
                   Asked("/s", 500, address=IMPOSTOR), Asked("/s", 500, agent="GPTBot"), Asked("/s", 499),
                   Asked("/t", 403, agent="Baiduspider"), Asked("/t", 503), Asked("/t", times=9),
                   Asked("/robots.txt", 404), Asked("/.env", 404), Asked("/favicon.ico", 404), Asked("/sold", 410),
                   Asked("/share/4f9a1c0b7e3d5a6f8b2c", 404), Asked("/unlinked", 503, 20)]),

    Fault("not-crawled-by-googlebot", {"/p": html(), "/café": html(title="Café")},
          {"/p": re.compile(f"no request from {DAY} to {DAY}")},
          hits=[*daily("/"), Asked("/caf%c3%a9"), Asked("/p", address=IMPOSTOR), Asked("/p", agent="bingbot")]),
    NearMiss("not-crawled-by-googlebot", one(), hits=daily("/", days=10)),
    NearMiss("not-crawled-by-googlebot", one(), hits=daily("/", days=10) + daily("/", last=18)),
    NearMiss("not-crawled-by-googlebot", one(), hits=daily("/", days=40, last=12)),
    NearMiss("not-crawled-by-googlebot", one(), hits=daily("/", address=IMPOSTOR)),
    NearMiss("not-crawled-by-googlebot", {"/p": html(head=NEW)}, hits=daily("/")),

    Fault("crawl-budget-wasted", one(),
          {"/*?sort=*": "30 of 40 requests for pages (75%) went to 30 URLs like /*?sort=*"},
          hits=[*SORTED, Asked("/p", times=10), Asked("/logo.png", times=50)]),
    NearMiss("crawl-budget-wasted", one(),
             hits=[*SORTED, Asked("/p", times=900), Asked("/x/1", times=99, address=IMPOSTOR),
                   Asked("/y/1", times=99, agent="GPTBot"), Asked("/sitemap.xml", times=99)]),
]  # fmt: skip
