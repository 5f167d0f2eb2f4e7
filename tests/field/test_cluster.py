"""A real Dask scheduler with two worker processes, on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme

import crawler
from tests.support.app import api, serve_app
from tests.support.job import Job
from tests.support.programs import program
from tests.support.server import free_port, wait_for_port, wait_until

DASK = str(Path(sys.executable).with_name("dask"))


class Cluster:
    def __init__(self, stack, folder, tls):
        self._stack, self._folder, self._log, port = stack, folder, folder / "cluster.log", free_port()
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{port}"
        self._tls = ["--tls-ca-file", tls[0], "--tls-cert", tls[1], "--tls-key", tls[1]] if tls else []
        self.scheduler = self._start("scheduler", "--port", str(port), "--protocol", self.address[:3])
        self.workers = []
        wait_for_port(port)

    def _start(self, *arguments, **environment):
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = self._stack.enter_context(self._log.open("a"))
        process = subprocess.Popen(
            [DASK, *arguments, *quiet, *self._tls],
            cwd=self._folder,
            stdout=log,
            stderr=log,
            env=os.environ | environment,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def add_workers(self, count, **environment):
        self.workers += [
            self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment) for _ in range(count)
        ]
        wait_until(lambda: self._log.read_text().count("Registered to:") == len(self.workers), 60)


@pytest.fixture
def new_cluster(tmp_path):
    with ExitStack() as stack:
        yield lambda tls=None: Cluster(stack, tmp_path, tls)


def results(job):
    findings = [(f["rule"], f["url"], f["detail"]) for f in job.report()["findings"] if f["rule"] != "slow-response"]
    return job.files()["sitemap-1.xml.gz"], findings


def test_the_cluster_gives_what_the_local_pool_gives_though_a_worker_is_killed(site, job, new_cluster, tmp_path):
    program("chromium-headless-shell")
    serve_app(site)
    site.pages["/api/about.json"] = api("About", *(f"/n/{n}" for n in range(8)))
    site.pages |= {f"/api/n-{n}.json": api(f"Number {n}", "/") for n in range(8)}
    local = Job(tmp_path / "local", site.url).set(crawl__render="auto")
    assert local.run().urls == 13

    authority, files = trustme.CA(), (tmp_path / "ca.pem", tmp_path / "node.pem")
    authority.cert_pem.write_to_path(files[0])
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(files[1])
    cluster = new_cluster(files)
    cluster.add_workers(2)
    job.set(
        crawl__render="auto",
        crawl__scheduler=cluster.address,
        crawl__scheduler_ca=files[0],
        crawl__scheduler_cert=files[1],
        crawl__scheduler_key=files[1],
    )
    job.command("run")
    assert results(job) == results(local)

    for folder in (job.state, job.out):
        shutil.rmtree(folder)
    site.requests.clear()
    with job.start("run") as process:
        wait_until(lambda: site.asked("/api/n-2.json"), 90)
        cluster.workers[0].kill()
        assert process.communicate()[1] == ""
        assert process.returncode == 0
    assert results(job) == results(local)


def test_no_logger_of_dask_prints_a_traceback():
    """Which of them tells of a lost scheduler depends on the moment, so a kill alone seldom shows a loud one."""
    code = """import distributed, logging
from crawler.crawl.workers.cluster import _quieten_dask
_quieten_dask()
for name in list(logging.root.manager.loggerDict):
    if name.startswith(("distributed", "tornado")):
        logging.getLogger(name).error(name)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stderr == ""


@pytest.mark.parametrize("loss", ["scheduler", "workers", "silent worker"])
def test_what_is_lost_in_mid_crawl(site, job, new_cluster, loss):
    paths = site.add_section("/s/", 600)
    site.intercept = lambda handler: time.sleep(0.04)
    cluster = new_cluster()
    cluster.add_workers(2)
    with job.set(crawl__scheduler=cluster.address, crawl__scheduler_timeout=8 if loss == "silent worker" else 4).start(
        "run"
    ) as process:
        wait_until(lambda: len(site.requests) > 250, 60)
        for victim in {
            "scheduler": [cluster.scheduler],
            "workers": cluster.workers,
            "silent worker": cluster.workers[:1],
        }[loss]:
            victim.send_signal(signal.SIGSTOP if loss == "silent worker" else signal.SIGKILL)
        told = process.communicate(timeout=90)[1]
    if loss != "silent worker":
        assert process.returncode == 1
        assert "resumes" in told
        assert "Traceback" not in told
        assert not job.files()
        assert job.set(crawl__scheduler=None).run().fetched < 600
    assert job.listed() == {"/", *paths}


def test_workers_are_checked_before_the_crawl(site, job, new_cluster, tmp_path):
    shutil.copytree(Path(crawler.__file__).parent, tmp_path / "old/crawler")
    (tmp_path / "old/crawler/__init__.py").write_text('__version__ = "0.0.1"')
    cluster = new_cluster()
    job.set(crawl__scheduler=cluster.address, crawl__scheduler_timeout=4)
    assert "no worker" in job.command("run", code=1).stderr
    cluster.add_workers(1, PATH="/nowhere")
    assert (
        "apt-get install chromium"
        in job.set(crawl__scheduler_timeout=30).command("run", "--set", "crawl.render=auto", code=2).stderr
    )
    cluster.add_workers(1, PYTHONPATH=str(tmp_path / "old"))
    assert "0.0.1" in job.command("run", code=2).stderr
    assert not site.requests
