import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.sitemap import parse
from crawler.sitemap.entry import NAMESPACE
from crawler.sitemap.stream import SitemapError, Stream

OPENING = f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- ours -->\n<urlset xmlns="{NAMESPACE}">\n'
PLAIN = [
    "<url><loc>https://a.test/</loc></url>\n",
    "<url><loc>http://a.test/?a=1&amp;amp;b='2'</loc><priority>1</priority></url>",
    "<url>\r\n\t<loc>https://a.test/b</loc>\r\n\t<lastmod>2024-01-31T10:00:00.5+01:00</lastmod>\r\n</url>\r\n",
    "<url><loc>https://a.test/c</loc><lastmod>2024</lastmod><changefreq>daily</changefreq><priority>0.50</priority></url>",
]
OTHERS = [
    "<url><loc>https://a.test/?a=1&b=2&#38;</loc></url>\n",
    "<url><loc> https://a.test/é </loc><changefreq>Daily</changefreq><priority>0,5</priority></url>",
    "<url><lastmod>2024</lastmod><loc>https://a.test/d</loc></url>",
    "<url><loc>https://a.test/]]></loc></url>",
    "<url><loc>https://a.test/\x01</loc></url>",
    "<url><loc>/relative</loc></url>",
    "<url><loc>mailto:a@a.test</loc></url>\n",
    "<url></url>\n",
    *("<!--", "-->", "<![CDATA[", "]]>", "<?pi ", "?>", "<url>", "</url>", "<other/>", "</urlset>", "\n", "\r", "&"),
]
OPENINGS = [
    OPENING,
    f"\n\nWarning: late\n{OPENING}",
    "<urlset>",
    "<urlset><!--",
    "<urlset><other/>",
    "<urlset a='&'>",
    "<urlset a='1' a='2'>",
    "<urlset><x:y/>",
    "<urlset x:y='1'>",
    "<!DOCTYPE urlset [<!ATTLIST loc xmlns CDATA 'urn:other'>]><urlset>",
    "<sitemapindex>",
]


class ParsedStream(Stream):
    def plain_urls(self):
        return iter(())


def outcome(stream_type, text):
    heard = []
    stream = stream_type(io.BytesIO(text.encode()), lambda *repair: heard.append(repair))
    entries = []
    try:
        for entry in parse.entries(stream, "here", lambda *skip: heard.append(skip), "https://a.test/"):
            entries.append(entry)
    except SitemapError as error:
        heard.append((error.line, str(error)))
    return entries, heard


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(PLAIN), max_size=3),
    st.lists(st.sampled_from(PLAIN + OTHERS), max_size=5),
    st.sampled_from(["</urlset>\n", ""]),
)
def test_entries_faults_and_lines_are_those_that_the_parser_gives(opening, first, then, closing):
    text = opening + "".join(first + then) + closing
    assert outcome(Stream, text) == outcome(ParsedStream, text)


@pytest.mark.parametrize("other", OTHERS[:8])
def test_the_parser_takes_over_far_into_a_file(other):
    text = OPENING + "".join(PLAIN) * 500 + other + "".join(PLAIN) * 300 + "</urlset>"
    assert outcome(Stream, text) == outcome(ParsedStream, text)


def test_plain_entries_are_spared_the_parser():
    stream = Stream(io.BytesIO((OPENING + "".join(PLAIN) * 500 + "</urlset>").encode()))
    assert sum(map(len, stream.plain_urls())) == 2_000
    assert list(stream.items()) == []
