from crawler.config import load
from crawler.crawl.digests import digests


def test_the_fingerprint_digest_is_the_one_that_stores_hold():
    """Under another digest, no stored fingerprint could be compared with tonight's."""
    settings = load(overrides={"site.url": "https://e.test/"})
    assert digests(settings, settings.as_site(), None).fingerprint_digest == "536f214f"
