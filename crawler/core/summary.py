"""What a job came to."""

from dataclasses import asdict, dataclass, field
from typing import Literal

Outcome = Literal["published", "unchanged", "held", "dry-run", "audited", "rolled-back", "failed", "interrupted"]


@dataclass
class Summary:
    run: int | None = None
    outcome: Outcome = "failed"
    complete: bool = False
    reasons: list[str] = field(default_factory=list)  # why it was held, or failed
    warnings: list[str] = field(default_factory=list)
    fetched: int = 0
    not_modified: int = 0
    urls: int = 0
    added: int = 0
    removed: int = 0
    changed: int = 0
    files: list[str] = field(default_factory=list)  # the whole set, the index last
    findings: dict[str, int] = field(default_factory=dict)
    duration: float = 0.0

    site: str | None = None
    report: str | None = None  # the path of the HTML report
    is_list: bool = False  # whether only a list of URLs was audited
    is_compared: bool = False  # whether there was an earlier audit to set the findings against
    new_findings: dict[str, int] = field(default_factory=dict)
    new_errors: list[str] = field(default_factory=list)  # the first few
    fixed: int = 0
    top_rules: dict[str, tuple[str, int, int]] = field(default_factory=dict)  # severity, findings, and new ones
    is_verified: bool = False  # the site was seen to serve the published files
    warmed: int = 0
    submitted: int = 0  # to IndexNow
    written: list[str] = field(default_factory=list)  # the files that changed
    location: str | None = None  # where the files are
    index_url: str | None = None
    release: int | None = None  # the store's number for the set that it left live
    overridden: list[str] = field(default_factory=list)  # reasons to hold that --force set aside
    approve: str | None = None  # the command that publishes a held run
    problems: list[str] = field(default_factory=list)  # the warnings that tell of something broken

    def warn_loudly(self, text: str) -> None:
        self.warnings.append(text)
        self.problems.append(text)

    @property
    def is_live(self) -> bool:
        return self.outcome in ("published", "unchanged")

    def fails(self, severity: str, new_only: bool = False) -> bool:
        """Whether the audit has findings this grave or graver, or cannot vouch that it has none."""
        counts = self.new_findings if new_only else self.findings
        names = list(counts)
        is_unsure = not self.complete or not counts or any("audit rule" in problem for problem in self.problems)
        return is_unsure or any(counts[name] for name in names[: names.index(severity) + 1])

    def as_dict(self) -> dict[str, object]:
        return asdict(self)
