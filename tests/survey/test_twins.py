"""When a folder and its index page are one page, and which of them is listed."""

import pytest

from crawler.store.index_pages import IndexablePage
from crawler.survey.twins import as_twins

FOLDER = IndexablePage(1, "/d/", "Title", text_hash=7, is_linked=True, is_own_canonical=False)
NAMED = FOLDER._replace(url_id=2, url="/d/index.html")


@pytest.mark.parametrize(
    ("of_folder", "of_named", "kept_url"),
    [
        ({}, {}, "/d/"),
        ({}, {"title": "Other"}, None),
        ({}, {"text_hash": 8}, None),
        ({}, {"is_own_canonical": True}, "/d/index.html"),
        ({"is_own_canonical": True}, {"is_own_canonical": True}, "/d/"),
        ({"is_linked": False}, {}, None),
        ({}, {"is_linked": False}, "/d/"),
        ({"is_linked": False}, {"is_linked": False}, "/d/"),
    ],
)
def test_which_twin_is_kept(of_folder, of_named, kept_url):
    twins = as_twins(FOLDER._replace(**of_folder), NAMED._replace(**of_named))
    assert (twins.kept.url if twins else None) == kept_url
