import gzip

import pytest

from crawler.sitemap import write
from crawler.sitemap.check import check_written
from crawler.sitemap.entry import MAX_BYTES
from crawler.sitemap.stream import SitemapError

ROOT = "https://a.test/"
SOUND = write.url_xml(ROOT, None, "")


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        ("", "does not hold what was written"),
        (SOUND * 2, "does not hold what was written"),
        (write.url_xml(ROOT, None, "<lastmod>"), "broken"),
        (write.url_xml(ROOT, None, "a&b"), "broken"),
        (write.url_xml(ROOT, None, "\x0b"), "broken"),
        (write.url_xml(ROOT, None, "<undeclared:loc/>"), "broken"),
    ],
)
def test_a_file_that_is_not_as_it_should_be_is_refused(second, problem):
    with pytest.raises(SitemapError, match=problem):
        check_written(gzip.compress(write.urlset([SOUND, second], ROOT)), 2)


def test_a_cut_file_is_refused():
    with pytest.raises(SitemapError, match="cut short"):
        check_written(gzip.compress(write.urlset([SOUND] * 9_000, ROOT))[:-4], 9_000)


def test_the_size_is_checked_to_the_byte():
    long = write.url_xml(ROOT + "x" * 2_000, None, "")
    xml = write.urlset([long] * 25_000, ROOT).ljust(MAX_BYTES)
    check_written(xml, 25_000)
    with pytest.raises(SitemapError, match="does not hold"):
        check_written(xml + b" ", 25_000)
