"""Whether a page offers to log out, and so shows that it knows its visitor."""

from selectolax.lexbor import LexborHTMLParser

from crawler.core.actions import Sign, says_log_out
from crawler.crawl.extract.links import Resolver


def offers_log_out(tree: LexborHTMLParser, resolver: Resolver) -> bool:
    for node in tree.css("a,button,input[type=submit],form"):
        attributes = node.attributes
        if node.tag != "form" and says_log_out(attributes.get("value") or node.text().strip()):
            return True
        reference = attributes.get("href") or attributes.get("action") or ""
        url = resolver.url(reference) if "out" in reference.lower() else None  # to judge every link would be slow
        if url and resolver.actions.sign(url, is_own=resolver.site.on_origin(url)) is Sign.LOG_OUT:
            return True
    return False
