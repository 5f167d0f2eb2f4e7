"""A shop whose pages weigh what real ones do: about 150 KB, most of it menus, icons, classes and a script's state."""

import json
import random
from pathlib import Path

from benchmarks.sites import prose

MENU_GROUPS = 12
LINKS_IN_A_GROUP = 25
CARDS = 12
REVIEWS = 8
PICTURES = 40  # that all the pages share
WIDTHS = (320, 640, 1280)

ICON = (
    '<svg class="icon h-4 w-4" viewBox="0 0 24 24" aria-hidden="true"><path d="M12 2l3 7h7l-6 5 2 8-6-4-6 4z"/></svg>'
)
STYLE = "".join(f".u-{number}{{margin:{number}px;color:#{number:06x}}}" for number in range(600))


def path_of(number: int) -> str:
    return f"/products/item-{number}.html" if number else "/"


def write(folder: Path, pages: int) -> None:
    for part in ("products", "pictures"):
        (folder / part).mkdir()
    for picture in range(PICTURES):
        for width in WIDTHS:
            (folder / f"pictures/{picture}-{width}.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    menu = _menu(pages)
    for number in range(pages):
        (folder / (path_of(number).lstrip("/") or "index.html")).write_text(_page(number, pages, menu), "utf-8")


def _name(number: int) -> str:
    return f"{prose.phrase(random.Random(number), 3).title()} {number}"


def _price(number: int) -> str:
    return f"{number * 37 % 400 + 5}.99"


def _menu(pages: int) -> str:
    groups = []
    for group in range(MENU_GROUPS):
        numbers = (at % pages for at in range(group * LINKS_IN_A_GROUP, (group + 1) * LINKS_IN_A_GROUP))
        items = "".join(
            f'<li class="menu-item px-2 py-1"><a class="menu-link text-sm hover:underline" href="{path_of(number)}">'
            f"<span>{_name(number)}</span></a></li>"
            for number in numbers
        )
        groups.append(f'<div class="menu-group flex-1"><button>{ICON} Range {group}</button><ul>{items}</ul></div>')
    return f'<header class="site-header sticky top-0"><nav aria-label="Main">{"".join(groups)}</nav></header>'


def _picture(number: int) -> str:
    stem = f"/pictures/{number % PICTURES}"
    sources = ", ".join(f"{stem}-{width}.svg {width}w" for width in WIDTHS)
    return (
        f'<img src="{stem}-640.svg" srcset="{sources}" alt="{_name(number)}" width="640" height="480" loading="lazy">'
    )


def _card(number: int) -> str:
    return (
        f'<article class="card rounded shadow p-4"><div class="card-media">{_picture(number)}</div>'
        f'<h3 class="card-title"><a href="{path_of(number)}">{_name(number)}</a></h3>'
        f'<div class="stars">{ICON * 5}</div><p class="price">£{_price(number)}</p></article>'
    )


def _page(number: int, pages: int, menu: str) -> str:
    rng = random.Random(number)
    name = _name(number)
    # The first few cards form a tree, so that every page can be reached.
    related = [(number * 4 + at + 1) % pages if at < 4 else rng.randrange(pages) for at in range(CARDS)]
    offer = {"@type": "Offer", "price": _price(number), "priceCurrency": "GBP", "availability": "InStock"}
    product = {"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer}
    state = [{"id": at, "name": _name(at), "text": prose.passage(rng, 3_000)} for at in related]
    description = "".join(f"<p>{prose.passage(rng, 450)}</p>" for _ in range(5))
    rows = "".join(f"<tr><th>{prose.phrase(rng, 2)}</th><td>{rng.randint(1, 900)} mm</td></tr>" for _ in range(15))
    reviews = "".join(
        f'<li class="review"><div class="stars">{ICON * 5}</div><p>{prose.passage(rng, 250)}</p>'
        f'<span class="when">{rng.randint(2, 28)} days ago</span></li>'
        for _ in range(REVIEWS)
    )
    return f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>{name} | The shop</title>
<meta name="viewport" content="width=device-width"><meta name="description" content="{prose.passage(rng, 120)}">
<meta property="og:title" content="{name}"><style>{STYLE}</style>
<script type="application/ld+json">{json.dumps(product)}</script></head><body class="product-page">{menu}
<main><div class="container mx-auto"><div class="gallery">{_picture(number)}</div><h1>{name}</h1>
<p class="price">£{_price(number)}</p><div class="description">{description}</div><table class="specs">{rows}</table>
<h2>Reviews</h2><ul class="reviews">{reviews}</ul><h2>You may also like</h2>
<div class="grid grid-cols-4">{"".join(map(_card, related))}</div></div></main>
<footer class="site-footer"><p>© The shop</p></footer>
<script type="application/json" id="state">{json.dumps(state)}</script></body></html>"""
