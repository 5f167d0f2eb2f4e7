from dataclasses import replace
from pathlib import Path

import pytest

from crawler.audit.manual import manual
from crawler.audit.rules import RULES
from crawler.errors import UsageError
from crawler.http import folder_server
from tests.audit.cases import CASES, NOINDEX, TEXT, a, canonical, described, html
from tests.support.job import Job
from tests.support.programs import program
from tests.support.server import Reply, page

ROOT = Path(__file__).parents[2]
# A home page that breaks no rule which a case could be about.
HOME = {
    "head": canonical("{site}/") + described("A description of the home page that is long enough to pass.")
    + '<meta name="viewport" content="x"><meta property="og:title" content="x">',
    "title": "The home page of the site", "h1": "<h1>Home</h1><h2>Two</h2><h3>Three</h3>", "lang": "lang=en",
}  # fmt: skip


@pytest.mark.parametrize("fires", [True, False], ids=["fires", "near-miss"])
@pytest.mark.parametrize("rule", RULES)
def test_rule(new_site, tls, tmp_path, rule, fires):
    case = CASES[rule][not fires]
    case = dict(case() if callable(case) else case)
    site, other = new_site(tls=tls.context if case.pop("tls", False) else None), new_site(host="127.0.0.2")
    if "crawl.render" in case:
        program("chromium")
    nights = case.pop("nights", 1)
    other.fallback = lambda handler: Reply(status=int(handler.path[1:4]))

    def filled(reply):
        if isinstance(reply, Reply):
            return replace(reply, body=filled(reply.body), headers={k: filled(v) for k, v in reply.headers.items()})
        return (
            reply.replace("{site}", site.origin).replace("{other}", other.origin) if isinstance(reply, str) else reply
        )

    pages = {path: reply for path, reply in case.items() if path.startswith("/")}
    links = "".join(a(path) for path in pages if not path.endswith(("_", ".txt", ".xml")))
    site.pages = {path: filled(reply) for path, reply in ({"/": html(links + " home" * 200, **HOME)} | pages).items()}
    job = Job(tmp_path, site.url).set(
        crawl__ca_file=tls.authority if "https" in site.url else None,
        **{k: v for k, v in case.items() if k not in pages},
    )
    found = [finding for finding in [job.audit() for _ in range(nights)][-1]["findings"] if finding["rule"] == rule]
    if rule == "not-compressed":
        found = [finding for finding in found if finding["url"] != site.url]
    assert bool(found) == fires, found


def test_every_rule_is_explained_and_in_the_manual():
    assert all(rule.title and rule.why.endswith(".") and rule.fix for rule in RULES.values())
    assert (ROOT / "docs/rules.md").read_text() == manual(), "run: python -m crawler.audit.manual docs/rules.md"


def test_a_well_made_site_has_no_error_and_no_warning(tmp_path):
    with folder_server.serving(ROOT / "fixtures/well-made") as url:
        report = Job(tmp_path, url).set(site__public_url="https://www.example.com/").audit()
    assert len(report["pages"]) == 3
    assert {finding["rule"] for finding in report["findings"]} == {"thin-content", "h3-missing"}


def test_a_fault_in_a_menu_is_one_finding_with_its_full_count(site, job):
    menu = "<nav>" + "".join(a(f"/{n}") for n in range(40)) + a("/gone", "Old shop") + '<img src="/logo"></nav>'
    site.pages = {f"/{n}": html(menu + a("/gone", "Again") * (n % 2)) for n in range(40)} | {"/": html(menu)}
    findings = job.audit()["findings"]
    for rule, path in (("broken-link", "gone"), ("image-alt-missing", "logo")):
        [found] = [finding for finding in findings if finding["rule"] == rule]
        assert (found["url"], found["linked_from_count"], len(found["linked_from"])) == (site.url + path, 41, 10)
    assert {"url": site.url, "anchor": "Old shop"} in findings[0]["linked_from"] + findings[1]["linked_from"]


def test_a_page_that_the_owner_set_aside_gets_a_notice_and_no_more(site, job):
    site.pages = {"/": html(a("/N") + a("/C")), "/N": "<img src=/>" + NOINDEX, "/C": canonical(site.url)}
    found = {(job.path(f["url"]), f["rule"]) for f in job.audit()["findings"] if f["url"] != site.url}
    assert found == {("/N", "noindex"), ("/C", "canonicalised")}


def test_link_rank_and_inlinks(site, job):
    site.pages = {
        "/": page("/hub", "/a", "/b"),
        "/a": page("/hub", "/a"),
        "/b": page("/hub", "/leaf"),
        "/hub": page("/"),
    }
    site.pages["/leaf"] = page()
    pages = {job.path(row["url"]): row for row in job.audit()["pages"]}
    assert [pages[path]["inlinks"] for path in ("/", "/hub", "/a", "/leaf")] == [1, 3, 1, 1]
    assert 100 == pages["/"]["rank"] >= pages["/hub"]["rank"] > pages["/a"]["rank"] > pages["/leaf"]["rank"] == 0


def test_new_settings_need_no_crawl(site, job):
    site.pages = {"/": html(a("/old/1") + TEXT, title="x" * 40), "/old/1": html(title="y" * 40)}
    job.audit()
    site.requests.clear()
    job.set(
        audit__rules={
            "title-long": {"limit": 30, "severity": "Error", "ignore": ["/old/"]},
            "lang-missing": {"severity": "off"},
        }
    )
    findings = job.report()["findings"]
    assert [(f["rule"], f["url"]) for f in findings if f["severity"] == "error"] == [("title-long", site.url)]
    assert not site.requests and all(finding["rule"] != "lang-missing" for finding in findings)


@pytest.mark.parametrize(
    ("rules", "message"), [({"title-lnog": {}}, "title-long"), ({"noindex": {"limit": 1}}, "no limit")]
)
def test_settings_that_fit_no_rule_are_refused_before_the_crawl(site, job, rules, message):
    with pytest.raises(UsageError, match=message):
        job.set(audit__rules=rules).run()
    assert not site.requests


@pytest.mark.parametrize("rule", ["title-long", "title-duplicate", "image-alt-missing"])
def test_a_rule_that_crashes_is_loud_and_does_not_stop_the_publish(site, job, monkeypatch, rule):
    site.pages["/"] = html('<img src="/">')
    monkeypatch.setitem(RULES, rule, replace(RULES[rule], check=lambda *_: 1 / 0))
    summary = job.run(None)
    assert summary.outcome == "published" and summary.findings["warning"] and summary.fails("error")
    assert rule in summary.problems[0] and "ZeroDivisionError" in (job.state / "report.html").read_text()
