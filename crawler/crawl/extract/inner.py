"""Markup that a browser shows, and that the parser keeps out of the page's tree: shadow roots and `srcdoc` frames."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawler.crawl.extract.document import nests_too_deeply

MAX_DEPTH = 16  # each is parsed once more for each one around it


def shadow_html(template: LexborNode) -> str:
    """Empty for an ordinary template, which shows nothing until a script uses it."""
    if (template.attributes.get("shadowrootmode") or "").lower() not in ("open", "closed"):
        return ""
    return (template.html or "").partition(">")[2].removesuffix("</template>")


def parse(html: str, depth: int) -> LexborHTMLParser | None:
    """As with scripts on, so that a tracker in <noscript> stays unseen."""
    if not html or depth > MAX_DEPTH or nests_too_deeply(html.encode()):
        return None
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
