"""What a URL and a page cost Redis. Starts its own redis-server, with no TCP port."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from frontier_growth import any_host, fill, link
from redis import Redis

from tucuxi_scrapy.frontier.base import Outcome, State
from tucuxi_scrapy.frontier.redis import RedisFrontier
from tucuxi_scrapy.frontier.redis_client import RedisClient

URLS, HOSTS, PAGES = 100_000, 1000, 2000


def usage(server: Redis) -> tuple[float, int, int]:
    info = server.info("all")
    seconds = info["used_cpu_user"] + info["used_cpu_sys"]
    return seconds, info["total_commands_processed"], info["cmdstat_evalsha"]["calls"]


def visit(frontier: RedisFrontier, new_links: int) -> None:
    """As a national crawl does it: a page of 60 links, the others being its host's menu."""
    lease = frontier.lease()
    frontier.note(f"pages {lease.host}")
    links = [link(any_host(HOSTS) if n % 3 else lease.host, lease.key) for n in range(new_links)]
    links += [lease.link._replace(url=f"http://{lease.host}/menu/{n}") for n in range(60 - new_links)]
    frontier.finish(lease, Outcome(State.FETCHED, links=links, notes={f"pages {lease.host}": "1 0"}))
    frontier.next_wake()


def measure(server: Redis) -> None:
    frontier = RedisFrontier(RedisClient(server, "tucuxi:national:"))
    frontier.open_crawl({}, [])
    empty = server.info()["used_memory"]
    fill(frontier, URLS, HOSTS)
    print(f"{(server.info()['used_memory'] - empty) / URLS:.0f} B a waiting URL")
    for _ in range(HOSTS):
        visit(frontier, 0)
    for new_links in (3, 30):
        before = usage(server)
        for _ in range(PAGES):
            visit(frontier, new_links)
        seconds, commands, calls = ((b - a) / PAGES for a, b in zip(before, usage(server), strict=True))
        print(f"{new_links} new: {calls:.0f} calls, {commands:.0f} commands, {seconds * 1e3:.2f} ms a page")
    server.hset("done", mapping={link(any_host(HOSTS), "").url: "" for _ in range(URLS)})
    print(f"{server.memory_usage('done', samples=0) / URLS:.0f} B a finished URL")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                while not socket.exists() and process.poll() is None:
                    time.sleep(0.05)
                measure(Redis(unix_socket_path=str(socket)))
            finally:
                process.kill()
