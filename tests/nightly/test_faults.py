"""A machine or a site that misbehaves gives a clear message and the right exit code, and never a worse live set."""

import os
import random
import resource
import shutil
import socket
import struct
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from crawler.core.dates import epoch
from tests.support.server import Reply, page, wait_until


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 3 MB, and a way to fill it but for some bytes."""
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs; the test with a file size limit covers the same paths")

    def fill(leaving):
        (disk / "filler").unlink(missing_ok=True)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))

    yield disk, fill
    subprocess.run(["umount", "-l", disk], check=True)


@pytest.mark.parametrize("place", ["state", "out"])
def test_a_full_disk(site, job, small_disk, place):
    disk, fill = small_disk
    setattr(job, place, disk / place)
    site.add_section("/s/", 200)
    job.set(site__state_dir=job.state, publish__dir=job.out, sitemap__file="s{n}.xml", sitemap__max_entries=100).run()
    before = job.files()
    added = site.add_section("/t/", 40)
    codes = set()
    for room in (0, 4_096) if place == "out" else (0, 100_000, 300_000, 500_000):
        fill(leaving=room)
        done = job.command("run", "-q", code=None)
        codes.add(done.returncode)
        if done.returncode == 0:
            break
        assert done.returncode in (1, 2)
        assert "space" in done.stderr
        assert job.files() == before, done.stderr
    (disk / "filler").unlink()
    job.command("run")
    assert 1 in codes
    assert set(added) < job.listed()


@pytest.mark.parametrize("table", ["store", "staging"])
def test_files_that_may_not_grow(site, job, table):
    urls = [f"/{'x' * 500}{n}" for n in range(3_000)]  # they pack small in the store, and are large when staged
    job.set(crawl__enabled=False, source=[{"name": "s", "urls": urls}]).run()
    before, limit = job.files(), 1_000_000 if table == "staging" else 8_192
    job.set(source=[{"name": "s", "urls": urls[1:]}])
    done = job.command("run", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "space" in done.stderr
    assert job.files() == before
    assert job.run().removed == 1


def test_a_killed_parser_costs_no_page(site, job):
    paths = site.add_section("/s/", 900)
    site.intercept = lambda handler: time.sleep(0.01)
    with job.start("run") as process:
        for asked in (300, 600):
            wait_until(lambda: len(site.requests) > asked)  # noqa: B023
            for worker in wait_until(psutil.Process(process.pid).children):
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        assert process.communicate()[1] == ""
        assert process.returncode == 0
    assert job.listed() == {"/", *paths}


def test_a_clock_set_back(site, job, clock):
    site.add_section("/s/", 9)
    job.run()
    clock(days=40)
    site.pages["/s/1"] = page(text="Edited")
    job.run()
    before, edited = job.files(), job.lastmods()["/s/1"]
    clock(days=-400)
    summary = job.run(None)
    assert summary.outcome == "unchanged"
    assert "clock" in summary.problems[0]
    assert job.files() == before
    site.pages["/s/1"] = page(text="Again")
    job.run(None)
    assert epoch(job.lastmods()["/s/1"]) >= epoch(edited)
    assert len(job.listed()) == 11


def test_a_deploy_that_wiped_the_web_root(site, job):
    site.add_section("/s/", 30)
    job.run()
    before = job.files()
    shutil.rmtree(job.out)
    assert "had gone" in job.run(None).problems[0]
    assert job.files() == before
    shutil.rmtree(job.out)
    del site.pages["/s/"]
    assert job.run(None).outcome == "held"
    (job.state / "nightmap.db").write_bytes(b"")
    assert [job.run(None).outcome for _ in range(2)] == ["held", "held"]


@pytest.mark.parametrize("damage", ["garbage", "emptied", "cut", "middle"])
def test_a_damaged_store_is_set_aside_and_the_gate_still_guards(site, job, damage):
    site.add_section("/s/", 300)
    job.run()
    before, path = job.files(), job.state / "nightmap.db"
    data, noise = path.read_bytes(), random.Random(1).randbytes
    damaged = {
        "garbage": noise(9_999),
        "emptied": b"",
        "cut": data[:50_000],
        "middle": data[:8_192] + noise(len(data) - 8_192),
    }[damage]
    path.write_bytes(damaged)
    good, site.pages = site.pages, {"/": page("/s/1"), "/s/1": page()}
    done = job.command("run", "-q", code=3)
    [aside] = job.state.glob("damaged-*")
    assert str(aside) in done.stderr
    assert job.files() == before
    assert list(aside.glob("backups/*/sitemap.xml"))
    assert (aside / "nightmap.db").stat().st_size == len(damaged)
    site.pages = good
    job.run("unchanged")


def test_a_site_that_fails_a_fifth_of_its_requests_is_published_whole(site, job):
    paths = [path for folder in "abcd" for path in site.add_section(f"/{folder}/", 60)]
    failures, tries = Counter(), Counter()

    def misbehave(handler):
        tries[handler.path] += 1
        draw = random.Random(f"{handler.path} {tries[handler.path]}")
        if draw.random() >= 0.2 or failures[handler.path] == 2 or handler.path == "/sitemap.xml":
            return None
        failures[handler.path] += 1
        return draw.choice([Reply(status=500), Reply(status=502), Reply(status=503), reset, cut, stall])

    def reset(handler):
        handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(handler.connection.detach())

    def cut(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>Half")

    def stall(handler):
        site.closing.wait(9)

    site.intercept = misbehave
    job.set(crawl__timeout=1.5, crawl__retry_delay=0.05).run()
    assert job.listed() == {"/", *paths}
    assert failures.total() > 40


@pytest.mark.parametrize("kind", ["bucket", "window"])
def test_a_site_with_a_rate_limit_is_crawled_whole_with_few_refusals(site, job, kind):
    paths, rate, lock = site.add_section("/s/", 400), 60, threading.Lock()
    limiter = {"tokens": 10.0, "at": time.monotonic()}

    def limit(handler):
        with lock:
            now, before = time.monotonic(), limiter["at"]
            if kind == "bucket":
                limiter["tokens"] = min(10, limiter["tokens"] + (now - before) * rate)
            elif int(now) != int(before):
                limiter["tokens"] = rate
            limiter["at"] = now
            if limiter["tokens"] < 1:
                return Reply(status=429)
            limiter["tokens"] -= 1
            return None

    site.intercept = limit
    job.set(crawl__retry_delay=0.5).run()
    assert job.listed() == {"/", *paths}
    assert sum(request.status == 429 for request in site.requests) < 0.05 * len(site.requests)
