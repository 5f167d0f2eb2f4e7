from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from crawler.sitemap import write
from crawler.sitemap.entry import MAX_BYTES, MAX_ENTRIES, Alternate, Entry, Video
from crawler.sitemap.roller import roll

ROOT = "https://xn--bcher-kva.test/"


def test_a_file_is_split_by_bytes():
    alternates = tuple(Alternate(f"l{n}", f"{ROOT}language-{n}/é") for n in range(15))
    items = ((n, write.entry_xml(Entry(f"{ROOT}{n}", alternates=alternates))) for n in range(MAX_ENTRIES))
    files = list(roll(lambda _: (), 0, items, MAX_ENTRIES, MAX_BYTES - write.frame_bytes(ROOT)))
    assert sum(len(items) for _, items in files) == MAX_ENTRIES
    assert len(files) == 2
    assert MAX_BYTES - 5_000 < len(write.urlset((xml for _, xml in files[0][1]), ROOT)) <= MAX_BYTES


def test_characters_that_xml_forbids_are_dropped():
    entry = Entry(ROOT, videos=(Video(ROOT, "<T>", "one\x0btwo\ud800", ROOT),))
    root = etree.fromstring(write.urlset([write.entry_xml(entry)], ROOT))
    assert [root.findtext(f".//{{*}}{name}") for name in ("title", "description")] == ["<T>", "onetwo"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 10))), st.integers(1, 6), st.integers(10, 40))
def test_every_entry_is_dealt_once_and_stays_unless_a_limit_forbids(homes, max_entries, max_bytes):
    def were_in(number):
        return [(seq, "x" * size) for seq, (home, size) in enumerate(homes) if home == number]

    def fits(items):
        return len(items) <= max_entries and sum(len(xml) for _, xml in items) <= max_bytes

    files = dict(roll(were_in, 4, were_in(0), max_entries, max_bytes))
    assert sorted(seq for items in files.values() for seq, _ in items) == list(range(len(homes)))
    assert all(fits(items) for items in files.values())
    assert all(items == sorted(items) for items in files.values())
    assert all(set(were_in(n)) <= set(files.get(n, ())) for n in range(1, 5) if fits(were_in(n)))
