import json
import signal

import pytest
from apprise.plugins.custom_json import NotifyJSON

from crawler import nightly
from crawler.config.model import NotifySettings
from crawler.core.summary import Summary
from crawler.notify import Occasion, channels, words
from tests.support.monitor import Webhook, gauge
from tests.support.server import Reply, page, wait_until
from tests.support.sitemaps import urlset

APPROVE = "nightmap publish --force --run 12 -c /srv/sites/shop.toml"


@pytest.fixture
def hook(new_site, job):
    hook = Webhook(new_site())
    job.set(notify__urls=[hook.url], notify__metrics_file=job.folder / "site.prom")
    return hook


def long_hold(word="shoes"):
    examples = [f"\n  https://shop.example.com/{word * 12}/{number}" for number in range(40)]
    reasons = [f"Reason {name} holds it." + "".join(examples) for name in ("one", "two")]
    summary = Summary(12, "held", reasons=reasons, site="https://shop.example.com/", approve=APPROVE)
    return words.message(summary, Occasion.RUN, [], has_recovered=False)


@pytest.mark.parametrize(
    ("url", "limit"),
    [
        ("mmost://{}/token", 4_000),
        ("rocket://web/token@{}?mode=webhook", 1_000),
        ("json://{}/hook", 2_000),  # limits that Apprise cannot know
        ("json://{}/hook", 1_000),
    ],
)
def test_a_long_alert_arrives_as_one_message_with_each_reason_and_the_command(hook, url, limit):
    hook.limit = limit
    channels.send(NotifySettings(urls=[url.format(hook.address)]), long_hold())
    [text] = [text.replace("\\", "") for text in hook.texts]
    assert "Reason one holds it." in text
    assert "Reason two holds it." in text
    assert "shortened" in text
    assert APPROVE in text


def test_a_service_as_short_as_sms_gets_the_gist_in_a_few_pieces(hook, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", 160)
    monkeypatch.setattr(NotifyJSON, "title_maxlen", 0)
    hook.limit = 160
    channels.send(NotifySettings(urls=[hook.url]), long_hold())
    assert len(hook.texts) <= 4
    assert "the sitemap was held" in hook.texts[0]
    assert any(APPROVE in text for text in hook.texts)


def test_a_title_that_is_cut_is_repeated_whole(hook, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "title_maxlen", 20)
    channels.send(NotifySettings(urls=[hook.url]), long_hold())
    assert "the sitemap was held" in hook.texts[0]


def test_a_message_that_fits_is_whole_and_a_limit_counts_bytes():
    assert long_hold().body(10_000).count("shoes/39") == 2
    assert len(long_hold("靴").body(2_000).encode()) <= 2_000


def test_a_block_to_paste_is_never_cut():
    block = '[[gate.allow]]\nmatch = "/p/"\ncause = "gone"\npercent = 12'
    summary = Summary(12, "held", reasons=["Too many." + "\n  /p/1" * 500, f"Add this:\n{block}"], allowance=block)
    assert block in words.message(summary, Occasion.RUN, [], has_recovered=False).body(160)


def stall(site, path):
    site.requests.clear()
    site.pages[path] = lambda handler: site.closing.wait(30) and page()


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_run_that_a_signal_stops_is_told_and_so_is_its_recovery(site, job, hook, sent):
    site.pages["/"] = page()
    job.run()
    stall(site, "/")
    with job.start("run") as process:
        wait_until(lambda: site.asked("/"))
        process.send_signal(sent)
        process.communicate()
    assert process.returncode == 128 + sent
    assert f"{sent.name} stopped it." in hook.texts[0]
    assert gauge(job.folder / "site.prom", "last_run_success") == 0
    site.pages["/"] = page()
    job.run("unchanged")
    assert hook.headlines() == ["the run was interrupted", "recovered"]


def test_a_second_signal_does_not_cut_off_the_alert(site, job, hook):
    stall(site, "/")
    with job.start("audit") as process:
        hook.server.intercept = lambda handler: process.send_signal(signal.SIGHUP)
        wait_until(lambda: site.asked("/"))
        process.terminate()
        process.communicate()
    assert process.returncode == 143
    assert hook.headlines() == ["the audit was interrupted"]


def test_a_signal_while_the_alert_is_on_its_way_has_it_sent_again(site, job, hook):
    site.pages["/"] = Reply(status=500)
    with job.start("run") as process:

        def stop_it(handler):
            hook.server.intercept = None
            process.terminate()
            wait_until(lambda: hook.texts)
            return Reply(status=503)

        hook.server.intercept = stop_it
        process.communicate()
    assert hook.headlines()[0] == "the run failed"


def test_a_signal_after_the_publish_is_a_problem_and_no_failure(site, job, hook):
    site.pages["/"] = page()
    stall(site, "/indexnow")
    with job.set(indexnow__key="k" * 16, indexnow__endpoint=site.url + "indexnow").start("run") as process:
        wait_until(lambda: site.asked("/indexnow"))
        process.terminate()
        process.communicate()
    assert "up to date, but the job did not reach its end. SIGTERM" in hook.texts[0]
    assert gauge(job.folder / "site.prom", "last_run_problems") == 1


def test_a_warm_that_is_stopped_is_told(site, job, hook):
    site.pages["/sitemap.xml"] = urlset(site.url + "slow")
    stall(site, "/slow")
    with job.start("warm", site.url) as process:
        wait_until(lambda: site.asked("/slow"))
        process.terminate()
        process.communicate()
    assert "SIGTERM stopped it." in hook.texts[0]


def test_what_an_approval_without_the_secrets_cannot_send_goes_with_the_next_run(site, job, hook, monkeypatch):
    submitted = []
    site.add_section("/s/", 30)
    site.pages["/indexnow"] = lambda handler: submitted.extend(json.loads(handler.body)["urlList"]) or "OK"
    secrets = {"HOOK": hook.url, "KEY": "k" * 16}
    job.set(notify__urls=["${HOOK}"], indexnow__key="${KEY}", indexnow__endpoint=site.url + "indexnow")
    with monkeypatch.context() as cron:
        for name, value in secrets.items():
            cron.setenv(name, value)
        settings = job.settings
    nightly.run(settings)
    site.pages["/s/"] = page("/s/1")
    nightly.run(settings)
    submitted.clear()
    assert "waits for the next run" in job.command("publish", "--force").stdout
    assert gauge(job.folder / "site.prom", "last_run_success") == 1
    nightly.run(settings)
    assert hook.headlines() == ["the sitemap was held", "recovered"]
    assert site.url + "s/2" in submitted


def test_a_rollback_updates_the_metrics_and_sends_no_ping(site, job, hook):
    site.pages["/ping"] = "OK"
    site.add_section("/s/", 3)
    job.set(notify__ping_url=site.url + "ping").run()
    site.add_section("/t/", 3)
    job.run()
    job.command("rollback")
    assert gauge(job.folder / "site.prom", "urls") == 5
    assert len(site.asked("/ping")) == 2
    assert hook.texts == []


def test_an_approval_does_not_mend_a_later_run_that_failed(site, job, hook):
    site.add_section("/s/", 12)
    job.set(crawl__retries=0).run()
    site.pages["/s/"] = page()
    held = job.run("held")
    home, site.pages["/"] = site.pages["/"], Reply(status=503)
    failed = job.run("failed")
    assert nightly.publish(job.settings, run=held.run, force=True).unmended_run == failed.run
    assert hook.headlines() == ["the sitemap was held", "the run failed"]
    assert gauge(job.folder / "site.prom", "last_run_success") == 0
    job.command("status", "--check", code=1)
    site.pages["/"] = home
    job.run(None)
    assert hook.headlines()[-1] == "recovered"


def test_an_approval_of_failing_pages_says_that_they_still_fail(site, job, hook):
    site.add_section("/s/", 12)
    job.set(crawl__retries=0).run()
    site.pages |= {f"/s/{number}": Reply(status=503) for number in range(7)}
    job.run("held")
    assert "Failing  7 pages" in job.command("publish", "--force").stdout
    assert hook.headlines()[-1] == "published, with 7 pages still failing"
    assert "nothing more" not in hook.texts[-1]


def test_a_problem_whose_alert_was_refused_goes_with_the_next_run_once(site, job, hook):
    site.pages["/"] = page()
    job.run()
    (job.out / "sitemap.xml").unlink()
    hook.limit = 0
    job.run(None)
    hook.limit = 10_000
    job.run("unchanged")
    job.run("unchanged")
    [text] = hook.texts
    assert "From an earlier run: The sitemaps had gone" in text
