"""A Python that has loaded Tucuxi and its data, which takes longer than a test, and forks to run commands.

`forking.py` starts it and is its client. It ends when its standard input does.
"""

import atexit
import fcntl
import gc
import io
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
import types
from contextlib import suppress
from importlib import import_module, invalidate_caches
from multiprocessing.connection import wait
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
    "rich.console",
    "rich.progress",
    "rich.table",
    "scrapy.pqueues",
    "scrapy.squeues",
    "tldextract",
    "twisted.internet.asyncioreactor",
    "uvloop",
]
# These install a reactor, start threads or read the environment, or are seldom needed.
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
NOT_AHEAD = (".__main__", ".statsmailer", ".handlers.http")  # programs, and what warns that it is deprecated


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
                if not found.name.endswith(NOT_AHEAD):
                    import_ahead(found.name, found.ispkg)


def load_data():
    """Tucuxi keeps each by its path, so a command with another data folder loads its own."""
    from tucuxi_scrapy.embedding.loading import load_model, model_folder
    from tucuxi_scrapy.lexicon import detection, wordnet
    from tucuxi_scrapy.web.urls.hosts import registered_domain

    detection._identifier()
    registered_domain("example.org")
    if wordnet.lexicon_path().exists():
        assert wordnet.load_lexicon().vocabulary.phrases._first_pairs.any()
        assert wordnet.load_word_classes().numbers
    if model_folder().exists():
        load_model()


def prepare(address):
    gc.disable()
    sys.meta_path.insert(0, guard := ImportGuard())
    for name in PACKAGES + MODULES:
        import_ahead(name, name in PACKAGES)
    sys.meta_path.remove(guard)
    load_data()
    assert threading.active_count() == 1
    gc.freeze()
    gc.enable()

    forking.server_env, forking.inherited_address = dict(os.environ), address
    forking.fork_children()


def serve(listener):
    """Returns only in a fork, with its request and its files."""
    clients = {}  # by the id of their process
    signals, signals_in = socket.socketpair()
    signals_in.setblocking(False)
    signal.set_wakeup_fd(signals_in.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := wait([listener, signals, sys.stdin])):
        if signals in ready:
            signals.recv(1024)
            report_endings(clients)
        if listener not in ready:
            continue
        client = listener.accept()[0]
        files = socket.recv_fds(client, 1, forking.MAX_FILES)[1]
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            with client, client.makefile("rb") as lines:
                request = json.loads(lines.readline())
            for each in (listener, signals, signals_in, *clients.values()):
                each.close()
            return request, files
        for file in files:
            os.close(file)
        clients[pid] = client
        tell(client, pid)
    os._exit(0)


def report_endings(clients):
    while clients and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if client := clients.pop(ended[0], None):
            with client:
                tell(client, os.waitstatus_to_exitcode(ended[1]))


def tell(client, number):
    with suppress(OSError):  # it was killed
        client.sendall(forking.NUMBER.pack(number))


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
            os.environ.get("PYTHONIOENCODING", old.encoding),
            "strict" if "PYTHONIOENCODING" in os.environ and name != "stderr" else old.errors,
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
        if flags[-1] == "-X":
            flags.append(words.pop(0))
    open_streams(unbuffered="-u" in flags)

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


def exit_status(request, files):
    try:
        run(request, files)
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    return 0


def end(status):
    """As Python ends, but for freeing every module, which would copy all of the server's memory."""
    threading._shutdown()
    atexit._run_exitfuncs()
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    prepare(listener.getsockname())
    end(exit_status(*serve(listener)))
