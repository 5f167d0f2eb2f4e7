from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import ERROR, NOTICE, WARNING, Found, content_rule, site_rule, url_rule
from crawler.audit.similar import nearly_same, sharing
from crawler.core.records import Flag, Reason, Trait
from crawler.core.text import count
from crawler.store.audited import Likeness

_TOO_SMALL_TO_COMPRESS = 1_400  # it fits in one packet as it is


@site_rule(WARNING, likeness=Likeness.TEXT)
def duplicate_content(site: Snapshot, _: float) -> Found:
    """Same content as other pages.

    Why: Search engines show one of them, and not always the one you would choose.
    Fix: Redirect the copies, or give them a canonical.
    """
    return ((url_id, f"the same text as {others}") for url_id, others in sharing(site, Likeness.TEXT))


@site_rule(NOTICE, 90, "percent alike", likeness=Likeness.SKETCH)
def near_duplicate_content(site: Snapshot, limit: float) -> Found:
    """Nearly the same content as another page.

    Why: Pages that differ in a few words compete with each other, and may be taken for copies.
    Fix: Merge them, or make each say more of its own.
    """
    for copy in nearly_same(site, limit / 100):
        yield copy.url_id, f"about {copy.share:.0%} like {copy.other_url}"


def _is_no_list(page: Page) -> bool:
    return not page.is_list


@content_rule(NOTICE, 200, "words", subject=_is_no_list)
def thin_content(page: Page, limit: float) -> str | None:
    """Little text.

    Why: A page with little to say rarely ranks, and may not be indexed.
    Fix: Add what a visitor came for, or merge the page into another.
    """
    return count(page.words, "word") if page.words < limit and _is_no_list(page) else None


@content_rule(NOTICE, 150, "KiB")
def page_large(page: Page, limit: float) -> str | None:
    """Large HTML.

    Why: It takes longer to load and to show, most of all on a phone.
    Fix: Move inline scripts, styles and data into files, or split the page.
    """
    return f"{page.size / 1024:,.0f} KiB" if page.size and page.size > limit * 1024 else None


@url_rule(ERROR, (None, Reason.TOO_LARGE), 2, "MB")
def page_over_google_limit(page: Page, limit: float) -> str | None:
    """HTML larger than Google reads.

    Why: Googlebot stops after the first 2 MB, so later text and links do not exist for it.
    Fix: Move inline scripts, styles and data into files, or split the page.
    """
    if page.size and page.size > limit * 1e6 and page.flags & Flag.HTML:
        return f"{page.size / 1e6:,.1f} MB"
    return None


@content_rule(NOTICE, is_of_server=True)
def not_compressed(page: Page, _: float) -> str | None:
    """Sent without compression.

    Why: HTML shrinks to about a fifth when it is compressed.
    Fix: Turn on gzip in the web server or the CDN.
    """
    if page.flags & Flag.COMPRESSED or page.site.crawl.notes.is_folder:
        return None
    return "" if page.size and page.size > _TOO_SMALL_TO_COMPRESS else None


@content_rule(WARNING)
def viewport_missing(page: Page, _: float) -> str | None:
    """No viewport tag.

    Why: Phones show the page at desktop width, and Google indexes what a phone sees.
    Fix: Add <meta name="viewport" content="width=device-width, initial-scale=1">.
    """
    return None if "viewport" in page.detail else ""


@content_rule(NOTICE)
def lang_missing(page: Page, _: float) -> str | None:
    """No language declared.

    Why: Screen readers, hyphenation and translation have to guess it.
    Fix: Add it to the root element: <html lang="en">.
    """
    return None if "lang" in page.detail else ""


@content_rule(WARNING, reads="bad_json_ld")
def structured_data_invalid(page: Page, _: float) -> str | None:
    """JSON-LD that does not parse.

    Why: The whole block is ignored, and with it any rich result.
    Fix: Write it with a JSON encoder. A trailing comma or an unescaped quote is the usual cause.
    """
    return page.detail["bad_json_ld"]


@content_rule(NOTICE)
def open_graph_missing(page: Page, _: float) -> str | None:
    """No Open Graph tags.

    Why: A link to the page gets a poor preview when it is shared.
    Fix: Add og:title, og:description and og:image.
    """
    return None if "open_graph" in page.detail else ""


@content_rule(WARNING)
def needs_javascript(page: Page, _: float) -> str | None:
    """Empty without JavaScript.

    Why: Google renders such pages late, and most other crawlers never do.
    Fix: Render it on the server or at build time. nightmap itself reads it only if crawl.render is on.
    """
    if "raw" in page.detail:
        words = page.detail["raw"].get("words")
    elif page.traits & Trait.APP_SHELL or (page.traits & Trait.SHELL and not page.h1):  # or it is an empty list
        words = page.words
    else:
        return None
    return None if words is None else f"{count(words, 'word')} before scripts run"


@content_rule(ERROR, quotes_site=True, reads="server_message")
def server_message_in_text(page: Page, _: float) -> str | None:
    """Server's warning or stack trace in the text.

    Why: Visitors and search results show it, and it gives away paths and versions. Code samples do not count.
    Fix: Mend what it reports, and have the server log its errors and not print them.
    """
    return page.detail["server_message"]


@content_rule(WARNING, quotes_site=True, reads="template_code")
def template_code_in_text(page: Page, _: float) -> str | None:
    """Raw template code in the text.

    Why: Visitors see a placeholder where its value should be. Code samples do not count.
    Fix: Correct the template or, if the code is meant to be read, put it in <code>.
    """
    return page.detail["template_code"]


@content_rule(WARNING, reads="lorem_ipsum")
def lorem_ipsum(page: Page, _: float) -> str | None:
    """Lorem ipsum.

    Why: Filler text shows visitors and search engines that the page is unfinished.
    Fix: Write the real text, or take the page down.
    """
    return page.detail["lorem_ipsum"]
