"""Why a crawl is incomplete, or found next to nothing, judged from its evidence alone."""

import pytest

from crawler.config.model import CrawlSettings
from crawler.core.records import Directive, Reason, Trait
from crawler.core.urls import Site
from crawler.crawl.diagnosis import Shortfalls, Trap, trap_warnings, why_incomplete
from crawler.crawl.engine import Stop
from crawler.crawl.exclusions import Remedy, remedy_for
from crawler.crawl.few_pages import DeadEnd, Obstacle, diagnose
from crawler.store.visits import ReasonCount, VisitedUrl

ROOT = "https://e.test/"
ELSEWHERE = "https://other.test/"
SITE = Site(ROOT, None)
ARCHIVE = [ROOT + "archive/1", ROOT + "archive/2"]


@pytest.mark.parametrize(
    ("page", "obstacle"),
    [
        (VisitedUrl(ROOT, reason=Reason.ROBOTS, note="Disallow: /"), Obstacle.ROBOTS),
        (VisitedUrl(ROOT, 301, Reason.REDIRECT, redirect=ELSEWHERE), Obstacle.REDIRECT_OUT_OF_SCOPE),
        (VisitedUrl(ROOT, 301, Reason.REDIRECT, redirect=ROOT), Obstacle.START_NOT_INDEXABLE),
        (VisitedUrl(ROOT, 401, Reason.CLIENT_ERROR), Obstacle.LOGIN),
        (VisitedUrl(ROOT, 403, Reason.CLIENT_ERROR), Obstacle.LOGIN),
        (VisitedUrl(ROOT, 404, Reason.CLIENT_ERROR), Obstacle.START_NOT_INDEXABLE),
        (VisitedUrl(ROOT + "login", 200, traits=Trait.LOGIN), Obstacle.LOGIN),
        (VisitedUrl(ROOT, 200, traits=Trait.LOGIN), Obstacle.NO_LINKS),
        (VisitedUrl(ROOT, 200, Reason.CANONICALISED, ELSEWHERE), Obstacle.FOREIGN_CANONICAL),
        (VisitedUrl(ROOT, 200, Reason.CANONICALISED, ROOT + "home"), Obstacle.START_NOT_INDEXABLE),
        (VisitedUrl(ROOT, 200, traits=Trait.SHELL), Obstacle.JAVASCRIPT),
        (VisitedUrl(ROOT, 200, traits=Trait.SHELL | Trait.RENDERED), Obstacle.NO_LINKS),
        (VisitedUrl(ROOT, 200, robots=Directive.NOFOLLOW), Obstacle.NOFOLLOW),
        (VisitedUrl(ROOT, 200), Obstacle.NO_LINKS),
    ],
)
def test_the_start_page_shows_the_obstacle(page, obstacle):
    assert diagnose(DeadEnd(page), SITE).obstacle is obstacle


def test_a_staging_site_may_redirect_to_the_public_one():
    page = VisitedUrl(ROOT, 301, Reason.REDIRECT, redirect=ROOT)
    assert diagnose(DeadEnd(page), Site("https://staging.test/", ROOT)).obstacle is Obstacle.REDIRECT_TO_PUBLIC_SITE


def test_a_bot_challenge_is_not_taken_for_a_login():
    assert diagnose(DeadEnd(VisitedUrl(ROOT, 403, Reason.CHALLENGE)), SITE) is None


def test_a_sound_start_page_points_to_the_pages_behind_it():
    dead_end = DeadEnd(VisitedUrl(ROOT, 200), ReasonCount(Reason.NOINDEX, 3, ROOT + "a"))
    told = f"Only one page was found. Of those it links to, {ROOT}a is marked noindex, like 2 more."
    assert diagnose(dead_end, SITE).text == told


@pytest.mark.parametrize(
    ("left", "said"),
    [
        (Shortfalls(Stop.OUTAGE), "stopped answering"),
        (Shortfalls(Stop.OUT_OF_TIME), "crawl.max_minutes (5)"),
        (Shortfalls(Stop.OUT_OF_TIME, waiting=ARCHIVE), 'exclude = ["/archive/"]'),
        (Shortfalls(over_limit=ARCHIVE), "crawl.max_pages"),
        (Shortfalls(too_deep=ARCHIVE), "looks like a trap"),
        (Shortfalls(challenged=ARCHIVE), "blocked 2 of the site's pages"),
        (Shortfalls(traps=[Trap(ROOT + "cal?", True, Remedy(["m"], ["/cal?m="]))]), 'exclude = ["/cal?m="]'),
    ],
)
def test_each_shortfall_is_one_cause(left, said):
    [cause] = why_incomplete(left, CrawlSettings(max_minutes=5))
    assert said in cause


def test_a_chosen_depth_leaves_a_crawl_complete():
    assert why_incomplete(Shortfalls(too_deep=ARCHIVE), CrawlSettings(max_depth=3)) == []


def test_a_trap_that_lists_nothing_is_only_a_warning():
    traps = [Trap(ROOT + "shop?", False, Remedy([], []))]
    assert why_incomplete(Shortfalls(traps=traps), CrawlSettings()) == []
    assert "Crawl trap at /shop?" in trap_warnings(traps)[0]


@pytest.mark.parametrize(
    ("prefix", "refused", "titles", "patterns"),
    [
        ("s?", ["f=1&f=2&page=2"], {"page=2": "S", "f=1": "S"}, ["/s?f=", "/s?*&f="]),
        ("s?", [f"a{number}=1&b=1" for number in range(9)], {"page=2": "S"}, ["/s?*&"]),
        ("s?", ["id=9000"], {"id=1": "One", "id=2": "Two"}, []),
        ("s/", ["colour-red/size-2/", "size-2/colour-red/"], {"tea/": "Tea"}, ["/s/colour-", "/s/size-"]),
        ("s/", [f"{name}/x/" for name in "abcdef"], {"tea/": "Tea", "pot/": "Pot"}, ["/s/*/*/"]),
        ("s/", [f"{name}/x/" for name in "abcdef"], {"page/2/": "S"}, []),
    ],
)
def test_the_remedy_for_a_trap_costs_no_page(prefix, refused, titles, patterns):
    start = ROOT + prefix
    remedy = remedy_for(start, [start + url for url in refused], {start + url: title for url, title in titles.items()})
    assert remedy.patterns == patterns
