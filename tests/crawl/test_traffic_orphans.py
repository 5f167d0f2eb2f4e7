"""Pages that only clicks or an access log lead to."""

import pytest

from crawler.crawl import orphans
from crawler.jobs.imports import import_files
from tests.support.crawler_hits import IMPOSTOR, Asked, daily, import_hits
from tests.support.server import Reply, page
from tests.support.sitemaps import urlset


@pytest.fixture(autouse=True)
def every_url_is_a_page(site):
    """But for those by which nightmap learns how the site says that there is none."""

    def answer(handler):
        is_missing = "nightmap-no-such-page" in handler.path or handler.path in ("/robots.txt", "/sitemap.xml")
        return Reply(status=404) if is_missing else page(title=handler.path, text=f"All about {handler.path}")

    site.fallback = answer
    site.pages["/"] = page("/linked", "/item?sku=hat")


LINKED = {"/", "/linked", "/item?sku=hat"}


def import_clicks(job, *paths):
    rows = [f"{job.url}{path[1:]},{100 - place},900,1%,3" for place, path in enumerate(paths)]
    (job.folder / "Pages.csv").write_text("\n".join(["Top pages,Clicks,Impressions,CTR,Position", *rows]))
    assert import_files(job.settings, [job.folder / "Pages.csv"]).refusals == []


def orphans_of(job, report):
    return {job.path(found["url"]): found["detail"] for found in report["findings"] if found["rule"] == "orphan-page"}


def test_unlinked_pages_with_clicks_or_hits_are_orphans(site, job):
    site.pages["/logged"] = page("/below")
    import_clicks(job, "/clicked", "/linked")
    import_hits(job, [Asked("/logged"), Asked("/linked"), Asked("/item?sku=cap", agent="bingbot"), Asked("/same", 304)])
    from_log = "it was found through the access logs, so no setting lists it"
    assert orphans_of(job, job.audit()) == {
        "/clicked": "it was found through the URLs that have clicks",
        **dict.fromkeys(["/logged", "/below", "/item?sku=cap", "/same"], from_log),
    }


def test_a_log_cannot_make_nightmap_request_just_anything(site, job):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /closed"
    site.pages["/linked"] = page(body='<a href="/posts/5" data-method="delete">Remove</a>')
    targets = """
        /logout /cart?add-to-cart=5 /posts/7/delete /posts/5 /wp-admin/ /wp-cron.php /.git/config /dump.sql /closed
        /a.png /a.JS?v=3 /doc?token=a1b2c3d4 /share/4f9a1c0b7e3d5a6f8b2c /linked?colour=red /x?utm_source=a /left-out
        /real?page=2
    """
    hits = [Asked(target) for target in targets.split()]
    hits += [Asked("/forged", address=IMPOSTOR), Asked("/ai", agent="GPTBot"), Asked("/visitor", agent="Firefox")]
    hits += [Asked("/missing", 404), Asked("/deleted", days_ago=5), Asked("/deleted", 410), Asked("/real")]
    import_hits(job.set(crawl__exclude=["/left-out"]), hits)
    job.audit()
    assert site.paths_asked() == LINKED | {"/real"}


def test_with_credentials_only_a_verified_hit_is_followed(site, job):
    import_hits(job.set(crawl__auth="owner:secret"), [Asked("/verified"), Asked("/unchecked", agent="bingbot")])
    job.audit()
    assert site.paths_asked() == LINKED | {"/verified"}


def test_the_cap_goes_to_the_sitemap_then_to_clicks_then_to_the_likeliest_hits(site, job):
    site.pages["/sitemap.xml"] = urlset(site.url + "z-mapped")
    site.pages["/often"] = page("/beyond-the-cap")
    import_clicks(job, "/y-clicked")
    import_hits(job, [Asked("/item?sku=cap", times=99), Asked("/once", times=9), *daily("/often", days=3)])
    summary = job.set(crawl__max_orphans=3).run("held")
    assert site.paths_asked() == LINKED | {"/z-mapped", "/y-clicked", "/often"}
    assert "Only 1 of the unlinked URLs in the access logs were checked (crawl.max_orphans)." in summary.warnings


def test_only_a_few_queries_of_an_unknown_path_are_tried(site, job):
    import_hits(job, [Asked(f"/find?words={number}") for number in range(50)])
    job.audit()
    assert len(site.paths_asked() - LINKED) == 3


def test_no_setting_lists_what_only_a_log_led_to(site, job):
    site.pages["/logged"] = page("/below")
    import_clicks(job, "/clicked")
    import_hits(job, [Asked("/logged")])
    job.set(sitemap__include_orphans=True, sitemap__always_list=["/logged"]).run()
    assert job.listed() == LINKED | {"/clicked"}


def test_nor_is_it_listed_by_a_run_that_resumes_the_search(site, job, monkeypatch):
    fetch = orphans.fetch_traffic_orphans

    def interrupted(*arguments):
        fetch(*arguments)
        raise KeyboardInterrupt

    import_hits(job.set(sitemap__include_orphans=True), [Asked("/logged")])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(orphans, "fetch_traffic_orphans", interrupted)
        job.run()
    job.run()
    assert len(site.asked("/logged")) == 1
    assert job.listed() == LINKED


def test_a_first_import_brings_no_new_error_but_a_later_fault_does(site, job):
    hidden = [f"/hidden/{number}" for number in range(9)]
    site.pages |= dict.fromkeys(hidden, page(head='<meta name="robots" content="noindex">'))
    site.pages |= {"/untitled": page("/gone", title=""), "/gone": Reply(status=404), "/fails": Reply(status=500)}
    job.run()
    import_hits(job, [Asked(path) for path in ("/untitled", "/fails", "/sound", *hidden)])
    summary = job.run("unchanged")
    assert summary.findings["error"] == 3
    assert summary.new_findings["error"] == 0
    site.pages["/sound"] = page(title="")
    assert job.run("unchanged").new_findings["error"] == 1


def test_the_faults_of_a_page_that_the_log_has_forgotten_are_not_fixed(site, job, clock):
    site.pages["/fails"] = Reply(status=500)
    import_hits(job.set(import__keep_days=30), [Asked("/fails", days_ago=25)])
    job.audit()
    clock(days=10)
    import_hits(job, [Asked("/")])
    report = job.audit()
    assert report["fixed"] == []
    assert [found["rule"] for found in report["gone"]] == ["server-error"]
