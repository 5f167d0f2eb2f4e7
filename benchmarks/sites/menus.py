"""Sites with a menu of 500 links on every page, in markup that does not say it is the same menu each time."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

from benchmarks.sites import prose

MENU_LINKS = 500
CHILD_LINKS = 5  # they form a tree, so that every page can be reached
HEAD = '<!DOCTYPE html><html lang="en"><head><title>{title}</title><meta name="description" content="{summary}"></head>'


@dataclass(frozen=True)
class Layout:
    name: str
    body: str  # with {menu}, {content}, and any of {number}, which differs on each page, and {token}

    @property
    def changes_each_night(self) -> bool:
        return "{token}" in self.body


LAYOUTS = (
    Layout("in a div", "<div><ul>{menu}</ul></div><main>{content}</main>"),
    Layout("in a div, with no main", "<div><ul>{menu}</ul></div><div>{content}</div>"),
    Layout(
        "beside a language link",
        '<nav><a href="https://de.example.invalid/seite-{number}">Deutsch</a><ul>{menu}</ul></nav><main>{content}</main>',
    ),
    Layout(
        "beside a log-in link that names its page",
        '<nav><ul>{menu}</ul><a href="/login?to=%2F{number}.html" rel="nofollow">Log in</a></nav>'
        "<main>{content}</main>",
    ),
    Layout(
        "beside a log-in link with a new token each night",
        '<nav><ul>{menu}</ul><a href="/login?state={token}" rel="nofollow">Log in</a></nav><main>{content}</main>',
    ),
)


def write(layout: Layout, pages: int, night: int, folder: Path) -> None:
    rng = random.Random(0)
    names = [prose.phrase(rng, 3).capitalize() for _ in range(pages)]
    files = ["index.html", *(f"{number}.html" for number in range(1, pages))]
    links = [
        f'<a href="/{file.removeprefix("index.html")}">{name}</a>' for file, name in zip(files, names, strict=True)
    ]
    menu = "".join(f'<li id="item-{place}">{link}</li>' for place, link in enumerate(links[:MENU_LINKS]))
    for number, (file, name) in enumerate(zip(files, names, strict=True)):
        children = links[number * CHILD_LINKS + 1 :][:CHILD_LINKS]
        paragraphs = [f"<p>{prose.passage(rng, 400)}</p>" for _ in range(CHILD_LINKS)]
        content = f"<h1>{name}</h1>{''.join(paragraphs)}<p>{' '.join(children)}</p>"
        token = hashlib.sha256(f"{night} {number}".encode()).hexdigest()[:16]
        head = HEAD.format(title=f"{name}, part {number}", summary=prose.passage(rng, 100))
        body = layout.body.format(menu=menu, content=content, number=number, token=token)
        (folder / file).write_text(f"{head}<body>{body}</body></html>")
