"""A site of articles in one template, made from a seed, for tests that judge a page by its site."""

import random

_WORDS = [
    "apple",
    "bench",
    "clay",
    "ditch",
    "earth",
    "fern",
    "gate",
    "hedge",
    "ivy",
    "jasmine",
    "kale",
    "lawn",
    "moss",
    "nettle",
    "oak",
    "pond",
    "quince",
    "rake",
    "seed",
    "thorn",
    "urn",
    "vine",
    "weed",
    "yew",
    "prune",
    "water",
    "sow",
    "dig",
    "rest",
    "grow",
    "shade",
    "frost",
    "early",
    "late",
    "damp",
    "dry",
    "north",
    "south",
    "slowly",
    "under",
    "beside",
]
MENU = "".join(f'<a href="/#{number}">Menu {number}</a>' for number in range(8))


def prose(seed, words=40):
    return " ".join(random.Random(str(seed)).choices(_WORDS, k=words)).capitalize() + "."


def framed(title, main, head=""):
    return (
        f"<!doctype html><html><head><title>{title} | Garden</title>{head}</head><body>"
        f"<nav>{MENU}</nav><main>{main}</main><footer>The garden site</footer></body></html>"
    )


def article(number, extra="", edit="", head=""):
    paragraphs = f"<p>{prose((number, 1))}</p><p>{prose((number, 2))}{edit}</p><p>{prose((number, 3))}</p>"
    return framed(f"Article {number}", f"<h1>Article {number}</h1>{paragraphs}{extra}", head)


def teaser(number, heading="h2"):
    name = f'<{heading}><a href="/a/{number}">Article {number}</a></{heading}>'
    return f"<article>{name}<p>{prose((number, 1))[:90]}…</p></article>"


def articles(count, extra=lambda number: "", head=""):
    """By path. `extra` gives what follows an article's text."""
    pages = {f"/a/{number}": article(number, extra(number), head=head) for number in range(count)}
    links = "".join(f'<li><a href="{path}">Read {path}</a></li>' for path in pages)
    return pages | {"/": framed("Home", f"<h1>Home</h1><ul>{links}</ul>", head)}


def moved(job, **options):
    """Run a night, and give the paths whose date it moved."""
    before = job.lastmods()
    job.run(expect=None, **options)
    after = job.lastmods()
    assert after.keys() >= before.keys()
    return {path for path in before if after[path] != before[path]}
