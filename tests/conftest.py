import signal
import ssl
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import time_machine
import trustme
from aiohttp import ThreadedResolver
from lxml import etree

from tests.support.job import Job, xml_of
from tests.support.programs import corpora
from tests.support.server import Site


@pytest.fixture
def new_site():
    sites = []

    def start(**options):
        sites.append(Site(**options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, and the file of the private authority behind it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(path := tmp_path_factory.mktemp("tls") / "ca.pem")

    def lasting(days_since, days_left):
        now, dated = datetime.now(UTC), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        span = {"not_before": now - timedelta(days_since), "not_after": now + timedelta(days_left)}
        authority.issue_cert("127.0.0.1", **span).configure_cert(dated)
        return dated

    return SimpleNamespace(context=context, authority=path, lasting=lasting)


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def job(site, tmp_path):
    return Job(tmp_path / "job", site.url)


@pytest.fixture
def every_name_is_loopback(monkeypatch):
    """For jobs in this process. No name is looked up."""
    resolve = ThreadedResolver.resolve
    monkeypatch.setattr(ThreadedResolver, "resolve", lambda self, _, *rest: resolve(self, "127.0.0.1", *rest))


@pytest.fixture
def clock():
    """`clock(days=1)` moves the wall clock, for jobs and servers in this process."""
    with time_machine.travel(time.time()) as traveller:
        yield lambda days: traveller.shift(days * 86_400)


@pytest.fixture(scope="session")
def check_schemas():
    folder = corpora() / "xsd"
    schemas = {"urlset": "urlset.xsd", "sitemapindex": "siteindex-0.9.xsd"}
    schemas = {root: etree.XMLSchema(file=str(folder / name)) for root, name in schemas.items()}

    def check(out):
        paths = [*out.glob("*.xml"), *out.glob("*.xml.gz")]
        assert len(paths) > 1
        for root in map(xml_of, paths):
            schemas[etree.QName(root).localname].assertValid(root)

    return check


def pytest_configure():
    # A shell's background job ignores SIGINT, and so would every command that the tests start and interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
