"""`redirects suggest` in two steps: `matching.py crawl` reads the folders old/ and new/, and `matching.py match` prints
the suggestions as JSON."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.config import Settings, load
from crawler.jobs.compare.sides import Side, SideRequest, open_side
from crawler.jobs.redirects.suggest import suggest, with_terms
from crawler.store import runs
from crawler.store.db import copy_store, opened


def settings_of(name: str) -> Settings:
    return load(overrides={"site.folder": name, "site.state_dir": f"{name}-state", "crawl.check_external": False})


def crawl(name: str) -> None:
    settings = settings_of(name)
    settings.state_dir.mkdir()
    with open_side(with_terms(SideRequest(name, settings))) as side:
        copy_store(side.settings.state_dir, settings.state_dir)


@contextmanager
def crawled(name: str) -> Iterator[Side]:
    with opened(Path(f"{name}-state")) as db:
        only_crawl = runs.get_crawl(db, 1)
        assert only_crawl
        yield Side(name, db, only_crawl, settings_of(name), run=None)


def match() -> None:
    with crawled("old") as old, crawled("new") as new:
        print(json.dumps(suggest(old, new)))


if __name__ == "__main__":
    if sys.argv[1] == "crawl":
        crawl("old")
        crawl("new")
    else:
        match()
