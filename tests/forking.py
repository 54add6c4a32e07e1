"""Starts Python programs as forks of `fork_server.py`, which spares them their imports."""

import atexit
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from threading import Lock

NUMBER = struct.Struct("i")  # the server answers with two: the process's id, and later its exit status
MAX_FILES = 64

# No import reads these, so a fork may have other values than its server.
READ_AFTER_IMPORTS = ("TUCUXI_", "SCRAPY_", "PYTEST_", "PYTHONPATH", "PATH", "COLUMNS", "TERM")


def read_at_imports(env):
    return {
        name: value
        for name, value in env.items()
        if not name.startswith(READ_AFTER_IMPORTS) and not name.lower().endswith("_proxy")
    }


class Server:
    def __init__(self):
        self.env = read_at_imports(os.environ)
        self.folder = tempfile.mkdtemp()
        self.address = f"{self.folder}/socket"
        with socket.create_server(self.address, family=socket.AF_UNIX) as listener:
            self.process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("fork_server.py"), str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env=self.env | {"OPENBLAS_NUM_THREADS": "1"},  # or importing numpy starts threads
            )
        atexit.register(self.close)

    def close(self):
        self.process.communicate()
        shutil.rmtree(self.folder)


server = cache(Server)


class Fork:
    """Runs `words` as Python would. `files` maps each of its descriptors to one of this process."""

    def __init__(self, address, words, files, env, cwd=".", new_session=False, parent=None):
        request = {
            "address": address,
            "words": list(map(os.fsdecode, words)),
            "files": list(files),
            "env": dict(env),
            "cwd": str(Path(cwd).absolute()),
            "new_session": new_session,
            "blocked_signals": list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
            "parent": parent,
        }
        self.connection, self.status, self._lock = socket.socket(socket.AF_UNIX), None, Lock()
        self.connection.connect(address)
        socket.send_fds(self.connection, [b"."], list(files.values()))
        self.connection.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._receive()

    def _receive(self):
        return NUMBER.unpack(self.connection.recv(NUMBER.size, socket.MSG_WAITALL))[0]

    def wait(self, timeout=None):
        """None if it is still running."""
        if self.status is None and select.select([self.connection], [], [], timeout)[0]:
            with self._lock:
                if self.status is None:
                    self.status = self._receive()
        return self.status

    def __del__(self):
        self.connection.close()


class ForkedProcess(subprocess.Popen):
    """A `Popen` of a Python script, or of Python itself."""

    def __init__(self, args, *, env, cwd=".", start_new_session=False, **options):
        self._words = args[1:] if args[0] == sys.executable else args
        self._options = {"env": env, "cwd": cwd, "new_session": start_new_session}
        super().__init__(args, **options)

    @staticmethod
    def can_start(env, **options):
        known = {"stdin", "stdout", "stderr", "cwd", "text", "start_new_session"}
        return options.keys() <= known and read_at_imports(env) == server().env

    def _get_handles(self, *streams):
        self._pipes = super()._get_handles(*streams)
        return self._pipes

    def _execute_child(self, *args):
        stdin, _, _, stdout, _, stderr = self._pipes
        files = {number: number if end < 0 else end for number, end in enumerate([stdin, stdout, stderr])}
        self._fork = Fork(server().address, self._words, files, **self._options)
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


def fork_pools(address):
    """From now on, the processes of this one's pools, and their resource trackers, are forks too."""
    from multiprocessing import util

    from loky.backend import fork_exec, popen_loky_posix

    workers = {}

    def fork(command, kept, env=None):
        files = {number: number for number in (0, 1, 2, *map(int, kept))}
        return Fork(address, command[1:], files, os.environ | (env or {}), parent=os.getpid())

    def start_worker(command, kept, env=None):
        worker = fork(command, kept, env)
        workers[worker.pid] = worker
        return worker.pid

    def poll(self, flag=os.WNOHANG):
        if self.returncode is None:
            self.returncode = workers[self.pid].wait(0 if flag else None)
        return self.returncode

    fork_exec.fork_exec, popen_loky_posix.Popen.poll = start_worker, poll
    util.spawnv_passfds = lambda path, command, kept: fork(command, kept).pid


def adopt_parent(pid):
    """A pool's process asks who its parent is, so as to end with it."""

    def getppid():
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return 1
        return pid

    os.getppid = getppid
