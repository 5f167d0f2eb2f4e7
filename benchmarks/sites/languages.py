"""A site in 40 languages. Each page names all its versions, which a crawl meets far apart."""

import random
from pathlib import Path

from benchmarks import folders
from benchmarks.sites import prose

LANGUAGES = """
af ar bg ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro ru sk sl sr sv th tr uk vi zh
""".split()  # noqa: SIM905
PAGE = '<!DOCTYPE html><html lang="{language}"><head><title>{title}</title>{head}</head><body><main>{body}</main>'


def folder_of(pages: int) -> Path:
    return folders.cached(f"languages-{pages}", lambda folder: write(pages // len(LANGUAGES), folder))


def write(topics: int, folder: Path) -> None:
    rng = random.Random(0)
    homes = "".join(f'<a href="/{language}/0.html">{language}</a> ' for language in LANGUAGES)
    (folder / "index.html").write_text(PAGE.format(language="en", title="Languages", head="", body=homes))
    contents = "".join(f'<a href="{topic}.html">Topic {topic}</a> ' for topic in range(topics))
    for language in LANGUAGES:
        (folder / language).mkdir()
        for topic in range(topics):
            head = "".join(
                f'<link rel="alternate" hreflang="{code}" href="/{code}/{topic}.html">' for code in LANGUAGES
            )
            title = f"{prose.phrase(rng, 4)} ({language} {topic})"
            body = f"<h1>{title}</h1><p>{prose.passage(rng, 600)}</p>{contents if topic == 0 else ''}"
            page = PAGE.format(language=language, title=title, head=head, body=body)
            (folder / language / f"{topic}.html").write_text(page)
