"""The pages of one side, in the form in which they are compared."""

from collections.abc import Iterable

import numpy as np

from crawler.core.blocks import unpack
from crawler.store.portraits import Portrait
from crawler.successors import features
from crawler.successors.bags import BagWriter
from crawler.successors.sketches import NO_SKETCH, SKETCH_BYTES


class Gallery:
    """A page's number is its place in `urls`."""

    def __init__(self, pages: Iterable[Portrait]) -> None:
        self.urls: list[str] = []
        text, prose, terms, name, address = (BagWriter() for _ in range(5))
        sketches = bytearray()
        fingerprints = []
        languages = []
        for page in pages:
            blocks = unpack(page.blocks)
            self.urls.append(page.url)
            text.add(features.of_text(page, blocks))
            prose.add(features.of_prose(blocks))
            terms.add(features.of_terms(page))
            name.add(features.of_name(page))
            address.add(features.of_address(page))
            sketches += page.sketch or NO_SKETCH
            fingerprints.append(page.fingerprint)
            languages.append((page.lang or "").lower())
        self.text = text.finish()
        self.prose = prose.finish()
        self.terms = terms.finish()
        self.name = name.finish()
        self.address = address.finish()
        self.sketches = np.frombuffer(sketches, np.uint8).reshape(-1, SKETCH_BYTES)
        self.fingerprints = np.array(fingerprints, np.int64)
        self.languages = np.array(languages, "U2")  # less the region; empty if the page names none
