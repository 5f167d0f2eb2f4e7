"""What a rolling crawl remembers of the URLs that it samples, and how it learns better."""

from contextlib import suppress

import pytest

from crawler.crawl.rolling.night import RollingNight
from tests.support.articles import article, articles
from tests.support.server import Reply, page, redirect

VIEWS = [f"/view?k=old{number}" for number in range(120)]


def closed_page(*links):
    return page(*links, head="<meta name=robots content=noindex>")


def run_nights(job, clock, count):
    for _ in range(count):
        clock(days=1)
        job.run(None)


@pytest.fixture
def sampled(site, job, clock):
    """A site whose VIEWS are all noindex, after its first crawl on a budget."""
    site.pages = articles(10) | {"/views": page(*VIEWS)}
    site.pages |= {"/": page(*site.pages)} | dict.fromkeys(VIEWS, closed_page())
    run_nights(job.set(crawl__budget=50, gate__max_added_percent=2_000), clock, 3)
    skipped = {path for path, reason in job.reasons().items() if reason == "sampled-out"}
    assert len(skipped) > 30
    return skipped


def test_log_in_links_do_not_use_up_the_first_crawls_budget(site, job, clock):
    site.pages = articles(200, lambda number: f'<a href="/vhod/?backurl=%2Fa%2F{number}">Войти</a>')
    form = page(title="Вход", body="<h1>Вход</h1><form method=post><input type=password></form>")
    site.intercept = lambda handler: handler.path.startswith("/vhod/") and form
    job.set(crawl__budget=60)
    for _ in range(6):  # all the 401 URLs would take nine
        job.run(None)
        clock(days=1)
    assert len(job.listed()) == 201


def test_a_sampled_shape_is_not_learnt_again_each_night_but_is_seen_to_open(site, job, clock):
    site.pages = articles(200, lambda number: f'<a href="/print?of=a{number}">Print</a>')
    site.intercept = lambda handler: handler.path.startswith("/print") and closed_page()
    job.set(crawl__budget=60)
    for _ in range(6):
        job.run(None)
        clock(days=1)
    skipped = {path for path, reason in job.reasons().items() if reason == "sampled-out"}
    assert len(skipped) > 50

    site.pages["/"] = page(*sorted(skipped), *(path for path in site.pages if path != "/"))  # they are met first
    site.requests.clear()
    job.run(None)
    assert skipped.isdisjoint(request.path for request in site.requests)

    site.intercept = lambda handler: handler.path.startswith("/print") and article(handler.path)
    clock(days=1)
    job.set(crawl__budget=600).run(None)
    assert "sampled-out" not in job.reasons().values()


@pytest.mark.parametrize("old_views", [VIEWS, []], ids=["beside the old", "in their place"])
def test_new_pages_of_a_sampled_shape_are_listed_at_once(site, job, clock, sampled, old_views):
    new_views = [f"/view?k=new{number}" for number in range(8)]
    site.pages |= {path: article(path) for path in new_views} | {"/views": page(*old_views, *new_views)}
    run_nights(job.set(crawl__budget=300), clock, 1)
    assert job.listed() >= set(new_views)


@pytest.mark.parametrize("leading_to", [redirect, closed_page], ids=["redirect", "link"])
def test_a_shape_that_comes_to_lead_to_pages_is_crawled_whole(site, job, clock, sampled, leading_to):
    targets = {path: f"/story/{number}" for number, path in enumerate(VIEWS)}
    site.pages |= {path: leading_to(target) for path, target in targets.items()}
    site.pages |= {target: article(target) for target in targets.values()}
    run_nights(job.set(crawl__budget=400), clock, 2)
    assert job.listed() >= set(targets.values())


@pytest.mark.parametrize("are_linked", [True, False], ids=["404", "unlinked"])
def test_a_shape_whose_known_pages_have_gone_is_learnt_again(site, job, clock, sampled, are_linked):
    site.pages |= {path: article(path) if path in sampled else Reply("Gone", 404) for path in VIEWS}
    if not are_linked:
        site.pages["/views"] = page(*sorted(sampled))
    run_nights(job.set(crawl__budget=400), clock, 2)
    assert job.listed() >= sampled


def test_a_token_that_is_new_each_night_costs_few_requests(site, job, clock):
    site.intercept = lambda handler: handler.path.startswith("/enter") and closed_page()
    job.set(crawl__budget=60)
    for night in range(5):
        site.pages = articles(10) | {"/views": page(*(f"/enter?t=n{night}x{number}" for number in range(150)))}
        site.pages["/"] = page(*site.pages)
        site.requests.clear()
        run_nights(job, clock, 1)
    assert job.listed()
    assert sum(request.path.startswith("/enter") for request in site.requests) < 10


def test_a_resumed_night_still_knows_the_shape(site, job, clock, sampled, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    clock(days=1)
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(RollingNight, "spend_the_rest", interrupt)
        job.run(None)
    site.requests.clear()
    assert not job.run("unchanged").waiting
    assert sampled.isdisjoint(request.path for request in site.requests)
