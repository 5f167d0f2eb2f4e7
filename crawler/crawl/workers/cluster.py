"""A Dask cluster in place of the local pool. Dask waits for ever on what is lost, so the deadlines are ours."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, ParamSpec, TypeVar

from crawler import __version__
from crawler.config.model import CrawlSettings
from crawler.crawl.workers.pool import LocalPool, WorkerLostError, Workers
from crawler.errors import NightmapError, UsageError, import_extra
from crawler.http.guard import is_this_machine

P = ParamSpec("P")
T = TypeVar("T")

_POLL_SECONDS = 1.0
_MIN_SILENCE_SECONDS = 6.0
_RESUME = "Nothing was published, and the same command resumes."


@cache
def _pool() -> LocalPool:
    return LocalPool(256)


def _in_own_process(version: str, function: Callable[..., T], *args: object) -> T:
    """Runs on a worker. Its own process gives a task the deadline, and the browser, that it would have at home."""
    if version != __version__:
        raise UsageError(
            f"A worker has nightmap {__version__}, and this machine has {version}.", "Install one version."
        )
    return _pool().submit(function, *args).result()


class _Heartbeat(NamedTuple):
    sent_at: float  # on the scheduler's clock
    noticed_at: float  # on ours


def _refuse_exposed_credentials(address: str, settings: CrawlSettings) -> None:
    is_protected = address.startswith("tls://") or is_this_machine(f"https://{address.rpartition('//')[2]}/")
    sends_credentials = settings.render != "never" and (settings.auth or settings.headers or settings.url_secrets)
    if sends_credentials and not is_protected:
        raise UsageError("crawl.scheduler: rendering sends the site's credentials to the workers.", "Use tls://.")


def _quieten_dask() -> None:
    """A lost scheduler is told in our words, not in tracebacks."""
    is_verbose = logging.getLogger("crawler").level == logging.DEBUG
    # Dask gives several of their children a level of their own.
    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith(("distributed", "tornado"))]
    for name in names:
        logging.getLogger(name).setLevel(logging.DEBUG if is_verbose else logging.CRITICAL + 1)


class Cluster(Workers):
    is_remote = True

    def __init__(self, settings: CrawlSettings) -> None:
        self._dask = import_extra("distributed", "cluster")
        self._address = settings.scheduler or ""
        self._patience_seconds = settings.scheduler_timeout
        _refuse_exposed_credentials(self._address, settings)
        _quieten_dask()
        self._client = self._connect(settings)
        self._alive: dict[str, int] = {}  # each worker that has been heard from lately, and its threads
        self._heartbeats: dict[str, _Heartbeat] = {}
        self._pending: dict[Future[Any], tuple[Future[Any], set[str]]] = {}  # Dask's future, and where it may run
        self._error: NightmapError | None = None
        self._has_workers = threading.Event()
        self._is_closed = threading.Event()
        threading.Thread(target=self._watch, name="nightmap-cluster", daemon=True).start()

    def _connect(self, settings: CrawlSettings) -> Any:
        files = {
            "tls_ca_file": settings.scheduler_ca,
            "tls_client_cert": settings.scheduler_cert,
            "tls_client_key": settings.scheduler_key,
        }
        try:
            security = self._dask.Security(**{name: str(path) for name, path in files.items() if path})
            return self._dask.Client(
                self._address, timeout=self._patience_seconds, security=security, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise NightmapError(
                f"crawl.scheduler: cannot connect to {self._address}: {str(error).rstrip('.')}.",
                "See that it runs. With TLS, the address starts with tls:// and the key must fit the certificate.",
            ) from None

    @property
    def size(self) -> int:
        return max(1, sum(self._alive.values()))

    def on_each(self, function: Callable[..., object], *args: object) -> None:
        """Run a check on every worker, once there is one."""
        self._has_workers.wait()
        if self._error:
            raise self._error
        checks = {worker: self._submit({worker}, function, args) for worker in list(self._alive)}
        for worker, check in checks.items():
            try:
                check.result(2 * self._patience_seconds)
            except (UsageError, ImportError, TimeoutError) as error:
                raise UsageError(f"crawl.scheduler: the worker {worker} is not ready: {error or 'no answer'}") from None
            except WorkerLostError:
                continue

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._submit(set(self._alive), fn, args)

    def _submit(self, workers: set[str], function: Callable[..., T], args: tuple[object, ...]) -> Future[T]:
        outer: Future[T] = Future()
        if self._error:
            raise self._error
        try:
            executor = self._client.get_executor(pure=False, workers=sorted(workers) or None)
            # Dask would search the arguments for keys and tasks, and rebuild what it takes for containers.
            inner = executor.submit(_in_own_process, __version__, _Call(function, args))
        except Exception:  # the client closes itself when the scheduler goes
            raise self._lost() from None
        self._pending[outer] = inner, workers
        inner.add_done_callback(lambda _: self._pass_on(inner, outer))
        return outer

    def _pass_on(self, inner: Future[T], outer: Future[T]) -> None:
        self._pending.pop(outer, None)
        with suppress(InvalidStateError):
            try:
                outer.set_result(inner.result())
            except CancelledError:
                outer.set_exception(self._error or self._lost())
            except self._dask.KilledWorker:
                outer.set_exception(WorkerLostError())
            except Exception as error:
                outer.set_exception(error)

    def _lost(self) -> NightmapError:
        return NightmapError(f"The scheduler at {self._address} was lost.", _RESUME)

    def _watch(self) -> None:
        self._error = self._poll_until_trouble()
        self._has_workers.set()  # so that whoever waits for one sees the error
        if self._error:
            for outer in list(self._pending):
                with suppress(InvalidStateError):
                    outer.set_exception(self._error)

    def _poll_until_trouble(self) -> NightmapError | None:
        """None if it was shut down first."""
        last_good = time.monotonic()
        while not self._is_closed.is_set():
            try:
                identity = self._client.scheduler.identity
                info = self._client.sync(identity, n_workers=-1, callback_timeout=self._patience_seconds)
            except Exception:
                return self._lost()
            self._note_heartbeats(info["workers"])
            if self._alive:
                self._give_up_on_silent_workers()
                last_good = time.monotonic()
                self._has_workers.set()
            elif time.monotonic() - last_good > self._patience_seconds:
                problem = f"The cluster at {self._address} has had no worker for {self._patience_seconds:g} s."
                return NightmapError(problem, _RESUME)
            self._is_closed.wait(_POLL_SECONDS)
        return None

    def _note_heartbeats(self, workers: dict[str, dict[str, Any]]) -> None:
        now = time.monotonic()
        longest_silence_seconds = max(_MIN_SILENCE_SECONDS, self._patience_seconds / 4)
        heartbeats = {}
        alive = {}
        for name, worker in workers.items():
            heartbeat = self._heartbeats.get(name)
            if not heartbeat or heartbeat.sent_at != worker["last_seen"]:
                heartbeat = _Heartbeat(worker["last_seen"], now)
            heartbeats[name] = heartbeat
            if now - heartbeat.noticed_at < longest_silence_seconds:
                alive[name] = worker["nthreads"]
        self._heartbeats = heartbeats
        self._alive = alive

    def _give_up_on_silent_workers(self) -> None:
        """Work that may sit on a worker that fell silent is taken for lost, and so is done again elsewhere."""
        silent = self._heartbeats.keys() - self._alive.keys()
        for outer, (_, workers) in list(self._pending.items()):
            has_nowhere_to_run = bool(workers) and workers.isdisjoint(self._alive)
            if workers & silent or has_nowhere_to_run:
                self._pending.pop(outer, None)
                with suppress(InvalidStateError):
                    outer.set_exception(WorkerLostError())

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._is_closed.set()
        with suppress(Exception):
            self._client.close(timeout=3)


class _Call:
    def __init__(self, function: Callable[..., object], args: tuple[object, ...]) -> None:
        self._function = function
        self._args = args

    def __call__(self) -> object:
        return self._function(*self._args)
