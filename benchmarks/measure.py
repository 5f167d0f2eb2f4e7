"""Wall time, CPU time and peak memory of any command, its child processes included."""

import contextlib
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.errors import BenchmarkError

SAMPLE_SECONDS = 0.05
# Looking for children reads the whole process table, which costs far more than reading a few known processes.
SAMPLES_PER_SEARCH = 5


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: float  # the highest sum of resident sets; memory that processes share counts once for each


@dataclass(frozen=True)
class Finished:
    usage: Usage
    stdout: str


def median(usages: Sequence[Usage]) -> Usage:
    return Usage(
        statistics.median(usage.wall_seconds for usage in usages),
        statistics.median(usage.cpu_seconds for usage in usages),
        statistics.median(usage.peak_bytes for usage in usages),
    )


def measure(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None) -> Finished:
    """Run a command in `folder` with these extra environment variables, and raise unless it exits with 0."""
    environment = {**os.environ, "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1", **(variables or {})}
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        sampler = Sampler(process.pid)
        sampler.start()
        try:
            _, status, resources = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - started
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
        finally:
            sampler.stop()
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        output, errors = (file.read().decode(errors="replace") for file in (stdout, stderr))

    if process.returncode != 0:
        name = Path(command[0]).name
        raise BenchmarkError(f"{name} exited with {process.returncode}\n{output[-2000:]}{errors[-2000:]}")
    # The kernel's figure is exact, but leaves out children that nobody waited for, such as a fork server's.
    cpu_seconds = max(resources.ru_utime + resources.ru_stime, sum(sampler.cpu_seconds.values()))
    return Finished(Usage(wall_seconds, cpu_seconds, sampler.peak_bytes), output)


class Sampler(threading.Thread):
    """Watches a process and its descendants."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.peak_bytes = 0
        self.cpu_seconds: dict[int, float] = {}  # by process id, as last seen
        self._root = psutil.Process(pid)
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        family = [self._root]
        samples = 0
        while not self._stopped.wait(SAMPLE_SECONDS):
            samples += 1
            if samples % SAMPLES_PER_SEARCH == 0:
                with contextlib.suppress(psutil.Error):
                    family = [self._root, *self._root.children(recursive=True)]
            self._sample(family)

    def _sample(self, family: Sequence[psutil.Process]) -> None:
        resident_bytes = 0
        for process in family:
            with contextlib.suppress(psutil.Error):  # it has just ended
                resident_bytes += process.memory_info().rss
                times = process.cpu_times()
                self.cpu_seconds[process.pid] = times.user + times.system
        self.peak_bytes = max(self.peak_bytes, resident_bytes)
