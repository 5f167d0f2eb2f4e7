"""The rules that the owner's fields make."""

from collections.abc import Iterable

from crawler.audit.facts import Page
from crawler.audit.rule import Rule, RuleScope
from crawler.config.own_fields import FieldSettings
from crawler.core.own_fields import search
from crawler.core.records import FieldValue, Reason
from crawler.core.text import capped

_PAGES_THAT_VISITORS_SEE = (None, Reason.NOINDEX, Reason.CANONICALISED, Reason.GOOGLEBOT)
_MAX_QUOTED_LENGTH = 200


def field_rules(fields: Iterable[FieldSettings]) -> dict[str, Rule]:
    rules = [_rule(field) for field in fields if field.is_check]
    return {rule.id: rule for rule in rules}


def field_fault(field: FieldSettings, value: FieldValue) -> str | None:
    """A check that could not be made has not passed."""
    if value is False:
        return "it could not be read within the limits"
    if value is None:
        return None if field.expect == "absent" else "it is missing"
    quoted = f'"{capped(value, _MAX_QUOTED_LENGTH)}"'
    if field.expect == "absent":
        return f"it is there: {quoted}" if value else "it is there"
    matched = search(field.value_regex, value) if field.value_regex else value
    if matched is False:
        return f"value_regex ran out of time on {quoted}"
    return f"{quoted} does not match {field.value_regex}" if matched is None else None


def _rule(field: FieldSettings) -> Rule:
    own = field.own_field

    def was_looked_for(page: Page) -> bool:
        return own.key in page.detail.get("fields", ())

    def check(page: Page, _: float) -> str | None:
        return field_fault(field, page.detail["fields"][own.key]) if was_looked_for(page) else None

    wish = f"to match {field.value_regex}" if field.value_regex else f"to be {field.expect}"
    return Rule(
        id=f"field-{field.name}",
        topic="fields",
        title=f"Field {field.name} not as expected",
        why=f'The settings expect {own.finder} = "{own.query}" {wish}.',
        fix="Mend the page, or change the [[field]]. `nightmap inspect URL` shows what is read there.",
        severity=field.severity,
        scope=RuleScope.URL,
        check=check,
        when=_PAGES_THAT_VISITORS_SEE,
        subject=was_looked_for,
        field_key=own.key,
        expectation=wish,
    )
