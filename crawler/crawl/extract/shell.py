"""Whether a page is an empty shell, which waits for its scripts to fill it."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.core.stand_ins import FEW_WORDS, MOST_WORDS_OF_AN_ERROR, NEXT_TO_NO_WORDS
from crawler.crawl.extract.boxes import holds
from crawler.crawl.extract.content import MainContent

_NO_WORDS_TO_SPEAK_OF = 3
_MOUNT_POINTS = "#root,#app,#__next,#__nuxt,#___gatsby,#svelte,app-root,[data-reactroot]"


class ShellSigns(NamedTuple):
    has_scripts: bool
    words: int  # of the main content
    has_links: bool  # in the main content
    has_empty_mount_point: bool = False  # the element that a framework fills
    asks_for_javascript: bool = False  # in a <noscript>


def shell_signs(content: MainContent, words: int, has_scripts: bool) -> ShellSigns:
    has_links = bool(content.found.links)
    if (
        not has_scripts or words >= MOST_WORDS_OF_AN_ERROR
    ):  # no other sign would count, so the search for them is spared
        return ShellSigns(has_scripts, words, has_links)
    parts = [content.rest, content.node] if content.rest else [content.node]
    return ShellSigns(
        has_scripts,
        words,
        has_links,
        has_empty_mount_point=any(_has_empty_mount_point(part, content, words) for part in parts),
        asks_for_javascript=any(map(_asks_for_javascript, parts)),
    )


def is_shell(signs: ShellSigns) -> bool:
    if not signs.has_scripts:
        return False
    if signs.has_empty_mount_point:
        return signs.words < MOST_WORDS_OF_AN_ERROR
    if signs.asks_for_javascript:
        return signs.words < FEW_WORDS
    return signs.words < _NO_WORDS_TO_SPEAK_OF and not signs.has_links


def _has_empty_mount_point(part: LexborNode, content: MainContent, words: int) -> bool:
    has_content = words >= NEXT_TO_NO_WORDS or bool(content.found.links)
    for node in part.css(_MOUNT_POINTS):
        if has_content and content.parent and holds(node, content.parent):
            continue  # the main box was taken out of it
        if len(node.text().split()) < NEXT_TO_NO_WORDS and not node.css_first("a"):
            return True
    return False


def _asks_for_javascript(part: LexborNode) -> bool:
    return any("javascript" in node.text().lower() for node in part.css("noscript"))
