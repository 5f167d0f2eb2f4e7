"""The command line. Only this package prints or exits, and it imports heavy modules only in the command that runs."""

import atexit
import gc
import os
import sys
import threading

from crawler.cli.signals import unwind_on_signals


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core, and use none
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # httpx's own command line is slow to import
    gc.set_threshold(50_000, 20)  # a crawl makes millions of short-lived tuples, and almost no cycles
    atexit.register(gc.freeze)  # or the interpreter would walk them all once more on its way out
    unwind_on_signals()
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # What goes to a file or a pipe may be read again as a list, so it is UTF-8 in any locale.
            reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")

    from crawler.cli import compare, imports, inspect, jobs, page, redirects, serve, setup, sitemaps, status  # noqa: F401  (each registers its commands)
    from crawler.cli.app import app

    try:
        app(prog_name="nightmap")
    except SystemExit as end:
        # A library may have given up on a thread, as Apprise does on a webhook that never finishes. Python would wait.
        others = [thread for thread in threading.enumerate() if thread is not threading.main_thread()]
        if any(not thread.daemon for thread in others):
            sys.stderr.flush()
            os._exit(end.code if isinstance(end.code, int) else 1)
        raise
