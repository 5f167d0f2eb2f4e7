"""Run the command, and SIGKILL it just before its Nth step: `python killer.py N LOG ARGUMENT...`.

A step is a change to a file, or an SQL statement that writes or commits. Each is named in LOG.
"""

import os
import signal
import sqlite3
import sys

last_step, log = int(sys.argv[1]), os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
steps = 0


def step(name):
    global steps
    steps += 1
    os.write(log, f"{' '.join(name.split())[-120:]}\n".encode())
    if steps == last_step:
        os.kill(os.getpid(), signal.SIGKILL)


def on_event(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (is_write or event in ("os.rename", "os.remove", "os.link", "os.chmod")) and "pycache" not in str(arguments):
        step(f"{arguments[event in ('os.rename', 'os.link')]} {event}")


def connect(*arguments, connect=sqlite3.connect, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(
        lambda sql: step(sql[:60]) if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "COMMIT")) else None
    )
    return db


sqlite3.connect = connect
sys.addaudithook(on_event)
sys.argv[1:] = sys.argv[3:]

from crawler.cli import main  # noqa: E402

main()
