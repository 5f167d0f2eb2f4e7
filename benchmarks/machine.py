"""The hardware and the versions that the figures belong to."""

import contextlib
import os
import platform
import re
import subprocess

import psutil

from benchmarks.errors import NotInstalledError
from benchmarks.programs import PROGRAMS, Program


def describe() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory_gb = psutil.virtual_memory().total / 1e9
    return (
        f"- Machine: {cpu_name()} ({platform.machine()}), {cores} cores shared with the server, {memory_gb:.0f} GB, "
        f"{platform.system()}\n"
        f"- Versions: Python {platform.python_version()}, {', '.join(map(name_and_version, PROGRAMS))}"
    )


def cpu_name() -> str:
    # /proc/cpuinfo names no model on Arm; lscpu does.
    with contextlib.suppress(OSError):
        listing = subprocess.run(["lscpu"], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}).stdout
        if model := re.search(r"Model name:\s*(.+)", listing):
            return model[1]
    return platform.processor() or "unknown CPU"


def name_and_version(program: Program) -> str:
    try:
        return f"{program.name} {program.version()}"
    except NotInstalledError as error:
        return str(error)
