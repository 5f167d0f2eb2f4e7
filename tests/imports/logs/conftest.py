import pytest

from tests.support.logs import LogJob


@pytest.fixture
def logs(tmp_path):
    """Its site is never asked for anything."""
    return LogJob(tmp_path / "job", "https://www.shop.test/")
