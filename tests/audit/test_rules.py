"""Each rule, on the sites in cases/."""

import inspect
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from crawler.audit.manual import manual
from crawler.audit.rules import RULES
from crawler.store.rule_views import VIEWS
from tests.audit.cases import (
    content,
    crawlers,
    indexing,
    links,
    regressions,
    rendering,
    responses,
    search_console,
    structured_data,
)
from tests.audit.cases.case import NAMED, Fault, NearMiss
from tests.audit.markup import a, canonical, described, html
from tests.support.crawler_hits import import_hits
from tests.support.job import Job
from tests.support.programs import program
from tests.support.search_console import import_members
from tests.support.server import Reply, Site

ROOT = Path(__file__).parents[2]
TOPICS = (responses, indexing, content, structured_data, links, rendering, regressions, search_console, crawlers)
CASES = [case for topic in TOPICS for case in topic.CASES]
FAULTS = [case for case in CASES if isinstance(case, Fault)]
NEAR_MISSES = [case for case in CASES if isinstance(case, NearMiss)]


def home_page(paths):
    """It has none of the faults that a case could be about, and is too small to need compressing."""
    head = canonical("{site}/") + described("A description of the home page that is long enough to pass.")
    head += '<meta name="viewport" content="x"><meta property="og:title" content="x">'
    body = "".join(a(path) for path in paths if not path.endswith(("_", ".txt", ".xml"))) + " ho" * 200
    headings = "<h1>Home</h1><h2>Two</h2><h3>Three</h3>"
    return html(body, head, title="The home page of the site", h1=headings, lang="lang=en")


@dataclass
class Stage:
    """The servers of one case."""

    site: Site
    other: Site
    job: Job

    def filled(self, value):
        """With the real origins in place of {site} and {other}."""
        if isinstance(value, str):
            return value.replace("{site}", self.site.origin).replace("{other}", self.other.origin)
        if isinstance(value, Reply):
            headers = {name: self.filled(text) for name, text in value.headers.items()}
            return replace(value, body=self.filled(value.body), headers=headers)
        return value

    def serve(self, pages):
        """A proxy is asked for whole URLs."""
        prefix = NAMED if self.job.url.startswith(NAMED) else ""
        for path, reply in pages.items():
            self.site.pages[prefix + path if path.startswith("/") else path] = self.filled(reply)

    def url(self, where):
        root = self.job.overrides.get("site.public_url", self.job.url)
        return root + where[1:] if where.startswith("/") else self.filled(where)

    def findings(self, case):
        """The URL and evidence of the rule's findings, on the last night."""
        for members in case.exports:
            import_members(self.job, {name: self.filled(text) for name, text in members.items()})
        if case.hits:
            import_hits(self.job, case.hits)
        for _ in range(case.nights):
            report = self.job.audit()
        if case.then:
            self.serve(case.then)
            report = self.job.audit()
        return [(finding["url"], finding["detail"]) for finding in report["findings"] if finding["rule"] == case.rule]


@pytest.fixture
def stage(case, new_site, tls, tmp_path, request):
    if "crawl.render" in case.settings:
        program("chromium-headless-shell")
    if case.is_named:
        request.getfixturevalue("every_name_is_loopback")
    context = tls.lasting(*case.certificate) if case.certificate else tls.context
    site = new_site(tls=context if case.tls else None)
    other = new_site(host="127.0.0.2")
    other.fallback = lambda handler: Reply(status=int(handler.path[1:4]))
    job = Job(tmp_path, f"{NAMED}/").set(crawl__proxy=site.url) if case.is_named else Job(tmp_path, site.url)
    job.set(crawl__ca_file=tls.authority if case.tls else None, **case.settings)
    stage = Stage(site, other, job)
    pages = case.pages() if callable(case.pages) else case.pages
    stage.serve({"/": home_page([path for path in pages if path.startswith("/")])} | pages)
    return stage


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.rule)
def test_a_fault_is_found_at_its_url_with_its_evidence(case, stage):
    found = stage.findings(case)
    assert sorted(url for url, _ in found) == sorted(map(stage.url, case.finds))
    for where, expected in case.finds.items():
        evidence = dict(found)[stage.url(where)]
        if isinstance(expected, re.Pattern):
            assert re.fullmatch(stage.filled(expected.pattern), evidence)
        else:
            assert evidence == stage.filled(expected)


@pytest.mark.parametrize("case", NEAR_MISSES, ids=lambda case: case.rule)
def test_a_near_miss_is_crawled_and_not_found_at_fault(case, stage):
    assert stage.findings(case) == []
    statuses = dict(stage.job.query("SELECT url, status FROM pages"))
    for where, status in case.crawled.items():
        assert statuses[stage.url(where)] == status
    left_alone = {where for where, status in case.crawled.items() if status is None}
    assert stage.site.pages.keys() - {request.path for request in stage.site.requests} <= left_alone


@pytest.mark.parametrize("cases", [FAULTS, NEAR_MISSES], ids=["fault", "near-miss"])
def test_every_rule_has_a_case(cases):
    assert {case.rule for case in cases} == RULES.keys()


def test_every_rule_is_explained():
    for rule in RULES.values():
        assert rule.title, rule.id
        assert rule.why.endswith("."), rule.id
        assert rule.fix, rule.id


def test_the_manual_is_up_to_date():
    assert (ROOT / "docs/rules.md").read_text() == manual(), "run: python -m crawler.audit.manual docs/rules.md"


def test_the_sql_of_rules_names_only_the_views_made_for_them():
    modules = {inspect.getmodule(rule.check) for rule in RULES.values()}
    source = "".join(map(inspect.getsource, modules))
    assert set(re.findall(r"\b(?:FROM|JOIN)\s+([\w.]+)", source)) == VIEWS.keys()
