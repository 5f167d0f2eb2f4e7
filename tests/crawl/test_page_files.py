"""What whole runs make of a page's images, style sheets, fragments and titles."""

import pytest

from tests.support.released import FORMAT_1, unpack
from tests.support.server import Reply, page, redirect

IMAGE = Reply(b"GIF89a", type="image/gif")


def sheet(css):
    return Reply(css, type="text/css")


def found(job, rule):
    return {job.path(finding["url"]) for finding in job.report()["findings"] if finding["rule"] == rule}


def test_only_images_that_can_be_indexed_are_listed(site, new_site, job):
    other = new_site()
    other.pages["/shy.png"] = Reply(status=403)
    site.pages |= {
        "/robots.txt": Reply(
            "User-agent: *\nDisallow: /private/\n\nUser-agent: Googlebot-Image\nDisallow: /private/\nDisallow: /raw/",
            type="text/plain",
        ),
        "/ok.png": IMAGE,
        "/raw/1.png": IMAGE,
        "/u/1.png": IMAGE,
        "/busy.png": Reply(status=500),
        "/moved.png": redirect("/lost.png"),
        "/noindex.png": Reply(b"GIF89a", type="image/gif", headers={"X-Robots-Tag": "noindex"}),
    }
    kept = [site.url + "ok.png", site.url + "busy.png", other.url + "shy.png"]
    unfit = ["/gone.png", "/moved.png", "/private/1.png", "/raw/1.png", "/noindex.png", other.url + "gone.png"]
    body = "".join(f'<img src="{url}">' for url in kept + unfit)
    body += f'<img class="avatar" src="/u/1.png"><noscript><img src="{other.url}track?id=1"></noscript>'
    site.pages["/"] = page(text="Moths", body=body)
    job.run()
    assert [loc.text for loc in job.entries()["/"].iterfind("{*}image/{*}loc")] == kept
    assert not other.asked("/track?id=1")


def test_a_broken_file_in_css_is_found_on_every_night(site, job):
    site.etags = True
    site.pages |= {
        "/": page(
            head='<link rel="stylesheet" href="/old.css"><style>p{background:url(/1.png)}</style>',
            body='<b style="background:url(/2.png)">Moths</b>',
        ),
        "/old.css": redirect("/css/main.css"),
        "/css/main.css": sheet('@import "more/fonts.css"; a{background:url(3.png), url(/ok.png)}'),
        "/css/more/fonts.css": sheet("@font-face{src:url(../4.woff2)}"),
        "/ok.png": IMAGE,
    }
    for _ in range(2):
        job.audit()
        assert found(job, "broken-resource") == {"/1.png", "/2.png", "/css/3.png", "/css/4.woff2"}


def test_an_endless_chain_of_imports_ends(site, job):
    site.pages["/"] = page(text="Moths", head='<link rel="stylesheet" href="/0.css">')
    site.pages |= {f"/{number}.css": sheet(f'@import "{number + 1}.css";') for number in range(50)}
    job.audit()
    assert not site.asked("/20.css")


@pytest.mark.parametrize(
    ("fragment", "name", "is_broken"),
    [
        ("caf%C3%A9", "caf%C3%A9", False),
        ("caf%C3%A9", "café", False),
        ("café", "caf%C3%A9", False),
        ("a%20b", "ab", True),
    ],
)
def test_a_fragment_matches_as_written_or_decoded(site, job, fragment, name, is_broken):
    site.pages["/"] = page(f"#{fragment}", f"/b#{fragment}", body=f'<h2 id="{name}">Here</h2>')
    site.pages["/b"] = page(title="B", body=f'<a name="{name}">Here</a>')
    job.audit()
    assert len(found(job, "broken-fragment")) == (2 if is_broken else 0)


def test_a_robots_property_leaves_the_page_listed(site, job):
    site.pages["/"] = page(text="Moths", head='<meta property="robots" content="noindex">')
    job.run()
    assert job.listed() == {"/"}
    assert found(job, "robots-meta-ignored") == {"/"}


def test_titles_are_measured_by_their_width(site, job):
    titles = {
        "/long": "蛾" * 50,
        "/fine": "蛾" * 13,
        "/korean": "나" * 35,
        "/accents": "e\u0301" * 40,
        "/short": "蛾" * 5,
    }
    site.pages |= {path: page(title=title, text=path) for path, title in titles.items()}
    site.pages["/"] = page(*titles, title="All the moths of the world")
    job.audit()
    assert found(job, "title-long") == {"/long", "/korean"}
    assert found(job, "title-short") == {"/short"}


def test_an_image_is_asked_for_as_a_browser_asks(site, new_site, job):
    def needs(header, text):
        return lambda handler: IMAGE if text in handler.headers.get(header, "") else Reply(status=404)

    other = new_site()
    for server in (site, other):
        server.pages |= {"/1.png": needs("Accept", "image/"), "/2.png": needs("Referer", site.url)}
    other.pages["/3.png"] = lambda handler: Reply(status=404) if "Referer" in handler.headers else IMAGE
    urls = ["/1.png", "/2.png", "/gone.png", *(f"{other.url}{number}.png" for number in (1, 2, 3))]
    site.pages["/"] = page(body="".join(f'<img src="{url}">' for url in urls))
    job.run()
    assert found(job, "broken-resource") == {"/gone.png"}


def test_what_an_upgrade_newly_sees_moves_no_date(site, job, tmp_path, clock):
    shadow = '<div><template shadowrootmode="open">Lamps<a href="/b">B</a><img src="/1.png"></template></div>'
    site.pages = {"/": page("/a?_ga=2.1", text="Moths", body=shadow), "/1.png": IMAGE}
    site.pages |= {path: page(title=path) for path in ("/a?_ga=2.1", "/a", "/b")}
    unpack(FORMAT_1, tmp_path).command(job, "run")
    before = job.lastmods()["/"]
    clock(days=2)
    job.run(force=True)
    assert job.listed() == {"/", "/a", "/b"}
    assert job.lastmods()["/"] == before
