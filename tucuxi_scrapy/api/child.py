"""Runs whatever fetches in a process of its own, as Twisted's reactor starts only once in a process.

The child's side is `tasks.py`. It reads one line of JSON, the request, and writes lines of JSON, its
messages. A further line, or the end of its input when this process dies, makes it stop cleanly.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread, current_thread
from typing import IO, Any

from tucuxi_scrapy.api.values import Settings, in_python_terms, plain_settings
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.processes import APART_FROM_TERMINAL

LAST_OUTPUT_SECONDS = 1  # a process that the child started may hold the pipe for longer


class ChildProcess:
    def __init__(self, task: str, settings: Settings | None, **parameters: object) -> None:
        request = {"task": task, "settings": plain_settings(settings), "parameters": parameters}
        line = json.dumps(request).encode() + b"\n"
        self.messages: dict[str, Any] = {}
        self.ended = Event()
        self._is_stopping = False
        # It imports what this process would, so that the user's spiders and pipelines are found.
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "tucuxi_scrapy.api.tasks"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": paths, "PYTHONIOENCODING": "utf-8", "TTY_COMPATIBLE": "0"},
            **APART_FROM_TERMINAL,  # Ctrl-C reaches only the caller, which decides
        )
        self._output_reader = Thread(target=_forward, args=[self._process.stderr], daemon=True)
        self._message_reader = Thread(target=self._read_messages, daemon=True)
        self._output_reader.start()
        self._message_reader.start()
        self._send(line)

    def stop(self) -> None:
        """Waits until it has stopped. A second interruption kills it."""
        self._is_stopping |= not self.ended.is_set()
        self._send(b"\n")
        if current_thread() in (self._output_reader, self._message_reader):  # which collected the garbage
            return
        try:
            self.ended.wait()
        finally:
            self._process.kill()

    def result(self) -> Any:
        """Once it has ended. None if it was stopped before it had one."""
        if error := self.error():
            raise error
        return self.messages.get("result")

    def error(self) -> TucuxiError | None:
        """Once it has ended."""
        if failure := self.messages.get("error"):
            return error_from(failure)
        if "result" in self.messages or self._is_stopping:
            return None
        return TucuxiError(
            f"The process that fetches ended with status {self._process.returncode}; "
            "repeat the call, and it goes on from what was stored."
        )

    def _send(self, line: bytes) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # it has ended
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def _read_messages(self) -> None:
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        with process.stdout:
            for line in process.stdout:
                if line.endswith(b"\n"):  # or it was killed halfway
                    self.messages.update(json.loads(line))
        process.wait()
        with suppress(OSError):
            process.stdin.close()
        self._output_reader.join(LAST_OUTPUT_SECONDS)
        self.ended.set()


def run_in_child(task: str, settings: Settings | None, **parameters: object) -> Any:
    child = ChildProcess(task, settings, **parameters)
    try:
        child.ended.wait()
    finally:
        child.stop()
    return child.result()


def error_from(failure: dict[str, Any]) -> TucuxiError:
    """As the child sent it."""
    error = (InputError if failure["is_input"] else TucuxiError)(in_python_terms(failure["text"]))
    if failure["traceback"]:
        error.add_note(failure["traceback"])
    return error


def _forward(output: IO[bytes]) -> None:
    """A notebook shows what is written to `sys.stderr`, which is not the process's own."""
    with output:
        for line in output:
            with suppress(OSError, ValueError, AttributeError):  # it is closed, or there is none
                sys.stderr.write(line.decode(errors="replace"))
