"""Runs work in other processes, where it can use every core and be stopped.

The standard library's pools import the main script again. They and loky's also pass each task through two
more threads, and keep helper processes, which together cost a broad crawl a tenth of its time and memory.
"""

import gc
import math
import os
import pickle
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
from typing import IO, Any, Generic, Self, TypeVar, cast
from weakref import WeakKeyDictionary

Task = TypeVar("Task")
Result = TypeVar("Result")
TaskOutcome = tuple[Any, Exception | None]

TRIES_ALONE = 3  # for a task whose process died, which may not be its fault
TRIES_TO_START = 10

START_SECONDS = 300
WATCH_SECONDS = 0.25

# For Popen: the process gets no Ctrl-C from this terminal, and outlives it. The second is for Windows.
APART_FROM_TERMINAL: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}

_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
_READY = b"tucuxi: ready\n"  # what comes before it was printed as Python started

_owners: "WeakKeyDictionary[Pool[Any, Any], int]" = WeakKeyDictionary()  # their process ids


class WorkerDiedError(RuntimeError):
    """A task ended its process, or ran out of time, on every try."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reduce_garbage_collection() -> None:
    """What is loaded by now stays, so looking for cycles in it, time and again, is wasted.

    With so few collections, old objects must be looked at more often: what a cache drops, such as a host's
    robots rules, would otherwise stay for hours.
    """
    gc.freeze()
    gc.set_threshold(100_000, 1, 1)  # above the objects of the requests under way


def limit_memory(more_bytes: int) -> None:
    """Lets this process grow by so much and no more, on Linux."""
    if sys.platform == "linux":
        import resource

        data_pages = int(os.pread(_memory_figures(os.getpid()), 200, 0).split()[5])
        most, hard = (
            data_pages * resource.getpagesize() + more_bytes,
            resource.getrlimit(resource.RLIMIT_DATA)[1],
        )
        resource.setrlimit(resource.RLIMIT_DATA, (most if hard < 0 else min(most, hard), hard))


@cache
def _memory_figures(pid: int) -> int:
    """The file stays open, as it is read for every page."""
    return os.open(f"/proc/{pid}/statm", os.O_RDONLY)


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
        _owners[self] = os.getpid()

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


def _close_pools() -> None:
    for pool, owner in list(_owners.items()):
        if owner == os.getpid():  # a fork's copy has none of the threads
            pool.close()


# Python waits for every executor's threads before it calls `atexit`'s functions, and so for every task.
threading._register_atexit(_close_pools)  # type: ignore[attr-defined]


class _Process:
    """Gets each batch of tasks on its standard input, and answers on its standard output."""

    def __init__(self, make_worker: Callable[[], Any]) -> None:
        # Ctrl-C signals every process, but the parent alone decides when they end.
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        self._introduction = pickle.dumps(make_worker)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, str(os.getpid()), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # libraries' threads would fight over the cores
        )
        self._deadline = math.inf
        self.is_dead = False
        threading.Thread(target=self._kill_when_late, daemon=True).start()

    def run(self, tasks: list[Any], timeout: float) -> list[TaskOutcome]:
        requests, answers = cast("list[IO[bytes]]", [self._child.stdin, self._child.stdout])
        message = self._introduction + pickle.dumps(tasks)
        self._deadline = time.monotonic() + timeout
        try:
            requests.write(message)
            requests.flush()
            if self._introduction:
                self._introduction = b""
                next(line for line in answers if line.endswith(_READY))
            return list(pickle.load(answers))
        except Exception:  # a message that breaks off fails in many ways
            is_late = time.monotonic() > self._deadline
            self.kill()
            raise WorkerDiedError(
                f"it took more than {timeout:g} s" if is_late else "its process died"
            ) from None
        finally:
            self._deadline = math.inf

    def kill(self) -> None:
        self.is_dead = True
        self._child.kill()
        with suppress(OSError), self._child:  # which closes the pipes, and waits
            pass

    def _kill_when_late(self) -> None:
        while not self.is_dead:
            time.sleep(WATCH_SECONDS)
            if time.monotonic() > self._deadline:
                self.kill()


def serve(parent: int) -> None:
    """The main function of a pool's process."""
    if sys.platform == "win32":  # where no blocked signal is inherited
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # its death is no fault
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # so that nothing a library prints is taken for an answer
        answers.write(_READY)
        worker = cache(pickle.load(sys.stdin.buffer))
        with suppress(Exception):  # each task reports it
            worker()
        reduce_garbage_collection()
        while True:
            answers.write(_answer(worker, pickle.load(sys.stdin.buffer)))
            answers.flush()


def _answer(worker: Callable[[], Any], tasks: list[Any]) -> bytes:
    outcomes: list[TaskOutcome] = []
    for task in tasks:
        try:
            outcomes.append((worker()(task), None))
        except Exception as error:
            outcomes.append(_sendable((None, error)))
    try:
        return pickle.dumps(outcomes)
    except Exception:
        return pickle.dumps(list(map(_sendable, outcomes)))


def _sendable(outcome: TaskOutcome) -> TaskOutcome:
    """An error with arguments of its own may be pickled, and yet fail to be made again."""
    try:
        pickle.loads(pickle.dumps(outcome))
    except Exception as error:
        cause = outcome[1] or error
        return None, RuntimeError(f"{type(cause).__name__}: {cause}")
    return outcome


def _end_with(parent: int) -> None:
    """Even in the middle of a task."""
    import psutil  # on Windows, os.getppid() goes on naming a parent that has died

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(WATCH_SECONDS)
    os._exit(0)
