"""A year of nights of a shop and of a blog, under default settings and at most one block that nightmap printed."""

import os
import random
import tomllib
from dataclasses import dataclass

import pytest

from tests.support.articles import MENU, prose
from tests.support.job import Job
from tests.support.server import Reply, redirect

pytestmark = [pytest.mark.timeout(1_800), pytest.mark.usefixtures("every_name_is_loopback")]

SEED = int(os.environ.get("NIGHTMAP_SEED", "1"))
NIGHTS = int(os.environ.get("NIGHTMAP_NIGHTS", "120"))  # the year's events come closer together, and last as long
PER_LIST_PAGE = 25
THEMES = [
    '<nav>{menu}</nav><main><div class="entry">{main}</div></main><footer>The garden site</footer>',
    '<header>{menu}</header><main><section class="sheet"><div class="copy">{main}</div></section></main>',
]


@dataclass
class Habits:
    folder: str
    items: int
    gone_each_night: float  # the chance of each item
    new_each_night: float  # in items
    edits_each_night: float


SHOP = Habits("/products/", items=100, gone_each_night=0.08, new_each_night=8.3, edits_each_night=1.5)
BLOG = Habits("/posts/", items=50, gone_each_night=0.002, new_each_night=0.35, edits_each_night=0.3)


def outage(world, path):
    return Reply(status=503)


def half_an_outage(world, path):
    return Reply(status=502) if world.item_at(path) % 2 else None


def database_error(world, path):
    return "<title>Error</title><h1>Error establishing a database connection</h1>" if world.item_at(path) else None


def broken_routes(world, path):
    return Reply(status=404) if world.item_at(path) else None


def noindex_deploy(world, path):
    return Reply(world.html(path), headers={"X-Robots-Tag": "noindex"}) if world.item_at(path) else None


def three_pages_fail(world, path):
    return Reply(status=500) if world.item_at(path) in list(world.edits)[:3] else None


# The first night of each fault, and for how many it lasts. Only the last is small enough to publish through.
FAULTS = [
    (30, 1, outage),
    (55, 3, outage),
    (80, 2, half_an_outage),
    (110, 1, database_error),
    (140, 2, broken_routes),
    (250, 14, noindex_deploy),
    (300, 4, database_error),
    (330, 2, three_pages_fail),
]
FAULTS = [(first * NIGHTS // 365, nights, fault) for first, nights, fault in FAULTS]
REDESIGN_NIGHT, MOVE_NIGHT = 170 * NIGHTS // 365, 210 * NIGHTS // 365


class World:
    def __init__(self, site, habits):
        self.habits, self.port, self.random = habits, site.server_port, random.Random(SEED)
        self.edits = dict.fromkeys(range(1, habits.items + 1), 0)  # of each item that exists
        self.last_item, self.night, self.theme, self.host, self.fault = habits.items, 0, 0, "garden.localhost", None
        site.intercept = self.answer

    @property
    def url(self):
        return f"http://{self.host}:{self.port}/"

    def live_a_day(self):
        self.night += 1
        self.edits = {item: n for item, n in self.edits.items() if self.random.random() > self.habits.gone_each_night}
        for item in self.edits:
            self.edits[item] += self.random.random() < self.habits.edits_each_night / len(self.edits)
        for _ in range(int(self.habits.new_each_night * (1 + self.night / 1000) + self.random.random())):
            self.last_item += 1
            self.edits[self.last_item] = 0
        self.fault = next((fault for first, nights, fault in FAULTS if first <= self.night < first + nights), None)
        if self.night == REDESIGN_NIGHT:
            self.theme = 1
        if self.night == MOVE_NIGHT:
            self.host = f"www.{self.host}"

    def path_of(self, item):
        return f"{self.habits.folder}item-{item}"

    def item_at(self, path):
        """Its number, or 0."""
        item = int(path.rpartition("-")[2]) if path.startswith(self.path_of("")) and path[-1].isdigit() else 0
        return item if item in self.edits else 0

    def answer(self, handler):
        path = handler.path
        if not handler.headers["Host"].startswith(self.host):
            return redirect(self.url + path[1:])
        return (self.fault and self.fault(self, path)) or self.html(path)

    def html(self, path):
        folder, newest = self.habits.folder, sorted(self.edits, reverse=True)
        starts = range(0, len(newest), PER_LIST_PAGE)
        lists = {f"{folder}page/{number}/" if number > 1 else folder: at for number, at in enumerate(starts, 1)}
        if item := self.item_at(path):
            title = f"Item {item}"
            main = f"<p>{prose(item)}</p><p>{prose((item, self.edits[item]))}</p>"
            main += f'<p class="views">{self.night * 7 + item} views</p>'
        elif path in lists:
            title = "All of them"
            main = "".join(map(self.teaser, newest[lists[path] :][:PER_LIST_PAGE]))
            main += (
                "<nav>" + "".join(f'<a href="{url}">{number}</a> ' for number, url in enumerate(lists, 1)) + "</nav>"
            )
        elif path in ("/", "/about"):
            title = f"The page at {path}"
            main = f'<p>{prose(path)}</p><a href="{folder}">All of them</a> <a href="/about">About</a>'
        else:
            return None
        body = THEMES[self.theme].format(menu=MENU, main=f"<h1>{title}</h1>{main}")
        return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"

    def teaser(self, item):
        return f'<article><h2><a href="{self.path_of(item)}">Item {item}</a></h2><p>{prose(item)[:80]}</p></article>'

    def versions(self):
        """What deserves listing, but for the list, and how often each has been edited."""
        return {"/": 0, "/about": 0} | {self.path_of(item): edits for item, edits in self.edits.items()}


@pytest.mark.parametrize("habits", [SHOP, BLOG], ids=["shop", "blog"])
def test_a_year_has_no_bad_publish_no_false_hold_and_no_false_date(site, tmp_path, clock, habits):
    world = World(site, habits)
    job = Job(tmp_path / "job", world.url).set(crawl__retries=0)
    job.run()
    versions, dates, holds_for_turnover = world.versions(), job.lastmods(), 0
    for night in range(1, NIGHTS):
        clock(days=1)
        world.live_a_day()
        files = job.files()
        summary = job.set(site__url=world.url).run(expect=None)

        if world.fault not in (None, three_pages_fail):
            assert summary.is_trouble, night
            assert job.files() == files, night
            continue
        if summary.allowance and habits is SHOP and "gate.allow" not in job.overrides:
            holds_for_turnover += 1
            if summary.allowance in "".join(summary.reasons):
                job.set(gate__allow=tomllib.loads(summary.allowance)["gate"]["allow"])
            continue
        assert summary.is_live, (night, summary.reasons)

        new_versions, new_dates = world.versions(), job.lastmods()
        assert new_dates.keys() == {habits.folder, *new_versions}, night
        for path in new_versions.keys() & versions.keys():
            if world.fault and world.fault(world, path):
                new_versions[path] = versions[path]  # an edit cannot be seen yet
            assert (new_dates[path] != dates[path]) == (new_versions[path] != versions[path]), (night, path)
        versions, dates = new_versions, new_dates
    assert holds_for_turnover == (2 if habits is SHOP else 0)
