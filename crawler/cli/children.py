"""Run nightmap in processes of its own, a few at a time, so that no site's crash or memory is another's."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple


class Ended(NamedTuple):
    file: Path
    code: int  # negative, for the signal that killed it
    output: str = ""
    errors: str = ""


class Children:
    """One process for each settings file, given its arguments."""

    def __init__(self, arguments: Mapping[Path, list[str]], at_once: int) -> None:
        self._arguments = arguments
        self._pool = ThreadPoolExecutor(at_once)
        self._left: list[Future[Ended | None]] = []
        self._processes: list[subprocess.Popen[str]] = []
        self._starting = threading.Lock()
        self._is_stopped = False

    def start(self) -> None:
        for file in self._arguments:
            self._left.append(self._pool.submit(self._run, file))

    def endings(self) -> Iterator[Ended]:
        """Each as it ends. After an interruption, a new call yields the rest."""
        while self._left:
            # A signal may be delivered to another thread, and is then only noticed between waits.
            for future in wait(self._left, timeout=0.2, return_when="FIRST_COMPLETED").done:
                self._left.remove(future)
                if ended := future.result():
                    yield ended

    def stop(self) -> None:
        """Start no more, and ask those under way to end. Each then sends its own alert."""
        with self._starting:
            self._is_stopped = True
            for process in self._processes:
                process.terminate()
        self._pool.shutdown(wait=False)

    def _run(self, file: Path) -> Ended | None:
        with self._starting:
            if self._is_stopped:
                return None
            try:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "crawler", *self._arguments[file]],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # the same nightmap as this one
                    errors="replace",
                )
            except OSError as error:
                return Ended(file, 1, errors=f"nightmap: Cannot start a process: {error.strerror}.")
            self._processes.append(process)
        output, errors = process.communicate()
        return Ended(file, process.returncode, output, errors)
