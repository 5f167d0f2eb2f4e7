import pytest
import xlsxwriter

from crawler.config import Settings
from crawler.errors import UsageError
from crawler.reader.url_pairs import read_url_pairs

PAIRS = [("/a", "/b"), ("/c", None), ("/%C3%BC?x=1", "https://example.test/d#e")]
LAST = "https://example.test/d#e"


def read(tmp_path, content, name="map.csv", told=None):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    pairs = read_url_pairs(path, Settings(), pytest.fail if told is None else told.append)
    return [(pair.old, pair.new) for pair in pairs]


@pytest.mark.parametrize(
    "content",
    [
        f"/a,/b\n/c,\n/ü?x=1,{LAST}\n",
        f"/a,/b\n/c\n/ü?x=1,{LAST}\n/a,/b\n",
        f"\ufeffOLD;New\r\n/a;/b\r\n;\r\n/c;-\r\n/ü?x=1;{LAST}\r\n",
        f"Relaunch\n\nNo,Redirect to,Old URL\n1,/b,/a\n2,,/c\n3,{LAST},/ü?x=1\n",
        f"vanha\tuusi\n/a\t/b\n/c\n/ü?x=1\t{LAST}".encode("utf-16"),
        f"# moved\n/a   /b 301\n/c#top\n#/x /y\n/ü?x=1 -> {LAST}\n",
        f"old,new,score,band\n/a,/b,0.9,sure\n/c,,0,none\n/ü?x=1,{LAST},0.5,review\n",
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == PAIRS


@pytest.mark.parametrize(("header", "score"), [("Old;New;Score;Band\n", 0.5), ("", None)])
def test_bands_are_read_with_or_without_a_header(tmp_path, header, score):
    (tmp_path / "map.csv").write_text(f"{header}/a;/b;0,5;review\n")
    [pair] = read_url_pairs(tmp_path / "map.csv", Settings(), pytest.fail)
    assert (pair.band, pair.score) == ("review", score)


def test_a_workbook_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "map.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([("From", "To"), *PAIRS]):
            sheet.write_row(number, 1, row)
    assert read(tmp_path, None, "map.xlsx") == PAIRS


def test_a_sitemap_gives_old_urls_alone(tmp_path):
    xml = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://a.test/x</loc></url></urlset>'
    assert read(tmp_path, xml, "sitemap.xml") == [("https://a.test/x", None)]


def test_a_path_keeps_its_spaces_commas_and_slashes(tmp_path):
    assert read(tmp_path, "/my file.pdf\n/a,b\n//x/y\n", "old.txt") == [
        ("/my%20file.pdf", None),
        ("/a,b", None),
        ("//x/y", None),
    ]


def test_a_row_without_a_url_is_named(tmp_path):
    read(tmp_path, "old,new\n/a,/b\nabout,\n", told=(told := []))
    assert told == [f'skipped {tmp_path}/map.csv:3: "about" is neither a path nor a full http or https URL']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("old,new\n/a,about-us\n", 'map.csv:2: "about-us" is neither'),
        ("/a,/b\nabout,/c\n", 'map.csv:2: "about" is neither'),
        ('old,new\n"/a\n/b",/c\n', "several lines"),
        ("old,new\n", "holds no URL"),
    ],
)
def test_a_pair_that_cannot_be_read_is_refused(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content)
