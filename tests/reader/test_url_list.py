"""Lists of URLs as people save them."""

import gzip

import openpyxl
import pytest

from crawler.config import Settings
from crawler.core.tables import Row, read_sheets
from crawler.errors import UsageError
from crawler.reader.url_list import read_url_list
from tests.support.server import page
from tests.support.sitemaps import urlset

A, B = "https://e.test/a", "https://e.test/b"


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_url_list(path, Settings(), read.told.append)

    read.told = []
    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", f"# pages\r{A} \r\r  {B}\r{A}"),
        ("l.txt", f"{A}\t200\n{B}"),
        ("l.txt", f"Adresse;Status\n{A};200\n{B};404"),
        ("l.csv", f"{A};200\n{B};404"),
        ("l.csv", f"{A};1,5\n{B};2,5"),
        ("l.csv", f"{A}|200\n{B}|404"),
        ("l.csv", f"sep=;\r\nID;Seite\r\n1;{A}\r\n;\r\n2;{B}\r\n"),
        ("l.csv", f'Export, March\n\nTitle, Link\n"One,\nand ""more""", "{A}"\nTwo, {B}\n'),
        ("l.csv", f'"URL"\n"{A}"\n"{B}"'),
        ("l.CSV", f"{A},,\n{B},,"),
        ("export", f"1,{A}\n2,{B}"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_url_column_is_found(read, name, text, encoding):
    assert read(name, text.encode(encoding)) == [A, B]
    assert read.told == []


@pytest.mark.parametrize("delimiter", ",;\t")
def test_one_row(read, delimiter):
    assert read("l.csv", f"{A}{delimiter}200") == [A]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("l.txt", f"{A},1\n{B},2", [f"{A},1", f"{B},2"]),
        ("l.txt", f"{A};v=1", [f"{A};v=1"]),
        ("l.csv", f"URL\n{A},1\n{B}", [f"{A},1", B]),
        ("l.csv", f"URL,Status\n{A};v=1,200", [f"{A};v=1"]),
        ("l.csv", f'"{A},1"\n"{B},2"', [f"{A},1", f"{B},2"]),
    ],
)
def test_a_comma_or_semicolon_in_a_url_stays(read, name, text, expected):
    assert read(name, text) == expected


@pytest.mark.parametrize(
    ("encoding", "header", "path"),
    [("cp1252", "Größe", "über"), ("cp1251", "Адрес", "новости"), ("cp932", "アドレス", "日本語")],
)
def test_a_code_page_is_guessed_aloud(read, encoding, header, path):
    text = f"{header};Code\n{A}/{path};200\n"
    assert read("l.csv", text.encode(encoding)) == read("l.csv", text)
    [note] = read.told
    assert encoding in note


def test_of_two_columns_the_one_named_url_is_read(read):
    assert read("l.csv", f"Canonical,URL\n{A},{B}") == [B]
    assert "column 2 was read" in read.told[0]


def test_a_bad_row_is_named(read):
    assert read("l.txt", f"{A}\n\nwww.e.test/b") == [A]
    assert "l.txt:3" in read.told[0]


def test_a_sitemap_is_still_a_list(read):
    xml = urlset(A, B)
    assert read("l.csv", xml) == read("l.gz", gzip.compress(xml.encode())) == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [(f'{A},"One\n{B},Two\n', "quote that is not closed"), (b"PK\x03\x04 cut short", "as a workbook")],
)
def test_a_damaged_file_is_refused(read, content, message):
    with pytest.raises(UsageError, match=message):
        read("l.csv", content)


def test_a_workbooks_cells_are_text(tmp_path):
    path = workbook(tmp_path / "l.xlsx", Map=[[], [None, " /old ", 301, 0.5]])
    assert read_sheets(path)[1].rows == [Row(2, ["", "/old", "301", "0.5"])]


def test_a_sheet_with_a_cell_far_out_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD100000"] = A
    book.save(tmp_path / "l.xlsx")
    with pytest.raises(UsageError, match="over the limit"):
        read_sheets(tmp_path / "l.xlsx")


def test_an_audit_reads_the_sheet_that_has_urls(site, job):
    site.pages = {"/a": page("/c"), "/b": page()}
    pages = [["Clicks", "Top pages"], [7, site.url + "a"], [3, "/b"]]
    job.command("audit", "--urls", workbook(job.folder / "l.xlsx", Queries=[["moths", 7]], Pages=pages))
    assert site.paths_asked() == {"/a", "/b"}


def test_another_origins_list_names_both_and_the_flag_that_joins_them(site, new_site, job):
    public = new_site()
    site.pages["/a"] = page()
    (job.folder / "l.txt").write_text(public.url + "a")
    message = job.command("audit", "--urls", "l.txt", code=2).stderr
    assert f"on {public.origin}, but the site is {site.origin}" in message
    assert f"--public-url {public.url}" in message
    assert not public.requests
    job.command("audit", "--urls", "l.txt", "--public-url", public.url)
    assert site.asked("/a")


def test_a_decomposed_accent_is_kept_and_named(read):
    assert read("l.txt", f"{A}/e\u0301") == [f"{A}/e%CC%81"]
    assert "l.txt:1 has an accent" in read.told[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", f"\u200b{A}\u00a0\n{B} \u200b\n"),
        ("l.csv", f'URL\n"=HYPERLINK(""{A}"",""Home"")"\n{B}\n'),
        ("l.txt", f'=HYPERLINK("{A}")\n=HYPERLINK("{B}")\n'),
        ("l.txt", f"URL status\n{A} 200 OK\n{B}  404\n"),
        ("l.txt", f"  12 {A}\n   3 {B}\n"),
        ("l.xls", f'<table><tr><th>n<th>URL<tr><td>1<td>{A}<tr><td>2<td><a href="{B}">Shop</a></table>'),
    ],
)
def test_what_surrounds_a_url_is_left_out(read, name, text):
    assert read(name, text) == [A, B]


def test_a_number_may_be_part_of_a_url(read):
    assert read("l.txt", f"{A} 200\n{B}") == [A + "%20200", B]
