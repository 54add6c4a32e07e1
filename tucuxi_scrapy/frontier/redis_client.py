"""A worker's connection to Redis, which waits out an outage and never makes a write twice."""

import json
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

from redis import Redis, exceptions

from tucuxi_scrapy.errors import InputError, TucuxiError

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2.0
RETRY_SECONDS = 0.25
REMINDER_SECONDS = 60
_TEMPORARY_ERRORS = (
    exceptions.ConnectionError,  # which includes LOADING
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
)


def _raise(error: TucuxiError) -> None:
    raise error


class RedisClient:
    """Calls the operations of operations.lua.

    A connection that is lost for good tells `on_lost` once, and answers None from then on.
    """

    source = "".join(
        (files(__package__) / f"{name}.lua").read_text("utf-8") for name in ("queues", "operations")
    )

    def __init__(self, server: Redis, prefix: str, gap: float = 0.0) -> None:
        self.prefix = prefix
        self.crawl = self.worker = ""
        self.on_lost: Callable[[TucuxiError], None] = _raise
        self.is_stopping: Callable[[], bool] = lambda: False
        self.is_lost = False
        self._script = server.register_script(self.source)  # loaded again after NOSCRIPT
        self._gap = gap
        self._writes = 0
        self._clock_offset = 0.0
        self._has_left = threading.Event()
        self._heartbeat = threading.Thread(target=self._send_heartbeats, name="heartbeat", daemon=True)

    def join(self, worker: str, max_pages: int | None, link_limits: str = "") -> None:
        """The heartbeat has its own thread, so that it goes on while the event loop is blocked."""
        self.worker = worker
        if self.ask("join", max_pages or False, link_limits) == "other limits":
            raise InputError(
                "The running workers have another include, exclude or max_depth; "
                "repeat theirs, or stop them all first."
            )
        self._heartbeat.start()

    def leave(self) -> None:
        self._has_left.set()
        self._heartbeat.join(1)
        if not self.is_lost:
            with suppress(exceptions.RedisError):  # then its leases run out
                self._send("leave")

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def write(self, op: str, *arguments: object) -> Any:
        """Writes are numbered, so that Redis knows one that it has made already."""
        self._writes += 1
        return self.ask(op, *arguments, number=self._writes)

    def ask(self, op: str, *arguments: object, number: int | None = None) -> Any:
        if self.is_lost:
            return None
        try:
            return self._retry_until_connected(lambda: self._send(op, *arguments, number=number))
        except TucuxiError as error:
            self.is_lost = True
            self.on_lost(error)
            return None

    def _send(self, op: str, *arguments: object, number: int | None = None) -> Any:
        caller = {"crawl": self.crawl, "worker": self.worker, "gap": self._gap}
        call = {"op": op, "arguments": arguments, "number": number or False, **caller}
        # Lua takes strings as bytes, so those that are not UTF-8 go there and back unchanged.
        text = json.dumps(call, ensure_ascii=False, separators=(",", ":"))
        reply = self._script([self.prefix], [text.encode(errors="surrogateescape")])
        now, answer = json.loads(reply.decode(errors="surrogateescape"))
        self._clock_offset = float(now) - time.monotonic()
        return answer

    def _retry_until_connected(self, send: Callable[[], Any]) -> Any:
        try:
            return send()
        except exceptions.RedisError as error:
            self._raise_if_fatal(error)
        warned = -float("inf")
        with _noting_signals() as signalled:
            while not signalled and not self.is_stopping():
                try:
                    answer = send()
                except exceptions.RedisError as error:
                    self._raise_if_fatal(error)
                    if time.monotonic() - warned > REMINDER_SECONDS:
                        warned = time.monotonic()
                        logger.warning("Waiting for Redis: %s", error)
                    time.sleep(RETRY_SECONDS)
                else:
                    if not signalled:
                        logger.info("Redis is back.")
                        return answer
        raise TucuxiError("Stopped while Redis was away; once it is back, the same command carries on.")

    def _raise_if_fatal(self, error: exceptions.RedisError) -> None:
        """Raises unless the error may pass."""
        if isinstance(error, exceptions.AuthenticationError | exceptions.NoPermissionError):
            raise InputError("Redis refused this user or password; correct them in REDIS_URL.") from None
        if str(error).startswith("GONE"):
            raise TucuxiError(
                f"Redis has lost this crawl's frontier ({self.prefix}*), so the crawl is not finished; "
                "restore its data, or start again with new jobs and with appendonly set in Redis."
            ) from None
        if not isinstance(error, _TEMPORARY_ERRORS) and not str(error).startswith(("BUSY", "MISCONF", "OOM")):
            raise TucuxiError(f"Redis cannot be used ({error}); check REDIS_URL.") from None

    def _send_heartbeats(self) -> None:
        while not self._has_left.wait(HEARTBEAT_SECONDS):
            with suppress(exceptions.RedisError):  # the next call of the crawl meets it too
                self._send("heartbeat")


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """The usual handlers act through the event loop, which stands still while Redis is awaited."""
    signalled: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, _: signalled.append(number))
        for number in ((signal.SIGINT, signal.SIGTERM) if is_main else ())
    }
    try:
        yield signalled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
