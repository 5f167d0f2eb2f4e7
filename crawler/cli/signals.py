"""Let SIGTERM and SIGHUP unwind a command as Ctrl-C does, so that it can record and tell how it ended."""

import signal
import time

from crawler.errors import Stopped

# One stop may bring several signals: from a closed terminal and its shell, or from systemd and `run --all`.
_UNWINDING_SECONDS = 60


def unwind_on_signals() -> None:
    undisturbed_until = 0.0

    def stop(number: int, _: object) -> None:
        nonlocal undisturbed_until
        if number != signal.SIGINT and time.monotonic() < undisturbed_until:  # a second Ctrl-C is meant
            return
        undisturbed_until = time.monotonic() + _UNWINDING_SECONDS
        raise Stopped(signal.Signals(number))

    signal.signal(signal.SIGTERM, stop)
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, or in a shell's background job
            signal.signal(number, stop)
