"""How far a job has come, for whoever watches it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    CRAWLING = "crawling"
    SOURCES = "reading the sources"
    SITEMAPS = "reading the sitemaps"
    AUDITING = "auditing"
    PUBLISHING = "publishing"
    REPORTING = "reporting"


@dataclass
class Progress:
    stage: Stage = Stage.CRAWLING
    done: int = 0
    queued: int = 0
    errors: int = 0
    fetched: int = 0  # pages only
    not_modified: int = 0


OnProgress = Callable[[Progress], None]
