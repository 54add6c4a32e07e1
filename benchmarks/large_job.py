"""Times the commands and the console's views on a large job: python benchmarks/large_job.py [JOB]

Without a job it makes up a scored one of a million pages. The console may add `derived/` to the job.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import psutil

from tucuxi_scrapy.frontier.base import queue_of
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.views.result_tables import page_columns

PAGES, HOSTS, LINKS = 1_000_000, 20_000, 5
TUCUXI = str(Path(sys.executable).with_name("tucuxi"))

View = tuple[str, dict[str, object]]  # a path and its query


def make_job(folder: Path) -> None:
    """It keeps no content. A quarter of its titles have an accent, and a tenth of its URLs fail."""
    chance = random.Random(1)
    syllables = [first + second for first in "bcdfglmnprstv" for second in "aeiou"]
    words = ["".join(chance.choices(syllables, k=3)) + "à" * (n % 20 == 0) for n in range(20_000)]
    urls = [f"http://www.{words[n % HOSTS][:6]}{n % HOSTS}.test/pages/{n}.html" for n in range(PAGES)]
    usual = {"status": 200, "content_type": "text/html", "fetched_at": "2025-01-01T00:00:00+00:00"}
    with JobWriter(folder) as job:
        job.set_fact("profile", "focused")
        for n, url in enumerate(urls):
            title = f"{' '.join(chance.choices(words, k=6)).capitalize()} {n % 100}"
            scored = {"score": chance.random(), "concepts": chance.sample(words[:19], 2), "kind": "content"}
            job.add_page(usual | scored | {"url": url, "title": title, "language": "it", "depth": n % 7})
            job.add_links(url, chance.sample(urls, LINKS))
        job.add_failures((f"{url}?print", "HTTP 404") for url in urls[::10])
        job.commit()


def commands(job: str, page: StoredPage, scratch: Path) -> dict[str, list[str]]:
    files = ("pages.jsonl", "pages.parquet", "failures.jsonl", "edges.parquet")
    return {
        "status": ["status", job],
        "why, a page": ["why", job, page.url],
        "why, never found": ["why", job, "http://nowhere.test/"],
        **{f"export {name}": ["export", job, Path(name).stem, "-o", str(scratch / name)] for name in files},
        "report": ["report", job, "-o", str(scratch / "report.html")],
    }


def views(page: StoredPage, pages: int, columns: list[str]) -> dict[str, View]:
    word, site = (page.title or "page").split()[0], queue_of(page.url)
    sorts = [sign + name for name in columns for sign in "+-"]
    others = "topic teach changes documents records data archive downloads graph"
    return {
        "Crawls": ("", {}),
        "Watch": ("watch", {}),
        "Pages": ("pages", {}),
        "Pages, the last": ("pages", {"start": max(pages - 50, 0)}),
        **{f"Pages, by {sort}": ("pages", {"sort": sort}) for sort in sorts},
        "Pages, of a site": ("pages", {"site": site}),
        "Pages, a range of scores": ("pages", {"min": 0.5, "max": 0.55}),
        "Pages, search for a word": ("pages", {"q": word}),
        "Pages, search in all, by title": ("pages", {"q": "http", "sort": "+title"}),
        "Pages, search in vain": ("pages", {"q": "zebra"}),
        "A page": ("page", {"url": page.url}),
        "Sites": ("sites", {}),
        "Sites, by name": ("sites", {"sort": "+site"}),
        "Sites, search": ("sites", {"q": site}),
        "Passages": ("passages", {"q": word}),
        **{path.title(): (path, {}) for path in others.split()},
        "Graph, a host": ("graph", {"host": site}),
    }


def time_command(name: str, arguments: list[str]) -> None:
    start = time.monotonic()
    command = subprocess.Popen([TUCUXI, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(command.pid, 0)
    seconds, failure = used.ru_utime + used.ru_stime, " FAILED" if status else ""
    print(
        f"{name:32}{seconds:8.2f}{time.monotonic() - start:8.2f}{used.ru_maxrss >> 10:8}{failure}", flush=True
    )


class ServedConsole:
    def __init__(self, job: Path) -> None:
        self._job = job.name
        self.process = psutil.Popen([TUCUXI, "serve", job.parent], stdout=subprocess.PIPE, text=True)
        self._address = urlsplit(self.process.stdout.readline().split()[-1])

    def get(self, path: str, query: dict[str, object]) -> tuple[int, float]:
        """The status, and the seconds until the whole reply."""
        start, connection = time.monotonic(), HTTPConnection(self._address.netloc)
        connection.request("GET", f"{self._address.path}{path}?{urlencode({'job': self._job} | query)}")
        with connection.getresponse() as response:
            response.read()
        return response.status, time.monotonic() - start

    def time_view(self, name: str, view: View) -> None:
        """Like a browser, it asks again for as long as the view is being worked out."""
        start, before, replies = time.monotonic(), self._cpu_seconds(), [self.get(*view)]
        while replies[-1][0] == HTTPStatus.ACCEPTED:
            time.sleep(1)
            replies.append(self.get(*view))
        seconds = self._cpu_seconds() - before, time.monotonic() - start, max(wait for _, wait in replies)
        statuses = ", then ".join(dict.fromkeys(str(status) for status, _ in replies))
        print(f"{name:32}{''.join(f'{each:8.2f}' for each in seconds)}  {statuses}", flush=True)

    def _cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:4]))


def measure(folder: Path, scratch: Path, only: str) -> None:
    with Jobs([folder]) as jobs:
        [job], columns = jobs.jobs, list(page_columns(jobs))
        pages, page = job.count_pages(), next(job.stored_pages(job.last_page_id() - 1))
    print(f"{f'{pages:,} pages; seconds':32}{'CPU':>8}{'wall':>8}{'MB':>8}")
    for name, arguments in commands(str(folder), page, scratch).items():
        if re.search(only, name):
            time_command(name, arguments)
    print(f"{'':32}{'CPU':>8}{'wall':>8}{'slowest':>8}  202: being worked out; 400: the job has none")
    console = ServedConsole(folder)
    try:
        for name, view in views(page, pages, columns).items():
            if re.search(only, name):
                console.time_view(name, view)
    finally:
        console.process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="the lines to measure")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if not (folder := options.job):
            make_job(folder := Path(scratch, "job"))
        measure(folder.resolve(), Path(scratch), options.only)


if __name__ == "__main__":
    main()
