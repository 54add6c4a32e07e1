"""What a million seeds cost a national crawl, on Linux. It is its own proxy, and starts its own Redis."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

SEEDS = 1_000_000
SECONDS = 90  # for each crawl, from its first page: long enough to queue every seed
CRAWL = "crawl national -a seeds=seeds.csv -a contact=a@b.test -s DOWNLOAD_DELAY=0 -s ROBOTSTXT_OBEY=0"

arrivals: list[float] = []


class Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        arrivals.append(time.monotonic())
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<title>A page</title>")


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.05)


def measure(name: str, folder: Path, port: int, more: str) -> None:
    arrivals.clear()
    command = [Path(sys.executable).with_name("tucuxi"), *f"{CRAWL} {more}".split()]
    env = os.environ | {"http_proxy": f"http://127.0.0.1:{port}", "no_proxy": ""}
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL) as crawl:
        wait_for(lambda: arrivals or crawl.poll() is not None)
        ticks = Path(f"/proc/{crawl.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        with (folder / "seeds.csv").open("a") as seeds:
            seeds.write(f"0,new{time.time_ns()}.test\n")
        time.sleep(SECONDS)
        peak = Path(f"/proc/{crawl.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        gap = max(after - before for before, after in pairwise(arrivals))
        crawl.terminate()
    first = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    print(
        f"{name}: {first:.1f} CPU s to the first page, {int(peak) >> 10} MB, "
        f"at most {gap:.1f} s between {len(arrivals):,} pages",
        flush=True,
    )


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 1024
    with TemporaryDirectory() as name, ThreadingHTTPServer(("127.0.0.1", 0), Page) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        folder = Path(name)
        with (folder / "seeds.csv").open("w") as file:
            file.writelines(f"{n},s{n * 7919 % SEEDS}.test\n" for n in range(SEEDS))
        command = ["redis-server", "--port", "0", "--unixsocket", f"{name}/socket", "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as redis:
            try:
                worker = f"-a job=b -s REDIS_URL=unix://{name}/socket"
                measure("new", folder, proxy.server_port, "-a job=a")
                measure("resumed with a scope", folder, proxy.server_port, "-a job=a -a scope=test")
                measure("worker", folder, proxy.server_port, worker)
                measure("resumed worker", folder, proxy.server_port, worker)
            finally:
                redis.kill()
