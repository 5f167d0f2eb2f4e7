"""publish.dir in S3, against a local S3-compatible server."""

import re
import shutil
import subprocess
import sys
import uuid

import httpx
import pytest

from tests.support.server import free_port, wait_for_port

pytestmark = pytest.mark.xdist_group("s3")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("s3") / "log"
    command = [sys.executable, "-u", "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}", log
        finally:
            process.terminate()


@pytest.fixture
def bucket(server, job, monkeypatch):
    endpoint, name = server[0], f"b{uuid.uuid4().hex[:8]}"
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    options = {
        "endpoint_url": endpoint,
        "key": "id",
        "secret": "s3-secret",
        "s3_additional_kwargs": {"ACL": "public-read"},
    }
    job.set(publish__dir=f"s3://{name}/www/", publish__storage_options=options, sitemap__max_entries=10)
    with httpx.Client(base_url=f"{endpoint}/{name}/www", trust_env=False) as client:
        client.put(f"{endpoint}/{name}").raise_for_status()
        yield client


def test_the_same_order_gate_and_rollback_and_only_changed_files(site, job, server, bucket):
    def uploads(*arguments, code=0):
        before = server[1].stat().st_size
        job.command(*arguments, code=code)
        return re.findall(r"PUT /\w+/www/(\S+)", server[1].read_text()[before:])

    site.add_section("/s/", 28)
    assert uploads("run") == ["sitemap-1.xml.gz", "sitemap-2.xml.gz", "sitemap-3.xml.gz", "sitemap.xml", "robots.txt"]
    first = {name: bucket.get(name) for name in ("sitemap-1.xml.gz", "sitemap.xml", "robots.txt")}
    assert [r.headers["Content-Type"].partition(";")[0] for r in first.values()] == [
        "application/gzip",
        "application/xml",
        "text/plain",
    ]
    assert "gzip" not in first["sitemap-1.xml.gz"].headers.get("Content-Encoding", "")
    assert uploads("run") == []
    del site.pages["/s/0"]
    assert uploads("run") == ["sitemap-1.xml.gz", "sitemap.xml"] == uploads("rollback")
    assert all(bucket.get(name).content == response.content for name, response in first.items())
    assert b"s3-secret" not in (job.state / "nightmap.db").read_bytes()
    shutil.rmtree(job.state)
    del site.pages["/s/"]
    assert uploads("run", code=3) == []


def test_a_missing_bucket_is_refused_before_the_crawl(site, job, bucket):
    assert "publish.dir" in job.command("run", "--out", "s3://no-such-bucket/", code=2).stderr and not site.requests
