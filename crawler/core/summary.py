"""What a job came to. `crawler.jobs.journal` makes it from the results of the job's stages."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, Self, TypedDict

from crawler.core.text import count

Outcome = Literal[
    "published", "unchanged", "held", "dry-run", "audited", "in-progress", "rolled-back", "failed", "interrupted"
]


class RuleTally(NamedTuple):
    severity: str
    total: int
    new: int


class TopCause(TypedDict):
    id: str
    rule: str
    severity: str
    sentence: str
    new: int  # findings


@dataclass(frozen=True)
class Summary:
    """Its fields are the keys of `--json`."""

    run: int | None = None
    outcome: Outcome = "failed"
    complete: bool = False
    reasons: list[str] = field(default_factory=list)  # why it was held, or failed
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the warnings that tell of something broken
    announcements: list[str] = field(default_factory=list)  # those that tell of a change that must not go unseen
    unmended_run: int | None = None  # a nightly run that broke off, and that this publish or rollback does not mend
    duration: float = 0.0

    # Of the crawl
    site: str | None = None
    fetched: int = 0
    not_modified: int = 0
    carried: int = 0  # pages that a rolling crawl did not request
    carried_days: int = 0  # since the oldest of them was checked
    waiting: int = 0  # new pages that its budget did not reach
    unchecked_links: int = 0  # to other hosts
    is_list: bool = False  # whether only a list of URLs was audited

    # Of the listing
    left_out: dict[str, int] = field(default_factory=dict)  # the site's pages, by reason

    # Of the audit
    findings: dict[str, int] = field(default_factory=dict)  # by severity, the gravest first
    is_compared: bool = False  # whether there was an earlier audit to set the findings against
    new_findings: dict[str, int] = field(default_factory=dict)
    new_errors: list[str] = field(default_factory=list)  # the first few
    regressions: list[str] = field(default_factory=list)  # the first few new ones that are not errors
    accepted_findings: dict[str, int] = field(default_factory=dict)  # they are among `findings`, and are never new
    fixed: int = 0
    top_causes: list[TopCause] = field(default_factory=list)  # above notice level, less those that are accepted
    top_rules: dict[str, RuleTally] = field(default_factory=dict)
    crashed_rules: list[str] = field(default_factory=list)
    report: str | None = None  # the path of the HTML report

    # Of the publication
    urls: int = 0
    added: int = 0
    removed: int = 0
    changed: int = 0
    failing: int = 0  # pages that stay listed for now although they fail
    files: list[str] = field(default_factory=list)  # the whole set, the index last
    written: list[str] = field(default_factory=list)  # the files that changed
    location: str | None = None  # where the files are
    index_url: str | None = None
    release: int | None = None  # the store's number for the set that it left live
    overridden: list[str] = field(default_factory=list)  # reasons to hold that --force set aside
    approve: str | None = None  # the command that publishes a held run
    is_dry_run: bool = False
    held_days: int = 0  # since the first of the runs that were held in a row
    urls_digest: str | None = None  # of the URLs of a set that is not live, so that two such sets can be compared
    allowance: str | None = None  # the [[gate.allow]] block under which a held run's turnover would have passed

    # Of the aftercare
    is_verified: bool = False  # the site was seen to serve the published files
    warmed: int = 0
    submitted: int = 0  # to IndexNow

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        values = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        values["top_rules"] = {rule: RuleTally(*tally) for rule, tally in stored.get("top_rules", {}).items()}
        return cls(**values)

    def as_dict(self) -> dict[str, object]:
        return asdict(self)

    def with_warnings(self, warnings: list[str]) -> Self:
        return replace(self, warnings=self.warnings + warnings)

    def with_problems(self, problems: list[str]) -> Self:
        return replace(self, warnings=self.warnings + problems, problems=self.problems + problems)

    def with_announcements(self, announcements: list[str]) -> Self:
        new_warnings = [text for text in announcements if text not in self.warnings]
        return replace(self.with_warnings(new_warnings), announcements=self.announcements + announcements)

    @property
    def unchecked_warnings(self) -> list[str]:
        if not self.unchecked_links:
            return []
        return [
            f"{count(self.unchecked_links, 'external link')} went unchecked, for lack of time or of answers. "
            "The next run begins with them, and crawl.external_wait gives it longer."
        ]

    @property
    def carried_text(self) -> str:
        age = f"up to {count(self.carried_days, 'day')} ago" if self.carried_days else "within the last day"
        return f"{count(self.carried, 'page')}, last checked {age}"

    @property
    def is_live(self) -> bool:
        return self.outcome in ("published", "unchanged")

    @property
    def is_trouble(self) -> bool:
        return self.outcome in ("failed", "held", "interrupted")

    @property
    def is_well(self) -> bool:
        """Whether the site's nightly job works, as far as this job can tell."""
        return not self.is_trouble and not self.unmended_run

    def fails(self, severity: str, new_only: bool = False) -> bool:
        """Whether the audit has findings this grave or graver, or cannot vouch that it has none."""
        unaccepted = {name: total - self.accepted_findings.get(name, 0) for name, total in self.findings.items()}
        counts = self.new_findings if new_only else unaccepted
        if not self.complete or not counts or self.crashed_rules:
            return True
        severities = list(counts)
        return any(counts[name] for name in severities[: severities.index(severity) + 1])
