"""Runs work on all cores.

The standard library's pool imports the main script again in each process, which breaks a script that
starts a crawl, and its processes outlive a parent that is killed. These end when their pipe closes.
"""

import gc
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
from contextlib import contextmanager, suppress
from typing import Any, Generic, Self, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class WorkerDiedError(RuntimeError):
    """A process ended in the middle of a task. The next task gets a new one."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reduce_garbage_collection() -> None:
    """What is loaded by now stays, so looking for cycles in it, time and again, is wasted."""
    gc.freeze()
    gc.set_threshold(20_000)


class Pool(Generic[Task, Result]):
    """Each process calls `make_worker` once, and its result for every task.

    A process is started only when a task finds all others busy, and is killed when a task takes more than
    `timeout` seconds.
    """

    def __init__(
        self, make_worker: Callable[[], Callable[[Task], Result]], size: int = 0, timeout: float | None = None
    ) -> None:
        self._timeout = timeout
        self.size = size or cores()
        self._make_worker = pickle.dumps(make_worker)
        self._threads = ThreadPoolExecutor(self.size)  # each waits for one process
        self._own = threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, task: Task) -> Future[Result]:
        return self._threads.submit(self._run, task)

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in order, with only a few tasks in memory."""
        return (future.result() for _, future in self.stream(tasks))

    def stream(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Future[Result]]]:
        """As `map`, for a caller that goes on after a task has failed."""
        pending: deque[tuple[Task, Future[Result]]] = deque()
        for task in tasks:
            pending.append((task, self.submit(task)))
            if len(pending) > 4 * self.size:
                yield pending.popleft()
        yield from pending

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes.copy():
            process.kill()
        self._threads.shutdown()
        for process in self._processes:
            with suppress(OSError), process:
                pass  # which closes its pipes and waits for it

    def _run(self, task: Task) -> Result:
        message, process = pickle.dumps(task), getattr(self._own, "process", None)
        if process is None or process.poll() is not None:
            self._own.process = process = self._start()
            message = self._make_worker + message
        assert process.stdin
        assert process.stdout
        try:
            with self._deadline(process):
                process.stdin.write(message)
                process.stdin.flush()
                result, error = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerDiedError(f"a worker process ended with status {self._bury(process)}") from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    @contextmanager
    def _deadline(self, process: subprocess.Popen[bytes]) -> Iterator[None]:
        if self._timeout is None:
            yield
            return
        timer, start = threading.Timer(self._timeout, process.kill), time.monotonic()
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if time.monotonic() - start >= self._timeout:
                self._bury(process)
                raise WorkerDiedError(f"it took more than {self._timeout:g} s")

    def _bury(self, process: subprocess.Popen[bytes]) -> int:
        """Closes its pipes, which would otherwise stay open for as long as the pool."""
        process.kill()
        with suppress(OSError), process:
            self._processes.remove(process)
        return process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # The path carries an egg under scrapyd. Libraries' own threads would only fight over the cores.
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-m", __name__]
        # In a group of its own, it is spared the terminal's Ctrl-C.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, process_group=0
        )
        self._processes.append(process)
        return process


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to every process
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among them
    worker: Any = None
    outcome: tuple[object, Exception | None]
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        make_worker = pickle.load(sys.stdin.buffer)
        while True:
            task = pickle.load(sys.stdin.buffer)
            try:
                if worker is None:
                    worker = make_worker()
                    reduce_garbage_collection()
                outcome = worker(task), None
            except Exception as error:
                outcome = None, error
            results.write(pickle.dumps(outcome))
            results.flush()


if __name__ == "__main__":
    _serve()
    os._exit(0)  # with no flush into a pipe that may be gone
