"""The released code, out of this repository's history, so that it can write real stores."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FORMAT_1 = "19f428a"
_REPOSITORY = Path(__file__).parents[2]


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit, "crawler"], cwd=_REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a clone whose history has {commit}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Released(folder)


class Released:
    def __init__(self, folder):
        self._environment = os.environ | {"PYTHONPATH": str(folder)}

    def command(self, job, *arguments, code=0):
        job.write_settings()
        command = [sys.executable, "-P", "-m", "crawler", *arguments]
        done = subprocess.run(command, cwd=job.folder, env=self._environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done
