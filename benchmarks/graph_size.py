"""Time and peak memory of loading and measuring a graph: python benchmarks/graph_size.py [PAGES [JOB]]

The job is made up: hosts of 100 pages with ten links each, half within the host and half to pages of
power-law popularity. A process of its own writes it, so that the peak is that of the reader alone.
The folder JOB keeps it for another run.
"""

import resource
import sys
import time
from multiprocessing import Process
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tucuxi_scrapy.graph.figures import Nodes
from tucuxi_scrapy.graph.loading import load
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter

HOST_SIZE = 100


def url(page: int) -> str:
    return f"https://www.sito-{page // HOST_SIZE:06}.it/notizie/archivio/articolo-{page}.html"


def write_job(folder: Path, size: int) -> None:
    job, random = JobWriter(folder), np.random.default_rng(0)
    urls = [url(page) for page in range(size)]
    for address in urls:
        job.add_page({"url": address, "status": 200, "depth": 0, "fetched_at": ""})
    popular = random.permutation(size)
    for first in range(0, size, HOST_SIZE):
        near = first + (np.arange(HOST_SIZE)[:, None] + 1 + random.permutation(HOST_SIZE - 1)[:5]) % HOST_SIZE
        far = popular[(size * random.random((HOST_SIZE, 5)) ** 3).astype(int)]
        for page, targets in enumerate(np.hstack([near, far]).tolist(), first):
            job.add_links(urls[page], [urls[target] for target in targets])
    job.commit()
    job.close()


def report(step: str, started: float) -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{step}: {time.process_time() - started:.0f} s of processor time, peak {peak:.2f} GB", flush=True)
    return time.process_time()


def measure(folder: Path, size: int) -> None:
    if not folder.exists():
        writer = Process(target=write_job, args=(folder, size - size % HOST_SIZE))
        writer.start()
        writer.join()
    started = time.process_time()
    with Jobs([folder]) as jobs:
        graph = load(jobs)
    started = report(f"Loading {len(graph.names):,} pages and {graph.links.nnz:,} links", started)
    Nodes(graph).summary()
    report("PageRank, HITS, degrees and bow-tie", started)


def main(size: str = "5_000_000", job: str = "") -> None:
    with TemporaryDirectory() as folder:
        measure(Path(job or Path(folder, "job")), int(size))


if __name__ == "__main__":
    main(*sys.argv[1:])
