"""Files in a job's folder by which another process steers its crawl."""

from dataclasses import replace
from pathlib import Path

from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.seeds import Seeds, parse_seeds

PAUSE = "pause"
STOP = "stop"
ADDED_SEEDS = "added-seeds.txt"


def with_added(seeds: Seeds, folder: Path) -> Seeds:
    if not (path := folder / ADDED_SEEDS).exists():
        return seeds
    added = parse_seeds(read_text(path), str(path))
    urls = list(dict.fromkeys(seeds.urls + added.urls))
    return replace(seeds, urls=urls, accept=seeds.accept + added.accept, reject=seeds.reject + added.reject)
