"""What the command line lets a scenario vary."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    repeat: int
    pages: int | None  # None: the scenario's own size
    sizes: Sequence[int]
    against: str | None = None  # the command of another version of nightmap
