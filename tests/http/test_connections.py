"""What this machine lacks, or its Python dislikes, is never put down to the site."""

import asyncio
import shutil
import ssl
import subprocess
import sys

import pytest

from crawler.http.blocking import LoopThread
from tests.support.job import COMMAND, Job
from tests.support.server import page


@pytest.fixture
def hosts():
    """The URLs of 400 servers that never hang up."""

    class KeepsAlive(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, data):
            self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    async def start():
        return [await asyncio.get_running_loop().create_server(KeepsAlive, "127.0.0.1", 0) for _ in range(400)]

    async def stop():
        for server in servers:
            server.close()
        await asyncio.sleep(0.1)

    with LoopThread() as loop:
        servers = loop.run(start())
        yield [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/" for server in servers]
        loop.run(stop())


@pytest.mark.parametrize("max_files", [256, 64])
def test_many_hosts_that_keep_connections_alive(site, job, hosts, max_files):
    site.pages["/"] = page(*hosts)
    job.write_settings()
    limited = f'ulimit -n {max_files} && exec "$0" run'
    subprocess.run(["sh", "-c", limited, COMMAND], cwd=job.folder, check=True, capture_output=True)
    assert job.reasons() == dict.fromkeys(hosts, "external")


def test_a_shortage_of_files_is_an_error_with_a_remedy(site):
    program = f"""
import resource
from crawler.config.model import CrawlSettings
from crawler.http import BlockingClient
with BlockingClient(CrawlSettings(), {site.url!r}) as http:
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
    try:
        print(http.get({site.url!r}, max_bytes=0).describe())
    except Exception as error:
        print(error)
"""
    assert "Raise `ulimit -n`" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout


@pytest.fixture
def openssl(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    return lambda line: subprocess.run(["openssl", *line.split()], cwd=tmp_path, check=True, capture_output=True)


NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


def job_under(new_site, folder, ca_file):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    site = new_site(tls=context)
    site.pages = {"/": page("/a"), "/a": page()}
    return Job(folder / "job", site.url).set(crawl__ca_file=folder / ca_file)


@pytest.mark.parametrize("ca_file", ["ca.pem", "site.pem"])
def test_an_authority_from_a_plain_openssl_req_is_trusted(new_site, tmp_path, openssl, ca_file):
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    openssl(f"req -x509 {NEW_KEY} -subj /CN=authority -keyout ca.key -out ca.pem")
    openssl(f"req {NEW_KEY} -subj /CN=site -keyout site.key -out site.csr")
    openssl("x509 -req -in site.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out site.pem")
    assert job_under(new_site, tmp_path, ca_file).run().urls == 2


def test_a_certificate_for_another_name_is_refused_without_advice_that_cannot_help(new_site, tmp_path, openssl):
    openssl(f"req -x509 {NEW_KEY} -subj /CN=other -keyout site.key -out site.pem")
    [reason] = job_under(new_site, tmp_path, "site.pem").run("failed").reasons
    assert "mismatch" in reason
    assert "ca_file" not in reason
