from tests.audit.cases.case import Fault, NearMiss
from tests.audit.markup import canonical, html
from tests.support.search_console import day, indexing, performance
from tests.support.server import Reply, redirect

NOINDEX = html(head='<meta name="robots" content="noindex">')
REASON = "Crawled - currently not indexed"


def clicks(*paths, each=40, **options):
    return performance({f"{{site}}{path}": each for path in paths}, **options)


CASES = [
    Fault(
        "traffic-page-not-indexable",
        {"/gone": Reply(status=404), "/moved": redirect("/gone"), "/soon": redirect("/p", 302), "/p": html()},
        exports=[clicks("/gone", "/moved", "/soon", "/p")],
        finds={
            "/gone": "it had 40 clicks, but it answers with an error (HTTP 404)",
            "/moved": "it had 40 clicks, but it leads to {site}/gone, which answers with an error (HTTP 404)",
            "/soon": "it had 40 clicks, but it redirects only temporarily (HTTP 302)",
        },
    ),
    NearMiss(
        "traffic-page-not-indexable",
        {"/p": html(), "/moved": redirect("/p"), "/copy": html(head=canonical("{site}/p")), "/own": NOINDEX},
        settings={"sitemap.exclude": ["/own"]},
        exports=[clicks("/p", "/moved", "/copy", "/own")],
    ),
    NearMiss("traffic-page-not-indexable", {"/p": NOINDEX}, exports=[clicks("/p", each=2)]),
    Fault(
        "not-indexed-by-google",
        {"/p": html()},
        exports=[indexing(REASON, ["{site}/p"])],
        finds={"/p": f"{REASON} (as of {day(2)}; last crawled on 2026-01-13)"},
    ),
    NearMiss(
        "not-indexed-by-google",
        {"/p": html(), "/hidden": NOINDEX, "/since": html(), "/long-ago": html()},
        exports=[
            indexing(REASON, ["{site}/hidden", "{site}/since", "{site}/p/", "{site}/p?utm_source=x"], days_ago=9),
            indexing(None, ["{site}/since"]),
            indexing("Soft 404", ["{site}/long-ago"], days_ago=200),
        ],
    ),
]
