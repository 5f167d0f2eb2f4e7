import email
import email.policy
import json
import shlex
import time

import pytest
from aiosmtpd.controller import Controller

from tests.support.job import nightmap
from tests.support.server import Reply, free_port, page
from tests.support.sitemaps import urlset


@pytest.fixture
def inbox(job):
    """The subject and text of each mail, from a real SMTP server."""
    mails = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            mails.append((mail["Subject"], mail.get_body(["plain"]).get_content()))
            return "250 OK"

    controller = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    controller.start()
    job.set(
        notify__urls=[f"mailto://127.0.0.1:{controller.port}?from=nightmap@example.com&to=ops@example.com&format=text"]
    )
    yield mails
    controller.stop()


def test_trouble_is_mailed_recovery_once_and_a_quiet_night_not_at_all(site, job, inbox, tmp_path):
    site.add_section("/s/", 30)
    good = dict(site.pages)
    job.command("run", "-q")
    assert inbox == []
    site.pages = {"/": Reply(status=503)}
    job.command("run", code=1)
    site.pages = {**good, "/s/": page("/s/1")}
    job.command("run", code=3)
    job.command("run", "--dry-run", code=3)
    (failed, why), (held, advice) = inbox
    assert failed == f"nightmap, {site.url}: the run failed"
    assert "HTTP 503" in why
    assert "held" in held
    assert "29 no longer found" in advice
    nightmap(*shlex.split(advice.partition("approve it: nightmap ")[2].splitlines()[0]), cwd=tmp_path)
    job.command("run")
    assert [subject.rpartition(": ")[2] for subject, _ in inbox[2:]] == ["recovered"]


def test_new_errors_are_told_once_by_run_and_by_audit(site, job, inbox):
    site.add_section("/s/", 9)
    job.run()
    for command, path in (("run", "/s/1"), ("audit", "/s/2")):
        del site.pages[path]
        for _ in range(2):
            job.command(command)
        [(subject, text)] = inbox
        assert subject.endswith("1 new error")
        assert f"broken-link: {site.origin}{path}" in text
        assert "report.html" in text
        inbox.clear()


def test_a_refused_run_and_a_failed_warm_are_told(site, job, inbox):
    job.command("run", "--out", "/proc/none", code=2)
    site.pages["/sitemap.xml"] = urlset(site.url + "gone")
    job.command("warm", site.url, code=4)
    assert "publish.dir" in inbox[0][1]
    assert "/gone: HTTP 404" in inbox[1][1]


def test_a_webhook_a_ping_and_metrics(site, new_site, job, tmp_path):
    monitor, posted = new_site(), []
    monitor.pages = {"/ping": "OK", "/hook": lambda handler: posted.append(json.loads(handler.body)) or "OK"}
    site.add_section("/s/", 3)
    metrics = tmp_path / "metrics/site.prom"
    job.set(notify__urls=[f"json://127.0.0.1:{monitor.server_port}/hook"], notify__ping_url=monitor.url + "ping")
    job.set(notify__metrics_file=metrics, crawl__auth="u:p").run()

    def gauges():
        samples = (line.rpartition(" ") for line in metrics.read_text().splitlines() if line[0] != "#")
        return {name.replace(f'site="{site.url}"', ""): float(value) for name, _, value in samples}

    good = gauges()
    assert abs(good["nightmap_last_publish_timestamp_seconds{}"] - time.time()) < 60
    assert (
        good["nightmap_urls{}"],
        good["nightmap_last_run_success{}"],
        good['nightmap_findings{,severity="error"}'],
    ) == (5, 1, 0)
    site.pages = {"/": Reply(status=500)}
    job.run("failed")
    assert gauges()["nightmap_last_run_success{}"] == 0
    assert gauges()["nightmap_urls{}"] == 5
    assert gauges()["nightmap_last_publish_timestamp_seconds{}"] == good["nightmap_last_publish_timestamp_seconds{}"]
    assert [request.headers["Authorization"] for request in monitor.asked("/ping")] == [None]
    assert posted[0]["type"] == "failure"


def test_a_dead_channel_is_loud_keeps_its_secret_and_blocks_nothing(site, job):
    site.pages = {"/": page("/gone")}
    dead = f"127.0.0.1:{free_port()}/t0ken"
    done = job.set(notify__urls=[f"json://{dead}"], notify__ping_url=f"http://{dead}").command("run", "-q")
    assert "notify.urls[1]" in done.stderr
    assert "notify.ping_url" in done.stderr
    assert "t0ken" not in done.stderr
    assert job.listed() == {"/"}
    done = job.set(notify__urls=["nonsense://t0ken"]).command("run", code=2)
    assert "notify.urls[1]" in done.stderr
    assert "t0ken" not in done.stderr


def test_no_alert_is_lost_or_hidden(site, new_site, job):
    monitor, posted = new_site(), []
    monitor.pages = {"/ping": "OK", "/hook": Reply(status=500)}
    site.add_section("/s/", 30)
    job.set(notify__urls=[f"json://127.0.0.1:{monitor.server_port}/hook"], notify__ping_url=monitor.url + "ping").run()
    del site.pages["/s/1"]
    job.run("dry-run", dry_run=True)
    assert "not sent" in job.run(None).problems[0]
    monitor.pages["/hook"] = lambda handler: posted.append(json.loads(handler.body)["message"]) or "OK"
    job.run("unchanged")
    assert len(posted) == 1
    assert "/s/1" in posted[0]
    hub = site.pages.pop("/s/")
    held, pings = job.run("held"), len(monitor.asked("/ping"))
    job.audit()
    assert len(monitor.asked("/ping")) == pings
    assert "held" in nightmap("status", job.state).stdout
    site.pages["/s/"] = hub
    job.run("unchanged")
    assert "Nothing needs approving" in job.command("publish", "--force", "--run", held.run, code=2).stderr
    job.command("run", "--out", "/proc/none", code=2)
    assert "failed" in nightmap("status", job.state).stdout
