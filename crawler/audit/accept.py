"""The findings that the owner has decided to live with: [[audit.accept]]."""

from datetime import UTC, datetime

from crawler.config.model import AuditSettings
from crawler.core.urls import Patterns


def accepted_urls(settings: AuditSettings, rule_id: str, at: float) -> Patterns:
    """The URLs on which a rule's findings are accepted. A block still holds on the day of its `until`."""
    day = datetime.fromtimestamp(at, UTC).date()
    in_force = [block for block in settings.accept if block.until is None or day <= block.until]
    return Patterns(block.match for block in in_force if block.rule in ("all", rule_id))
