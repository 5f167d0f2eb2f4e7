import json
import subprocess

import psutil
import pytest

from crawler import nightly
from crawler.cli.app import worst
from crawler.config import load
from crawler.core.records import RunKind
from crawler.jobs.status import trouble_of
from crawler.store.runs import Run
from tests.support.job import COMMAND, nightmap
from tests.support.monitor import Webhook, gauge
from tests.support.server import Reply, page, wait_until


@pytest.fixture
def hook(new_site):
    return Webhook(new_site())


@pytest.fixture
def sites(new_site, hook, tmp_path, monkeypatch):
    """Two sites over shared defaults, which hold a secret."""
    monkeypatch.setenv("HOOK", hook.url)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "defaults.toml").write_text(
        'crawl.retries = 0\nreport.path = "reports/{site}.html"\n'
        '[notify]\nurls = ["${HOOK}"]\nmetrics_file = "metrics/{site}.prom"'
    )
    made = {name: new_site() for name in "ab"}
    for name, site in made.items():
        site.add_section("/s/", 12)
        (tmp_path / f"{name}.toml").write_text(f'site.url = "{site.url}"\npublish.dir = "www-{name}"')
    return made


ALL = ("--all", ".", "-c", "defaults.toml")


def start(*arguments):
    return subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_each_site_gets_its_own_files_and_a_hold_shows_in_both_exit_codes(sites, hook, tmp_path):
    done = nightmap("run", *ALL, "-q")
    assert done.stdout + done.stderr == ""
    for site in sites.values():
        name = f"127.0.0.1_{site.server_port}"
        assert gauge(tmp_path / f"metrics/{name}.prom", "urls") == 14
        assert (tmp_path / f"reports/{name}.html").is_file()
    assert nightmap("status", "--check", "-q").stdout == ""
    assert "published (stale)" in nightmap("status", "--check", "--max-age", "0", code=4).stdout

    sites["b"].pages["/s/"] = page()
    told = nightmap("run", *ALL, "-q", code=3).stdout
    assert "1 of 2 sites to look at: b.toml held." in told
    assert hook.headlines() == ["the sitemap was held"]
    assert sites["a"].url not in nightmap("status", "--check", "-q", code=3).stdout
    approve = next(line for line in told.splitlines() if "nightmap publish" in line)
    nightmap(*approve.split()[1:])
    nightmap("status", "--check")


def test_a_bad_file_or_site_stops_no_other(sites, tmp_path):
    (tmp_path / "0.TOML").write_text("site.url = ")
    (tmp_path / ".#a.toml").write_text("an editor's")
    sites["a"].pages["/"] = Reply(status=500)
    done = nightmap("audit", *ALL, "--json", "--fail-on", "notice", code=1)
    results = [(result["config"], result["exit_code"], result["outcome"]) for result in json.loads(done.stdout)]
    assert results == [("0.TOML", 2, "failed"), ("a.toml", 1, "failed"), ("b.toml", 4, "audited")]
    assert "a.toml: " in done.stderr


def test_sites_that_would_share_a_file_are_refused_and_told(sites, hook):
    done = nightmap("run", *ALL, "--set", "report.path=one.html", code=2)
    assert "Put {site} in the path" in done.stderr
    assert hook.headlines() == ["the run failed"] * 2
    rows = json.loads(nightmap("status", "--check", "--json", code=4).stdout)
    assert [row["outcome"] for row in rows] == ["never run"] * 2


@pytest.mark.parametrize("arguments", [("--all", "missing"), (*ALL, "--out", "www"), (*ALL, "--state", "state")])
def test_what_cannot_be_meant_for_many_is_refused(sites, arguments):
    assert "--all" in nightmap("run", *arguments, code=2).stderr


def test_a_signal_reaches_the_sites_under_way_and_starts_no_more(sites, hook):
    first = sites["a"]
    first.pages["/"] = lambda handler: first.closing.wait(30) and page()
    with start("run", *ALL, "--jobs", "1") as process:
        wait_until(lambda: first.asked("/"))
        process.terminate()
        errors = process.communicate()[1]
    assert process.returncode == 143
    assert hook.headlines() == ["the run was interrupted"]
    assert "b.toml: Interrupted before its turn." in errors
    assert sites["b"].requests == []


def test_a_site_that_is_killed_is_spoken_for(sites, hook, tmp_path):
    first = sites["a"]
    first.pages["/"] = lambda handler: first.closing.wait(30) and page()
    with start("run", *ALL, "--jobs", "1") as process:
        wait_until(lambda: first.asked("/"))
        under_way = {row["outcome"]: row["trouble"] for row in json.loads(nightmap("status", "--json").stdout)}
        psutil.Process(process.pid).children()[0].kill()
        process.communicate()
    assert under_way["not finished"] is None
    assert process.returncode == 1
    assert "SIGKILL killed it." in hook.texts[0]
    assert (tmp_path / "www-b/sitemap.xml").is_file()
    assert "not finished (failed)" in nightmap("status", "--check", code=1).stdout


def test_the_worst_exit_code():
    order = [1, 2, 3, 5, 4, 0]
    assert [worst(reversed(order[place:])) for place in range(6)] == order


@pytest.mark.parametrize(
    ("newest_first", "is_under_way", "trouble"),
    [
        ([("run", "unchanged", 1), ("run", "held", 25)], False, None),
        ([("run", "unchanged", 40)], False, "stale"),
        ([("audit", "audited", 1), ("run", "unchanged", 40)], False, "stale"),
        ([("run", "dry-run", 1), ("run", "unchanged", 40)], False, "stale"),
        ([("audit", "audited", 1)], False, None),
        ([("audit", "audited", 40)], False, "stale"),
        ([("audit", "audited", 1), ("run", "interrupted", 2)], False, "failed"),
        ([("run", "dry-run", 1), ("run", "held", 2)], False, "held"),
        ([("run", None, 1), ("run", "unchanged", 25)], False, "failed"),
        ([("run", None, 1), ("run", "unchanged", 25)], True, None),
        ([("run", None, 1), ("run", "held", 25)], True, "held"),
        ([("run", None, 40)], True, "stale"),
    ],
)
def test_what_counts_as_trouble(newest_first, is_under_way, trouble):
    history = [
        Run(1, RunKind(kind), None, -hours_ago, outcome, {}, {"release": 1 if outcome == "unchanged" else None})
        for kind, outcome, hours_ago in newest_first
    ]
    assert trouble_of(history, is_under_way, stale_before=-36) == trouble


@pytest.mark.parametrize(
    "fault", ["crawl.dleay = 1", 'crawl.auth = "u:${UNSET}"', 'notify.urls = ["${UNSET}"]', "not TOML"]
)
def test_a_site_whose_settings_are_refused_does_not_look_well(sites, hook, tmp_path, fault):
    file = tmp_path / "a.toml"
    (tmp_path / "b.toml").unlink()
    nightly.run(load([tmp_path / "defaults.toml", file]))
    file.write_text(f"{file.read_text()}\n{fault}")
    nightmap("run", *ALL, code=2)
    assert hook.headlines() == ["the run failed"]
    assert sites["a"].url in hook.texts[0]
    assert gauge(tmp_path / f"metrics/127.0.0.1_{sites['a'].server_port}.prom", "last_run_success") == 0
    nightmap("status", "--check", code=1)


def test_a_refused_file_that_never_ran_is_told_by_its_name_or_its_site(sites, hook, tmp_path):
    (tmp_path / "a.toml").write_text("site.url = ")
    (tmp_path / "b.toml").write_text(f'site.url = "{sites["b"].url}"\ncrawl.dleay = 1')
    nightmap("run", *ALL, code=2)
    titles = [text.splitlines()[0] for text in hook.texts]
    assert titles == [f"nightmap, {name}: the run failed" for name in ("a.toml", sites["b"].url)]
    assert "never run" in nightmap("status", "--check", code=4).stdout
