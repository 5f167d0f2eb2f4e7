"""[[field]], from the settings to the report, and `inspect`."""

import csv
import io
import re

import pytest

from crawler.config import load
from crawler.errors import UsageError
from crawler.jobs.explain import explain
from crawler.jobs.inspection import inspect_page
from crawler.jobs.report import stored_report
from crawler.report.formats import as_csv
from tests.support.job import Job
from tests.support.server import Reply, page, redirect
from tests.support.structured import script

PRICE = {"name": "price", "css": ".price"}
RUNAWAY = "(a|aa)+$"
PRODUCT = {"@type": "Car", "name": "Van", "brand": {"name": "Ours"}, "offers": [{"@type": "Offer", "price": 19.99}]}


def priced(price, body=""):
    head = '<meta name="date" content="2024-01-31"><script src="/tag.js"></script>' + script(PRODUCT)
    return page(text="A spade", head=head, body=f'<p class="price">{price}</p>{body}')


@pytest.fixture
def job(site, tmp_path):
    site.etags = True
    site.pages |= {"/": page("/p/1", "/p/2"), "/p/1": priced("£5"), "/p/2": page(text="Sold out")}
    site.pages["/tag.js"] = Reply("", type="text/javascript")
    return Job(tmp_path, site.url)


def values(job, name="price"):
    return {job.path(row["url"]): row["fields"][name] for row in job.report()["pages"]}


def findings(job):
    rows = [row for row in job.report()["findings"] if row["rule"] == "field-price"]
    return {job.path(row["url"]): (row["detail"], row["state"]) for row in rows}


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ({"css": ".price"}, "£5 each", None),
        ({"css": "script", "attribute": "SRC"}, "/tag.js", None),
        ({"css": "script[src*=tag]", "expect": "present"}, "", None),
        ({"regex": r"£(\d+)"}, "5", None),
        ({"regex": r"£\d+"}, "£5", None),
        ({"data": "Product.offers.price"}, "19.99", None),
        ({"data": "Offer.price"}, "19.99", None),
        ({"data": "Product.brand"}, "Ours", None),
        ({"header": "x-CACHE"}, "HIT", None),
        ({"css": ".long"}, "a" * 999 + "…", None),
        ({"data": "Product.sku", "expect": "present"}, None, "it is missing"),
        ({"css": ".sale", "expect": "absent"}, None, None),
        ({"css": ".price", "expect": "absent"}, "£5 each", 'it is there: "£5 each"'),
        ({"css": ".price", "value_regex": "^£"}, "£5 each", None),
        ({"css": ".price", "value_regex": "^€"}, "£5 each", '"£5 each" does not match ^€'),
        ({"regex": RUNAWAY, "expect": "absent"}, None, "it could not be read within the limits"),
    ],
)
def test_what_a_field_reads(site, job, field, value, fault):
    html = priced("£5\n <b>each</b><script>x()</script>", f'<p class="long">{"a" * 2_000}</p>')
    site.pages["/p/1"] = Reply(html, headers={"X-Cache": "HIT"})
    [reading] = inspect_page(job.set(field=[{"name": "it", **field}]).settings, "/p/1").fields
    assert (reading.value, reading.fault) == (value, fault)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"css": "p["}, "not a CSS selector"),
        ({"regex": "("}, "has a regex that is not"),
        ({"css": "p", "value_regex": "["}, "has a value_regex that is not"),
        ({"data": "price"}, "needs a type"),
        ({}, "exactly one"),
        ({"css": "p", "header": "Age"}, "exactly one"),
        ({"regex": "a", "attribute": "b"}, "only with css"),
    ],
)
def test_a_bad_field_is_refused_by_name(field, message):
    with pytest.raises(UsageError, match=f'the field "price" .*{message}'):
        load(overrides={"field": [{"name": "price", **field}]})


def test_a_new_or_changed_field_is_filled_despite_304s_and_moves_no_date(job):
    job.run()
    dates = job.lastmods()
    job.set(field=[PRICE]).run("unchanged")
    assert values(job) == {"/": None, "/p/1": "£5", "/p/2": None}
    job.set(field=[{"name": "price", "regex": r"£(\d)"}]).run("unchanged")
    assert values(job)["/p/1"] == "5"
    assert job.lastmods() == dates


def test_a_304_keeps_a_value_and_is_not_asked_for_where_a_header_is_read(site, job):
    job.set(field=[PRICE, {"name": "cache", "header": "X-Cache", "match": "/p/2"}]).run()
    site.pages["/p/2"] = Reply(site.pages["/p/2"], headers={"X-Cache": "HIT"})
    job.run("unchanged")
    assert site.asked("/p/1")[-1].status == 304
    assert values(job)["/p/1"] == "£5"
    assert values(job, "cache")["/p/2"] == "HIT"


def test_a_check_is_compared_from_night_to_night(site, job):
    job.set(field=[PRICE | {"match": "/p/", "value_regex": "^£", "watch": True}]).audit()
    site.pages |= {"/p/1": priced("€6"), "/p/2": priced("£7")}
    report = job.audit()
    assert findings(job) == {"/p/1": ('"€6" does not match ^£', "new")}
    assert [job.path(row["url"]) for row in report["fixed"] if row["rule"] == "field-price"] == ["/p/2"]
    assert [(row["before"], row["after"]) for row in report["changes"] if row["change"] == "field"] == [
        ("price: £5", "price: €6"),
        ("price is missing", "price: £7"),
    ]


def test_a_changed_field_is_no_change_of_the_site(job):
    checked = PRICE | {"match": "/p/1", "expect": "present", "watch": True}
    job.set(field=[checked]).audit()
    job.set(field=[checked | {"css": ".cost"}])
    assert findings(job) == {}
    assert job.audit()["changes"] == []
    assert findings(job) == {"/p/1": ("it is missing", "ongoing")}


def test_a_runaway_regex_costs_one_field_on_one_page(site, job):
    site.pages["/p/1"] = priced("£5", "a" * 200)
    site.pages["/p/2"] = page() + "aa"
    job.set(field=[PRICE, {"name": "slow", "regex": RUNAWAY}]).run()
    assert values(job, "slow") == {"/": None, "/p/1": None, "/p/2": "a"}
    assert [reading.state for reading in explain(job.settings, "/p/1").fields] == ["found", "unread"]


def test_a_field_is_a_column_of_text(site, job):
    site.pages["/p/1"] = priced("=1+1")
    job.set(field=[PRICE, {"name": "title", "css": "p"}]).audit()
    with stored_report(job.settings) as report:
        report.table = "pages"
        as_csv.write(report, file := io.BytesIO())
    row = list(csv.DictReader(io.StringIO(file.getvalue().decode())))[1]
    assert (row["price"], row["title"], row["field:title"]) == ("'=1+1", "A page", "A spade")


def test_a_check_fails_a_command_and_can_be_accepted(job):
    job.set(field=[PRICE | {"match": "/p/", "expect": "present"}])
    assert job.run().fails("error", False)
    job.set(audit__accept=[{"rule": "field-price", "match": "/p/2", "reason": "It is sold out."}])
    assert not job.run("unchanged").fails("error", False)


def test_inspect_prints_a_page_and_makes_no_store(job):
    text = job.set(field=[PRICE]).command("inspect", "/p/1").stdout
    rows = dict(re.findall(r"(?m)^  (\S.*?)  +(.*)$", text))
    expected = {"Own date": "2024-01-31", "Types": "Car", "Eligible for": "Product snippet", "Field": "price: £5"}
    assert {name: rows[name] for name in expected} == expected
    assert not job.state.exists()


@pytest.mark.parametrize(
    ("path", "status", "reason"),
    [("/gone", 404, "client-error"), ("/old", 301, "redirect"), ("/private", None, "blocked-by-robots")],
)
def test_inspect_gives_the_verdict_of_a_crawl(site, path, status, reason):
    site.pages |= {"/old": redirect("/new"), "/robots.txt": "User-agent: *\nDisallow: /private"}
    seen = inspect_page(load(), site.origin + path)
    assert (seen.status, seen.reason) == (status, reason)


def test_inspect_keeps_the_sites_password_from_another_host(job, new_site):
    other = new_site(host="127.0.0.2")
    inspect_page(job.set(crawl__auth="user:secret").settings, other.url)
    assert [request.headers["Authorization"] for request in other.requests] == [None, None]


def test_the_store_has_a_view_of_the_fields(site, job):
    job.set(field=[PRICE | {"match": "/p/"}, {"name": "kind", "header": "Content-Type", "match": "/$"}]).run()
    assert job.query("SELECT url, name, value FROM fields ORDER BY url") == [
        (site.url, "kind", "text/html; charset=utf-8"),
        (site.url + "p/1", "price", "£5"),
        (site.url + "p/2", "price", None),
    ]
