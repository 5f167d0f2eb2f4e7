"""What deserves listing."""

import pytest

from tests.support.articles import article, articles, framed, prose, teaser
from tests.support.server import Reply, page

NOINDEX = '<meta name=robots content="noindex">'


def entries(title, first):
    return framed(title, f"<h1>{title}</h1>" + "".join(map(teaser, range(first, first + 3))))


def chapter(title, seed, head=""):
    return framed(title, f"<h1>{title}</h1><p>{prose(seed, 90)}</p>", head)


LEFT_OUT = {
    "/tag/roses/page/2/": ("pagination", entries("Roses", 3)),
    "/tag/roses/?page=3": ("pagination", entries("Roses", 6)),
    "/tag/roses/?sivu=3": ("pagination", entries("Roses", 6)),
    "/tag/roses2/": ("pagination", entries("Roses", 6)),
    "/2024/05/": ("date-archive", entries("May 2024", 0)),
    "/?m=202405": ("date-archive", entries("May 2024", 0)),
    "/a/1/photo/": ("attachment", chapter("photo", 1).replace("<body>", '<body class="attachment single">')),
    "/a/1/comment-page-2/": ("comment-page", article(1)),
    "/?s=rose": ("search-results", entries("Search results for rose", 0)),
    "/login": ("utility-view", framed("Log in", "<form><input type=password></form>")),
    "/a/1?print=1": ("utility-view", article(1)),
    "/a/1/print": ("utility-view", article(1)),
    "/tag/roses/?v%C3%A4ri=punainen": ("search-results", entries("Roses", 5)),
    "/tag/roses/?v%C3%A4ri=musta": ("search-results", framed("Roses", "<h1>Roses</h1><p>Ei tuotteita.</p>")),
    "/tag/roses/?orderby=price": ("search-results", entries("Cheapest first", 5)),
    "/tag/roses/?colour=red&size=2": ("search-results", entries("Red small Roses", 5)),
    "/tag/roses/climbing/": ("search-results", entries("Roses", 1)),
    "/etsi/": ("search-results", framed("Etsi", "<p>0 tulosta</p>")),
    "/basket/": ("utility-view", framed("Cart", "<p>Your cart is empty.</p>")),
    "/a/2/arvio/uusi/": ("utility-view", article(2, "<form method=post>Arvio <textarea></textarea></form>")),
    "/a/2/reviews/add/": ("utility-view", framed("Your review", "<form method=post>Text <textarea></textarea></form>")),
    "/a/2?ref=home": ("utility-view", article(2)),
    "/a/1?action=edit": ("utility-view", article(1)),
}
KEPT = {
    "/tag/roses/": entries("Roses", 0),
    "/tag/roses3/": entries("Roses3", 3),
    "/author/anna/": entries("Anna", 3),
    "/guide/": chapter("Guide", 1),
    "/guide/2/": chapter("Guide", 2),
    "/guide/?page=3": chapter("Guide", 3),
    "/guide/print": chapter("Printing", 4),
    "/book/1": chapter("One", 5, '<link rel=next href="/book/2">'),
    "/book/2": chapter("Two", 6, '<link rel=prev href="/book/1">'),
    "/2024/06/01/": chapter("A day of a diary", 7),
    "/?q=about": chapter("About us", 8),
    "/tag/roses/?cat=3": entries("Roses", 5),
    "/tag/roses/?kieli=fi": entries("Roses", 5),
    "/tag/roses/?colour=red": entries("Red Roses", 5),
    "/tag/roses/?size=2": entries("Small Roses", 5),
    "/tag/roses/?show=care": chapter("Roses", 10),
    "/tag/roses/?photo=2": framed("Roses", "<h1>Roses</h1><figure><img src=/2.png></figure>"),
    "/docs/cart": chapter("The cart", 11),
    "/shop/basket/": framed("Basket", "<img src=/2.png><p>Wicker, £9</p>"),
    "/contact/": framed("Contact", "<form method=post>Write to us <textarea></textarea></form>"),
    "/docs/login": chapter("How to log in", 9),
}


@pytest.fixture
def blog(site):
    site.pages = articles(9) | KEPT | {path: html for path, (_, html) in LEFT_OUT.items()}
    site.pages["/"] = page(*site.pages.keys() - {"/etsi/"}, text="<form action=/etsi/></form>")


def test_each_kind_is_left_out_for_its_reason_and_the_first_run_says_so(blog, job):
    said = job.command("run").stdout
    assert job.reasons() == {path: reason for path, (reason, _) in LEFT_OUT.items()} | {"/2.png": "client-error"}
    assert "Left out 8 utility-view, 7 search-results, 4 pagination, 2 date-archive" in said
    assert "/2024/05/" not in {job.path(finding["url"]) for finding in job.report()["findings"]}


def test_always_list_takes_patterns_and_kinds_and_overrides_no_refusal(blog, site, job):
    site.pages["/a/1?print=1"] = article(1, head=NOINDEX)
    job.set(sitemap__always_list=["pagination", "/a/1"], sitemap__exclude=["*sivu"]).run()
    reasons = job.reasons()
    assert reasons["/a/1?print=1"] == "noindex"
    assert reasons["/tag/roses/?sivu=3"] == "sitemap-excluded"
    assert job.listed() >= {"/tag/roses/page/2/", "/tag/roses/?page=3", "/a/1/photo/", "/a/1/print"}


def test_where_every_page_has_one_title_that_makes_none_a_view_of_another(site, job):
    site.pages = {f"/a/{number}": chapter("Garden", number) for number in range(9)}
    site.pages |= {f"/?rubrique={number}": entries("Garden", 3 * number) for number in range(3)}
    site.pages["/"] = entries("Garden", 1).replace(
        "</main>", "".join(f'<a href="{path}">Go</a>' for path in site.pages)
    )
    job.run()
    assert job.listed() == set(site.pages)


def test_an_unknown_kind_is_refused_with_the_known_ones(job):
    assert "date-archive" in job.set(sitemap__always_list=["archives"]).command("run", code=2).stderr


def test_a_page_whose_canonical_is_its_own_comment_page_is_listed_and_reported(site, job):
    html = article(1, head=f'<link rel=canonical href="{site.url}post/comment-page-3/#comments">')
    site.pages = {"/": page("/post/"), "/post/": html, "/post/comment-page-3/": html}
    assert job.run().top_rules["canonical-to-comments"].total == 1
    assert job.listed() == {"/", "/post/"}


def test_a_shape_that_is_always_noindex_is_sampled(site, job):
    site.pages = articles(300, lambda number: f'<a href="/signin?back={number}">Log in</a>')
    site.intercept = lambda handler: handler.path.startswith("/signin") and page(head=NOINDEX)
    job.set(crawl__delay=0.002).run()
    assert len(job.listed()) == 301
    assert sum(request.path.startswith("/signin") for request in site.requests) < 280  # answers are judged in batches
    assert set(job.reasons().values()) == {"noindex", "sampled-out"}


def test_an_indexable_log_in_form_is_known_by_its_way_back_and_sampled(site, job):
    site.pages = articles(300, lambda number: f'<a href="/vhod/?backurl=%2Fa%2F{number}">Войти</a>')
    form = page(title="Вход", body="<h1>Вход</h1><form method=post><input type=password></form>")
    site.intercept = lambda handler: handler.path.startswith("/vhod/") and form
    job.set(crawl__delay=0.002).run()
    assert len(job.listed()) == 301
    assert set(job.reasons().values()) == {"utility-view", "sampled-out"}


def test_a_shape_with_one_listed_url_is_crawled_whole(site, job):
    paths = [f"/index.php?id={number}" for number in range(200)]
    site.pages = {path: page(title=path, text=path, head=NOINDEX) for path in paths} | {"/": page(*paths)}
    site.pages[paths[150]] = page(text="The one")
    job.run()
    assert job.listed() == {"/", paths[150]}
    assert "sampled-out" not in job.reasons().values()


def test_a_url_that_the_sites_sitemap_names_is_never_sampled_out(site, job):
    paths = [f"/view?a=1&b=x{number}" for number in range(200)]
    site.pages = dict.fromkeys(paths, page(head=NOINDEX)) | {"/": page(*paths), paths[190]: page(text="The one")}
    loc = site.origin + paths[190].replace("&", "&amp;")
    urlset = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{loc}</loc></url></urlset>'
    site.pages["/sitemap.xml"] = Reply(urlset, type="application/xml")
    job.set(crawl__delay=0.002).run()
    assert job.listed() == {"/", paths[190]}


@pytest.mark.parametrize(("title", "text", "count"), [("Item {}", "", 400), ("Shop", "No. {}", 400), ("Gone", "", 150)])
def test_noindex_pages_under_several_parameters_hide_no_indexable_one(site, job, title, text, count):
    paths = [f"/index.php?mod=news&id={number}&lang=en" for number in range(count)]
    for number, path in enumerate(paths):
        site.pages[path] = page(title=title.format(number), text=text.format(number), head=NOINDEX)
    site.pages |= {"/": page(*paths), paths[-2]: page(text="The one")}
    job.set(crawl__delay=0.001).run()
    assert job.listed() == {"/", paths[-2]}


def test_the_edit_views_of_a_wiki_are_sampled_though_each_has_a_title(site, job):
    paths = [f"/index.php?title=P{number}&action=edit" for number in range(400)]
    site.pages = {path: page(title=f"Editing {path}", head=NOINDEX) for path in paths} | {"/": page(*paths)}
    job.set(crawl__delay=0.002).run()
    assert "sampled-out" in job.reasons().values()
