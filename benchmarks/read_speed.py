"""The CPU seconds that `tucuxi read` takes for one static page, with start-up and every child process.

    python benchmarks/read_speed.py

It needs Linux, where this process can adopt the children that outlive the command, and so count them.
"""

import ctypes
import os
import random
import resource
import statistics
import subprocess
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

TUCUXI = str(Path(sys.executable).with_name("tucuxi"))
RUNS, SECTIONS, MENU_LINKS = 7, 30, 100
PR_SET_CHILD_SUBREAPER = 36
WORDS = "the a of in and with bird feather nest river reed morning builds finds sees small grey over".split()  # noqa: SIM905


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


def article() -> str:
    choices = random.Random(1).choices
    menu = "".join(f'<li><a href="/{n}">Page {n}</a>' for n in range(MENU_LINKS))
    sections = "".join(
        f"<h2>Part {n}</h2><p>{' '.join(choices(WORDS, k=150))}.</p><pre><code>count({n})</code></pre>"
        for n in range(SECTIONS)
    )
    return f'<html lang="en"><title>Notes</title><nav><ul>{menu}</ul></nav><main>{sections}</main>'


def children_seconds() -> float:
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_read(url: str) -> float:
    # The first run compiles the modules, as an install does.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = children_seconds()
    markdown = subprocess.check_output([TUCUXI, "read", url], text=True, env=env | {"no_proxy": "*"})
    assert markdown.count("## Part") == SECTIONS
    return children_seconds() - before


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with TemporaryDirectory() as folder:
        size = Path(folder, "index.html").write_text(article(), "utf-8")
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
        Thread(target=server.serve_forever, daemon=True).start()
        _, *seconds = (seconds_to_read(f"http://127.0.0.1:{server.server_port}/") for _ in range(RUNS + 1))
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
    print(f"A page of {size:,} bytes: {statistics.median(seconds):.2f} CPU seconds (median; {spread}).")


if __name__ == "__main__":
    main()
