import csv
import gzip
import io
import json
import re
import subprocess
from datetime import date

import pytest

from crawler.config import load
from crawler.reader import Filter, Kind, NoSitemapError, Reader
from crawler.sitemap.seen import Seen
from tests.support.job import COMMAND, nightmap
from tests.support.programs import corpora
from tests.support.server import Reply, free_port, page, redirect
from tests.support.sitemaps import index, url, urlset

A, B = "https://e.test/é?a=1&b=2", "https://e.test/b"
CLEAN = urlset(A.replace("&", "&amp;"), B)


def read(target, *arguments, **options):
    with Reader(target, *arguments, **options) as reader:
        return [entry.loc for entry in reader.entries()], [str(problem) for problem in reader.problems]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(("\n\n  " + CLEAN).encode("utf-8-sig"), id="bom-and-blank-lines"),
        pytest.param(CLEAN.replace("\n", "\r\n").replace("UTF-8", "UTF-16").encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.replace("UTF-8", "ISO-8859-1").encode("latin-1"), id="latin-1"),
        pytest.param(gzip.compress(gzip.compress(CLEAN.encode())), id="gzipped-twice"),
        pytest.param(urlset(A, B).encode(), id="bare-ampersand"),
        pytest.param(urlset(f"\n  <![CDATA[{A[:12]}\n    {A[12:]}]]>\n", B + "<!-- & -->").encode(), id="cdata"),
        pytest.param(
            urlset(f"<url><image:image><image:loc>{B}.png</image:loc></image:image><loc>{A}</loc></url>", B).encode(),
            id="image",
        ),
        pytest.param(
            f"<s:urlset xmlns:s='x'><s:url><s:loc>{A}</s:loc></s:url>"
            f"<s:url><s:loc>{B}\x0b</s:loc></s:url></s:urlset>".encode(),
            id="prefix",
        ),
        pytest.param(gzip.compress(f"{A}\n{B}".encode()), id="text-gzipped"),
        pytest.param(f'\r\n {A} \r\n\r\n,\r\n"{B}"\r\n{B}\r\n'.encode("utf-16"), id="text-from-a-spreadsheet"),
        pytest.param(
            f"<rss><channel><link>x</link><item><link>{A}</link></item>"
            f"<item/><item><guid>{B}</guid></item></channel></rss>".encode(),
            id="rss",
        ),
        pytest.param(
            f"<feed><entry><link rel='edit' href='x'/><link href='{A}'/></entry>"
            f"<entry><link href='{B}'/></entry></feed>".encode(),
            id="atom",
        ),
    ],
)
def test_the_content_decides_and_every_saving_reads_alike(site, tmp_path, data):
    site.pages["/sitemap.php"] = Reply(data)
    (tmp_path / "s.xml.gz").write_bytes(data)
    assert read(site.url + "sitemap.php") == read(tmp_path / "s.xml.gz") == ([A, B], [])


def test_repairs_hold_across_chunk_edges(tmp_path):
    locs = [f"https://e.test/{n}?a=1&b=>2" for n in range(9_000)]
    forms = (lambda loc: loc, lambda loc: f"<![CDATA[{loc}]]>", lambda loc: loc.replace("&", "&#38;"))
    (tmp_path / "s").write_text(urlset(*(url(forms[n % 3](loc)) for n, loc in enumerate(locs))))
    assert read(tmp_path / "s") == (locs, [])


CORPUS = {
    "atom.xml": ("atom", 1),
    "feed.rss": ("rss", 4),
    "sitemap-images.xml": ("urlset", 1),
    "sitemap-links.xml": ("urlset", 3),
    "sitemap-mobile.xml": ("urlset", 3),
    "sitemap-news.xml": ("urlset", 2),
    "sitemap-videos.xml": ("urlset", 3),
    "sitemap-with-bom.txt": ("text", 2),
    "sitemap.badns.xml": ("urlset", 2),
    "sitemap.index.xml": ("index", 15),
    "sitemap.txt.gz": ("text", 5),
}


def test_other_peoples_files():
    entries = {}
    for path in (corpora() / "sitemaps").iterdir():
        with Reader(path, recurse=False) as reader:
            [(kind, entries[path.name])] = [(one.kind, list(one.entries())) for one in reader.sitemaps()]
        assert (kind, len(entries[path.name])) == CORPUS[path.name]
        assert not reader.problems
    assert entries.keys() == CORPUS.keys()
    assert len(entries["sitemap-images.xml"][0].images) == 2
    assert len(entries["sitemap-links.xml"][0].alternates) == 3
    assert entries["sitemap-videos.xml"][0].videos[0].duration == 600
    assert entries["sitemap-news.xml"][0].news.language == "en"
    assert [entry.mobile for entry in entries["sitemap-mobile.xml"]] == [True, True, False]
    for name in ("sitemap.badns.xml", "sitemap.index.xml"):
        nightmap("validate", corpora() / "sitemaps" / name, "--no-recurse", code=4)


@pytest.fixture
def two_lines(site):
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url}a.xml\nsitemap:/all.xml",
        "/all.xml": index(site.url + "a.xml", site.url + "b.xml"),
        "/a.xml": urlset(url(site.url + "old", lastmod="2024", priority=0.9), site.url + "both"),
        "/b.xml": urlset(url("/blog/new", lastmod="2024-01-08T10:00Z", priority=0.1), site.url + "both"),
        "/sitemap.xml": redirect("/all.xml"),
        "/any/page": page(),
    }
    return site


def test_any_url_of_a_site_gives_the_union_of_its_sitemaps(two_lines):
    site = two_lines
    assert read(site.url + "any/page") == ([site.url + path for path in ("old", "both", "blog/new")], [])
    assert len(site.asked("/a.xml")) == 1
    with Reader(site.url) as reader:
        assert reader.discover() == [site.url + "a.xml", site.url + "all.xml"]
        assert [len(one.children()) for one in reader.sitemaps() if one.kind is Kind.INDEX] == [2]


@pytest.mark.parametrize(
    ("only", "paths"),
    [
        (Filter(min_priority=0.5), ["old", "both"]),
        (Filter(modified_after=date(2024, 1, 2)), ["blog/new"]),
        (Filter(match=["/blog/", "old"]), ["old", "blog/new"]),
        (Filter(match=["/*th$"]), ["both"]),
    ],
)
def test_filters(two_lines, only, paths):
    with Reader(two_lines.url) as reader:
        assert [entry.loc for entry in reader.entries(only)] == [two_lines.url + path for path in paths]


def test_the_commands_formats(two_lines):
    site = two_lines
    row = {
        "loc": site.url + "old",
        "lastmod": "2024",
        "changefreq": None,
        "priority": 0.9,
        "sitemap": site.url + "a.xml",
    }
    assert json.loads(nightmap("read", site.url, "--format", "jsonl", "--min-priority", "0.6").stdout) == row
    [cells] = csv.DictReader(io.StringIO(nightmap("read", site.url, "--format", "csv", "--match", "/old").stdout))
    assert cells == row | {"changefreq": "", "priority": "0.9"}
    assert nightmap("read", site.url, "--locations").stdout.splitlines()[1] == f"{site.url}all.xml\tindex\t2"
    assert nightmap("read", site.url + "all.xml", "--no-recurse").stdout.split() == [
        site.url + "a.xml",
        site.url + "b.xml",
    ]
    assert "2024-01-31" in nightmap("read", site.url, "--modified-after", "01/02/2024", code=2).stderr


def test_the_usual_paths(site):
    site.pages["/wp-sitemap.xml"] = urlset(B)
    assert read(site.url) == ([B], [])
    assert [request.path for request in site.requests][:2] == ["/robots.txt", "/sitemap.xml"]


def test_an_html_page_is_not_a_sitemap_and_never_an_empty_success(site):
    site.fallback = page()
    for target in (site.url, site.url + "sitemap.xml"):
        assert "not a sitemap" in nightmap("read", target, code=4).stderr
    nightmap("read", f"http://127.0.0.1:{free_port()}/", code=1)
    assert "no file" in nightmap("read", "missing.xml", code=2).stderr


def test_loops_and_broken_children_are_reported_and_the_rest_is_read(site, tmp_path):
    (tmp_path / "secret.txt").write_text("https://e.test/secret")
    children = [site.url + name for name in ("sitemap.xml", "404.xml", "cut.xml", "good.xml")]
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url}robots.txt",
        "/sitemap.xml": index(*children, (tmp_path / "secret.txt").as_uri(), tmp_path / "secret.txt"),
        "/cut.xml": urlset(B + "1", B + "2")[:-25],
        "/good.xml": urlset(B),
    }
    done = nightmap("read", site.url, code=4)
    assert done.stdout.split() == [B + "1", B]
    assert len(done.stderr.splitlines()) == 6
    assert "cut.xml:4: its XML is broken" in done.stderr
    assert done.stderr.count("leads back") == 2
    assert len(site.asked("/sitemap.xml")) == len(site.asked("/robots.txt")) == 1


def test_endless_nesting_ends(site):
    site.fallback = lambda handler: index(site.origin + handler.path + "x")
    assert "nested more than 5 deep" in read(site.url + "sitemap")[1][0]
    assert len(site.requests) == 5


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (
            lambda: (
                b'<!DOCTYPE urlset [<!ENTITY x SYSTEM "file:///etc/passwd">]><urlset><url><loc>&x;</loc></url></urlset>'
            ),
            "entities",
        ),
        (lambda: gzip.compress(b"<urlset>" + url(B).encode() * 3_000_000, 1), "over 104,857,600 bytes"),
        (lambda: gzip.compress(b" " * 20_000_000, 1), "empty"),
    ],
    ids=["entities", "bomb", "spaces"],
)
def test_refused_at_once(tmp_path, data, why):
    (tmp_path / "s").write_bytes(data())
    with pytest.raises(NoSitemapError, match=why):
        read(tmp_path / "s")


def test_an_entity_declared_late_is_not_expanded_and_deep_xml_is_refused(tmp_path):
    late = f'<!DOCTYPE urlset [<!-- <urlset> {" " * 70_000} --><!ENTITY x "BOOM">]><urlset>{url(B + "&x;")}</urlset>'
    for text in (late, "<urlset>" + "<a>" * 100_000):
        (tmp_path / "s").write_text(text)
        done = nightmap("read", tmp_path / "s", code=None)
        assert "BOOM" not in done.stdout
        assert done.returncode == 4 or "&x;" in done.stdout


def test_a_local_index_reads_the_parts_beside_it(site, tmp_path):
    site.pages["/far.xml"] = urlset(B + "2")
    (tmp_path / "near.xml").write_text(urlset(B))
    (tmp_path / "index.xml").write_text(index(site.url + "near.xml", site.url + "far.xml"))
    assert read(tmp_path / "index.xml", load(overrides={"crawl.auth": "u:p"})) == ([B, B + "2"], [])
    assert [(r.path, r.headers["Authorization"]) for r in site.requests] == [("/far.xml", None)]


def test_a_sites_password_is_not_sent_to_another_site(site, new_site):
    other = new_site()
    site.pages["/sitemap.xml"] = other.pages["/sitemap.xml"] = urlset(B)
    settings = load(overrides={"site.url": site.url, "crawl.auth": "u:p"})
    assert read(site.url, settings) == read(other.url, settings)
    assert site.requests[0].headers["Authorization"]
    assert not other.requests[0].headers["Authorization"]


def test_it_behaves_in_a_pipe(tmp_path):
    (tmp_path / "s").write_text(urlset(*(f"{B}/{n}" for n in range(50_000))))
    for form in ("text", "csv"):
        line = f"set -o pipefail; cat s | {COMMAND} read /dev/stdin --format {form} | head -2 | tail -1"
        done = subprocess.run(
            ["bash", "-c", line.replace("cat s |", "(cat s || true) |")], cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.startswith(B)


def test_seen_survives_growing():
    add = Seen().add
    assert all(add(str(n)) for n in range(50_000))
    assert not any(add(str(n)) for n in range(50_000))


def test_a_local_index_never_takes_a_namesake_for_its_part(site, tmp_path):
    site.pages["/sitemap.xml?page=2"] = urlset(B + "2")
    for name, loc in (("sitemap.xml", B + "wrong"), ("en/sitemap.xml", B + "en"), ("de/sitemap.xml", B + "de")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(urlset(loc))
    (tmp_path / "i.xml").write_text(
        index(*(site.url + p for p in ("en/sitemap.xml", "de/sitemap.xml", "sitemap.xml?page=2")))
    )
    assert read(tmp_path / "i.xml") == ([B + "en", B + "de", B + "2"], [])


def test_a_usual_path_that_fails_is_a_problem(site):
    site.pages = {"/sitemap.xml": Reply(status=503), "/sitemap_index.xml": urlset(B)}
    assert read(site.url) == ([B], [f"{site.url}sitemap.xml: HTTP 503"])


@pytest.mark.parametrize(
    ("data", "found", "problem"),
    [
        (urlset(B, A, B + "2").encode("latin-1"), [B], "s:4: it is not valid UTF-8"),
        (gzip.compress(urlset(B).encode())[:-6], [B], "cut short"),
        (f"<urlset><URL><LOC>{B}</LOC></URL></urlset>".encode(), [], "<URL> does not belong"),
        (f"http://\n{B}\t0.5".encode(), [B], 's:1: "http://"'),
        (f"<!-- <!ENTITY {'x' * 90_000} --><urlset>{url(B)}<url/></urlset>".encode(), [B], "names no URL"),
    ],
    ids=["bad-byte", "cut-gzip", "upper-case", "text", "long-comment"],
)
def test_what_comes_before_a_fault_is_kept(tmp_path, data, found, problem):
    (tmp_path / "s").write_bytes(data)
    locs, [told] = read(tmp_path / "s")
    assert locs == found
    assert problem in told


WARNING = "<br />\n<b>Warning</b>: Undefined $x in <b>/var/www/map.php</b> on line <b>3</b><br />\n"
DECLARATION = '<?xml version="1.0"?>'
ROOT = CLEAN[CLEAN.index("<urlset") :]


@pytest.mark.parametrize(
    "before",
    [WARNING, *(text + DECLARATION for text in (WARNING, "Notice: x\n", "<!-- <?xml x -->", "\ufeff\ufeff"))],
)
def test_what_a_program_printed_before_the_xml_is_passed_over_but_is_not_valid(tmp_path, before):
    path = tmp_path / "sitemap.xml"
    path.write_text(before + ROOT)
    assert read(path) == ([A, B], [])
    assert re.search("very first thing|before the XML", nightmap("validate", path, code=4).stdout)
