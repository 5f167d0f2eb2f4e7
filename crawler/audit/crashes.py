"""The rules that raised. One rule's bug must not cost the findings of the others."""

import traceback

from crawler.audit.rule import Rule


class Crashes:
    def __init__(self) -> None:
        self.by_rule: dict[str, str] = {}  # the first error of each, in words

    def note(self, rule: Rule, error: Exception, url: str) -> None:
        if rule.id not in self.by_rule:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self.by_rule[rule.id] = f"{error!r} in {frame.name}, line {frame.lineno}, on {url}"
