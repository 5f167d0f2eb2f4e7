"""Errors that an operator can act on. A site's own failures are values, not these."""

import signal
import sys
from importlib import import_module
from typing import Any


class NightmapError(Exception):
    """Something stopped the job: what it was, and what to do about it."""

    exit_code = 1

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())


class UsageError(NightmapError):
    """A bad setting, argument or folder, found before any work is done."""

    exit_code = 2


class LockedError(NightmapError):
    """Another run is using this site's state folder."""

    exit_code = 5


class Stopped(KeyboardInterrupt):
    """A signal asked the program to end."""

    def __init__(self, cause: signal.Signals) -> None:
        super().__init__(cause)
        self.cause = cause


def signal_of(interruption: KeyboardInterrupt) -> signal.Signals:
    return interruption.cause if isinstance(interruption, Stopped) else signal.SIGINT


def import_extra(module: str, extra: str) -> Any:
    """Import what an optional feature needs, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(
            f"This needs the package {module.partition('.')[0]}.",
            f"Run {sys.executable} -m pip install '.[{extra}]' in a clone of nightmap, or give its path for the dot.",
        ) from None
