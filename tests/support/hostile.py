"""A site whose text tries to be more than text."""

from html import escape

from tests.support.server import page

SCRIPT = '</script><img src=x onerror="window.hacked=1">'
FORMULA = "=cmd|' /C calc'!A0"
TITLES = {"/script": SCRIPT, "/formula": FORMULA, "/escape": "\x1b[2J[red]", "/rich": "<r><t>x</r>"}


def hostile_site(site):
    site.pages = {path: page(title=escape(title)) for path, title in TITLES.items()}
    links = f'<a href="/gone">{escape(SCRIPT)}</a><a href="javascript:window.hacked=1">x</a><a href="http://]{escape(SCRIPT)}">x</a>'
    site.pages["/"] = page(*TITLES, body=links)
    site.add_section("/many/", 70)
