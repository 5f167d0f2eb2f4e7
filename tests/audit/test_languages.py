"""A group of language versions is read once, and each page is still told of its own faults."""

from tests.audit.markup import languages
from tests.support.server import page


def test_each_version_is_told_only_of_its_own_faults(site, job):
    every = {"en": "/en", "de": "/~de", "fr": "/fr", "it": "/it"}
    site.pages |= {
        "/": page("/en", "/~de", "/fr"),
        "/en": page(head=languages(**every), title="English"),
        "/~de": page(head=languages(**every), title="Deutsch"),
        "/fr": page(head=languages(de="/%7Ede", it="/it"), title="Français"),
    }
    found = {
        (one["rule"], job.path(one["url"]), job.path(one["detail"].split()[0]))
        for one in job.audit()["findings"]
        if one["rule"] in ("hreflang-no-return", "hreflang-target-not-indexable")
    }
    unfit = {("hreflang-target-not-indexable", path, "/it") for path in ("/en", "/~de", "/fr")}
    assert found == {("hreflang-no-return", "/en", "/fr"), *unfit}
