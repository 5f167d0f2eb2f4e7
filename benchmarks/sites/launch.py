"""Starts a server process on loopback, and stops it afterwards."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.errors import BenchmarkError

HOST = "127.0.0.1"
START_SECONDS = 30


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(command: Sequence[str | Path], port: int, folder: Path) -> Iterator[str]:
    """Run the command in `folder`, and give its URL once it accepts connections."""
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stderr=errors, start_new_session=True
        ) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    errors.seek(0)
                    raise BenchmarkError(f"the server did not start: {' '.join(map(str, command))}\n{errors.read()}")
                time.sleep(0.02)
            yield f"http://{HOST}:{port}/"
        finally:
            process.terminate()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
