"""Where a redirect to a random page happens to lead changes no result."""

import itertools

import pytest

from tests.support.server import Reply, page, redirect


def lead_to(site, *targets):
    """In turn, and then round again."""
    turns = itertools.cycle(targets)
    site.pages["/surprise"] = lambda _: redirect(next(turns), 302)


def faults(job):
    return {(job.path(finding["url"]), finding["rule"], finding["state"]) for finding in job.report()["findings"]}


@pytest.fixture
def wiki(site):
    site.pages = {"/": page("/surprise", "/steady"), "/steady": redirect("/target", 302)}
    site.pages |= {path: page(text=path) for path in ("/target", "/lonelier")}
    site.pages["/lonely"] = page("/lonelier", "/unwritten", text='Lonely <img src="/gone.png">')
    return site


def test_it_makes_nothing_listed(wiki, job):
    lead_to(wiki, "/lonely", "/lonelier")
    job.run()
    assert job.listed() == {"/", "/target"}
    assert job.reasons()["/lonely"] == "random-target"
    assert "redirect to a random page" in job.command("explain", wiki.url + "lonely").stdout


@pytest.mark.parametrize("budget", [None, 100])
def test_no_finding_comes_or_goes_with_it(wiki, job, budget):
    job.set(crawl__budget=budget)
    lead_to(wiki, "/target", "/")
    job.run()
    job.run("unchanged")
    usual = faults(job)
    for targets in (["/lonely", "/"], ["/lonelier", "/"], ["/target", "/"]):
        lead_to(wiki, *targets)
        job.run("unchanged")
        assert faults(job) == usual


def test_it_is_known_at_once_although_it_led_to_a_linked_page(wiki, job):
    lead_to(wiki, "/", "/target")
    job.run()
    assert "/surprise" not in {path for path, _, _ in faults(job)}


def test_a_sheet_is_audited_only_if_a_linked_page_loads_it(wiki, job):
    def loading(*names):
        return "".join(f'<link rel=stylesheet href="/{name}.css">' for name in names)

    for name in ("own", "shared"):
        wiki.pages[f"/{name}.css"] = Reply(f"p {{ background: url(/{name}.png) }}", type="text/css")
    wiki.pages["/lonely"] = page(head=loading("own", "shared"))
    wiki.pages |= {"/target": page("/deep"), "/deep": page("/deeper"), "/deeper": page(head=loading("shared"))}
    lead_to(wiki, "/lonely", "/")
    job.run()
    assert {path for path, rule, _ in faults(job) if rule == "broken-resource"} == {"/shared.png"}


def test_a_redirect_to_it_is_no_loop(wiki, job):
    wiki.pages |= {"/": page("/lucky"), "/lucky": redirect("/surprise", 301)}
    lead_to(wiki, "/lonely", "/lonelier")
    job.run()
    assert {(path, rule) for path, rule, _ in faults(job) if path != "/"} == {("/lucky", "link-to-redirect")}


def test_one_that_is_known_is_not_believed_for_a_run_of_luck(wiki, job):
    lead_to(wiki, "/lonelier", "/")
    job.run()
    for _ in range(2):
        lead_to(wiki, *["/lonely"] * 8, "/")
        job.run("unchanged")


def test_one_that_has_a_new_target_each_night_is_a_link(wiki, job):
    lead_to(wiki, "/target")
    job.run()
    lead_to(wiki, "/lonelier")
    job.run()
    assert job.listed() == {"/", "/target", "/lonelier"}


def test_a_page_that_a_sitemap_names_is_an_orphan_on_every_night(wiki, job):
    sitemap = (
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{wiki.url}lonely</loc></url></urlset>'
    )
    wiki.pages["/sitemap.xml"] = Reply(sitemap, headers={"Content-Type": "application/xml"})
    lead_to(wiki, "/target", "/")
    job.audit()
    job.audit()
    usual = faults(job)
    assert ("/lonely", "orphan-page", "ongoing") in usual
    lead_to(wiki, "/lonely", "/")
    job.audit()
    assert faults(job) == usual


def test_steady_redirects_are_not_tried_beyond_the_budget(site, job, clock):
    doors = [f"/door/{number}" for number in range(15)]
    site.pages = {"/": page(*doors)} | {door: redirect(f"{door}/room", 302) for door in doors}
    site.pages |= {f"{door}/room": page(text=door) for door in doors}
    job.set(crawl__budget=50).run(fresh=True)
    clock(days=1)
    site.requests.clear()
    job.run("unchanged")
    assert sum(not request.path.endswith((".txt", ".xml")) for request in site.requests) <= 50
