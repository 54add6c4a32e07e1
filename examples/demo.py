"""`make demo`: a focused crawl of the example web, which ends with the best pages that it found.

SEEDS and THESAURUS in the environment replace the example's. Arguments are passed on to the crawl.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from serve import example_web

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


def main() -> None:
    job = Path("jobs", f"demo-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
    if seeds := os.environ.get("SEEDS"):
        crawl(seeds, job)
    else:
        os.environ["no_proxy"] = "127.0.0.1"  # A proxy could not reach the example web.
        with example_web() as origins:
            crawl(f"{origins['magazine']}/", job)


if __name__ == "__main__":
    main()
