"""A crawl requests no link that acts, and notices when it loses its login."""

import base64
import json

import pytest

from tests.support.server import Reply, page, redirect

COOKIE = {"Cookie": "session=1"}
ACTS = "/posts?action=delete&id=1"


def serve_sitemap(site, *paths):
    urls = "".join(f"<url><loc>{site.origin}{path.replace('&', '&amp;')}</loc></url>" for path in paths)
    xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
    site.pages["/sitemap.xml"] = Reply(xml, type="application/xml")


def test_no_way_of_finding_a_link_that_acts_requests_it(site, new_site, job):
    other = new_site()
    other.pages["/hop"] = redirect("/mail?unsubscribe=7")
    site.pages["/"] = page(
        "/a?action=trash",
        "/moved",
        "/logout",
        "/wp-admin/",
        f"{other.url}?_wpnonce=1",
        f"{other.url}hop",
        head='<link rel="next" href="/b?do=approve"><script src="/c.js?csrf=1"></script>',
        body='<img src="/d?_wpnonce=1"><iframe src="/e/5/delete"></iframe><form action="/f?op=remove"></form>',
    )
    site.pages["/moved"] = redirect("/g?task=unpublish")
    serve_sitemap(site, "/", "/orphan?action=activate")
    job.set(crawl__headers=COOKIE, crawl__follow_nofollow=True, site__start_urls=["/signout"]).audit()
    assert site.paths_asked() == {"/", "/moved"}
    assert other.paths_asked() == {"/hop"}
    assert list(job.reasons().values()).count("action-link") == 12


@pytest.mark.parametrize(
    "mark",
    ['data-method="delete"', 'data-confirm="Sure?"', "data-turbo-method=post", "onclick=\"return confirm('?')\""],
)
def test_a_marked_link_is_not_followed_but_a_plain_link_to_its_url_is(site, job, mark):
    site.pages["/"] = page("/list", body=f'<a href="/posts/1" {mark}>x</a><a href="/posts/2" {mark}>x</a>')
    site.pages |= {"/list": page("/posts/2"), "/posts/2": page()}
    job.run()
    assert job.listed() == {"/", "/list", "/posts/2"}
    assert job.reasons() == {"/posts/1": "action-link"}
    assert not site.asked("/posts/1")


def test_a_link_that_says_log_out_is_not_followed_with_credentials(site, job):
    site.pages["/"] = page(body='<a href="/bye">Log out</a><a href="/blog/how-to-log-out">Log out</a>')
    job.set(crawl__headers=COOKIE).audit()
    assert site.paths_asked() == {"/", "/blog/how-to-log-out"}


@pytest.mark.parametrize("headers", [{}, {"X-Forwarded-Proto": "https"}])
def test_without_credentials_a_word_in_the_path_is_a_page(site, job, headers):
    paths = ["/trash/", "/activate", "/admin/", "/logout"]
    site.pages |= {"/": page(*paths)} | {path: page(title=path) for path in paths}
    job.set(crawl__headers=headers).run()
    assert job.listed() == {"/", *paths}


def test_allow_actions_lets_patterns_through(site, job):
    site.pages["/"] = page("/trash/", "/logout", body='<a href="/trash/bins" data-confirm="?">x</a>')
    site.pages |= {"/trash/": page(), "/trash/bins": page()}
    job.set(crawl__headers=COOKIE, crawl__allow_actions=["/trash/"]).run()
    assert job.listed() == {"/", "/trash/", "/trash/bins"}
    assert "crawl.allow_actions" in job.command("explain", "/logout").stdout


def test_warm_and_validate_request_no_link_that_acts(site, job):
    site.pages |= {"/": page(), "/moved": redirect("/logout")}
    serve_sitemap(site, "/", "/moved", ACTS)
    warmed = job.json("warm", site.url, "--variant", "Cookie: session=1")
    job.set(crawl__headers=COOKIE)
    validated = job.json("validate", site.url, "--check-urls", code=4)
    assert site.paths_asked() == {"/", "/moved"}
    assert warmed["action_links"] == [site.origin + ACTS]
    assert "action-link" in [fault["rule"] for fault in validated["faults"]]


ANONYMOUS = {
    "now answers HTTP 401": Reply("Who are you?", 401),
    "now redirects to": redirect("/login", 302),
    "now asks for a password": page(body="<form><input type=password></form>"),
    "now answers HTTP 404, as do others": Reply("No such page", 404),
    "now answers HTTP 301, as do others": redirect("/login"),
    "now redirects to http": page(head='<meta http-equiv="refresh" content="0; url=/login">'),
    "now shows the same text": page(text="Give us your mail address to sign in"),
    "no longer offers to log out": page(text="Welcome, guest"),
}


def log_out_after(site, requests, anonymous):
    site.pages["/login"] = ANONYMOUS["now asks for a password"]
    site.intercept = lambda h: anonymous if len(site.requests) > requests and h.path.startswith("/m") else None


@pytest.mark.parametrize("sign", ANONYMOUS)
def test_a_login_lost_in_mid_crawl_makes_the_run_incomplete(site, job, sign):
    for path in site.add_section("/members/", 30):
        if sign == "no longer offers to log out":
            site.pages[path] += "<button>Sign out (ann)</button>"
    log_out_after(site, 15, ANONYMOUS[sign])
    result = job.set(crawl__headers=COOKIE).json("run", code=3)
    assert not result["complete"]
    assert "The login was lost in mid-crawl" in result["reasons"][0]
    assert sign in result["reasons"][0]


def test_pages_that_always_refuse_are_no_lost_login(site, job):
    site.add_section("/members/", 5)
    site.pages |= {"/members/1": Reply("No", 403), "/members/2": redirect("/login", 302)}
    site.pages["/login"] = ANONYMOUS["now asks for a password"]
    assert job.set(crawl__headers=COOKIE).run().complete


def test_a_login_that_ran_out_between_two_nights(site, job):
    site.pages |= {"/": page("/a", "/logout"), "/a": page()}
    job.set(crawl__headers=COOKIE).run()
    site.pages["/"] = page("/a")
    assert "The login is lost" in job.run("held").reasons[0]
    assert job.run(None, fresh=True).complete


SECRET = "s3cr3t+T0ken/="
ESCAPED = "s3cr3t%2BT0ken%2F%3D"


def guard_with_token(site, protected="/"):
    """Answer only with the token, and repeat it wherever a site might."""

    def answer(handler):
        path, _, query = handler.path.partition("?")
        if path.startswith(protected) and f"token={SECRET}" not in query:
            return Reply("No", 403)
        return site.pages.get(path)

    site.intercept = answer


def everything_written(job, *outputs):
    files = [path for path in job.folder.rglob("*") if path.is_file()]
    entries = [url.findtext("{*}loc") for url in job.entries().values()]
    return b"".join(path.read_bytes() for path in files) + " ".join([*outputs, *entries]).encode()


def test_a_secret_in_the_site_url_reaches_the_site_and_nothing_else(site, new_site, job, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    other = new_site()
    share = f"{other.url}share?u=x%3Ftoken%3D{ESCAPED}"
    head = f'<link rel="canonical" href="/?token={ESCAPED}">'
    site.pages["/"] = page(f"/a?token={SECRET}&amp;p=2", "/moved", share, title=f"Key {SECRET}", head=head)
    site.pages |= {"/a": page(), "/b": page(), "/moved": redirect(f"/b?token={SECRET}")}
    guard_with_token(site)
    done = job.set(site__url=site.url + "?token=${TOKEN}").command("run", "-v")
    monkeypatch.delenv("TOKEN")
    report = job.command("report", "--format", "json").stdout
    assert job.listed() == {"/", "/a?p=2", "/b"}
    assert other.paths_asked() == {"/share?u=x"}
    assert b"s3cr3t" not in everything_written(job, done.stdout, done.stderr, report)


def test_a_secret_in_a_start_url_goes_further_only_where_it_is_asked_for(site, job, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    site.pages |= {"/": page(), "/members/": page(f"/members/a?token={SECRET}"), "/members/a": page()}
    guard_with_token(site, "/members/")
    done = job.set(site__start_urls=["/members/?token=${TOKEN}"]).command("run", "-v")
    assert job.listed() == {"/", "/members/", "/members/a"}
    assert not site.asked(f"/?token={SECRET}")
    assert b"s3cr3t" not in everything_written(job, done.stdout, done.stderr)


def test_a_secret_that_the_shell_filled_in_is_known_by_its_name(site, job):
    site.pages["/"] = page()
    guard_with_token(site)
    done = job.command("run", f"{site.url}?token={SECRET}", "--json")
    assert json.loads(done.stdout)["urls"] == 1
    assert b"s3cr3t" not in everything_written(job, done.stdout)


def test_a_secret_is_known_however_the_site_spells_it(site, job, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    spellings = ["s3cr3t+T0ken%2F%3D", "s3cr3t%2bT0ken%2f=", "s3cr3t&#x2B;T0ken/&#61;", "s3cr3t%20T0ken/="]
    packed = base64.b64encode(f"{site.url}?token={SECRET}".encode()).decode()
    site.pages["/"] = page(*(f"/a?token={spelling}" for spelling in spellings), f"/a?return={packed}")
    site.pages["/a"] = page()
    guard_with_token(site)
    job.set(site__url=site.url + "?token=${TOKEN}").run()
    assert len(job.listed()) == 3
    assert b"s3cr3t" not in everything_written(job)
    assert packed.encode() not in everything_written(job)


def test_a_whole_url_from_a_variable_keeps_its_secret(site, job, monkeypatch):
    monkeypatch.setenv("START", f"{site.url}extra?k=9fJq2xLw7&page=2")
    site.pages |= {"/": page(), "/extra?page=2&k=9fJq2xLw7": page()}
    job.set(site__start_urls=["${START}"]).run()
    assert job.listed() == {"/", "/extra?page=2"}


def test_ordinary_words_are_left_alone(site, job, monkeypatch):
    monkeypatch.setenv("WORD", "german")
    paths = ["/german-shepherd", "/coin?token=bitcoin"]
    site.pages |= {"/": page(paths[0])} | {path: page(title=path) for path in paths}
    job.set(site__url=site.url + "?lang=${WORD}", site__start_urls=[paths[1]]).run()
    assert job.listed() == {"/", *paths}


def test_the_summary_names_what_was_taken_for_a_command(site, job):
    site.pages |= {"/": page("/services/trash/", "/a"), "/a": page()}
    [note] = job.set(crawl__headers=COOKIE).run().warnings
    assert f"such as {site.url}services/trash/" in note


def test_a_failure_does_not_repeat_the_secret(site, job, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    site.intercept = lambda handler: None if "robots" in handler.path else Reply("Down", 500)
    done = job.set(site__url=site.url + "?k=${TOKEN}").command("run", code=1)
    assert "cannot be fetched" in done.stderr
    assert "s3cr3t" not in done.stderr


def test_a_host_or_path_from_a_variable_is_no_secret(site, job, monkeypatch):
    monkeypatch.setenv("SITE", site.origin)
    monkeypatch.setenv("FOLDER", "handbook")
    site.pages |= {"/handbook/": page(), "/handbook/extra?lang=de": page()}
    job.set(site__url="${SITE}/${FOLDER}/", site__start_urls=["/${FOLDER}/extra?lang=de"]).run()
    assert job.listed() == {"/handbook/", "/handbook/extra?lang=de"}
