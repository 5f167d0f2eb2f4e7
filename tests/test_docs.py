"""The manual's links lead somewhere. tests/cli/test_commands.py checks that it has every command and flag."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def relative_links(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    return [link for link in links if "://" not in link]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.is_file():
        return False
    return not anchor or anchor in anchors_of(target)


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert [link for link in relative_links(page) if not resolves(link, page)] == []


@pytest.mark.parametrize("link", ["docs/no-such-page.md", "docs/commands.md#no-such-heading", "#no-such-heading"])
def test_a_broken_link_is_noticed(link):
    assert not resolves(link, README)


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(README)}
    assert set(MANUAL) - linked == set()


def test_every_page_that_the_code_or_the_example_settings_name_exists():
    files = [ROOT / "config.example.toml", *ROOT.glob("crawler/**/*.py"), *ROOT.glob("crawler/**/*.sql")]
    named = {ROOT / name for file in files for name in re.findall(r"\bdocs/[\w-]+\.md", file.read_text())}
    assert named - set(MANUAL) == set()
