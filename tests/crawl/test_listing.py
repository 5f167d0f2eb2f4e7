"""What a crawl follows and lists."""

import pytest

from tests.support.job import Job, field
from tests.support.server import Reply, page, raw, redirect


def meta(content, name="robots"):
    return f'<meta name="{name}" content="{content}">'


def test_each_url_is_listed_or_has_its_reason(site, job):
    unlisted = {
        "/noindex": (page("/behind-meta", head=meta("noindex, follow")), "noindex"),
        "/header": (Reply(page("/behind-header"), headers={"X-Robots-Tag": "noindex"}), "noindex"),
        "/google": (page(head=meta("NoIndex", "GoogleBot")), "noindex"),
        "/copy": (page(head='<link rel="canonical" href="/original">'), "canonicalised"),
        "/refresh": (page(head='<meta http-equiv="refresh" content="0;url=/refreshed">'), "meta-refresh"),
        "/moved": (redirect("/new"), "redirect"),
        "/gone": (Reply(status=410), "client-error"),
        "/down": (Reply(status=500), "server-error"),
        "/empty": (Reply(""), "empty"),
        "/data.zip": (Reply(b"PK" * 100_000, type="application/zip"), "not-html"),
        "/secret": (page(), "blocked-by-robots"),
        "/not-google": (page(), "blocked-for-googlebot"),
        "/cart/x": (page(), "crawl-excluded"),
        "/tag/x": (page("/behind-tag"), "sitemap-excluded"),
        "/cdn-cgi/l/email": (page(), "cdn-cgi"),
        "/a" * 11: (page(), "repeated-segment"),
    }
    listed = {
        "/otherbot": Reply(page(), headers={"X-Robots-Tag": "otherbot: noindex"}),
        "/preview": page(head=meta("max-image-preview:none")),
        "/slow-refresh": page(head='<meta http-equiv="refresh" content="30;url=/">'),
        "/paper.pdf": Reply(b"%PDF-1.4 <a href='/in-pdf'>", type="application/pdf"),
        "/fallback": page(head='<noscript><meta http-equiv="refresh" content="0;url=/"></noscript>'),
        "/untyped": Reply(page(), type=None),
        "/nofollow": page("/unfollowed", head=meta("nofollow")),
    }
    found = ["/behind-meta", "/behind-header", "/behind-tag", "/original", "/refreshed", "/new"]
    site.pages = {path: reply for path, (reply, _) in unlisted.items()} | listed | dict.fromkeys(found, page())
    site.pages["/"] = page(*unlisted, *listed, "/" + "x" * 3000, body='<a rel="nofollow" href="/paid">x</a>')
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /secret\nUser-agent: googlebot\nDisallow: /not-google"
    job.set(crawl__exclude=["/cart/"], sitemap__exclude=["/tag/"]).run()
    assert job.listed() == {"/", *listed, *found}
    reasons = job.reasons()
    assert {path: reasons[path] for path in unlisted} == {path: reason for path, (_, reason) in unlisted.items()}
    assert reasons["/paid"] == reasons["/unfollowed"] == "nofollow"
    assert "url-too-long" in reasons.values()
    assert not site.paths_asked() & {"/secret", "/cart/x", "/paid", "/unfollowed", "/in-pdf", "/cdn-cgi/l/email"}


def test_links_resolve_against_the_final_url(site, job):
    site.pages = {"/": page("/foo"), "/foo": redirect("/foo/"), "/foo/": page("p.html"), "/foo/p.html": page()}
    job.run()
    assert job.listed() == {"/", "/foo/", "/foo/p.html"}
    assert job.query("SELECT depth FROM pages WHERE url LIKE '%p.html'") == [(2,)]
    assert all(len(site.asked(path)) == 1 for path in site.pages)


def test_odd_redirects_and_a_malformed_link(site, job):
    site.pages = {
        "/": page("/utf8", "/mail", "/loop", "/session", "http://e.test]", "/last"),
        "/utf8": raw("HTTP/1.1 302 Found\r\nLocation: /é\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode()),
        "/mail": redirect("mailto:a@e.test"),
        "/loop": redirect("/loop"),
        "/session": redirect("/session;jsessionid=1"),
        "/session;jsessionid=1": page("/inside"),
    } | dict.fromkeys(["/%C3%A9", "/last", "/inside"], page())
    job.run()
    assert job.listed() == {"/", "/%C3%A9", "/last", "/session", "/inside"}
    assert job.reasons()["http://e.test]"] == "malformed-url"
    assert job.query("SELECT note, redirect FROM pages WHERE url LIKE '%/mail'") == [("to no web address", None)]


def test_an_endless_chain_of_redirects_ends(site, job):
    site.pages["/"] = page("/hop-0")
    site.fallback = lambda h: redirect(f"/hop-{int(h.path[5:]) + 1}") if "hop" in h.path else Reply(status=404)
    job.run()
    assert job.reasons()["/hop-11"] == "too-many-redirects"


@pytest.mark.parametrize(
    ("head", "text", "expected"),
    [
        ("", "same", {"/d/"}),
        ('<link rel="canonical" href="/d/index.html">', "same", {"/d/index.html"}),
        ("", "other", {"/d/", "/d/index.html"}),
    ],
)
def test_a_folder_and_its_index_page(site, job, head, text, expected):
    site.pages = {
        "/": page("/d/", "/d/index.html"),
        "/d/": page(text="same"),
        "/d/index.html": page(text=text, head=head),
    }
    job.run()
    assert job.listed() == {"/", *expected}


def test_links_in_the_sites_own_scripts(site, job):
    site.etags = True
    site.pages = {
        "/": page(head='<script src="/menu.js"></script>'),
        "/menu.js": Reply("document.write('<a href=\"/hidden\">x</a>')", type="text/javascript"),
        "/hidden": page(),
    }
    job.run()
    job.run("unchanged")
    assert job.listed() == {"/", "/hidden"}
    assert site.asked("/menu.js")[-1].status == 304


def test_a_resource_that_is_linked_later_is_a_page(site, job):
    site.pages = {"/": page("/next", body='<img src="/both">'), "/next": page("/both"), "/both": page()}
    job.run()
    assert "/both" in job.listed()
    assert len(site.asked("/both")) == 1


def test_a_path_limits_the_crawl_and_start_urls_widen_it(site, tmp_path):
    site.pages = {"/docs/": page("a", "/shop"), "/docs/a": page(), "/docs/alone": page(), "/shop": page("/shop/x")}
    job = Job(tmp_path, site.url + "docs/").set(site__start_urls=["/docs/alone"], crawl__check_external=False)
    summary = job.run()
    assert job.listed() == {"/docs/", "/docs/a", "/docs/alone"}
    assert not site.asked("/shop")
    assert f"Sitemap: {site.url}docs/sitemap.xml" in summary.warnings[0]
    assert "robots.txt" not in job.files()


def test_max_depth_counts_the_shortest_way(site, job):
    site.pages = {"/": page("/slow", "/1"), "/1": page("/2"), "/2": page("/3"), "/3": page("/4"), "/4": page("/5")}
    site.pages["/slow"] = lambda handler: site.closing.wait(0.7) or page("/3")
    summary = job.set(crawl__max_depth=3).run()
    assert job.listed() == {"/", "/slow", "/1", "/2", "/3", "/4"}
    assert summary.complete
    assert job.reasons()["/5"] == "too-deep"


def test_a_staging_site_is_listed_under_its_public_url(site, new_site, job):
    public = new_site()
    base = public.url + "blog/"
    site.pages = {
        "/": page(base + "a", "/b", "/blog/a", head=f'<link rel="canonical" href="{base}">'),
        "/a": page(head=f'<link rel="canonical" href="{base}a">', body='<img src="/i.png">'),
        "/i.png": Reply(type="image/png"),
        "/b": page(),
        "/robots.txt": "User-agent: *\nDisallow: /",
    }
    (job.folder / "real.txt").write_text("User-agent: *\nDisallow: /blog/b")
    job.set(site__public_url=base, crawl__robots_file=job.folder / "real.txt").run()
    entries = job.entries()
    assert {field(url, "loc") for url in entries.values()} == {base, base + "a"}
    assert entries["/blog/a"][-1][0].text == base + "i.png"
    assert public.paths_asked() == {"/blog/sitemap.xml"}
    assert not site.asked("/blog/a")
    site.intercept = lambda handler: redirect(base + handler.path[1:])
    assert "redirects to the public site" in job.run("held").reasons[-1]
    assert not public.asked("/blog/")


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/robots.txt": "\ufeffUser-agent: *\nDisallow: /", "/": page()}, "robots.txt forbids"),
        ({"/": redirect("http://127.0.0.2:9/")}, "redirects to http://127.0.0.2:9/"),
        ({"/": page(head='<link rel="canonical" href="http://127.0.0.2:9/">')}, "--public-url"),
        ({"/": Reply(status=401)}, "wants a login"),
        ({"/": Reply(status=403, headers={"cf-mitigated": "challenge"})}, "bot challenge"),
        ({"/": page(head=meta("noindex"))}, "is marked noindex"),
    ],
)
def test_a_crawl_that_finds_nothing_says_why(site, job, pages, cause):
    site.pages = pages
    summary = job.set(crawl__check_external=False).run("held", force=True)
    assert cause in " ".join(summary.reasons)
    assert not job.files()
    assert "/robots.txt" not in pages or not site.paths_asked()


def test_a_crawl_that_finds_one_page_says_why(site, job):
    site.pages = {"/": '<div id="root"></div><script src="/app.js"></script>', "/app.js": Reply("1", type="text/js")}
    assert "needs JavaScript" in job.run().warnings[0]
