"""A date moves for a page's own content, and for nothing that its site does around it."""

import random

import pytest

from tests.support.articles import article, articles, framed, moved, prose, teaser

COUNT = 30
ALL = {f"/a/{number}" for number in range(COUNT)}


def relative_date(night, number):
    days = night + number
    return f"<p>Posted {['today', 'yesterday'][days] if days < 2 else f'{days} days ago'}</p>"


def relative_date_in_a_long_byline(night, number):
    age = ["today", "yesterday", "2 days ago", "last week"][night % 4]
    return f"<p>Posted {age} by Anna Berg in Roses, Hedges and Ponds</p><p>{prose(number)}</p>"


def relative_date_in_german(night, number):
    return f"<div class=meta>Anna, vor {night + number + 2} Tagen</div>"


def counter(night, number):
    return f"<span class=views>{990 + night * (number + 3):,} views</span>"


def counter_in_finnish(night, number):
    return f"<p>Luettu {95 + night * (number % 3)} kertaa</p>"


def stock(night, number):
    left = 20 - night * (number in (3, 4))
    return f"<p>In stock ({left} available)</p>"


def stock_in_finnish(night, number):
    line = f"Varastossa {20 - night * (number in (3, 4))} kpl"
    return f"<p class=availability>{line}</p><table><tr><td>{line}</td></tr></table>"


def stamp(night, number):
    touched = night if number == 3 else 0
    month, author = [("May", "Anna"), ("June", "Ben")][touched % 2]
    return f"<div>{number}.txt · Last modified: {number + 1} {month} {2020 + touched} by {author}</div>"


def stamp_in_turkish(night, number):
    return f"<div class=bilgi>{prose(number, 3)} Son değiştirilme: 2020/05/0{night + 1} 11:48</div>"


def related_links(night, number):
    others = random.Random(f"{night} {number}").sample(range(COUNT), 3)
    return "<h3>Related</h3><ul>" + "".join(f'<li><a href="/a/{n}">Article {n}</a></li>' for n in others) + "</ul>"


def related_teasers(night, number):
    return "".join(teaser(other, "h3") for other in random.Random(f"{night} {number}").sample(range(COUNT), 3))


def related_products(night, number):
    others = random.Random(f"{night} {number}").sample(range(COUNT), 3)
    card = '<div class=card><img src="/{0}.png"><a href="/a/{0}">Thing {0}</a><p class=price>£{0}.99</p></div>'
    return "".join(map(card.format, others))


def offer_of_the_day(night, number):
    return f"<p>Offer of the day: {prose(night, 12)} Only £{night + 3}.99</p>"


def an_offer_for_each_page(night, number):
    return f"<p>Our tip: {prose((night, number, 'tip'), 14)}</p>"


@pytest.fixture
def night(site, job, clock):
    """Serve these pages a day later, and give the paths whose dates move."""

    def run(pages, **options):
        clock(days=1)
        site.pages = pages
        if not job.out.exists():
            job.run(**options)
            return set()
        return moved(job, **options)

    return run


@pytest.mark.parametrize(
    ("noise", "quiet_from"),
    [
        (relative_date, 2),
        (relative_date_in_a_long_byline, 2),
        (relative_date_in_german, 2),
        (counter, 2),
        (counter_in_finnish, 2),
        (stock, 2),
        (stock_in_finnish, 2),
        (stamp, 2),
        (stamp_in_turkish, 2),
        (offer_of_the_day, 2),
        (related_links, 3),
        (related_teasers, 3),
        (related_products, 3),
        (an_offer_for_each_page, 3),
    ],
)
def test_noise_moves_no_date_and_hides_no_edit(night, noise, quiet_from):
    for nth in range(1, 5):
        dates = night(articles(COUNT, lambda number, nth=nth: noise(nth - 1, number)))
        assert nth < quiet_from or dates == set()
    pages = articles(COUNT, lambda number: noise(4, number))
    pages["/a/7"] = article(7, noise(4, 7), edit=" Not")
    assert night(pages) == {"/a/7"}


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ("<p class=price>£19.99</p>", "<p class=price>£24.99</p>", "a price changed in main > p.price"),
        ('<figure><img src="/1.png"></figure>', '<figure><img src="/2.png"></figure>', "an image changed in"),
        ("<table><tr><td>Weight</td><td>3 kg", "<table><tr><td>Weight</td><td>4 kg", "text changed in table > tr > td"),
        ('<p><a href="/a/1">See</a></p>', '<p><a href="/a/2">See</a></p>', "a link changed in main > p"),
        ("<p class=stock>2 in stock</p>", "<p class=stock>0 in stock</p>", "text changed in main > p.stock"),
        ("<p>2 available</p>", "<p>Sold out</p>", "text changed in main > p"),
        ("", "<p>Updated on 2020-05-01: this is wrong.</p>", "text was added in main > p"),
        (
            "<table><tr><td>4.50</td></tr></table><div>Last modified: 2020/05/01 11:48 by Anna</div>",
            "<table><tr><td>4.90</td></tr></table><div>Last modified: 2020/05/02 09:00 by Ben</div>",
            "text changed in table > tr > td",
        ),
        ("", "<div class=comment><p>Thank you!</p></div>", "text was added in main > div.comment > p"),
    ],
)
def test_explain_says_what_moved_a_date_and_where(night, job, before, after, told):
    pages = articles(COUNT, lambda _: before)
    night(pages)
    assert night(pages | {"/a/3": article(3, after)}) == {"/a/3"}
    assert f"moved when {told}" in job.command("explain", "/a/3").stdout


def test_a_new_title_is_an_edit_and_a_new_name_of_the_site_is_none(night):
    pages = articles(COUNT)
    night(pages)
    pages = {path: html.replace("| Garden", "| The Garden") for path, html in pages.items()}
    pages["/a/3"] = pages["/a/3"].replace("<title>Article", "<title>Essay")
    assert night(pages) == {"/a/3"}


def test_the_sites_name_may_come_to_more_titles_and_go_again(night):
    pages = articles(COUNT)
    bare = pages | {f"/a/{number}": pages[f"/a/{number}"].replace(" | Garden", "") for number in range(12)}
    night(bare)
    assert night(pages) == set()
    assert night(bare) == set()


def test_a_price_that_changes_on_every_page_moves_them_all(night):
    night(articles(COUNT, lambda _: "<p>£9.99</p>"))
    for price in ("£10.99", "£11.99", "£12.99"):
        assert night(articles(COUNT, lambda _, price=price: f"<p>{price}</p>")) == ALL


def test_a_box_added_to_every_page_moves_none(night):
    night(articles(COUNT))
    assert night(articles(COUNT, lambda _: f"<div class=newsletter><p>{prose('box')}</p></div>")) == set()
    assert night(articles(COUNT)) == set()


def test_a_site_that_is_rewritten_every_night_moves_every_night(night):
    for nth in range(4):
        pages = articles(COUNT) | {path: framed(path, f"<p>{prose((path, nth), 120)}</p>") for path in ALL}
        assert night(pages) == (ALL if nth else set())


def test_a_new_entry_moves_its_list(night):
    def blog(count):
        return articles(count) | {"/": framed("Home", "".join(map(teaser, reversed(range(count)))))}

    night(blog(COUNT))
    for more in range(1, 4):
        assert night(blog(COUNT + more)) == {"/"}


def test_explain_names_a_new_entry_and_not_the_count_of_results(night, job):
    def shop(count):
        entries = "".join(map(teaser, reversed(range(count))))
        return articles(count) | {"/": framed("Home", f"<form>{count} results, all shown here</form>{entries}")}

    night(shop(5))
    night(shop(6))
    assert "moved when an entry was added in main > article > h2" in job.command("explain", "/").stdout


def test_no_edit_is_lost_where_archives_show_whole_posts(night):
    def blog(edit):
        pages = articles(COUNT) | {"/a/3": article(3, edit=edit)}
        body = pages["/a/3"].partition("</h1>")[2].partition("</main>")[0]
        whole = f'<article><h2><a href="/a/3">Article 3</a></h2>{body}</article>'
        pages |= {f"/tag/{name}": framed(name, whole) for name in "abcdefgh"}
        pages["/"] = pages["/"].replace("</ul>", "".join(f'<a href="/tag/{name}">{name}</a>' for name in "abcdefgh"))
        return pages

    night(blog(""))
    assert night(blog(" More")) == {"/a/3", *(f"/tag/{name}" for name in "abcdefgh")}


def test_no_edit_is_lost_where_translations_share_their_text(night):
    def manual(edited):
        pages = {
            f"/{language}/{number}": article(number, f"<p>{language}</p>", edit=" New" if number in edited else "")
            for language in ("en", "de", "fr", "ja", "ko")
            for number in range(8)
        }
        return pages | {"/": framed("Home", "".join(f'<a href="{path}">{path}</a>' for path in pages))}

    night(manual([]))
    assert len(night(manual([1, 2, 3, 4, 5, 6, 7]))) == 35


def test_a_streamed_page_is_read_as_its_scripts_would_show_it(night, job):
    def streamed(text):
        place = '<!--$?--><template id="B:0"></template><p>Loading…</p><!--/$-->'
        rest = f'<div hidden id="S:0"><h1>Late</h1><p>{text}</p></div><script>$RC("B:0","S:0")</script></body>'
        return {"/": framed("Late", place).replace("</body>", rest)}

    night(streamed(prose(1, 100)))
    assert job.query("SELECT words FROM pages WHERE listed") == [(101,)]
    assert night(streamed(prose(2, 100))) == {"/"}


def test_keep_dates_accepts_the_content_and_moves_none(night, site, job):
    night(articles(COUNT, head='<meta property="article:modified_time" content="2024-01-01">'))
    rewritten = articles(COUNT, lambda number: f"<p>{prose((number, 'new'))}</p>")
    assert night(rewritten, keep_dates=True) == set()
    assert night(rewritten) == set()
    site.pages = articles(COUNT)
    job.command("run", "--dry-run")
    job.command("publish", "--keep-dates")
    assert night(articles(COUNT)) == set()
    assert set(job.lastmods().values()) == {"2024-01-01"}


OWN = '<time datetime="2024-03-04">4 March</time>'
OTHER = '<time datetime="2025-05-06">6 May</time>'


@pytest.mark.parametrize(
    ("extra", "lastmod"),
    [
        (f"<p>By Anna, {OWN}</p>", "2024-03-04"),
        (
            '<time class=published datetime="2020-01-01"></time><time class=updated datetime="2024-03-04"></time>',
            "2024-03-04",
        ),
        ('<span itemprop=datePublished content="2024-03-04"></span>', "2024-03-04"),
        (
            '<abbr class=published title="2020-01-01"></abbr><abbr class=modified title="2024-03-04"></abbr>',
            "2024-03-04",
        ),
        ('<abbr class=published title="2024-03-04">March</abbr>', "2024-03-04"),
        ('<script type="application/ld+json">{"@type":"Article","datePublished":"2024-03-04"}</script>', "2024-03-04"),
        (f"<p>{OWN}</p><ol class=comment-list><li>{OTHER}</li></ol>", "2024-03-04"),
        ("<div class=docInfo><bdi>a.txt</bdi> · Last modified: 2024/03/04 11:48 by Anna</div>", "2024-03-04"),
        ("<div class=docInfo>a.txt · Son değiştirilme: 2024/03/04 11:48</div>", "2024-03-04"),
        ("</main><footer><li>This page was last edited on 4 March 2024, at 11:48.</li></footer>", "2024-03-04"),
        ("</main><div class=footer>© 2020. Last updated on Mar 04, 2024.</div>", "2024-03-04"),
        ("<p>Diese Seite wurde zuletzt am 4. März 2024 um 11:48 Uhr bearbeitet.</p>", "2024-03-04"),
        ("<p>Stand: 04.03.2024</p>", "2024-03-04"),
        ("<p>最終更新 2024年3月4日 (月) 11:48</p>", "2024-03-04"),
        ("<p>Last updated: 04/03/2024</p>", None),
        ("<p>We meet on 4 March 2024.</p>", None),
        ("<div class=comment><p>Edited on 2024-03-04</p></div>", None),
        (f"<div id=comments><p>{OTHER}</p></div>", None),
        (f'<article><h2><a href="/a/1">Another</a></h2>{OTHER}</article>', None),
        (f"<p>{prose(1)} We meet on {OTHER}.</p>", None),
    ],
)
def test_the_date_on_first_sight_is_the_pages_own(site, job, extra, lastmod):
    site.pages = articles(2) | {"/a/0": article(0, extra)}
    job.run()
    assert job.lastmods()["/a/0"] == lastmod


def test_a_date_that_every_page_shows_is_no_pages_own(site, job):
    site.pages = articles(9, lambda _: "</main><div class=footer>Last updated on Mar 04, 2024.</div>")
    job.run()
    assert set(job.lastmods().values()) == {None}


def test_a_new_theme_is_known_in_a_part_that_few_pages_have(site, job):
    form = "".join(f"<p class={name}>{name}</p>" for name in ("name", "mail", "site", "text", "send"))

    def themed(theme):
        def extra(number):
            comments = f"<h3 class={theme}>{theme} comments on {prose(number, 3)}</h3>" if number < 4 else ""
            return f"<div class={theme}>By {theme}</div>{form}{comments}"

        return articles(COUNT, extra)

    site.pages |= themed("plain")
    job.run()
    site.pages |= themed("fancy")
    assert moved(job) == set()
