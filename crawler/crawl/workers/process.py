"""A parser process: it takes pickled calls on standard input and answers on standard output."""

import gc
import os
import pickle
import queue
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from crawler.core.records import Unreadable
from crawler.crawl.extract.page import extract_together
from crawler.crawl.extract.records import Body, Parsed, Recipe
from crawler.errors import NightmapError

MAX_PARSE_SECONDS = 5.0  # of processor time for one batch, plus one for each megabyte
MAX_MEMORY_BYTES = 4 << 30

_is_own_process = False


def extract_all(bodies: list[Body], recipe: Recipe) -> list[Parsed | Unreadable]:
    with _limited():
        if _is_own_process:  # a parse in C cannot be interrupted, so the timer's signal is left to end the process
            megabytes = sum(len(body.data) for body in bodies) / 1e6
            signal.setitimer(signal.ITIMER_PROF, MAX_PARSE_SECONDS + megabytes)
        return extract_together(bodies, recipe)


@contextmanager
def _limited() -> Iterator[None]:
    """Only while parsing: a browser started from this process would inherit the limit."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    is_capped = _is_own_process and sys.platform == "linux" and limits[0] == resource.RLIM_INFINITY
    if is_capped:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, limits[1]))
    try:
        yield
    finally:
        if _is_own_process:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if is_capped:
            resource.setrlimit(resource.RLIMIT_DATA, limits)


def _listen(pipe: BinaryIO, calls: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)  # the pipe closes when the crawler ends, however it ends


def main() -> None:
    global _is_own_process
    _is_own_process = True
    gc.freeze()
    gc.set_threshold(50_000)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, calls), daemon=True).start()
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not get among the answers
    while True:
        function, args, kwargs = calls.get()
        try:
            answer = True, function(*args, **kwargs)
        except NightmapError as error:
            answer = False, error
        except Exception as error:
            import traceback

            answer = False, RuntimeError(f"in a parser process:\n{''.join(traceback.format_exception(error))}")
        try:
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)
