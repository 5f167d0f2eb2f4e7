"""A page's fields, as `explain` and `inspect` show them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from crawler.audit.field_rules import field_fault
from crawler.config.own_fields import FieldSettings
from crawler.core.own_fields import FieldState, state_of, text_or_none
from crawler.core.records import FieldValue


@dataclass(frozen=True)
class FieldReading:
    name: str
    state: FieldState
    value: str | None
    fault: str | None  # how it fails its check


def field_readings(fields: Iterable[FieldSettings], values: Mapping[str, FieldValue]) -> list[FieldReading]:
    """Of the fields that were looked for on a page."""
    readings = []
    for field in fields:
        if field.own_field.key in values:
            value = values[field.own_field.key]
            fault = field_fault(field, value) if field.is_check else None
            readings.append(FieldReading(field.name, state_of(value), text_or_none(value), fault))
    return readings
