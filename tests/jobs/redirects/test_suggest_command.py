import csv

from tests.support.job import nightmap
from tests.support.server import page


def build(folder, pages):
    folder.mkdir()
    (folder / "index.html").write_text(page(*pages, title="Home", text="Welcome"))
    for name, topic in pages.items():
        text = " ".join(f"{topic}{number}" for number in range(80))
        (folder / name).write_text(page(title=f"All about {topic}", text=text))


def test_a_table_of_suggestions_is_corrected_and_made_into_rules(tmp_path):
    build(tmp_path / "old", {"a.html": "spades", "b.html": "rakes", "c.html": "hoes"})
    build(tmp_path / "new", {"x.html": "spades", "c.html": "hoes"})
    suggest = ("redirects", "suggest", "--public-url", "https://shop.test/", "--no-external")
    direct = nightmap(*suggest, "old", "new", "--format", "netlify", cwd=tmp_path).stdout
    assert direct.splitlines()[1:] == ["/a.html /x.html 301"]

    table = nightmap(*suggest, "old", "new", cwd=tmp_path).stdout
    rows = {row["old"]: (row["new"], row["band"]) for row in csv.DictReader(table.splitlines())}
    assert rows == {
        "https://shop.test/a.html": ("https://shop.test/x.html", "sure"),
        "https://shop.test/b.html": ("", "none"),
    }

    (tmp_path / "map.csv").write_text(table.replace("b.html,,", "b.html,/c.html,"))
    done = nightmap(*suggest, "map.csv", "--format", "netlify", cwd=tmp_path)
    assert sorted(done.stdout.splitlines()[1:]) == ["/a.html /x.html 301", "/b.html /c.html 301"]
    assert "https://shop.test/b.html → /c.html" in done.stderr
