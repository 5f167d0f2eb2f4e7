"""An audit of a real CMS as its administrator leaves it as it was."""

import pytest

from tests.support.cms import MediaWiki, WordPress
from tests.support.job import Job


@pytest.mark.timeout(600)
@pytest.mark.parametrize("software", [WordPress, MediaWiki])
def test_an_administrators_audit_changes_nothing(software, tmp_path):
    with software.started(tmp_path / "site") as site:
        site.allow_all_robots()
        cookie = site.log_in()
        assert site.is_logged_in(cookie)
        before = site.contents()
        job = Job(tmp_path / "job", site.url).set(crawl__headers={"Cookie": cookie})
        result = job.json("audit", "--no-external")
        assert result["complete"]
        assert result["fetched"] > 100
        assert "action-link" in job.reasons().values()
        assert site.contents() == before
        assert site.is_logged_in(cookie)
