"""What is remembered between runs for the sake of alerts and metrics."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from crawler.core.files import replacing
from crawler.core.owners import usual_owner

_FILE = "alerts.json"  # beside the store, so that it still works when the store does not


class WrittenMetrics(BaseModel):
    site: str
    path: Path


class State(BaseModel):
    in_trouble: set[str] = Field(default_factory=set)  # the jobs whose recovery is still to be told
    untold: list[str] = Field(default_factory=list)  # new errors that no one has heard of yet
    unsent: list[str] = Field(default_factory=list)  # problems and announcements whose message did not get through
    metrics: WrittenMetrics | None = None
    publishes: bool = False  # whether the site is ever `run`, and not only audited
    published_at: float = 0.0
    urls: int = 0
    findings: dict[str, int] = Field(default_factory=dict)

    @classmethod
    def read(cls, state_dir: Path) -> "State":
        with suppress(OSError, ValueError):
            return cls.model_validate_json((state_dir / _FILE).read_bytes())
        return cls()

    def write(self, state_dir: Path) -> None:
        data = self.model_dump_json().encode()
        try:
            with replacing(state_dir / _FILE, owner=usual_owner(state_dir)) as file:
                file.write(data)
        except OSError:  # a full disk has no room for a new file, but the old one's block can be written again
            with (state_dir / _FILE).open("r+b") as file:
                file.write(data)
                file.truncate()
