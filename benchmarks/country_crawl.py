"""A national crawl of a generated country, killed twice: python benchmarks/country_crawl.py FOLDER [PAGES]

The country has 20,000 hosts of 250 pages, each of 27 KB and 60 links, behind a proxy on loopback. One host in
fifty is sick. Every setting is the profile's own. The job stays in FOLDER, for `large_job.py`.
"""

import asyncio
import os
import random
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import compress, count
from operator import gt
from pathlib import Path
from threading import Thread

import psutil
from crawl_speed import TEXTS

from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.utils.compact import batched

HOSTS, HOST_PAGES, MENU = 20_000, 250, 30
SICK_EVERY = 50
SICKNESSES = ("down", "hanging", "slow", "dropping", "overloaded", "limiting")
KILLS = (0.35, 0.65)  # shares of the pages
_FACTORS = random.Random(0).sample(range(2**30, 2**31), 60)


def url(page: int) -> str:
    return f"http://www.sito-{page // HOST_PAGES}.test/notizie/articolo-{page % HOST_PAGES}.html"


def number_of(address: str) -> int:
    _, host, page = address.split("-")
    return int(host.partition(".")[0]) * HOST_PAGES + int(page.partition(".")[0])


def draws(page: int) -> list[int]:
    return [(page + 1) * factor % 1_000_000_007 for factor in _FACTORS]


def targets(page: int) -> list[int]:
    """A menu, 20 more pages of its host, and 10 of others."""
    front, drawn = page - page % HOST_PAGES, draws(page)
    near = [front + draw % HOST_PAGES for draw in drawn[:20]]
    return [*range(front, front + MENU), *near, *(draw % (HOSTS * HOST_PAGES) for draw in drawn[20:30])]


def markup(page: int) -> bytes:
    texts = [TEXTS[draw % len(TEXTS)] for draw in draws(page)]
    paragraphs = [
        f'<p>{text} <a href="{url(to)}">here</a>' for text, to in zip(texts, targets(page), strict=True)
    ]
    return f"<!doctype html><title>{texts[0][:40]}</title>{''.join(paragraphs)}".encode()


class Country:
    """A proxy that answers for every host itself."""

    def __init__(self) -> None:
        self.is_served = bytearray(HOSTS * HOST_PAGES)
        self.pages = self.repeats = 0
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._converse, "127.0.0.1", 0, backlog=4096))
        self.port = server.sockets[0].getsockname()[1]
        Thread(target=loop.run_forever, daemon=True).start()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                status, body = await self._answer((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
                more = b"Retry-After: 120\r\n" if status == 429 else b""
                head = b"HTTP/1.1 %d X\r\nContent-Type: text/html\r\n%sContent-Length: %d\r\n\r\n"
                writer.write(head % (status, more, len(body)) + body)
        writer.close()

    async def _answer(self, address: str) -> tuple[int, bytes]:
        host = int(address.split("-")[1].partition(".")[0])
        number, is_healthy = divmod(host, SICK_EVERY)
        sickness = None if is_healthy else SICKNESSES[number % len(SICKNESSES)]
        is_bad_moment = random.random() < 0.3
        if sickness == "down" or (sickness == "dropping" and is_bad_moment):
            raise OSError
        if sickness in ("hanging", "slow"):
            await asyncio.sleep(10 if sickness == "slow" else 90)
        if sickness == "hanging":
            raise OSError
        if sickness in ("overloaded", "limiting") and is_bad_moment:
            return 503 if sickness == "overloaded" else 429, b""
        if address.endswith("/robots.txt"):
            return 200, b"User-agent: *\nDisallow: /admin-%d/\n" % host
        page = number_of(address)
        self.repeats += self.is_served[page]
        self.pages += not self.is_served[page]
        self.is_served[page] = True
        return 200, markup(page)


def usage(crawl: psutil.Process) -> tuple[float, float]:
    """CPU seconds, and MB of memory that is no file's, with its children."""
    processes = [crawl, *crawl.children()]
    seconds = sum(sum(each.cpu_times()[:4]) for each in processes)
    return seconds, sum((memory := each.memory_info()).rss - memory.shared for each in processes) / 2**20


def write_seeds(folder: Path, hosts: int = HOSTS) -> None:
    (folder / "seeds.txt").write_text("\n".join(url(host * HOST_PAGES) for host in range(hosts)))


def start_crawl(country: Country, folder: Path, *options: str) -> psutil.Popen:
    usual = ("crawl", "national", "-aseeds=seeds.txt", "-ascope=test", "-acontact=a@b.test")
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env["http_proxy"] = f"http://127.0.0.1:{country.port}"
    with (folder / "crawl.log").open("a") as log:
        command = [Path(sys.executable).with_name("tucuxi"), *usual, *options]
        return psutil.Popen(command, cwd=folder, env=env, stdout=log, stderr=subprocess.STDOUT)


def crawl(country: Country, folder: Path, pages: int) -> None:
    write_seeds(folder)
    tenth, earlier, reported, most_memory = 1, 0.0, 0.0, 0.0
    for share in (*KILLS, 2):
        process = start_crawl(country, folder, "-ajob=job", f"-amax_pages={pages}")
        seconds = 0.0
        while process.poll() is None and country.pages < share * pages:
            with suppress(psutil.NoSuchProcess):
                seconds, memory = usage(process)
                most_memory = max(most_memory, memory)
            if country.pages >= tenth * pages // 10:
                rate = pages / 10 / (earlier + seconds - reported)
                print(
                    f"Tenth {tenth}: {rate:.0f} pages a CPU second, at most {most_memory:.0f} MB", flush=True
                )
                tenth, reported, most_memory = tenth + 1, earlier + seconds, 0
            time.sleep(0.2)
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
        earlier += seconds


def check(country: Country, folder: Path) -> None:
    is_stored, is_found, wrong_links = bytearray(len(country.is_served)), bytearray(len(country.is_served)), 0
    is_found[::HOST_PAGES] = bytes([True]) * HOSTS
    with Jobs([folder]) as jobs:
        for page in map(number_of, jobs.page_urls()):
            is_stored[page] += 1
        without_links = is_stored.count(1)
        for source, links in jobs.links():
            expected = set(targets(page := number_of(source))) - {page}
            wrong_links += set(map(url, expected)) != set(links)
            without_links -= 1
            for target in expected:
                is_found[target] = True
    unstored = map(url, compress(count(), map(gt, country.is_served, is_stored)))
    status, size = Status.of(folder), sum(file.stat().st_size for file in folder.glob("job.sqlite*"))
    with closing(JobWriter(folder)) as job:
        frontier, found = SqliteFrontier(job.frontier_connection), compress(count(), is_found)
        # A page that was under way at a kill may still be waiting, if its host has been resting since.
        query = f"SELECT state IN ({State.WAITING:d}, {State.DEFERRED:d}) FROM frontier WHERE key = ?"
        lost = sum(job.frontier_connection.execute(query, [each]).fetchone() != (1,) for each in unstored)
        unknown = sum(len(urls) - len(frontier.evidence(urls)) for urls in batched(map(url, found), 10_000))
    print(f"{status.pages:,} pages, {status.queued:,} URLs waiting, {size / 1e9:.1f} GB")
    print(f"Lost: {lost} pages, {unknown} URLs, the links of {wrong_links + without_links} pages")
    print(f"Fetched twice: {country.repeats}")


def main(folder: str, pages: str = "1000000") -> None:
    Path(folder).mkdir()
    crawl(country := Country(), Path(folder), int(pages))
    check(country, Path(folder, "job"))


if __name__ == "__main__":
    main(*sys.argv[1:])
