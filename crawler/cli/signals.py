"""Let SIGTERM unwind a command as Ctrl-C does."""

import signal


class Terminated(KeyboardInterrupt):
    pass


def unwind_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, _terminate)


def _terminate(*_: object) -> None:
    raise Terminated
