"""The section, changefreq and priority that the settings give a URL."""

from crawler.config.model import SitemapSettings
from crawler.core.urls import Patterns
from crawler.sitemap.write import hints_xml


class Hints:
    """[[sitemap.rule]]: for each field, the longest matching pattern wins."""

    def __init__(self, settings: SitemapSettings) -> None:
        self._settings = settings
        self._sections = {rule.match: rule.section for rule in settings.rule if rule.section}
        self._changefreqs = {rule.match: rule.changefreq for rule in settings.rule if rule.changefreq}
        self._priorities = {rule.match: rule.priority for rule in settings.rule if rule.priority is not None}
        self._patterns = [Patterns(values) for values in (self._sections, self._changefreqs, self._priorities)]

    def of(self, url: str) -> tuple[str, str | None, float | None]:
        """The section, changefreq and priority that rules give a URL."""
        if not self._settings.rule:
            return "", None, None
        section, frequency, priority = (patterns.match(url) or "" for patterns in self._patterns)
        return self._sections.get(section, ""), self._changefreqs.get(frequency), self._priorities.get(priority)

    def hints(self, url: str, changefreq: str | None, priority: float | None) -> str:
        """The XML for a source's entry, whose own values come first."""
        if self._settings.rule:
            _, ruled_changefreq, ruled_priority = self.of(url)
            changefreq, priority = changefreq or ruled_changefreq, ruled_priority if priority is None else priority
        return hints_xml(changefreq, self._settings.default_priority if priority is None else priority)
