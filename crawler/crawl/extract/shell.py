"""Whether a page is an empty shell, which waits for its scripts to fill it."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.crawl.extract.content import MainContent

_SOME_WORDS = 80
_FEW_WORDS = 25
_NO_WORDS_TO_SPEAK_OF = 3
_PLACEHOLDER_WORDS = 8  # "Loading, please wait" has fewer
_MOUNT_POINTS = "#root,#app,#__next,#__nuxt,#___gatsby,#svelte,app-root,[data-reactroot]"


class ShellSigns(NamedTuple):
    has_scripts: bool
    words: int  # of the main content
    has_links: bool  # in the main content
    has_empty_mount_point: bool = False  # the element that a framework fills
    asks_for_javascript: bool = False  # in a <noscript>


def shell_signs(content: MainContent, words: int, has_scripts: bool) -> ShellSigns:
    has_links = bool(content.found.links)
    if not has_scripts or words >= _SOME_WORDS:  # no other sign would count, so the search for them is spared
        return ShellSigns(has_scripts, words, has_links)
    parts = [content.rest, content.node] if content.rest else [content.node]
    return ShellSigns(
        has_scripts,
        words,
        has_links,
        has_empty_mount_point=any(map(_has_empty_mount_point, parts)),
        asks_for_javascript=any(map(_asks_for_javascript, parts)),
    )


def is_shell(signs: ShellSigns) -> bool:
    if not signs.has_scripts:
        return False
    if signs.has_empty_mount_point:
        return signs.words < _SOME_WORDS
    if signs.asks_for_javascript:
        return signs.words < _FEW_WORDS
    return signs.words < _NO_WORDS_TO_SPEAK_OF and not signs.has_links


def _has_empty_mount_point(part: LexborNode) -> bool:
    for node in part.css(_MOUNT_POINTS):
        if len(node.text().split()) < _PLACEHOLDER_WORDS and not node.css_first("a"):
            return True
    return False


def _asks_for_javascript(part: LexborNode) -> bool:
    return any("javascript" in node.text().lower() for node in part.css("noscript"))
