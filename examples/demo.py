"""`make demo`: a focused crawl of the example web, and the pages that it found, best first.

SEEDS and THESAURUS in the environment replace the example's. Arguments are passed on to the crawl.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from serve import example_web

from tucuxi_scrapy.utils.terminal import printable

TUCUXI = Path(sys.executable).with_name("tucuxi")
BIRDS = Path(__file__).with_name("birds.txt")
MAX_PAGES = 100


def crawl(seeds: str, job: Path) -> None:
    thesaurus = os.environ.get("THESAURUS") or BIRDS
    arguments = {"seeds": seeds, "thesaurus": thesaurus, "job": job, "max_pages": MAX_PAGES}
    options = [word for name, value in arguments.items() for word in ("-a", f"{name}={value}")]
    with subprocess.Popen([TUCUXI, "crawl", "focused", *options, *sys.argv[1:]]) as process:
        try:
            process.wait()
        except KeyboardInterrupt:
            process.wait()  # Ctrl-C has reached the crawl too; let it stop cleanly.
    if process.returncode:
        sys.exit(process.returncode)


def print_ranking(job: Path) -> None:
    rows = subprocess.check_output([TUCUXI, "export", job, "pages", "-o", "-"])
    table = Table("score", "relevant", "title", Column("url", overflow="fold"), box=None)
    for page in map(json.loads, rows.splitlines()):
        relevant = "yes" if page["relevant"] else ""
        table.add_row(
            f"{page['score']:.2f}", relevant, Text(printable(page["title"] or "")), Text(page["url"])
        )
    console = Console()
    console.print("\nEvery page, best first:", style="bold")
    console.print(table)


def main() -> None:
    job = Path("jobs", f"demo-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
    if seeds := os.environ.get("SEEDS"):
        crawl(seeds, job)
    else:
        os.environ["no_proxy"] = "127.0.0.1"  # A proxy could not reach the example web.
        with example_web() as origins:
            crawl(f"{origins['magazine']}/", job)
    print_ranking(job)


if __name__ == "__main__":
    main()
