"""The process that drives this machine's browser. Unlike a parser, it has several calls in hand at once.

A page spends most of its render waiting, and a browser for each would take far more memory than a tab for each.
"""

import itertools
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from crawler.crawl.workers.pool import WorkerLostError, Workers, available_cores
from crawler.errors import NightmapError

P = ParamSpec("P")
T = TypeVar("T")

TABS_PER_CORE = 4
MAX_TABS = 16  # one driver cannot feed more

_START = "import sys; sys.path[:] = sys.argv[1:]; from crawler.crawl.browser.process import main; main()"


class BrowserProcess(Workers):
    """It is started by the first call, and replaced if it dies."""

    def __init__(self) -> None:
        self._size = min(TABS_PER_CORE * available_cores(), MAX_TABS)
        self._child: _Child | None = None
        self._is_closed = False
        self._starting = threading.Lock()

    @property
    def size(self) -> int:
        return self._size

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        with self._starting:
            if self._is_closed:
                raise WorkerLostError
            if not self._child or self._child.is_lost:
                self._child = _Child()
            return self._child.send((fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        with self._starting:
            self._is_closed = True
            if self._child:
                self._child.end()


class _Child:
    """Calls go down its standard input, each with a number, and answers come back in any order."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the crawler, which then ends this
        )
        self._numbers = itertools.count()
        self._unanswered: dict[int, Future[Any]] = {}
        self._sending = threading.Lock()
        self.is_lost = False
        self._listener = threading.Thread(target=self._listen, name="nightmap-browser", daemon=True)
        self._listener.start()

    def send(self, call: object) -> Future[Any]:
        assert self._process.stdin
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        with self._sending:
            if self.is_lost:
                raise WorkerLostError
            number = next(self._numbers)
            self._unanswered[number] = future
            with suppress(OSError):  # it has died, as the listener is about to find
                self._process.stdin.write(pickle.dumps((number, call), pickle.HIGHEST_PROTOCOL))
                self._process.stdin.flush()
        return future

    def end(self) -> None:
        self._process.kill()
        self._listener.join()

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    number, result, error = pickle.load(self._process.stdout)
                    future = self._unanswered.pop(number)
                    if error:
                        future.set_exception(error)
                    else:
                        future.set_result(result)
        finally:
            self._give_up()

    def _give_up(self) -> None:
        self._process.kill()
        with self._sending, suppress(OSError), self._process:  # leaving it closes the pipes and waits
            self.is_lost = True
        for future in self._unanswered.values():
            future.set_exception(WorkerLostError())


def main() -> None:
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not get among the answers
    answering = threading.Lock()

    def answer(number: int, call: Any) -> None:
        message = pickle.dumps((number, *_result_and_error(*call)), pickle.HIGHEST_PROTOCOL)
        with answering, suppress(BrokenPipeError):
            answers.write(message)
            answers.flush()

    try:
        while True:
            threading.Thread(target=answer, args=pickle.load(sys.stdin.buffer)).start()
    finally:
        os._exit(0)  # the pipe closes when the crawler ends, however it ends


def _result_and_error(
    function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[object, Exception | None]:
    try:
        return function(*args, **kwargs), None
    except NightmapError as error:
        return None, error
    except Exception:
        return None, RuntimeError(f"in the browser's process:\n{traceback.format_exc()}")
