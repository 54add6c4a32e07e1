"""A Python that has done its imports, and forks to run a command line: importing takes longer than a test.

`forking.py` starts it and is its client. It ends when its standard input does.
"""

import fcntl
import gc
import io
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading
import types
from contextlib import suppress
from importlib import import_module, invalidate_caches
from pathlib import Path

import forking

# What Scrapy loads by name, and Tucuxi where it is used.
PACKAGES = [
    "scrapy.commands",
    "scrapy.core",
    "scrapy.downloadermiddlewares",
    "scrapy.extensions",
    "scrapy.spidermiddlewares",
    "tucuxi_scrapy",
]
MODULES = [
    "loky.backend.resource_tracker",
    "multiprocessing.resource_tracker",
    "rich.console",
    "rich.progress",
    "rich.table",
    "scrapy.pqueues",
    "scrapy.squeues",
    "tldextract",
    "twisted.internet.asyncioreactor",
    "uvloop",
]
# These install a reactor, start threads or read the environment, or are large and seldom needed.
LEFT_TO_COMMANDS = {
    "huggingface_hub",
    "nltk",
    "onnx",
    "onnxruntime",
    "pandas",
    "playwright",
    "pyarrow",
    "spacy",
    "twisted.internet.reactor",
}


class LeftToCommands(BaseException):
    """Not an ImportError, from which a library would conclude that the module is not installed."""


class ImportGuard:
    def find_spec(self, name, path, target=None):
        if name in LEFT_TO_COMMANDS:
            raise LeftToCommands


def import_ahead(name, with_submodules=False):
    with suppress(LeftToCommands, Exception):  # a command that needs a broken module reports it
        module = import_module(name)
        if with_submodules:
            for found in pkgutil.iter_modules(module.__path__, f"{name}."):
                if not found.name.endswith(".__main__"):
                    import_ahead(found.name, found.ispkg)


def prepare():
    sys.meta_path.insert(0, guard := ImportGuard())
    for name in PACKAGES + MODULES:
        import_ahead(name, name in PACKAGES)
    sys.meta_path.remove(guard)
    assert threading.active_count() == 1
    gc.freeze()


def serve(listener):
    """Returns only in a command's process, with its request and its files."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        reap()
        with listener.accept()[0] as client:
            if os.fork():
                continue
            listener.close()
            files = socket.recv_fds(client, 1, forking.MAX_FILES)[1]
            with client.makefile("rb") as lines:
                request = json.loads(lines.readline())
            if not (pid := os.fork()):
                return request, files
            try:
                for file in files:
                    os.close(file)
                report(pid, client)
            finally:
                os._exit(0)
    reap()
    os._exit(0)


def reap():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def report(pid, client):
    """Only a parent learns how a process ended, so each command has one of its own."""
    client.sendall(forking.NUMBER.pack(pid))
    client.sendall(forking.NUMBER.pack(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))


def take_files(files, numbers):
    moved = [fcntl.fcntl(file, fcntl.F_DUPFD, max(*numbers, *files) + 1) for file in files]
    for file in files:
        os.close(file)
    for file, number in zip(moved, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)


def open_streams(unbuffered):
    """Python's own have made up their minds on whether they can seek, and on what is a terminal."""
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        old, is_raw = getattr(sys, name), unbuffered and number > 0
        new = io.TextIOWrapper(
            open(number, "wb" if number else "rb", 0 if is_raw else -1, closefd=False),  # noqa: SIM115
            old.encoding,
            old.errors,
            line_buffering=name == "stderr" or os.isatty(number),
            write_through=is_raw,
        )
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def run(request, files):
    """Does what Python does with a command line."""
    if request["new_session"]:
        os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, request["blocked_signals"])
    take_files(files, request["files"])
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    words, flags = request["words"], []
    while words[0].startswith("-") and words[0] not in ("-c", "-m"):
        flags.append(words.pop(0))
    open_streams(unbuffered="-u" in flags)
    forking.fork_pools(request["address"])
    if parent := request["parent"]:
        forking.adopt_parent(parent)

    first = {"-c": "", "-m": str(Path.cwd())}.get(words[0], str(Path(words[0]).parent))
    named = [str(Path(path).absolute()) for path in os.getenv("PYTHONPATH", "").split(os.pathsep) if path]
    sys.path[:1] = named if "-P" in flags else [first, *named]
    invalidate_caches()
    if words[0] == "-c":
        sys.argv = ["-c", *words[2:]]
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        exec(words[1], vars(main))
    elif words[0] == "-m":
        sys.argv = words[1:]
        sys.modules.pop(words[1], None)
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    prepare()
    run(*serve(socket.socket(fileno=int(sys.argv[1]))))
