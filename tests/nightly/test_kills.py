"""SIGKILL at seeded moments. NIGHTMAP_KILLS sets how many for each command, beyond those at each public rename."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crawler import nightly
from crawler.jobs.validate import validate
from tests.support.job import field, parts_in
from tests.support.server import page

KILLER = Path(__file__).parents[1] / "support/killer.py"
RULES = b"User-agent: *\nDisallow: /private\n"


def dated(day, *links):
    return page(*links, text=day, head=f'<meta name="last-modified" content="2024-01-{day:02}">')


def state_of(job):
    """Every entry by file, robots.txt, and what the store takes to be live."""
    parts = {
        name: [(field(url, "loc"), field(url, "lastmod")) for url in urls] for name, urls in parts_in(job.out).items()
    }
    return parts, job.files()["robots.txt"], job.query("SELECT * FROM sitemap")


def places(parts):
    """Each URL with the file that holds it."""
    return {(name, loc) for name, urls in parts.items() for loc, _ in urls}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("command", ["run", "rollback"])
def test_after_any_kill_the_live_set_is_whole_and_the_next_run_ends_as_an_unbroken_one(site, job, tmp_path, command):
    def show(numbers, day):
        site.pages = {f"/{n:02}": dated(day if n % 9 == 0 else 1) for n in numbers}
        site.pages["/"] = dated(day, *site.pages)

    show(range(39), 1)
    job.set(sitemap__max_entries=10, gate__max_removed_percent=60).run()
    show([*range(9), *range(19, 50)], 2)  # the second part empties, others change, and a fifth begins
    job.set(sitemap__rule=[{"match": "/4", "section": "new"}])
    if command == "rollback":
        job.run()
    (job.out / "robots.txt").write_bytes(RULES)
    job.write_settings()
    shutil.copytree(job.folder, tmp_path / "saved")
    before = state_of(job)[0]

    def killed_at(step):
        shutil.rmtree(job.folder)
        shutil.copytree(tmp_path / "saved", job.folder)
        done = subprocess.run(
            [sys.executable, KILLER, str(step), tmp_path / "log", command], cwd=job.folder, capture_output=True
        )
        assert done.returncode in (0, -9), done.stderr
        return done.returncode == -9

    assert not killed_at(0)
    steps, after = (tmp_path / "log").read_text().splitlines(), state_of(job)
    renames = [n for n, name in enumerate(steps, 1) if "/www/" in name and name.endswith("os.rename")]
    seeded = random.Random(6).sample(
        range(1, len(steps) + 1), min(len(steps), int(os.environ.get("NIGHTMAP_KILLS", 5)))
    )
    staying = places(before) & places(after[0])
    assert len(renames) >= 4
    assert len(staying) > 20
    kills = 0
    for step in sorted({*renames, renames[-1] + 1, *seeded}):
        kills += killed_at(step)
        where = f"killed at step {step}: {steps[step - 1]}"
        parts, robots, _ = state_of(job)
        assert {fault.rule for fault in validate(job.out / "sitemap.xml").faults} <= {"duplicate"}, where
        assert staying <= places(parts), where
        assert robots in (RULES, after[1]), where
        if command == "run":
            assert job.run(None).is_live, where
        elif state_of(job) != after:
            nightly.rollback(job.settings)
        assert state_of(job) == after, where
        assert not list(job.out.glob(".*")), where
    print(f"{kills} kills among {len(steps)} steps")  # noqa: T201
    assert kills >= len(renames)
