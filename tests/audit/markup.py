"""Pieces of the small sites that the audit's tests crawl."""

import random

from tests.support.server import Reply

GONE = Reply(status=404)
PNG = Reply(b"png", type="image/png")


def words(count, seed=0):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("etaoinshrdlucm", k=draw.randint(2, 8))) for _ in range(count))


def html(body="Text", head="", title="A title of fair length", h1="<h1>Heading</h1>", lang=""):
    title = "" if title is None else f"<title>{title}</title>"
    return f"<html {lang}><head>{title}{head}</head><body>{h1}{body}</body></html>"


def one(body="Text", **parts):
    """One page, at /p."""
    return {"/p": html(body, **parts)}


def a(href, text="Link", extra=""):
    return f'<a href="{href}" {extra}>{text}</a>'


def img(attributes="", reply=PNG):
    """A page at /p with an image at /i_."""
    return one(f'<img src="/i_" {attributes}>') | {"/i_": reply}


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def described(text):
    return f'<meta name="description" content="{text}">'


def directives(content):
    return f'<meta name="robots" content="{content}">'


def languages(**paths):
    codes = {code.replace("_", "-"): path for code, path in paths.items()}
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{path}">' for code, path in codes.items())


def robots(*lines):
    return {"/robots.txt": Reply("\n".join(lines), type="text/plain")}


NOINDEX = directives("noindex")
TEXT = words(400)
PAIR = languages(en="/p", de="/q")
