"""Parser processes behind the standard Executor interface.

ProcessPoolExecutor will not do: it imports the caller's main module again or else forks the lock and the store, one
lost worker breaks all of it, and its workers outlive a killed parent.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MAX_WORKERS = 4  # one event loop cannot feed more

_START = "import sys; sys.path[:] = sys.argv[1:]; from crawler.crawl.workers.process import main; main()"
# glibc would hand each page's memory back to the system and fault it in again for the next.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_TRIM_THRESHOLD_": "16777216", "MALLOC_MMAP_THRESHOLD_": "4194304"}


class WorkerLostError(Exception):
    """A worker died with this work in hand."""

    def __init__(self, is_pages_fault: bool = False) -> None:
        super().__init__(is_pages_fault)
        self.is_pages_fault = is_pages_fault  # it ended itself, because the pages took too long


class Workers(Executor):
    """Where pages are parsed and rendered."""

    is_remote = False

    @property
    def size(self) -> int:
        """How many tasks can run at once."""
        raise NotImplementedError

    def on_each(self, function: Callable[..., object], *args: object) -> None:
        """Run a check wherever it could come out differently."""
        self.submit(function, *args).result()


def available_cores() -> int:
    """The cores that this process may really use, under its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


class LocalPool(ThreadPoolExecutor, Workers):
    """A process is started only when all the others are busy, and is replaced if it dies."""

    def __init__(self, size: int | None = None) -> None:
        super().__init__(size or min(available_cores(), MAX_WORKERS), "nightmap-parser")
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._starting = threading.Lock()
        self._is_closed = False

    @property
    def size(self) -> int:
        return self._max_workers

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        with self._starting:
            self._is_closed = True
            for process in list(self._processes):
                process.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)
        while self._processes:
            _reap(self._processes.pop())

    def _call(self, call: object) -> Any:
        process = self._take()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(call, pickle.HIGHEST_PROTOCOL))
            process.stdin.flush()
            succeeded, result = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._processes.discard(process)
            _reap(process)
            raise WorkerLostError(is_pages_fault=process.returncode == -signal.SIGPROF) from None
        self._idle.append(process)
        if not succeeded:
            raise result
        return result

    def _take(self) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._is_closed:
                raise WorkerLostError
            while self._idle:
                process = self._idle.pop()
                if process.poll() is None:
                    return process
                self._processes.discard(process)  # it died while idle, which no page may be blamed for
                _reap(process)
            process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**_ENVIRONMENT, **os.environ},
                start_new_session=True,  # Ctrl-C is for the crawler, which then ends its workers
            )
            self._processes.add(process)
        if sys.platform == "linux" and process.stdin:
            import fcntl

            with suppress(OSError):  # a batch then goes down the pipe in one write
                fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        return process


def _reap(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError), process:  # leaving it closes the pipes and waits
        pass
