"""Processor time for the console's lists on a made-up job of a million pages, which has no links."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tucuxi_scrapy.console.report import write_report
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.views import result_tables
from tucuxi_scrapy.tables.browsing import TableOptions

PAGES = 1_000_000
CHOICES = {
    "first page": TableOptions(),
    "last page": TableOptions(start=PAGES - 50),
    "lowest score first": TableOptions(sort="+score"),
    "latest first": TableOptions(sort="-fetched_at"),
    "by title": TableOptions(sort="+title"),
    "search, common word": TableOptions("page"),
    "search, no match": TableOptions("zebra"),
}


def make_job(folder: Path) -> None:
    job, chance = JobWriter(folder), random.Random(1).random
    job.set_fact("threshold", 0.5)
    usual = {"status": 200, "depth": 1, "fetched_at": "2025-01-01T00:00:00Z", "concepts": ["bird"]}
    for n in range(PAGES):
        url = f"http://h{n // 200}.test/pages/{n}"
        job.add_page(usual | {"url": url, "title": f"Page {chance()}", "score": chance()})
    job.commit()
    job.close()


def measure(name: str, work: Callable[[], object]) -> None:
    start = time.process_time()
    work()
    print(f"{name:24}{time.process_time() - start:7.3f} s", flush=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        make_job(folder := Path(scratch, "job"))
        with Jobs([folder]) as jobs:
            find_pages = partial(jobs.jobs[0].find_pages, result_tables.page_columns(jobs))
            for name, choice in CHOICES.items():
                measure(name, partial(find_pages, choice))
            measure("a range of scores", partial(find_pages, TableOptions(), (0.5, 0.55)))
            measure("sites, the first time", partial(result_tables.sites, jobs))
            measure("report", partial(write_report, jobs, report := folder / "report.html"))
            print(f"The report has {report.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
