"""The frontier's time per page, memory and disk, as its URLs and hosts grow a hundredfold."""

import random
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from tucuxi_scrapy.frontier.base import Frontier, Link, Outcome, State
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.writer import JobWriter

SIZES = (200_000, 2_000), (2_000_000, 20_000), (20_000_000, 200_000)
PAGES = 4000
rng = random.Random(0)


def link(host: str, parent: str) -> Link:
    return Link(f"http://{host}/section/{rng.getrandbits(40):x}/a-page-about-it.html", -1, 1, parent)


def any_host(hosts: int) -> str:
    return f"www.host-{rng.randrange(hosts)}.test"


def fill(frontier: Frontier, urls: int, hosts: int, commit: Callable[[], None] = lambda: None) -> None:
    for count, host in enumerate(sorted(f"www.host-{number}.test" for number in range(hosts))):
        parent = link(host, "").url
        frontier.add([link(host, parent) for _ in range(urls // hosts)])
        if count % 1000 == 0:
            commit()


def visit(frontier: Frontier, hosts: int) -> None:
    """One page with 60 links: a menu of 50, and 10 new ones, of which 2 lead to other hosts."""
    lease = frontier.lease()
    assert lease
    links = [Link(f"http://{lease.host}/menu/{n}", -2) for n in range(50)]
    links += [link(host, lease.key) for host in (*[lease.host] * 8, any_host(hosts), any_host(hosts))]
    frontier.finish(lease, Outcome(State.FETCHED, links=links))


def main() -> None:
    for urls, hosts in SIZES:
        with TemporaryDirectory() as folder:
            job = JobWriter(Path(folder))
            frontier = SqliteFrontier(job.frontier_connection)
            fill(frontier, urls, hosts, job.commit)
            job.commit()
            [size] = job.frontier_connection.execute(
                "SELECT page_count * 4096 FROM pragma_page_count"
            ).fetchone()
            start = time.process_time()
            for page in range(PAGES):
                visit(frontier, hosts)
                if page % 80 == 0:
                    job.commit()
            milliseconds = 1000 * (time.process_time() - start) / PAGES
            job.close()
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{urls:,} URLs on {hosts:,} hosts: {milliseconds:.2f} ms a page, "
            f"{memory:.0f} MB, {size // urls} B a URL"
        )


if __name__ == "__main__":
    main()
