import re
import tomllib
from pathlib import Path

import pytest

from crawler import __version__
from crawler.config import Settings, load
from crawler.config.load import assignment, keys
from crawler.errors import UsageError

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


def test_the_example_shows_every_setting_and_no_other():
    shown, table = set(), ""
    for line in EXAMPLE.read_text().splitlines():
        if header := re.match(r"(?:# )?\[+([\w.-]+)\]", line):
            table = re.sub(r"^(sitemap\.section|audit\.rules)\..*", r"\1", header[1])
            shown.add(table)
        elif key := re.match(r"(?:# )?(\w+) = ", line):
            shown.add(f"{table}.{key[1]}")
    assert shown == {key for key in keys(Settings) if not key.startswith("source.urls.")}


def test_the_example_states_the_real_defaults():
    stated = tomllib.loads(EXAMPLE.read_text())
    defaults = Settings().model_dump(by_alias=True)
    del stated["site"]["url"]
    for table, values in stated.items():
        assert values == {key: defaults[table][key] for key in values}
    assert load([EXAMPLE]).crawl.user_agent == f"nightmap/{__version__}"


def test_the_examples_commented_keys_are_valid_too(tmp_path, monkeypatch):
    text = re.sub(r"(?m)^# (?=\[|\w+ = )", "", EXAMPLE.read_text())
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "a-long-enough-secret")
    for name in re.findall(r'(?:ca_file|robots_file|logo|scheduler_\w+) = "(.*?)"', text):
        (tmp_path / name).touch()
    (tmp_path / "public").mkdir()
    (tmp_path / "public/index.html").touch()
    (tmp_path / "all.toml").write_text(text)
    assert load([tmp_path / "all.toml"]).crawl.max_depth == 10


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"crawl.concurency": 2}, "crawl.concurency is not a setting. Did you mean crawl.concurrency?"),
        ({"site.max_pages": 2}, "Did you mean crawl.max_pages?"),
        ({"Crawl.delay": 2}, "Did you mean crawl?"),
        ({"crawl.concurrency": 0}, "crawl.concurrency: it must be greater than or equal to 1"),
        ({"crawl.exclude": ["cart"]}, 'crawl.exclude[1]: "cart" must start with /'),
        ({"crawl.exclude": "/cart"}, "crawl.exclude: it must be a list"),
        ({"sitemap.file": "all.xml"}, "sitemap.file: it must hold {n}"),
        ({"sitemap.file": "sitemap{n?}.xml"}, "sitemap.file and sitemap.index would both write sitemap.xml"),
        ({"sitemap.index": "../x.xml"}, "sitemap.index: it must be a plain file name"),
        ({"sitemap.max_entries": 50_001}, "sitemap.max_entries"),
        ({"sitemap.ignore_selectors": ["div["]}, "not a CSS selector"),
        ({"sitemap.rule": [{"match": "/", "priority": 2}]}, "sitemap.rule[1].priority"),
        ({"site.url": "ftp://e.test"}, "site.url: it must start with https://"),
        ({"site.url": "e.test", "site.start_urls": ["https://other.test/"]}, "site.start_urls"),
        ({"crawl.auth": "${NO_SUCH_VARIABLE}"}, "crawl.auth: the environment variable NO_SUCH_VARIABLE is not set"),
        ({"crawl.robots_file": "missing.txt"}, "crawl.robots_file: there is no file"),
        ({"publish.keep_backups": "some"}, "publish.keep_backups: "),
    ],
)
def test_a_bad_setting_names_its_key(overrides, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(overrides=overrides)


def test_an_error_never_repeats_a_secret():
    for overrides in ({"crawl.auth": "hunter2"}, {"crawl.headers.X": "hunter2\n"}, {"crawl.proxy": "u:hunter2@p"}):
        with pytest.raises(UsageError) as caught:
            load(overrides=overrides)
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_file_as_people_save_it(tmp_path, encoding, newline):
    (tmp_path / "n.toml").write_bytes('\n[site]\n\nurl = "e.test/é/"\n'.replace("\n", newline).encode(encoding))
    assert load([tmp_path / "n.toml"]).site.url == "https://e.test/%C3%A9/"


def test_layers_and_relative_paths(tmp_path):
    (tmp_path / "sites").mkdir()
    (tmp_path / "base.toml").write_text('crawl.delay = 1\ncrawl.retries = 0\npublish.dir = "www"')
    (tmp_path / "sites/a.toml").write_text('site.url = "http://u:p%40ss@a.test:81/docs/"\ncrawl.delay = 2')
    settings = load([tmp_path / "base.toml", tmp_path / "sites/a.toml"], dict([assignment("gate.free_removals=9")]))
    assert (settings.crawl.delay, settings.crawl.retries, settings.gate.free_removals) == (2, 0, 9)
    assert settings.publish.dir == str(tmp_path / "www")
    assert settings.state_dir == tmp_path / "sites/.nightmap/a.test_81_docs"
    assert (settings.site.url, settings.crawl.auth) == ("http://a.test:81/docs/", "u:p@ss")


def test_no_break_spaces_from_a_web_page_count_as_spaces_outside_values(tmp_path):
    (path := tmp_path / "n.toml").write_text('[crawl]\n\xa0exclude\xa0=\xa0["/a\xa0b"]', encoding="utf-8")
    assert load([path]).crawl.exclude == ["/a\xa0b"]


def test_a_markdown_fence_is_named(tmp_path):
    (path := tmp_path / "n.toml").write_text("```toml\n[crawl]\n```")
    with pytest.raises(UsageError, match="Markdown fence"):
        load([path])
