import os
import struct
import time

import openpyxl
import pytest

from crawler.errors import UsageError
from tests.support.job import Job
from tests.support.search_console import (
    day,
    import_file,
    import_members,
    indexing,
    pages_csv,
    performance,
    zipped,
)

SITE = "https://www.moths.test/"
CLICKS = {f"{SITE}a": (1693, 20_000, 5.62), f"{SITE}b": (2, 40, 11)}
STORED = [("/a", 1693, 20_000, 5.62), ("/b", 2, 40, 11)]


@pytest.fixture
def job(tmp_path):
    """Nothing is crawled here."""
    return Job(tmp_path, SITE)


def stored(job):
    return job.query("SELECT target, clicks, impressions, round(position, 2) FROM search_pages ORDER BY 1")


def in_use(job, column):
    [(value,)] = job.query(f"SELECT {column} FROM search_exports WHERE is_in_use")
    return value


def saved(job, content, name="Pages.csv", days_ago=0):
    path = job.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(path, (time.time() - days_ago * 86_400,) * 2)
    return path


TABLES = {
    "plain": pages_csv(CLICKS),
    "japanese": pages_csv(CLICKS, "上位のページ,クリック数,表示回数,CTR,掲載順位"),
    "unknown language": pages_csv(CLICKS, "ページ,ක්ලික්,ደረጃ,CTR,ቦታ"),
    "no headings": pages_csv(CLICKS, ""),
    "utf-16": pages_csv(CLICKS).replace(",", "\t").encode("utf-16"),
    "german excel": (
        f"Die häufigsten Seiten;Klicks;Impressionen;CTR;Position\r\n{SITE}a;1.693;20.000;8,47%;5,62\r\n"
        f"{SITE}b;2;40;5,00%;11\r\n;;;;\r\n"
    ).encode("cp1252"),
    "compare mode": (
        "Top pages,Last 28 days Clicks,Previous 28 days Clicks,Last 28 days Impressions,Previous 28 days Impressions,"
        "Last 28 days CTR,Previous 28 days CTR,Last 28 days Position,Previous 28 days Position\n"
        f"{SITE}a,1693,1,20000,2,8.47%,50%,5.62,9\n{SITE}b,2,0,40,0,5%,0%,11,0"
    ),
    "other order": f"Our best,,,\nposition,page,impressions,clicks\n5.62,{SITE}a,20000,1693\n11,{SITE}b,40,2",
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_of_pages_is_read_in_any_form(job, form):
    import_file(job, saved(job, TABLES[form]))
    assert stored(job) == STORED


def test_a_zip_gives_its_pages_and_its_period(job):
    imported = import_members(job, performance(CLICKS))
    assert stored(job) == STORED
    assert imported.text == f"1,695 clicks on 2 pages, from {day(29)} to {day(2)}"
    assert imported.notes == []


def test_a_workbook_is_read_like_the_zip(job):
    book = openpyxl.Workbook()
    book.active.append(["Suchanfragen", "Klicks", "Impressionen", "CTR", "Position"])
    book.active.append(["falter", 9, 90, 0.1, 3])
    pages = book.create_sheet("Seiten")
    pages.append(["Die häufigsten Seiten", "Klicks", "Impressionen", "CTR", "Position"])
    for url, (clicks, impressions, position) in CLICKS.items():
        pages.append([url, clicks, impressions, clicks / impressions, position])
    book.save(path := job.folder / f"moths.test-Performance-on-Search-{day(5)}.xlsx")
    import_file(job, path)
    assert stored(job) == STORED
    assert in_use(job, "as_of") == day(5)


def test_a_position_that_excel_took_for_a_date_costs_only_itself(job):
    import_file(job, saved(job, f"Seiten;Klicks;Impressionen;CTR;Position\n{SITE}a;7;70;10%;Mai 62"))
    assert stored(job) == [("/a", 7, 70, None)]


def test_a_bad_row_is_counted(job):
    assert import_file(job, saved(job, pages_csv(CLICKS) + f"\n{SITE}c,many,1,1%,1")).skipped == 1


def test_spellings_of_one_page_are_summed_and_other_hosts_left_out(job):
    rows = {
        f"{SITE}caf%C3%A9": (10, 300, 2),
        "http://moths.test/café#menu": (5, 100, 6),
        f"{SITE}caf%c3%a9?utm_source=x&srsltid=y": (1, 0, 3),
        "https://shop.moths.test/café": (99, 99, 1),
    }
    imported = import_members(job, performance(rows))
    assert stored(job) == [("/caf%C3%A9", 16, 400, 3)]
    assert imported.notes == ["Left out: 1 row of other sites."]


@pytest.mark.parametrize(("rows", "total"), [(999, 999), (1000, 5000)])
def test_the_total_of_an_export_that_is_cut_comes_from_its_dates(job, rows, total):
    import_members(job, performance({f"{SITE}{number}": 1 for number in range(rows)}, total=5000))
    assert in_use(job, "total_clicks") == total


@pytest.mark.parametrize("order", [(30, 2), (2, 30), (2, 30, 2, 30)])
def test_the_newest_export_is_used_whatever_the_order(job, order):
    for days_ago in order:
        import_members(job, performance({f"{SITE}{days_ago}": 50}, days_ago))
    assert [row[0] for row in stored(job)] == ["/2"]


def test_two_exports_of_one_day_do_not_take_turns(job):
    for name in "aba":
        import_members(job, performance({f"{SITE}{name}": 50}))
    assert [row[0] for row in stored(job)] == ["/b"]


def test_a_lone_table_does_not_grow_younger_by_being_copied(job):
    first = import_file(job, saved(job, TABLES["plain"], days_ago=100))
    again = import_file(job, saved(job, TABLES["german excel"]))
    assert in_use(job, "as_of") == day(100)
    assert "too old" in first.notes[-1]
    assert again.notes == []


def test_the_zip_corrects_the_date_of_its_lone_table(job):
    import_file(job, saved(job, TABLES["plain"]))
    import_members(job, performance(CLICKS, days_ago=200))
    assert in_use(job, "as_of") == day(200)


def test_an_unpacked_table_takes_its_dates_from_those_beside_it(job):
    for name, text in performance(CLICKS, days_ago=40).items():
        saved(job, text, name)
    import_file(job, job.folder / "Pages.csv")
    assert in_use(job, "as_of") == day(40)


@pytest.mark.parametrize("days", ["30.11.2020\n01.12.2020", "11/30/2020\n12/1/2020", "2020-11-01 - 2020-12-01"])
def test_days_are_read_as_any_country_writes_them(job, days):
    import_members(job, performance(CLICKS) | {"Chart.csv": f"Datum\n{days}"})
    assert in_use(job, "as_of") == "2020-12-01"


@pytest.mark.parametrize("filters", [f"Search type,Web\nDate,x\nPage,{SITE}blog/", "Suchtyp,Bild\nDatum,x"])
def test_a_filtered_export_does_not_replace_a_whole_one(job, filters):
    import_members(job, performance(CLICKS, days_ago=20))
    imported = import_members(job, performance({f"{SITE}blog/": 5}) | {"Filters.csv": f"Filter,Value\n{filters}"})
    assert stored(job) == STORED
    assert "not used" in imported.text


def test_a_reason_replaces_only_its_own_earlier_export(job):
    import_members(job, indexing("Soft 404", [f"{SITE}a"], days_ago=9))
    import_members(job, indexing("Explorée, actuellement non indexée", [f"{SITE}b"], days_ago=9))
    import_members(job, indexing("Soft 404", []))
    assert job.query("SELECT url, last_crawled FROM search_verdicts") == [(f"{SITE}b", "2026-01-13")]


def understated(path):
    data = bytearray(zipped(path, {"Pages.csv": "x" * 20_000_000}).read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 100)
    return bytes(data)


COUNTS = {"Critical issues.csv": "Reason,Source,Validation,Pages\nSoft 404,Website,Not Started,3"}
REFUSED = {
    "queries": (performance({})["Queries.csv"], 'not by page. Its first column is "Top queries"'),
    "no clicks": (f"Top pages,Impressions,CTR,Position\n{SITE}a,5,2%,1", "Total clicks ticked"),
    "another site": (pages_csv({"https://other.test/": 5}), "for another site: its pages are on other.test"),
    "no rows": (pages_csv({}), "no rows"),
    "no reason": (indexing("x", [SITE])["Table.csv"], "only in that export's metadata"),
    "only counts": (lambda path: zipped(path, COUNTS).read_bytes(), "only counts"),
    "cut short": (lambda path: zipped(path, performance(CLICKS)).read_bytes()[:300], "cannot be read as a zip"),
    "bomb": (lambda path: zipped(path, {"Pages.csv": "x" * 20_000_000}).read_bytes(), "too large"),
    "bomb of lines": (lambda path: zipped(path, {"Pages.csv": "x\n" * 300_000}).read_bytes(), "too large"),
    "bomb of cells": (lambda path: zipped(path, {"Pages.csv": "x," * 2_000_000}).read_bytes(), "too large"),
    "bomb that understates": (understated, "cannot be read as a zip"),
    "nested": (lambda path: zipped(path, {"a.csv": zipped(path, COUNTS).read_bytes()}).read_bytes(), "another zip"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_cannot_be_used_says_why_and_loses_nothing(job, case):
    import_members(job, performance(CLICKS))
    content, why = REFUSED[case]
    with pytest.raises(UsageError, match=why):
        import_file(job, saved(job, content(job.folder / "made.zip") if callable(content) else content))
    assert stored(job) == STORED
