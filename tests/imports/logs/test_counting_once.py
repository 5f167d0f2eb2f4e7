import gzip

import pytest

from crawler.imports.logs import bookmark, ledger, seams
from crawler.store import hits
from crawler.store.db import opened
from tests.support.logs import BROWSER, DAY, NOON, STRANGER, line, lines

VISIT = line(agent=BROWSER)
W3C_FIELDS = "#Fields: date time cs-uri-stem sc-status cs(User-Agent)\n"


def w3c_rows(count):
    return "".join(f"2025-06-16 12:00:{second:02} /a 200 Googlebot\n" for second in range(count))


HISTORIES = {
    "the same again": ([lines(0, 50), lines(0, 50)], 50),
    "grown": ([lines(0, 50), lines(0, 80)], 80),
    "emptied, and grown past its old size": ([lines(0, 20), lines(20, 80)], 80),
    "compressed": ([lines(0, 50), gzip.compress(lines(0, 60).encode())], 60),
    "overlapping": ([lines(0, 50), lines(30, 80)], 80),
    "the older file last": ([lines(50, 80), lines(0, 50)], 80),
    "joined": ([lines(0, 50), lines(50, 80), lines(50, 80) + lines(0, 50)], 80),
    "joined with an overlap": ([lines(0, 50) + lines(20, 80)], 80),
    "joined with a short overlap": ([lines(0, 50) + lines(47, 80)], 80),
    "joined to itself twice": ([lines(0, 4) * 3], 4),
    "an overlap that holds identical lines": ([(line() * 2 + lines(1, 3)) * 2], 4),
    "an overlap with one hit among visitors": ([(VISIT + lines(1, 2) + line(at=NOON + 11, agent=BROWSER)) * 2], 1),
    "an overlap in a W3C log": ([W3C_FIELDS + w3c_rows(5) * 2], 5),
    "a round of requests twice in one second": ([(line() + line(status=304) + VISIT) * 2], 4),
    "identical lines astride two seconds": ([(line() + line(at=NOON + 1)) * 2], 4),
    "half a line": ([lines(0, 50)[:-30], lines(0, 50)], 50),
    "half of an added field": ([line(after=' "192.0'), line(after=' "192.0.2.1"')], 1),
    "with other line ends": ([lines(0, 50), lines(0, 50).replace("\n", "\r\n")], 50),
    "identical lines": ([line() * 3, line() * 3], 3),
    "one more identical line": ([line() * 3, line() * 4], 4),
    "identical lines out of order": ([line() + line(at=NOON + 61) + line()], 3),
    "two servers in one second": ([line(), line(address="192.0.2.8")], 2),
}


@pytest.fixture
def short_overlap(monkeypatch):
    monkeypatch.setattr(bookmark, "_OVERLAP_BYTES", 1_000)


@pytest.mark.usefixtures("short_overlap")
@pytest.mark.parametrize(("contents", "total"), HISTORIES.values(), ids=HISTORIES)
def test_each_request_counts_once(logs, contents, total):
    for content in contents:
        logs.write(content)
        logs.read_news()
    assert logs.hits() == {"/a": total}


@pytest.mark.usefixtures("short_overlap")
def test_a_night_reads_only_what_is_new(logs):
    path = logs.write(lines(0, 100))
    logs.read_news()
    assert logs.read_news() == 0
    path.rename(logs.folder / "access.log.1")
    assert logs.read_news() == 0
    logs.write(lines(0, 110), "access.log.1")
    assert 10 <= logs.read_news() < 20


@pytest.mark.usefixtures("short_overlap")
def test_a_w3c_log_keeps_its_fields_when_it_grows(logs):
    for count in (50, 60):
        logs.write(W3C_FIELDS + w3c_rows(count))
        logs.read_news()
    assert logs.hits() == {"/a": 60}


@pytest.mark.parametrize("seam", range(5, 30, 3))
def test_a_seam_is_found_wherever_the_batches_end(monkeypatch, seam):
    monkeypatch.setattr(seams, "_REACH_CHARACTERS", 12)
    texts = [f"{second:02}" for second in (*range(seam), *range(seam - 4, 40))]
    handed_on = []
    for stretch in seams.stretches(([text] for text in texts), int):
        handed_on += ["seam", *stretch.texts] if stretch.follows_seam else stretch.texts
    assert handed_on == [*texts[:seam], "seam", *texts[seam:]]


def test_an_import_that_was_cut_off_is_completed_by_the_next(logs, monkeypatch):
    def add_days_once(*_):
        monkeypatch.setattr(hits, "add_days", interrupt)

    def interrupt(*_):
        raise KeyboardInterrupt

    logs.write(lines(0, 9_000))
    monkeypatch.setattr(ledger, "_MOST_PENDING", 10)
    monkeypatch.setattr(seams, "_REACH_CHARACTERS", 1_000)
    monkeypatch.setattr(hits, "add_days", add_days_once)
    with pytest.raises(KeyboardInterrupt):
        logs.read_news()
    assert 0 < logs.hits()["/a"] < 9_000
    monkeypatch.undo()
    logs.read_news()
    assert logs.hits() == {"/a": 9_000}


def test_ranges_that_are_added_later_verify_earlier_hits(logs):
    logs.write(line("/a?p=1") + line("/b?mine", address=STRANGER))
    logs.read_news()
    logs.with_ranges().read_news()
    assert logs.hits("target || ' ' || verification") == {"/a?p=1 verified": 1, "/b not-in-list": 1}


def test_a_verified_hit_stays_so_when_the_list_changes(logs):
    logs.with_ranges().read(line())
    logs.with_ranges("198.51.100.0/24").read(line())
    assert logs.hits("verification") == {"verified": 1}


def test_days_are_kept_back_from_the_newest(logs):
    logs.set(import__keep_days=2).read(line() + line(at=NOON + DAY) + line(at=NOON + 2 * DAY, agent=BROWSER))
    assert logs.hits("day") == {"2025-06-17": 1}
    assert logs.query("SELECT * FROM log_days") == [("2025-06-17",), ("2025-06-18",)]
    assert logs.query("SELECT minute FROM counted_hits") == [((NOON + DAY) // 60,)]


def test_a_log_from_before_those_days_says_so(logs):
    logs.read(line())
    [warning] = logs.read(line(at=NOON - 100 * DAY)).warnings
    assert "import.keep_days" in warning


def test_a_scanner_fills_only_its_share_of_a_day(logs, monkeypatch):
    monkeypatch.setattr(hits, "MAX_OTHER_ROWS_A_DAY", 2)
    logs.read("".join(line(f"/{number}", status=404) for number in range(9)) + line())
    logs.read(line("/0", at=NOON + 1, status=404))
    assert logs.hits() == {"/0": 2, "/1": 1, hits.OTHER_TARGETS: 7, "/a": 1}


def test_a_flood_in_one_minute_is_cut_off_and_told(logs, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_HITS_A_MINUTE", 5)
    [warning] = logs.read(line() * 8).warnings
    assert "3 were not counted" in warning


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("/old/", "/new/", {"/new/a": 2, "/x": 1}), ("/", "/new/", {"/new/old/a": 1, "/new/a": 1, "/new/x": 1})],
)
def test_hits_follow_a_site_to_another_folder(logs, old, new, expected):
    logs.read(line("/old/a") + line("/new/a") + line("/x"))
    with opened(logs.state) as db:
        hits.move_folder(db, old, new)
    assert logs.hits() == expected
