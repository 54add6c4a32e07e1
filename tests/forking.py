"""Starts Python programs as forks of `fork_server.py`, which spares them their imports."""

import atexit
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from threading import Lock

NUMBER = struct.Struct("i")  # the server answers with two: the process's id, and later its exit status
MAX_FILES = 64
NO_FORKS = "NO_FORKS"  # with this variable set, every process is a new interpreter
STARTING = Lock()
OPTIONS = {"stdin", "stdout", "stderr", "cwd", "text", "encoding", "errors", "start_new_session"}

# Python or an import has read these before the fork, so a program that needs other values cannot be one.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "TMPDIR", "HOME", "SSL_", "TLDEXTRACT_")
READ_BY_FORKS = ("PYTHONPATH", "PYTHONIOENCODING")

server_env = {}  # as it was before any test changed it
inherited_address = None


def read_at_start(env):
    return {name: env[name] for name in env if name.startswith(READ_AT_START) and name not in READ_BY_FORKS}


def can_fork(env=None, **options):
    """Whether a fork can do what these options ask of `Popen`."""
    env = env or os.environ
    return (
        NO_FORKS not in env and options.keys() <= OPTIONS and read_at_start(env) == read_at_start(server_env)
    )


class Server:
    def __init__(self):
        self.folder = tempfile.mkdtemp()
        self.address = f"{self.folder}/socket"
        with socket.create_server(self.address, family=socket.AF_UNIX) as listener:
            self.process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("fork_server.py"), str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env=server_env | {"OPENBLAS_NUM_THREADS": "1"},  # or importing numpy starts threads
            )
        atexit.register(self.close)

    def close(self):
        self.process.communicate()
        shutil.rmtree(self.folder)


@cache
def server_address():
    """The first call starts the server, except in a fork, which uses the one that made it."""
    return inherited_address or Server().address


class Fork:
    """Runs `words` as Python would. `files` maps each of its descriptors to one of this process."""

    def __init__(self, words, files, env, cwd=".", new_session=False):
        request = {
            "words": list(map(os.fsdecode, words)),
            "files": list(files),
            "env": dict(env),
            "cwd": str(Path(cwd).absolute()),
            "new_session": new_session,
            "blocked_signals": list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
        }
        self.connection, self.status, self._lock = socket.socket(socket.AF_UNIX), None, Lock()
        with STARTING:
            self.connection.connect(server_address())
        socket.send_fds(self.connection, [b"."], list(files.values()))
        self.connection.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._receive()

    def _receive(self):
        return NUMBER.unpack(self.connection.recv(NUMBER.size, socket.MSG_WAITALL))[0]

    def wait(self, timeout=None):
        """None if it is still running."""
        if self.status is None and wait([self.connection], timeout):
            with self._lock:
                if self.status is None:
                    self.status = self._receive()
        return self.status

    def __del__(self):
        self.connection.close()


class ForkedProcess(subprocess.Popen):
    """A `Popen` of a Python script, or of Python itself."""

    def __init__(self, args, *, env=None, cwd=".", start_new_session=False, **options):
        self._words = args[1:] if args[0] == sys.executable else args
        self._options = {"env": env or os.environ, "cwd": cwd, "new_session": start_new_session}
        super().__init__(args, **options)

    def _get_handles(self, *streams):
        self._pipes = super()._get_handles(*streams)
        return self._pipes

    def _execute_child(self, *args):
        stdin, _, _, stdout, _, stderr = self._pipes
        files = {number: number if end < 0 else end for number, end in enumerate([stdin, stdout, stderr])}
        self._fork = Fork(self._words, files, **self._options)
        self.pid = self._fork.pid
        self._close_pipe_fds(*self._pipes)

    def poll(self):
        self.returncode = self._fork.wait(0)
        return self.returncode

    def _wait(self, timeout):
        self.returncode = self._fork.wait(timeout if timeout is None else max(timeout, 0))
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode


class ForkingPopen(subprocess.Popen):
    """Forks the processes that Tucuxi itself starts for pools, the API and the console."""

    def __new__(cls, args, *more, **options):
        is_own = isinstance(args, list) and args[:2] == [sys.executable, "-P"]
        return ForkedProcess(args, **options) if is_own and can_fork(**options) else super().__new__(cls)


def fork_children():
    """From now on, the Python processes that Tucuxi starts from this one are forks."""
    subprocess.Popen = ForkingPopen
