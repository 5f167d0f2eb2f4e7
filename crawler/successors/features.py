"""What there is to know a page by: hashes of its parts, each with how much it says."""

import re
from math import sqrt
from urllib.parse import unquote
from zlib import crc32

from crawler.core.blocks import PROSE_WORDS, Block, Mark
from crawler.core.terms import unpack_terms, words_of
from crawler.core.urls import folder_of_index, target_of
from crawler.store.portraits import Portrait

Features = dict[int, float]

_TITLE_SEPARATOR = re.compile(r" [|\-–—·»/] |: |[｜：]")
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm)(?=\?|$)", re.IGNORECASE)
_MOST_WORDS = 30  # of a name or a URL
_MOST_FOLDERS = 6
_WHOLE_FILE = 100.0
_LINK_SHARE = 0.5
_DESCRIPTION_WEIGHT = 2.0


def of_text(page: Portrait, blocks: list[Block]) -> Features:
    """Its blocks, wherever the template puts them. A file is one block."""
    if page.blocks is None:
        return {page.fingerprint & 0xFFFFFFFF: _WHOLE_FILE}
    features = {}
    for _, text, _, words, marks in blocks:
        if marks & Mark.NAME:
            continue
        # The root keeps a long paragraph from drowning the one short cell in which two products differ.
        weight = sqrt(PROSE_WORDS if marks & Mark.IMAGE else words)
        if marks & Mark.TEASER:  # to quote a page is not to be it
            features[text ^ 1] = weight * _LINK_SHARE
        else:
            features[text] = weight * _LINK_SHARE if marks & Mark.LINK else weight
    return features


def of_prose(blocks: list[Block]) -> Features:
    """The paragraphs that it says itself, by their words."""
    return {block.text: block.words for block in blocks if block.words >= PROSE_WORDS and block.is_own}


def of_terms(page: Portrait) -> Features:
    return dict.fromkeys(unpack_terms(page.terms), 1.0)


def of_name(page: Portrait) -> Features:
    """The words of its title and h1. A whole name counts as much again, so that one other word makes another name."""
    features: Features = {}
    for name in {*_TITLE_SEPARATOR.split(page.title or ""), page.h1 or ""}:
        words = words_of(name)[:_MOST_WORDS]
        features |= dict.fromkeys(map(_hash, words), 1.0)
        features[_hash(f"={' '.join(words)}")] = len(words)
    if page.description:
        features[_hash(page.description)] = _DESCRIPTION_WEIGHT
    return features


def of_address(page: Portrait) -> Features:
    """The words of its path and query, and each of the path's endings: a move to another folder keeps the last."""
    target = _EXTENSION.sub("", unquote(target_of(folder_of_index(page.url))))
    segments = [words for segment in target.split("/")[-_MOST_FOLDERS:] if (words := words_of(segment))]
    if not segments:
        return {}
    words = [word for segment in segments for word in segment][-_MOST_WORDS:]
    features = dict.fromkeys(map(_hash, words), 1.0)
    ending = ""
    for segment in reversed(segments):
        weight = 1 if ending else len(segment)
        ending = f"/{' '.join(segment)}{ending}"
        features[_hash(ending)] = weight
    return features


def _hash(text: str) -> int:
    return crc32(text.encode())
