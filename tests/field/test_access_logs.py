"""Logs that real servers wrote, against what was asked of them and what GoAccess reads there."""

import json
import os
import socket
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.logs import BROWSER, GOOGLEBOT, LogJob
from tests.support.programs import apache, nginx, program, running
from tests.support.server import free_port, wait_until

BINGBOT = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
REQUESTS = [
    *[(GOOGLEBOT, "/a.html")] * 7,
    *[(BINGBOT, "/a.html?p=2")] * 3,
    (GOOGLEBOT, "/café"),
    (GOOGLEBOT, "/missing"),
    *[(BROWSER, "/a.html")] * 5,
    ('A "quoted" \\ agent', "/missing"),
]


@contextmanager
def with_nginx(root, log):
    with nginx(f"root {root}; access_log {log} combined;") as (url, _):
        yield url


@contextmanager
def with_apache(root, log):
    combined = r'"%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\""'
    with apache(f"DocumentRoot {root}\nCustomLog {log} {combined}") as url:
        yield url


@contextmanager
def with_caddy(root, log):
    port = free_port()
    settings = root / "Caddyfile"
    settings.write_text(
        f"{{\nadmin off\nauto_https off\n}}\n"
        f"http://127.0.0.1:{port} {{\nbind 127.0.0.1\nroot * {root}\nfile_server\nlog {{\noutput file {log}\n}}\n}}\n"
    )
    variables = os.environ | {"XDG_CONFIG_HOME": str(root), "XDG_DATA_HOME": str(root)}
    with running([program("caddy"), "run", "--config", settings], port, env=variables):
        yield f"http://127.0.0.1:{port}/"


def ask(url, agent, target):
    host = url.split("/")[2]
    with socket.create_connection(("127.0.0.1", int(host.partition(":")[2]))) as connection:
        request = f"GET {target} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: {agent}\r\nConnection: close\r\n\r\n"
        connection.sendall(request.encode())
        with connection.makefile("rb") as answer:
            answer.read()


@pytest.mark.parametrize(
    ("server", "log_format"), [(with_nginx, "COMBINED"), (with_apache, "COMBINED"), (with_caddy, "CADDY")]
)
def test_a_real_servers_log_agrees_with_goaccess(tmp_path, server, log_format):
    log = tmp_path / "access.log"
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        (root / "a.html").write_text("A page")
        with server(root, log) as url:
            for request in REQUESTS:
                ask(url, *request)
            wait_until(lambda: log.read_bytes().count(b"\n") == len(REQUESTS))

    job = LogJob(tmp_path / "job", url).with_ranges("127.0.0.0/8")
    tally = job.tally(log.read_bytes())
    command = [program("goaccess"), log, f"--log-format={log_format}", "-o", tmp_path / "peer.json"]
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    peer = json.loads((tmp_path / "peer.json").read_text())
    peers_hits = Counter()
    for family in peer["browsers"]["data"]:
        for agent in family["items"]:
            peers_hits[agent["data"].partition("/")[0].lower()] += agent["hits"]["count"]

    assert (tally.lines, tally.skipped) == (peer["general"]["valid_requests"], peer["general"]["failed_requests"])
    assert job.hits("crawler") == {name: peers_hits[name] for name in ("googlebot", "bingbot")}
    assert job.hits("target || ' ' || status || ' ' || verification") == {
        "/a.html 200 verified": 7,
        "/a.html?p=2 200 not-checked": 3,
        "/caf%C3%A9 404 verified": 1,
        "/missing 404 verified": 1,
    }
