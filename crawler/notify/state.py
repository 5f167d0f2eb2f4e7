"""What is remembered between runs for the sake of alerts and metrics."""

from dataclasses import dataclass, field


@dataclass
class State:
    in_trouble: list[str] = field(default_factory=list)  # the jobs whose recovery is still to be told
    published_at: float = 0.0
    urls: int = 0
    findings: dict[str, int] = field(default_factory=dict)
