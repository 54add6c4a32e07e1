"""Runs work in other processes, where it can use every core and be stopped.

The processes are loky's, which unlike the standard library's do not import the main script again.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

TRIES_ALONE = 3  # for a task whose process died, which may not be its fault
TRIES_TO_START = 10

START_SECONDS = 300

# For Popen: the process gets no Ctrl-C from this terminal, and outlives it. The second is for Windows.
APART_FROM_TERMINAL: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}

_worker: Any = None  # in a pool's process


class WorkerDiedError(RuntimeError):
    """A task ended its process, or ran out of time, on every try."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reduce_garbage_collection() -> None:
    """What is loaded by now stays, so looking for cycles in it, time and again, is wasted."""
    gc.freeze()
    gc.set_threshold(20_000)


def limit_memory(more_bytes: int) -> None:
    """Lets this process grow by so much and no more, on Linux."""
    if sys.platform == "linux":
        import resource

        data_pages = int(Path("/proc/self/statm").read_bytes().split()[5])
        most, hard = (
            data_pages * resource.getpagesize() + more_bytes,
            resource.getrlimit(resource.RLIMIT_DATA)[1],
        )
        resource.setrlimit(resource.RLIMIT_DATA, (most if hard < 0 else min(most, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Pool(Generic[Task, Result]):
    """Each process calls `make_worker` once, and its result for every task.

    A process starts only when a task finds the others busy. It takes up to `batch` waiting tasks at once,
    and is killed if they take more than `timeout` seconds. Its tasks are then tried one by one in a process
    apart, so that a task that always kills holds up no other.
    """

    def __init__(
        self,
        make_worker: Callable[[], Callable[[Task], Result]],
        size: int = 0,
        timeout: float = 300,
        batch: int = 1,
    ) -> None:
        self.size = size or cores()
        self._make_worker, self._timeout, self._batch = make_worker, timeout, batch
        self._waiting: deque[tuple[Task, Future[Result]]] = deque()
        self._threads = ThreadPoolExecutor(self.size)  # each waits for one process
        self._retries = ThreadPoolExecutor(1)
        self._processes: dict[int, _Process] = {}  # by thread
        self._lock = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, task: Task) -> Future[Result]:
        self._waiting.append((task, future := Future[Result]()))
        self._threads.submit(self._run_waiting)
        return future

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in order, with only a few tasks in memory."""
        return (future.result() for _, future in self.stream(tasks))

    def stream(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Future[Result]]]:
        """As `map`, for a caller that goes on after a task has failed."""
        pending: deque[tuple[Task, Future[Result]]] = deque()
        for task in tasks:
            pending.append((task, self.submit(task)))
            if len(pending) > 4 * self.size * self._batch:
                yield pending.popleft()
        yield from pending

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._processes.values():
                process.kill()
        self._threads.shutdown()
        self._retries.shutdown()

    def _run_waiting(self) -> None:
        taken: list[tuple[Task, Future[Result]]] = []
        share = min(self._batch, len(self._waiting) // self.size + 1)
        with suppress(IndexError):
            while len(taken) < share:
                task, future = self._waiting.popleft()
                if future.set_running_or_notify_cancel():
                    taken.append((task, future))
        if taken:
            self._run(taken, TRIES_ALONE - (len(taken) == 1))

    def _run(self, taken: list[tuple[Task, Future[Result]]], retries: int) -> None:
        try:
            outcomes = self._process().run([task for task, _ in taken], self._timeout)
        except Exception as error:
            if isinstance(error, WorkerDiedError) and retries and not self._is_closed:
                for one in taken:
                    self._retries.submit(self._run, [one], retries - 1)
                return
            outcomes = [(None, error)] * len(taken)
        for (_, future), (result, failure) in zip(taken, outcomes, strict=True):
            if failure:
                future.set_exception(failure)
            else:
                future.set_result(result)

    def _process(self) -> "_Process":
        """A death while it starts is counted against no task."""
        thread = threading.get_ident()
        for _ in range(TRIES_TO_START):
            with self._lock:
                if self._is_closed:
                    break
                if (process := self._processes.get(thread)) and not process.is_dead:
                    return process
                self._processes[thread] = process = _Process(self._make_worker)
            with suppress(WorkerDiedError):
                process.run([], START_SECONDS)
        raise WorkerDiedError("no process could be started")


class _Process:
    """An executor of one process, since a death breaks a whole executor."""

    def __init__(self, make_worker: Callable[[], Any]) -> None:
        from loky import ProcessPoolExecutor, set_loky_pickler

        set_loky_pickler("pickle")  # cloudpickle takes several times as long over named tuples
        _inherit_blocked_signals()
        env = {"OPENBLAS_NUM_THREADS": "1"}  # libraries' own threads would only fight over the cores
        self._executor = ProcessPoolExecutor(
            1, initializer=_start, initargs=[os.getpid(), make_worker], env=env
        )
        self._result_pipe = self._executor._result_queue._writer
        self.is_dead = False

    def run(self, tasks: list[Any], timeout: float) -> list[tuple[Any, Exception | None]]:
        try:
            return list(self._executor.submit(_work, tasks).result(timeout))
        except TimeoutError:
            self._result_pipe.close()  # or loky waits for ever for the rest of a dead process's result
            cause = f"it took more than {timeout:g} s"
        except RuntimeError:  # all of loky's ways to say that the process is gone
            cause = "its process died"
        self.kill()
        raise WorkerDiedError(cause)

    def kill(self) -> None:
        self.is_dead = True
        self._executor.shutdown(wait=False, kill_workers=True)


def _inherit_blocked_signals() -> None:
    """Ctrl-C and a service manager signal every process, but the parent alone decides when they end."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker as standard

        from loky.backend import resource_tracker

        if (quiet := "ignore:resource_tracker") not in sys.warnoptions:  # of what it cleans up after a kill
            sys.warnoptions.append(quiet)
        standard.ensure_running()  # each would unblock the signals as it starts
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})


def _start(parent: int, make_worker: Callable[[], Any]) -> None:
    def end_with_parent() -> None:
        import psutil  # on Windows, os.getppid() goes on naming a parent that has died

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(0)

    @cache
    def worker() -> Any:
        made = make_worker()
        reduce_garbage_collection()
        return made

    global _worker
    _worker = worker
    if sys.platform == "win32":  # where no blocked signal is inherited
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # so that nothing a library prints gets into an export
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(tasks: list[Any]) -> list[tuple[Any, Exception | None]]:
    outcomes: list[tuple[Any, Exception | None]] = []
    with suppress(Exception):  # each task reports it
        _worker()
    for task in tasks:
        try:
            outcomes.append((_worker()(task), None))
        except Exception as error:
            outcomes.append((None, error))
    return outcomes
