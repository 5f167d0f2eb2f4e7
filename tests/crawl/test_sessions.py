"""Session ids in links are dropped, and parameters that only look like them are kept."""

import random
import uuid
from hashlib import md5

import pytest

from tests.support.released import FORMAT_1, unpack
from tests.support.server import page, redirect

CONSTANT = "0123456789abcdef" * 2
STORIES = [f"/story.php?sid={md5(str(number).encode()).hexdigest()}" for number in range(3)]


def tokens(kind):
    draw = random.Random(1)
    makers = {
        "hex": lambda: f"{draw.getrandbits(128):032x}",
        "php": lambda: "a1" + "".join(draw.choices("abcdefghijklmnopqrstuv0123456789", k=24)),
        "uuid": lambda: str(uuid.UUID(int=draw.getrandbits(128))),
        "asp": lambda: "".join(draw.choices("abcdefghijklmnopqrstuvwxyz012345", k=24)),
        "constant": lambda: CONSTANT,
    }
    return makers[kind]


@pytest.mark.parametrize(
    ("link", "kind", "listed"),
    [
        ("./s.php?sid={}", "hex", "/s.php"),
        ("/s.php?sid={}", "constant", "/s.php"),
        ("/s.php?s={}&t=7", "hex", "/s.php?t=7"),
        ("/s.php?t=7&osCsid={}", "php", "/s.php?t=7"),
        ("/s.php?session_id={}", "uuid", "/s.php"),
        ("/s.php;sid={}", "hex", "/s.php"),
        ("/(S({}))/s.php", "asp", "/s.php"),
        ("/(S({:.24}))/s.php", "hex", "/s.php"),
        ("/s.php?CFID=123&CFTOKEN={}", "hex", "/s.php"),
        ("/s.php?x=1;sid={}", "hex", "/s.php?x=1"),
        ("/s.php?PHPSESSID={};topic=1;all", "php", "/s.php?topic=1;all"),
        ("/s.php?_ga=2.{0}&_gl=1*{0}&t=7&srsltid={0}", "hex", "/s.php?t=7"),
    ],
)
def test_a_page_is_listed_once_without_its_session_id(site, job, link, kind, listed):
    token = tokens(kind)

    def answer(handler):
        is_forum = handler.path in (listed, link.format(CONSTANT))
        if not is_forum and handler.path != "/":
            return None
        return page(body=f'<a href="{link.format(token())}">Forum</a>' * 2, title="Forum" if is_forum else "Home")

    site.intercept = answer
    job.run()
    assert job.listed() == {"/", listed}
    assert len(site.requests) < 30
    job.run(expect="unchanged")


def test_a_redirect_may_add_the_session_id(site, job):
    token = tokens("hex")
    pages = {"/": page("/a"), "/a": page(title="A")}
    site.pages = {path: lambda handler: redirect(f"{handler.path}?sid={token()}", 302) for path in pages}
    site.intercept = lambda handler: "?sid=" in handler.path and pages.get(handler.path.partition("?")[0])
    job.run()
    assert job.listed() == {"/", "/a"}


@pytest.mark.parametrize("paths", [["/s.php?sid=12", "/s.php?sid=13"], ["/?session=python-3-in-2026"], STORIES])
def test_a_parameter_that_names_pages_is_kept(site, job, paths):
    site.pages = {"/": page(*paths), **{path: page(title=path) for path in paths}}
    job.run()
    assert job.listed() == {"/", *paths}
    site.requests.clear()
    job.run(expect="unchanged")
    assert len(site.asked("/")) == 1


def test_a_source_may_give_such_urls(site, job):
    site.pages = {"/": page("/a"), "/a": page(title="A")}
    site.pages |= {path: page(title=path, head=f'<link rel="canonical" href="{path}">') for path in STORIES}
    job.set(source=[{"name": "stories", "urls": STORIES}]).run()
    assert job.listed() == {"/", "/a", *STORIES}


def test_an_upgrade_keeps_the_pages_that_such_a_parameter_names(site, job, tmp_path, clock):
    site.pages = {"/": page(*STORIES), **{path: page(title=path) for path in STORIES}}
    unpack(FORMAT_1, tmp_path).command(job, "run")
    before = job.lastmods()
    clock(days=2)
    job.run(expect=None)
    assert job.lastmods() == before


def test_a_token_that_shows_a_link_to_act_is_no_session_id(site, job):
    site.pages = {"/": page("/course.php?hide=3&sesskey=" + tokens("hex")())}
    job.audit()
    assert site.paths_asked() == {"/"}
