import gzip
import io
import random

import pytest

from crawler.sitemap.gunzip import unpacked
from tests.support.job import nightmap
from tests.support.sitemaps import urlset

TEXT = random.Random(1).randbytes(100_000).hex().encode()
PACKED = gzip.compress(TEXT)
COMMENT = b"<!-- cached -->"


@pytest.mark.parametrize(
    ("data", "is_warned_of"),
    [
        pytest.param(PACKED + COMMENT, True, id="a comment"),
        pytest.param(PACKED + b"\n", True, id="a newline"),
        pytest.param(PACKED + b"\x1f", True, id="half a header"),
        pytest.param(gzip.compress(PACKED + COMMENT), True, id="between two layers"),
        pytest.param(PACKED + bytes(512), False, id="padding"),
        pytest.param(gzip.compress(TEXT[:9]) + b"\0" + gzip.compress(TEXT[9:]), False, id="two members"),
    ],
)
def test_what_follows_gzip_data_loses_nothing(data, is_warned_of):
    warnings = []
    assert unpacked(io.BytesIO(data), lambda: warnings.append(1)).read() == TEXT
    assert bool(warnings) == is_warned_of


def test_read_and_validate_warn_of_it(tmp_path):
    path = tmp_path / "sitemap.xml.gz"
    path.write_bytes(gzip.compress(urlset("https://www.example.com/").encode()) + COMMENT)
    done = nightmap("read", path)
    assert done.stdout.split() == ["https://www.example.com/"]
    assert "other bytes follow its gzip data" in done.stderr
    assert "other bytes follow its gzip data" in nightmap("validate", path).stdout
