"""What eight workers cost one Redis, on the country of `country_crawl.py`. Starts its own redis-server."""

import socket
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil
from country_crawl import Country, start_crawl, usage, write_seeds
from redis import Redis

WORKERS, HOSTS = 8, 2000
FIRST, LAST = 4000, 16_000  # pages, between which it measures


def measure(country: Country, server: Redis, workers: list[psutil.Popen]) -> None:
    marks = []
    for pages in (FIRST, LAST):
        while country.pages < pages:
            assert all(worker.poll() is None for worker in workers), "a worker has ended"
            time.sleep(0.05)
        info = server.info("all")
        calls, seconds = info["cmdstat_evalsha"]["calls"], info["used_cpu_user"] + info["used_cpu_sys"]
        marks.append((country.pages, calls, seconds, sum(usage(worker)[0] for worker in workers)))
    pages, *costs = (after - before for before, after in zip(*marks, strict=True))
    calls, of_redis, of_workers = (cost / pages for cost in costs)
    print(
        f"A page: {calls:.1f} calls, {1000 * of_redis:.2f} ms of Redis, {1000 * of_workers:.2f} of a worker"
    )
    print(f"Redis carries {1 / of_redis:.0f} pages a second, or {of_workers / of_redis:.1f} cores of workers")


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as scratch, ExitStack() as running:

        def until_the_end(process: psutil.Popen) -> psutil.Popen:
            running.callback(process.wait)
            running.callback(process.kill)
            return process

        country, folder = Country(), Path(scratch)
        write_seeds(folder, HOSTS)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--appendonly", "yes"]
        until_the_end(psutil.Popen(command, cwd=folder, stdout=DEVNULL))
        setting = f"-sREDIS_URL=redis://127.0.0.1:{port}"
        workers = [until_the_end(start_crawl(country, folder, f"-ajob={n}", setting)) for n in range(WORKERS)]
        measure(country, Redis(port=port), workers)


if __name__ == "__main__":
    main()
